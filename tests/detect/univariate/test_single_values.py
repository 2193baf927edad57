"""What every detector of single values gets right by default."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.base.actions import act
from tabwash.detect import AutoCells, BoxPlot, Distribution, GeneralizedESD, Grubbs, Hampel, ZScore

BY_ROW = [ZScore(), ZScore(center="median"), BoxPlot(), Grubbs(), GeneralizedESD(), Distribution(), AutoCells()]
ALL = [*BY_ROW, Hampel()]


def flagged(detector, values):
    return np.flatnonzero(detector.fit_predict(list(values)) < 0).tolist()


@pytest.mark.parametrize("detector", ALL, ids=repr)
def test_a_plain_range_has_no_outlier(detector):
    assert flagged(detector, range(100)) == []


@pytest.mark.parametrize("detector", ALL[1:], ids=repr)
def test_a_gross_value_beside_a_gap_is_found_and_the_gap_is_not(detector):
    assert flagged(detector, [20, 21, 19, 20, 22, 21, 20, 95, None]) == [7]


@pytest.mark.parametrize("detector", BY_ROW, ids=repr)
def test_many_new_outliers_do_not_excuse_each_other(detector):
    detector.fit(list(range(100)))
    assert detector.is_outlier([500]).all()
    assert detector.is_outlier([500] * 50).all()


@pytest.mark.parametrize("detector", ALL, ids=repr)
def test_one_step_of_the_last_digit_is_no_outlier(detector):
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 5.1]) == []
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 50.1, 5.0]) == [32]


@pytest.mark.parametrize("detector", [*BY_ROW, Distribution("auto")], ids=repr)
def test_a_rare_flag_is_no_outlier(detector):
    assert flagged(detector, [0] * 95 + [1] * 5) == []


@pytest.mark.parametrize("detector", ALL, ids=repr)
def test_clipping_moves_a_value_toward_the_rest_and_replacing_among_them(detector):
    values = np.random.default_rng(1).uniform(45, 55, 60).round(1)
    values[20] = 140
    frame = pl.DataFrame({"x": values})
    findings = detector.fit(frame).run(frame).findings
    clipped, replaced = (act(frame, findings, action).frame["x"][20] for action in ("clip", "replace"))
    assert 45 < replaced < 55 < clipped < 100


@given(st.integers(0, 1000), st.sampled_from([1e-3, 1e6]), st.sampled_from(BY_ROW[:-1]))
def test_units_and_order_do_not_matter(seed, factor, detector):
    rng = np.random.default_rng(seed)
    values, order = rng.standard_t(2, 40), rng.permutation(40)
    assert sorted(order[flagged(detector, values[order] * factor)]) == flagged(detector, values)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("detector", ALL, ids=repr)
def test_the_largest_float_is_an_outlier_like_any_other(detector):
    assert flagged(detector, [*np.linspace(0, 1, 30), 1e308, 0.9, 1.0]) == [30]
