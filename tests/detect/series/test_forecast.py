import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from tabwash.detect import Forecast

WEEK = np.array([50, 52, 51, 53, 70, 95, 90])


def daily_sales(days=42, start="2024-01-01", seed=0):
    index = pd.date_range(start, periods=days, freq="D")
    noise = np.random.default_rng(seed).normal(0, 2, days).round()
    return pd.DataFrame({"sales": WEEK[index.day_of_week] + noise}, index=index)


def autoregression(size=1000):
    values = np.random.default_rng(0).normal(size=size)
    for row in range(2, size):
        values[row] += 1.2 * values[row - 1] - 0.8 * values[row - 2]
    return values[:, None]


@pytest.mark.parametrize("spike", [4, 10, 22, 40])
def test_a_spike_in_six_weeks_with_a_day_absent(spike):
    log = daily_sales().drop(pd.Timestamp("2024-01-17"))
    log.iloc[spike] += 35
    step = Forecast().fit(log)
    assert step.learned()["period"].item() == 7
    assert step.detect(log)[["row", "last_row"]].to_numpy().tolist() == [[spike, spike]]


def test_a_later_file_keeps_the_phase():
    step = Forecast().fit(daily_sales(140))
    later = daily_sales(8, start="2024-09-05", seed=1)
    later.loc["2024-09-10"] = 90
    assert step.detect(later)["row"].tolist() == [5]


@pytest.mark.parametrize(("step", "period"), [("h", 24), ("10min", 144), ("MS", 12), ("100ms", 37), ("B", 7)])
def test_the_season_is_found_though_rows_are_absent(step, period):
    rng = np.random.default_rng(0)
    index = pd.date_range("2000-01-03", periods=12 * period, freq=step)
    phase = index.day_of_week if step == "B" else np.arange(len(index))
    values = np.sin(2 * np.pi * phase / period) * period + rng.normal(size=len(index))
    log = pd.DataFrame({"x": values}, index=index)[rng.random(len(index)) > 0.05]
    assert Forecast().fit(log).learned()["period"].item() == period


def test_noise_and_random_walks_have_no_season_and_few_flags():
    noise = np.random.default_rng(0).normal(size=(300, 10))
    values = np.column_stack([noise, noise.cumsum(axis=0)])
    step = Forecast().fit(values)
    assert step.learned()["period"].null_count() == 20
    assert len(step.detect(values)) <= 2


@pytest.mark.parametrize("model", ["autoregressive", "forest", Ridge()])
def test_a_regression_finds_a_spike_inside_the_range(model):
    values = autoregression()
    values[500] -= 8 * np.sign(values[500])
    assert abs(values[500]) < np.abs(values).max()
    step = Forecast(model, period=False).fit(values)
    assert step.residual_variance_["x0"] == pytest.approx(1, abs=0.25)
    assert np.flatnonzero(step.is_outlier(values)).tolist() == [500]
    np.testing.assert_allclose(step.outlier_score(values[:501]), step.outlier_score(values)[:501])


def test_a_quantile_sets_the_share_flagged():
    values = autoregression()
    assert Forecast(quantile=0.98).fit(values).is_outlier(values).sum() == 20
