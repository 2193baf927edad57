import numpy as np
import pytest
from sklearn import cluster

from tabwash.detect import DBSCAN


def test_the_six_point_example(case):
    known = case("small-dbscan")
    assert (
        DBSCAN(**known["parameters"], scale=False).fit(known["input"]["X"]).labels_.tolist()
        == known["expected"]["labels"]
    )


@pytest.mark.parametrize(
    ("size", "eps", "min_samples"), [(2_500, 0.2, 10), (300, 0.3, 4), (300, 0.2, 1), (300, 0.01, 5)]
)
def test_equals_scikit_learn(size, eps, min_samples):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(size, 2)) + 4 * rng.integers(2, size=(size, 2)))[rng.integers(size, size=size)]
    ours = DBSCAN(eps=eps, min_samples=min_samples, scale=False).fit(rows)
    theirs = cluster.DBSCAN(eps=eps, min_samples=min_samples).fit(rows)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_array_equal(ours.clusters(rows), theirs.labels_)
    np.testing.assert_array_equal(ours.is_outlier(rows), theirs.labels_ == -1)
    np.testing.assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    np.testing.assert_array_equal(np.flatnonzero(ours.roles(rows) == "core"), theirs.core_sample_indices_)


def test_new_rows_count_themselves_and_the_radius_is_inclusive():
    dbscan = DBSCAN(eps=1, min_samples=3, scale=False).fit([0, 0.5, 1, 10, 10.5, 11])
    new = [0.25, 12, 12.5]
    assert dbscan.roles(new).tolist() == ["core", "border", "noise"]
    assert dbscan.clusters(new).tolist() == [0, 1, -1]
    assert dbscan.outlier_score(new).tolist() == [0.25, 1, 1.5]
