import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import preprocessing

from tabwash import scale
from tabwash.core.errors import InputError

SKEWED = np.random.default_rng(0).lognormal(size=(200, 3)) + 0.5


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (scale.MinMax((-1, 3)), preprocessing.MinMaxScaler((-1, 3))),
        (scale.Standard(), preprocessing.StandardScaler()),
        (scale.Robust(), preprocessing.RobustScaler()),
        *((scale.UnitNorm(norm), preprocessing.Normalizer(norm)) for norm in ("l1", "l2", "max")),
        (scale.Curve("box_cox"), preprocessing.PowerTransformer("box-cox", standardize=False)),
        (scale.Curve(), preprocessing.PowerTransformer(standardize=False)),
    ],
    ids=repr,
)
def test_equals_scikit_learn_on_new_rows(ours, peer):
    new = SKEWED[150:] * 1.5
    np.testing.assert_allclose(ours.fit(SKEWED[:150]).transform(new), peer.fit(SKEWED[:150]).transform(new), rtol=1e-5)


@pytest.mark.parametrize(
    ("step", "formula"),
    [
        (scale.Log(), np.log),
        (scale.Log(base=10, offset=2), lambda x: np.log10(x + 2)),
        (scale.Log(relative=True), lambda x: np.log10(x) / np.log10(1.5)),
        (scale.Logistic(), lambda x: 1 / (1 + np.exp(-x))),
        (scale.Proportion(), lambda x: x / 2.7),
        (scale.Curve("exp"), np.exp),
        (scale.Curve("tan"), np.tan),
        (scale.Curve("arctan"), np.arctan),
        (scale.Piecewise([[0, 5], [1, 3], [2, 2]]), lambda x: np.where(x < 1, 5 - 2 * x, 4 - x)),
    ],
    ids=lambda value: getattr(value, "__name__", repr(value)),
)
def test_follows_its_formula_keeps_gaps_and_inverts(step, formula):
    x = np.array([[0.2], [np.nan], [1.0], [1.5]])
    np.testing.assert_allclose(step.fit_transform(x), formula(x))
    np.testing.assert_allclose(step.inverse_transform(formula(x)), x)


@pytest.mark.parametrize(
    "step",
    [scale.MinMax(), scale.Standard(), scale.Robust(), scale.Curve(), scale.Unskew(), scale.Piecewise()],
    ids=repr,
)
@given(st.lists(st.integers(-500, 5000), min_size=1, max_size=30))
def test_keeps_the_order_and_inverts(step, values):
    x = np.sort(np.array(values, dtype=float))[:, None]
    scaled = step.fit_transform(x)
    assert (np.sign(np.diff(scaled, axis=0)) == np.sign(np.diff(x, axis=0))).all()
    np.testing.assert_allclose(step.inverse_transform(scaled), x, rtol=1e-5, atol=1e-5)


def test_yeo_johnson_equals_scipy_on_both_signs():
    x = SKEWED[:, 0] - 2
    np.testing.assert_allclose(scale.Curve().fit_transform(x[:, None])[:, 0], stats.yeojohnson(x)[0], rtol=1e-5)


def test_a_fitted_power_keeps_years_apart():
    years = np.repeat([2006.0, 2007, 2008, 2009, 2010], [50, 30, 10, 5, 5])[:, None]
    assert len(np.unique(scale.Curve().fit_transform(years))) == 5


def test_unskew_is_the_same_in_any_unit_and_spares_other_columns():
    table = np.column_stack([SKEWED[:, 0], 1e6 * SKEWED[:, 0], np.arange(200)])
    bent = scale.Unskew().fit_transform(table)
    assert abs(stats.skew(bent[:, 0])) < stats.skew(table[:, 0]) / 2
    np.testing.assert_allclose(bent[:, 0], bent[:, 1])
    np.testing.assert_array_equal(bent[:, 2], table[:, 2])


def test_unskew_draws_in_a_far_new_value_on_either_side():
    near, low, high = scale.Unskew().fit(list(range(-50, 51))).transform([60, -1e4, 1e4]).ravel()
    assert near == 60
    assert -200 < low < -60 < 60 < high < 200


def test_sigmoid_does_not_flatten_large_values():
    effect = scale.Logistic().fit_run([1000, 2000, 3000])
    assert effect.frame["x0"].round(2).to_list() == [0.23, 0.5, 0.77]
    assert "standardised" in effect.notes[0]


@pytest.mark.parametrize("step", [scale.MinMax(), scale.Standard(), scale.Robust()], ids=repr)
def test_a_constant_column_becomes_zeros(step):
    assert step.fit_transform([0.1] * 7).ravel().tolist() == [0] * 7


@pytest.mark.parametrize("step", [scale.Standard(), scale.Robust()], ids=repr)
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_mostly_zero_column_is_scaled_alike_in_any_unit(step, unit):
    x = np.array([0.0] * 18 + [12, 80])[:, None]
    np.testing.assert_allclose(step.fit_transform(x * unit), step.fit_transform(x))


def test_flags_can_be_spared_and_groups_scaled_apart():
    table = pd.DataFrame({"site": list("aabb"), "kg": [1, 3, 10, 30], "flag": [0, 0, 0, 1]})
    scaled = scale.Standard(keep_flags=True, by="site").fit_transform(table)
    assert scaled.to_dict("list") == {"site": list("aabb"), "kg": [-1, 1, -1, 1], "flag": [0, 0, 0, 1]}


@pytest.mark.parametrize(
    ("step", "value", "remedy"),
    [
        (scale.Log(), 0, "offset"),
        (scale.Proportion(), -1, "min_max"),
        (scale.Curve("box_cox"), 0, "yeo_johnson"),
        (scale.Curve("tan"), 2, "min_max"),
        (scale.Curve("exp"), 1000, "standard"),
        (scale.Piecewise([[0, 0], [2, 1]]), 3, "outside=clip"),
    ],
    ids=repr,
)
def test_a_value_outside_the_domain_names_the_column_and_a_remedy(step, value, remedy):
    step.fit(pl.DataFrame({"销量": [0.5, 1.0, 1.2]}))
    with pytest.raises(InputError, match=f"'销量' holds {value}.*{remedy}"):
        step.transform(pl.DataFrame({"销量": [1, value]}))


@pytest.mark.parametrize(
    "step",
    [scale.MinMax((1, 0)), scale.Robust((0.8, 0.2)), scale.Piecewise([[1, 0], [0, 1]]), scale.Log(relative=True)],
    ids=repr,
)
def test_senseless_parameters_are_refused(step):
    with pytest.raises(InputError):
        step.fit([0.2, 0.5])


@pytest.mark.parametrize("kind", [np.asarray, pl.DataFrame])
def test_unskew_takes_back_its_own_output_with_the_linear_columns(kind):
    values = np.random.default_rng(0).lognormal(size=(300, 2))
    step = scale.Unskew(keep_linear=True).fit(kind(values))
    bent = step.transform(kind(values))
    assert bent.shape == (300, 4)
    np.testing.assert_allclose(np.asarray(step.inverse_transform(bent)), values)
