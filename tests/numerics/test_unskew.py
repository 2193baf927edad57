import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.numerics.unskew import ShiftedBoxCox, skewness


def test_the_power_undoes_the_one_that_made_the_data():
    normal = np.random.default_rng(0).normal(size=5000)
    values = np.column_stack([50 + 5 * normal, (4 + normal) ** 2, np.exp(normal), normal, normal > 0])
    assert ShiftedBoxCox.fit(values).power.tolist() == [1, 0.5, 0, 1, 1]


def test_gross_errors_do_not_change_the_choice():
    values = np.random.default_rng(0).normal(50, 5, size=(1000, 1))
    values[:10] *= 1000
    assert ShiftedBoxCox.fit(values).power.tolist() == [1]


def test_the_curve_is_box_cox_above_the_knee():
    values = np.array([[1.0], [2.5], [40.0]])
    curve = ShiftedBoxCox(np.array([0.25]), np.ones(1), np.ones(1))
    np.testing.assert_allclose(curve.forward(values)[:, 0], stats.boxcox(values[:, 0], 0.25))


@given(st.lists(st.integers(-(10**6), 10**9), min_size=2, max_size=30, unique=True), st.booleans())
def test_any_number_keeps_its_order_and_comes_back(numbers, with_zeros):
    fitted = np.random.default_rng(0).lognormal(size=(200, 1))
    fitted[: 80 * with_zeros] = 0
    curve = ShiftedBoxCox.fit(fitted)
    values = np.array([*sorted(numbers), np.nan])[:, None]
    straight = curve.forward(values)
    assert (np.diff(straight[:-1, 0]) > 0).all()
    np.testing.assert_allclose(curve.inverse(straight), values, atol=1e-6)


def test_empty_and_constant_columns_stay():
    assert ShiftedBoxCox.fit(np.column_stack([np.full(50, np.nan), np.ones(50)])).power.tolist() == [1, 1]
    assert ShiftedBoxCox.fit(np.empty((5, 0))).power.shape == (0,)


def test_a_falling_curve_is_refused():
    with pytest.raises(ValueError, match="does not rise"):
        ShiftedBoxCox(np.zeros(1), np.zeros(1), -np.ones(1))


@pytest.mark.parametrize("unit", [1e-200, 1, -1e200])
def test_skewness_is_scipys_in_any_unit(unit):
    values = np.random.default_rng(0).gamma(2, size=100)
    assert skewness(values * unit) == pytest.approx(np.sign(unit) * stats.skew(values))
    assert skewness(np.full(3, 0.1 * unit)) == 0
