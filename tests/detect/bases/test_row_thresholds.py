"""What the row detectors flag with their own thresholds."""

import numpy as np
import polars as pl
import pytest

from tabwash import detect

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GLOBAL = {
    "AutoRows": detect.AutoRows(),
    "ECOD": detect.ECOD(),
    "Mahalanobis": detect.Mahalanobis(),
    "classical Mahalanobis": detect.Mahalanobis(robust=False),
    **{f"PCA {m}": detect.PCA(method=m) for m in ["all", "major", "minor", "two_threshold", "reconstruction"]},
    "KMeans": detect.KMeans(max_k=5),
    "KMeans per cluster": detect.KMeans(k=2, per_cluster=True),
    "KMeans gain": detect.KMeans(k=3, method="sse_gain"),
    "SmallClusters": detect.SmallClusters(),
    "Autoencoder": detect.Autoencoder(epochs=30),
    "Autoencoder MSE": detect.Autoencoder(epochs=30, loss="mse", activation="relu"),
    "OneClassSVM": detect.OneClassSVM(),
    "SVDD": detect.SVDD(),
    "linear SVDD": detect.SVDD(kernel="linear"),
}


# These ask how far a row stands from those around it.
LOCAL = {
    "knn": detect.KNN(),
    "knn manhattan": detect.KNN(metric="manhattan", method="largest"),
    "knn gower": detect.KNN(metric="gower", method="median"),
    "lof": detect.LOF(),
    "relative density": detect.LOF(density="simple"),
    "cof": detect.COF(),
    "sos": detect.SOS(),
    "dbscan": detect.DBSCAN(),
    "forest": detect.IsolationForest(),
}


def each(detectors):
    return pytest.mark.parametrize("detector", detectors.values(), ids=detectors)


def flagged(detector, X):
    return np.flatnonzero(detector.fit_predict(X) == -1).tolist()


@each(GLOBAL | LOCAL)
def test_an_even_spread_has_no_outliers_and_far_new_values_all_are(detector):
    assert flagged(detector, list(range(100))) == []
    assert detector.is_outlier([500]).all()
    assert detector.is_outlier([500] * 50).all()


@each(GLOBAL | LOCAL)
def test_one_wild_value_among_few_is_flagged_and_the_gap_is_not(detector):
    assert flagged(detector, [20, 21, 19, 20, 22, 21, 20, 95, None]) == [7]


@each(GLOBAL | LOCAL)
def test_one_step_of_the_resolution_is_no_outlier(detector):
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 5.1]) == []


@each(LOCAL)
def test_a_gross_value_beside_steps_of_the_resolution_is_the_only_outlier(detector):
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 5.1, 95]) == [33]


@each(GLOBAL)
def test_normal_rows_pass_and_a_gross_one_is_explained(detector):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + 0.7 * rng.normal(size=(300, 4))
    assert len(flagged(detector, X)) <= 3
    X[7, 2] = 40
    found = detector.fit(X).detect(pl.DataFrame(X, ["x0", "x1", "x2", "x3"]))
    assert found["row"][0] == 7
    assert found["reason"][0].startswith("x2 is 40")


@each(GLOBAL)
def test_the_largest_float_is_flagged_without_overflow(detector):
    X = np.random.default_rng(0).normal(size=(60, 1))
    X[5] = -1e308
    assert 5 in flagged(detector, X)


@each(LOCAL)
def test_copies_and_rounding_errors_do_not_make_their_neighbours_odd(detector):
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(200, 2)), np.full((40, 2), 0.3), 0.7 + 1e-15 * rng.normal(size=(40, 2))])
    assert [row for row in flagged(detector, rows) if np.abs(rows[row]).max() < 1.5] == []


@each(LOCAL)
def test_few_clean_rows_are_flagged_and_the_gross_one_is_explained(detector):
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=(400, 3)) * [1, 10, 1000] + rng.integers(2, size=(400, 1)) * [6, 0, 0]
    frame = pl.DataFrame(numbers, schema=["a", "b", "c"]).with_columns(site=pl.Series(["北", "南"] * 200))
    assert len(flagged(detector, frame)) <= 4
    frame[7, "b"] = 300.0
    worst = detector.fit(frame).detect(frame).row(0, named=True)
    assert (worst["row"], worst["reason"][:8]) == (7, "b is 300")


@each(LOCAL)
def test_one_label_away_from_a_tight_knot_is_no_outlier(detector):
    rng = np.random.default_rng(2)
    numbers = np.vstack([rng.normal(size=(200, 2)), 0.001 * rng.normal(size=(100, 2))])
    frame = pl.DataFrame(numbers).with_columns(plan=pl.Series(["a", "b", "c", "d"] * 50 + ["e"] * 99 + ["a"]))
    frame = frame.with_columns(pl.col("column_0") + 3 * (pl.int_range(300) >= 200))
    assert 299 not in flagged(detector, frame)


def test_a_threshold_is_in_the_methods_own_units():
    X = np.random.default_rng(0).normal(size=(300, 3))
    centred = X - X.mean(axis=0)
    squares = (centred @ np.linalg.inv(np.cov(X.T)) * centred).sum(axis=1)
    assert detect.Mahalanobis(robust=False, threshold=7.8).fit(X).is_outlier(X).tolist() == (squares > 7.8).tolist()
    with pytest.raises(ValueError, match="not both"):
        detect.KNN(threshold=2, contamination=0.1).fit(X)


def test_clusters_and_classes_come_with_the_scores():
    rows = [[1, 2], [2, 2], [2, 3], [8, 7], [8, 8], [25, 80]]
    assert detect.DBSCAN(3, 2, scale=False).fit_run(rows).row_labels["cluster"].tolist() == [0, 0, 0, 1, 1, -1]
    halves = detect.KMeans(k=2).fit_run([[n % 5 + 50 * (n % 2)] for n in range(40)]).row_labels["cluster"]
    assert len(set(halves[::2])) == len(set(halves[1::2])) == 1 and halves[0] != halves[1]
    fisher = detect.Fisher().fit([[1], [2], [3], [7], [8], [9]], ["ok"] * 3 + ["outlier"] * 3)
    assert fisher.run([[4], [5], [6]]).row_labels["class"].tolist() == ["ok", "undecided", "outlier"]
