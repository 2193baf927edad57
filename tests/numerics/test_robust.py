import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.numerics import robust


@given(st.integers(0, 6), st.lists(st.integers(-(10**6), 10**6), max_size=20))
def test_decimals_are_those_that_the_values_were_written_with(places, digits):
    values = np.array([float(f"{whole}e-{places}") for whole in [*digits, 1]])
    assert robust.decimals(values) == places


def test_resolution_sees_a_coarse_grid_but_not_in_two_values():
    assert robust.resolution(np.arange(0.0, 500, 25)) == 25
    assert robust.resolution(np.array([0.0, 1000.0])) == 1


def test_spread_is_scipys_normal_iqr_and_never_zero():
    values = np.random.default_rng(0).normal(size=500)
    assert robust.spread(values) == pytest.approx(stats.iqr(values, scale="normal"))
    assert robust.spread(np.array([5.0] * 30 + [5.1])) == pytest.approx(0.1)
