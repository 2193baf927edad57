import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.detect import Hampel


@given(st.integers(0, 1000), st.sampled_from([5, 7, 21]), st.booleans())
def test_without_a_floor_it_is_the_textbook_filter(seed, window, center):
    values = np.random.default_rng(seed).standard_t(2, 40)
    before, after = (window // 2, window // 2) if center else (window - 1, 0)
    windows = [values[max(at - before, 0) : at + after + 1] for at in range(1, 40)]
    expected = [
        abs(value - np.median(around)) / stats.median_abs_deviation(around, scale="normal")
        for value, around in zip(values[1:], windows, strict=True)
    ]
    scores = Hampel(window=window, floor=0, center=center).fit(values[:, None]).outlier_score(values[:, None])
    np.testing.assert_allclose(scores[1:], expected)


def test_the_floor_spares_noise_in_a_quiet_window():
    noise = np.random.default_rng(0).normal(size=(2000, 1))
    assert Hampel().fit(noise).is_outlier(noise).mean() < 0.01 < Hampel(floor=0).fit(noise).is_outlier(noise).mean()


def test_windows_follow_time_within_each_series():
    levels = np.r_[np.arange(20.0), 1000 - np.arange(20.0)]
    levels[30] = 10
    frame = pl.DataFrame({"t": [*range(20)] * 2, "site": ["a"] * 20 + ["b"] * 20, "x": levels})
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    (found,) = Hampel(time="t", by="site").fit(frame).detect(frame).iter_rows(named=True)
    assert (found["kind"], found["reason"]) == ("spike", "x is 10; the median of the 11 readings around it is 989")
