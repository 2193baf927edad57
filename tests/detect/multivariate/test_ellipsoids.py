"""Mahalanobis and PCA."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from sklearn import decomposition

from tabwash import detect
from tabwash.core.errors import InputError


def table_of(entry, data_dir):
    table = pl.read_csv(data_dir / "reference" / entry["input"]["csv"])
    return table.select(entry["input"].get("columns") or pl.exclude(entry["input"]["response"]))


def correlated(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 4))


def test_iris_agrees_with_r(case, data_dir):
    expected, iris = case("pca-iris-r")["expected"], table_of(case("pca-iris-r"), data_dir)
    pca = detect.PCA(scale=False).fit(iris)
    np.testing.assert_allclose(pca.eigenvalues_, expected["eigenvalues"], atol=1e-9, rtol=0)
    np.testing.assert_allclose(np.abs(pca.components_[:2].T), expected["abs_loadings_pc1_pc2"], atol=1e-9, rtol=0)
    for detector in (pca, detect.PCA().fit(iris), detect.Mahalanobis(robust=False).fit(iris)):
        np.testing.assert_allclose(detector.outlier_score(iris), expected["sum_y2_over_eigenvalue"], atol=1e-9, rtol=0)


def test_only_the_robust_form_unmasks_hbk(case, data_dir):
    expected, hbk = case("hbk")["expected"], table_of(case("hbk"), data_dir)
    for detector, key in [
        (detect.Mahalanobis(alpha=0.025), "known_outlier_rows"),
        (detect.Mahalanobis(), "known_outlier_rows"),
        (detect.PCA(robust=True), "known_outlier_rows"),
        (detect.Mahalanobis(robust=False, alpha=0.025), "classical_mahalanobis_rows"),
    ]:
        assert np.flatnonzero(detector.fit(hbk).is_outlier(hbk)).tolist() == expected[key]


def test_stackloss_leverage_rows_lead(case, data_dir):
    plant = table_of(case("stackloss"), data_dir)
    scores = detect.Mahalanobis().fit(plant).outlier_score(plant)
    assert sorted(np.argsort(-scores)[:4]) == case("stackloss")["expected"]["top4_leverage_rows"]


def test_a_row_with_a_gap_is_judged_on_its_known_cells():
    X = correlated()
    known = X[:, [0, 2, 3]]
    expected = mahalanobis([3, -2, 1], known.mean(axis=0), np.linalg.inv(np.cov(known.T))) ** 2
    score = detect.Mahalanobis(robust=False).fit(X).outlier_score([[3, None, -2, 1]])
    assert score == pytest.approx([expected])


@given(st.integers(0, 1000))
def test_classical_distances_survive_any_linear_map(seed):
    X = correlated(30, seed)
    moved = X @ (np.triu(np.random.default_rng(seed).normal(size=(4, 4)), 1) + np.diag([1, 10, 0.1, 3])) + 100
    one, other = (detect.Mahalanobis(robust=False).fit(rows).outlier_score(rows) for rows in (X, moved))
    np.testing.assert_allclose(one, other, rtol=1e-4)


def test_an_exact_relation_is_kept_and_its_breach_flagged():
    X = correlated()
    X[:, 3] = X[:, 0] + X[:, 1]
    detector = detect.Mahalanobis().fit(X)
    assert not detector.is_outlier(X).any()
    assert detector.is_outlier([[0, 0, 0, 1], [1, 1, None, 2]]).tolist() == [True, False]


def test_more_columns_than_rows_do_not_make_new_rows_outliers():
    old, new = np.random.default_rng(0).normal(size=(2, 30, 60))
    detector = detect.Mahalanobis().fit(old)
    assert not detector.is_outlier(new).any()
    assert detector.is_outlier(new + 10).all()


def test_pca_sums_agree_with_scikit_learn():
    X = correlated()
    full, two = decomposition.PCA().fit(X), decomposition.PCA(2).fit(X)
    weighted = full.transform(X) ** 2 / full.explained_variance_
    for options, expected in [
        ({"method": "major"}, weighted[:, :2].sum(axis=1)),
        ({"method": "minor"}, weighted[:, 2:].sum(axis=1)),
        ({"method": "minor", "n_minor": 1}, weighted[:, 3]),
        ({"method": "reconstruction"}, ((X - two.inverse_transform(two.transform(X))) ** 2).sum(axis=1)),
    ]:
        np.testing.assert_allclose(detect.PCA(n_components=2, scale=False, **options).fit(X).outlier_score(X), expected)


def test_two_thresholds_catch_extreme_rows_and_broken_correlations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 3))
    new = [[9, 9, 9], [1, -1, 0], [1, 1, 1]]
    flags = {m: detect.PCA(method=m).fit(X).is_outlier(new).tolist() for m in ("major", "minor", "two_threshold")}
    assert flags == {"major": [True, False, False], "minor": [False, True, False], "two_threshold": [True, True, False]}


def test_too_wide_a_table_is_refused(monkeypatch):
    monkeypatch.setattr("tabwash.detect.multivariate.ellipsoid_detector.MOST_COORDINATES", 3)
    with pytest.raises(InputError, match="isolation_forest"):
        detect.PCA().fit(correlated())
