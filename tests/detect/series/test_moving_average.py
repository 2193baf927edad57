import numpy as np
import pandas as pd
import polars as pl
import pytest

from tabwash.detect import MovingAverage

AVERAGES = ["simple", "cumulative", "weighted", "exponential", "double", "triple"]


def forecasts(values, ahead=0, **options):
    step = MovingAverage(k=100, **options).fit(values)
    return step.forecast([*values, *[np.nan] * ahead]).ravel().astype(float)


def test_holt_forecasts_match_nist(case):
    known = case("nist-holt")
    expected = known["expected"]["forecasts_from_row_1"] + known["expected"]["next_five"]
    found = forecasts(known["input"]["y"], 5, average="double", alpha=0.3623, beta=1.0)
    # The first trend is taken from rows 0 to 3, so their forecasts are withheld.
    assert found == pytest.approx([np.nan] * 4 + expected[3:], abs=known["tolerance"], nan_ok=True)


@pytest.mark.parametrize("seasonal", ["additive", "multiplicative"])
def test_holt_winters_forecasts_match_r(case, seasonal):
    known = case(f"holt-winters-{seasonal}")
    expected = known["expected"]["forecasts_from_row_4"] + known["expected"]["next_four"]
    options = {"period": 4, "seasonal": seasonal, "alpha": 0.5, "beta": 0.2, "gamma": 0.3}
    found = forecasts(known["input"]["y"], 4, average="triple", **options)
    assert found == pytest.approx([np.nan] * 8 + expected[4:], abs=known["tolerance"], nan_ok=True)


def test_the_window_ends_before_the_reading():
    values = pd.Series(np.random.default_rng(0).normal(size=300))
    expected = values.rolling(5, min_periods=3).mean().shift()
    np.testing.assert_allclose(forecasts(values.tolist(), window=5), expected)
    variance = MovingAverage(window=5).fit(values.tolist()).residual_variance_["x0"]
    assert variance == pytest.approx(((values - expected) ** 2).mean())


@pytest.mark.parametrize("average", AVERAGES)
def test_spikes_are_found_without_their_echoes(average):
    values = np.random.default_rng(1).normal(20, 1, (300, 1))
    values[[60, 150, 151, 240]] += [[500], [40], [-30], [12]]
    step = MovingAverage(average, period=12).fit(values)
    assert np.flatnonzero(step.is_outlier(values)).tolist() == [60, 150, 151, 240]
    np.testing.assert_allclose(step.outlier_score(values[:151]), step.outlier_score(values)[:151])


def test_a_new_level_is_one_finding_and_then_normal():
    values = np.random.default_rng(2).normal(size=(200, 1)) + 30 * (np.arange(200)[:, None] >= 100)
    (found,) = MovingAverage().fit(values).run(values).findings
    assert found.rows[0] == 100 and found.rows[-1] < 112
    assert found.kind == "shift" and not found.actionable


def test_each_station_has_its_own_scale():
    noise = np.random.default_rng(3).normal(size=200)
    log = pl.DataFrame({"site": ["quiet", "loud"] * 100, "x": noise * np.tile([0.1, 10], 100)})
    log[120, "x"] = 2.0
    assert MovingAverage(by="site").fit(log).detect(log)["row"].to_list() == [120]


def test_one_last_digit_and_a_wind_across_north_are_no_spikes():
    wind = np.random.default_rng(4).normal(10, 5, 60).round() % 360
    log = pl.DataFrame({"level": [5.0] * 57 + [5.1, 4.9, 5.1], "wind_dir": wind})
    assert (wind > 350).any() and not MovingAverage().fit(log).is_outlier(log).any()
