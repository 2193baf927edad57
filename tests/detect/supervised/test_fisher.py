import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import confusion_matrix

from tabwash import detect
from tabwash.core.errors import InputError


def groups(sizes=(30, 12), shift=1.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    rng = np.random.default_rng(seed)
    return rng.normal(size=(len(y), 3)) + shift * np.vstack([np.zeros(3), [1, 1, 0], [0, -1, 2]])[y], y


@pytest.fixture
def iris(data_dir):
    return pl.read_csv(data_dir / "reference" / "data" / "iris.csv")


def test_fishers_own_figures(case, iris):
    entry = case("fisher-iris-1936")
    two = iris.filter(pl.col("species") != "virginica")
    fisher = detect.Fisher().fit(two.drop("species"), two["species"])
    ours = {
        "coefficients": fisher.coefficients_,
        "coefficients_first_is_one": fisher.coefficients_ / fisher.coefficients_[0],
        "D2": fisher.d2_,
        "F": fisher.f_,
        "df": fisher.df_,
    }
    for name, expected in entry["expected"].items():
        np.testing.assert_allclose(ours[name], expected, atol=entry["tolerance"][name], rtol=0)
    assert fisher.valid_


def test_renchers_beetles(case, data_dir):
    entry = case("fisher-rencher-beetles")
    beetles = pl.read_csv(data_dir / "reference" / entry["input"]["csv"])
    X = beetles.drop("species")
    fisher = detect.Fisher().fit(X, beetles["species"])
    ours = {
        "midpoint": fisher.midpoint_,
        "first_five_scores": fisher.discriminant(X)[:5],
        "F": fisher.f_,
        "confusion": fisher.confusion_,
        "leave_one_out_confusion": fisher.leave_one_out_confusion_,
    }
    for name, expected in entry["expected"].items():
        np.testing.assert_allclose(ours[name], expected, atol=entry["tolerance"][name], rtol=0)
    function, checks, resubstitution, left_out = fisher.exhibits(X)
    assert "D² = 13.7, F = 30.7 on 4 and 34" in function.caption
    assert checks.table.height == 3
    assert (resubstitution.caption[:8], left_out.caption[:8]) == ("38 of 39", "36 of 39")


def test_several_kinds_give_the_canonical_directions(iris):
    X = iris.drop("species")
    fisher = detect.Fisher(normal="setosa").fit(X, iris["species"])
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(X.to_numpy(), iris["species"].to_list())
    np.testing.assert_allclose(fisher.directions_ @ fisher.within_ @ fisher.directions_.T, np.eye(2), atol=1e-9)
    np.testing.assert_allclose(np.abs(fisher.directions_) * 150**0.5, np.abs(theirs.scalings_.T[:2]))
    np.testing.assert_allclose(fisher.eigenvalues_ / fisher.eigenvalues_.sum(), theirs.explained_variance_ratio_)
    assert (fisher.predict(X) == theirs.predict(X.to_numpy())).all()
    assert fisher.checks_["outcome"][2] == "rejected"


@pytest.mark.parametrize("rule", ["midpoint", "bayes", "mahalanobis"])
@pytest.mark.parametrize("sizes", [(18, 9), (10, 9, 9)])
def test_leave_one_out_equals_refitting(rule, sizes):
    X, y = groups(sizes)
    options = {"rule": rule, "prior": 0.3} if len(sizes) == 2 else {"rule": rule.replace("bayes", "midpoint")}
    refitted = [
        detect.Fisher(**options).fit(X, np.where(np.arange(len(y)) == row, -1, y)).predict(X[[row]])[0]
        for row in range(len(y))
    ]
    assert (detect.Fisher(**options).fit(X, y).leave_one_out_confusion_ == confusion_matrix(y, refitted)).all()


def test_partial_f_is_the_squared_t_of_a_regression_on_the_label():
    X, y = groups()
    design = np.column_stack([np.ones(len(y)), X])
    slopes, (squares,), *_ = np.linalg.lstsq(design, y)
    t_squared = slopes**2 / np.diag(np.linalg.inv(design.T @ design)) / (squares / (len(y) - 4))
    np.testing.assert_allclose(detect.Fisher().fit(X, y).learned().sort("variable")["partial F"], t_squared[1:])


def test_bayes_rule_keeps_flags_right_when_outliers_are_rare():
    X, y = groups((19_800, 200), shift=3 / 2**0.5)
    right = {rule: y[detect.Fisher(rule).fit(X, y).is_outlier(X)].mean() for rule in ("midpoint", "bayes")}
    assert right == pytest.approx({"midpoint": 0.12, "bayes": 0.8}, abs=0.06)
    costly = detect.Fisher("bayes", miss_cost=99).fit(X, y)
    np.testing.assert_allclose(costly.outlier_score(X), costly.discriminant(X) - costly.midpoint_, atol=1e-9)


def test_outliers_on_all_sides_fail_the_f_test():
    X, y = groups((200, 20), shift=0)
    X[200:] = np.vstack([8 * X[200:210], -8 * X[200:210]])
    fisher = detect.Fisher().fit(X, y)
    assert not fisher.valid_
    assert "several sides" in fisher.run(X).notes[-1]
    assert fisher.checks_["outcome"].to_list()[1:] == ["rejected", "rejected"]


def test_checks_pass_normal_groups_and_notice_skew():
    X, y = groups((200, 100))
    assert set(detect.Fisher().fit(X, y).checks_["outcome"]) == {"plausible"}
    assert detect.Fisher().fit(np.exp(X), y).checks_["outcome"][0] == "rejected"


@given(st.integers(1, 41))
def test_batches_add_up_to_one_fit(cut):
    X, y = groups()
    batched = detect.Fisher().partial_fit(X[:cut], y[:cut], classes=[0, 1]).partial_fit(X[cut:], y[cut:])
    whole = detect.Fisher().fit(X, y)
    np.testing.assert_allclose([*batched.coefficients_, batched.f_], [*whole.coefficients_, whole.f_])


def test_copies_and_constants_change_nothing():
    X, y = groups()
    padded = np.column_stack([X, X[:, 0] + X[:, 1], np.full(len(y), 0.1)])
    plain, singular = detect.Fisher().fit(X, y), detect.Fisher().fit(padded, y)
    assert singular.df_ == plain.df_
    np.testing.assert_allclose(singular.outlier_score(padded), plain.outlier_score(X), atol=1e-4)


def test_more_variables_than_rows_still_classify_but_are_not_tested():
    X, y = np.random.default_rng(0).normal(size=(40, 30)), np.arange(40) % 2
    X += 2 * y[:, None]
    fisher = detect.Fisher().fit(X[:10], y[:10])
    assert (fisher.predict(X) == y).all()
    assert not fisher.valid_
    assert "too few to test" in fisher.explanation()[-1]


def test_a_category_can_be_the_reason():
    X = pl.DataFrame({"size": np.arange(40.0) % 7, "line": ["A", "B", "A", "C"] * 10})
    fisher = detect.Fisher().fit(X, ["ok", "ok", "ok", "scrap"] * 10)
    assert set(fisher.detect(X)["reason"]) == {"line is C (25% of rows)"}
    assert fisher.predict(X[2:4]).tolist() == ["ok", "scrap"]


@pytest.mark.parametrize(("y", "message"), [([0, 0, -1, 0], "needs both"), ([0.5, 1, 2, 3], "continuous")])
def test_a_useless_target_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        detect.Fisher().fit([1, 2, 3, 4], y)
