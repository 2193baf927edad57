import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabwash
from tabwash.sensors import Align

SECONDS = np.arange(0, 6000, 10)


def quantity(seconds):
    knots = np.arange(-1000, 7000, 60)
    return np.interp(seconds, knots, np.random.default_rng(0).normal(0, 3, len(knots)))


def read(lag, seconds=SECONDS, noise=0.1, seed=1):
    values = quantity(seconds - lag) + np.random.default_rng(seed).normal(0, noise, len(seconds))
    return pd.Series(values, index=pd.to_datetime(seconds, unit="s"))


@pytest.mark.parametrize("lag", [0, 40, -130, 25])
def test_a_lag_is_found_and_taken_out_whatever_the_gain(lag):
    log = pd.DataFrame({"a": read(0), "b": 5 - 2 * read(lag, seed=2)})
    step = Align().fit(log)
    assert step.learned()["lag"].to_list() == pytest.approx([0, lag], abs=1)
    aligned = step.transform(log)
    assert ((5 - aligned["b"]) / 2 - log["a"]).std() < 0.2
    assert aligned["b"].isna().sum() == np.ceil(abs(lag) / 10) and aligned["a"].equals(log["a"])


def test_sensors_that_log_on_different_rows_are_brought_together():
    log = pd.DataFrame({"a": read(0), "b": read(30, SECONDS[::2] + 3, seed=2)})
    assert log.dropna().empty
    aligned = Align().fit_transform(log).dropna()
    assert len(aligned) > 0.98 * len(log) and (aligned["a"] - aligned["b"]).std() < 0.3


def test_gaps_stay_and_a_known_lag_is_used():
    log = pd.DataFrame({"t": [0, 0.1, 0.2, 0.3, 0.4], "a": [1, 2, None, 4, 5], "b": [9, 8, 1, 2, 3]})
    aligned = Align(lags={"b": 0.2}, time="t").fit_transform(log)
    np.testing.assert_array_equal(aligned[["a", "b"]].T, [[1, 2, np.nan, 4, 5], [1, 2, 3, np.nan, np.nan]])


def test_no_lag_is_invented():
    rng = np.random.default_rng(0)
    wave = np.sin(np.arange(1000) * 2 * np.pi / 48)[:, None] + rng.normal(0, 0.3, (1000, 4))
    slow = rng.normal(0, 0.05, (1000, 1)).cumsum(axis=0) + rng.normal(0, 0.3, (1000, 4))
    for readings in (wave, slow, rng.normal(size=(1000, 4)), rng.normal(size=(1000, 8)).cumsum(axis=0)):
        assert not Align().fit(readings).learned()["lag"].to_numpy().any()


def test_an_interpolated_value_is_logged_and_flagged_as_filled():
    log = pl.DataFrame({"time": range(5), "a": [1.0, 2, 3, 4, 5], "b": [2.0, None, 6, None, 10]})
    result = tabwash.clean(log, steps=["sensors.align", "detect.stuck"], flags=True)
    assert result.table["b_flag"].to_list() == ["good", "filled", "good", "filled", "good"]
    assert result.changes.filter(action="filled").select("row", "new").rows() == [(1, "4"), (3, "8")]
