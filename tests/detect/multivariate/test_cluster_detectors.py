"""KMeans and SmallClusters."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, metrics

import tabwash
from tabwash import detect
from tabwash.detect.multivariate.trimmed_k_means import silhouette


def blobs(spreads=(1, 1, 1)):
    centres = [[0, 0], [30, 0], [0, 30]]
    return datasets.make_blobs(240, centers=centres, cluster_std=spreads, random_state=0)


def test_distances_agree_with_scikit_learn_and_k_is_found():
    X, _ = blobs()
    ours = detect.KMeans(scale=False).fit(X)
    assert ours.k_ == 3
    theirs = cluster.KMeans(3, n_init=3, random_state=0).fit(X)
    np.testing.assert_allclose(ours.outlier_score(X), theirs.transform(X).min(axis=1))
    assert metrics.adjusted_rand_score(ours.cluster(X), theirs.labels_) == 1
    curve = ours.exhibits(X)[0]
    assert curve.lines["silhouette"][curve.x == 3] == pytest.approx(metrics.silhouette_score(X, theirs.labels_))


def test_silhouette_counts_a_lone_row_as_zero():
    X, labels = blobs()
    labels[0] = 9
    assert silhouette(cdist(X, X), labels) == pytest.approx(metrics.silhouette_score(X, labels))


def test_gain_is_the_fall_in_squared_error_on_removal():
    X, labels = blobs()
    members = X[labels == labels[0]]
    before, after = (((rows - rows.mean(axis=0)) ** 2).sum() for rows in (members, members[1:]))
    gains = detect.KMeans(k=3, method="sse_gain", scale=False).fit(X).outlier_score(X)
    assert gains[0] == pytest.approx(before - after)


@pytest.mark.parametrize("k", [None, 3, 4])
def test_far_outliers_get_no_centre_of_their_own(k):
    X = np.vstack([blobs()[0], [[900, 900], [901, 900], [-5000, 0]]])
    assert np.flatnonzero(detect.KMeans(k=k).fit_predict(X) == -1).tolist() == [240, 241, 242]


def test_a_tight_cluster_has_a_tight_threshold_of_its_own():
    X, _ = blobs(spreads=(0.2, 3, 3))
    new = [[3, 0], [33, 0]]
    assert detect.KMeans(k=3).fit(X).is_outlier(new).tolist() == [False, False]
    assert detect.KMeans(k=3, per_cluster=True).fit(X).is_outlier(new).tolist() == [True, False]


@pytest.mark.parametrize("clusterer", ["kmeans", "ward", "single", "mixture", "hdbscan", cluster.DBSCAN(eps=0.3)])
def test_a_small_distant_cluster_is_flagged_whole(clusterer):
    X = np.vstack([blobs()[0], np.random.default_rng(0).normal(60, 1, (10, 2))])
    detector = detect.SmallClusters(clusterer, k=4).fit(X)
    assert np.flatnonzero(detector.is_outlier(X)).tolist() == list(range(240, 250))
    assert detector.learned().filter(kind="small, distant")["rows"].to_list() == [10]


def test_small_clusters_on_the_fringe_are_not_distant():
    X = np.random.default_rng(0).normal(size=(400, 2))
    assert detect.SmallClusters(k=20).fit(X).is_outlier(X).mean() <= 0.01


@pytest.mark.parametrize("clusterer", ["kmeans", "single"])
def test_scores_give_each_row_of_small_clusters_its_cluster(clusterer):
    X, groups = datasets.make_blobs([120, 120, 5], centers=[[0, 0], [30, 30], [0, 90]], random_state=0)
    frame = pl.DataFrame(X, ["a", "b"])
    result = tabwash.clean(frame, steps=[f"detect.small_clusters k=3 clusterer={clusterer}"], scores=True)
    for table in (result.table, result.recipe.apply(frame + 0.01).table):
        assert metrics.adjusted_rand_score(groups, table["small_clusters_cluster"]) == 1
