from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone

from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Positive, Within
from tabwash.core.table import Table
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate import trimmed_k_means
from tabwash.numerics.neighbours import Search

# Rows that are clustered. Some clusterers take quadratic time and memory.
FIT_ROWS = 3_000
# The largest number of clusters that is tried. Each one costs a k-means fit.
MAX_K = 12
# The gap is measured to the third nearest row, so that a stray or two in a large cluster bridge nothing.
NEIGHBOUR = 3


class SmallClusters(RowDetector):
    """Flag the rows of clusters that are both small and distant from the large ones.

    After Jiang, Tseng and Su (2001). A row's score is its gap to the rows of the large clusters, which may
    have any shape; a clusterer's noise counts as small. Up to 3,000 rows are clustered, and any row is scored.

    Parameters:
        clusterer: kmeans, ward, single, mixture or hdbscan; or any clusterer with scikit-learn's interface.
        k: The number of clusters, where a named clusterer needs one. By default, by the best silhouette.
        max_share: A cluster with up to this share of the rows is small, as is a single row.
        distance: How far past the usual gap is distant, in standard deviations within the large clusters.

    >>> rows = [[n % 7, n % 5] for n in range(60)] + [[40, 40], [41, 40], [40, 41]]
    >>> SmallClusters().fit(rows).detect(rows)["row"].sort().to_list()
    [60, 61, 62]
    """

    clusterer: Literal["kmeans", "ward", "single", "mixture", "hdbscan"] | BaseEstimator = "kmeans"
    k: Count | None = None
    max_share: Annotated[float, Within(0, 0.5)] = 0.1
    distance: Positive = 3.0

    holds_rows = True

    def _fit_table(self, table: Table) -> None:
        points = self._sample_points(table, FIT_ROWS)
        names, labels, sizes = np.unique(self._cluster(points), return_inverse=True, return_counts=True)
        self.clustered_, self.labels_ = points, names[labels]
        large = (sizes > max(1, self.max_share * len(points))) & (names != -1)
        if sizes[large].sum() < len(points) / 2:
            # Among many clusters all are small: the largest that hold most rows stand for the usual.
            order = np.argsort(np.where(names == -1, 0, -sizes), kind="stable")
            large[order] = np.cumsum(sizes[order]) - sizes[order] < (1 - self.max_share) * len(points)
        members = [points[labels == label] for label in np.flatnonzero(large)]
        deviations = np.concatenate([part - part.mean(axis=0) for part in members])
        sigma = max(np.sqrt((deviations**2).mean()), self.embedding_.grains.max() / 2)
        self.usual_ = np.concatenate(members)
        gaps = self._score(points)
        usual_gap = np.quantile(gaps[large[labels]], 0.95, method="lower")
        self.limit_ = float(usual_gap + self.distance * (sigma or self.embedding_.units.max()))
        cluster_gaps = np.array([gaps[labels == label].min() for label in range(len(names))])
        # A small cluster that is not distant is the fringe of a large one.
        fringe = (cluster_gaps <= self.limit_) & (names != -1)
        self.usual_ = points[large[labels] | (fringe[labels] & (gaps <= self.limit_))]
        kinds = np.select([large, names == -1, fringe], ["large", "noise", "small, near"], "small, distant")
        self.clusters_ = pl.DataFrame({"cluster": names, "rows": sizes, "gap": cluster_gaps, "kind": kinds.tolist()})

    def _cluster(self, points: np.ndarray) -> np.ndarray:
        if not isinstance(self.clusterer, str):
            fitted = clone(self.clusterer).fit(points)
            return np.asarray(fitted.labels_ if hasattr(fitted, "labels_") else fitted.predict(points))
        rng = self._rng()
        k = min(self.k or trimmed_k_means.best_k(trimmed_k_means.k_curve(points, MAX_K, rng)), len(points))
        if self.clusterer == "kmeans":
            return trimmed_k_means.nearest_centre(points, trimmed_k_means.k_means(points, k, rng))[0]
        return self._named_clusterer(k, len(points)).fit_predict(points)

    def _named_clusterer(self, k: int, rows: int) -> Any:
        from sklearn import cluster, mixture

        if self.clusterer == "mixture":
            return mixture.GaussianMixture(k, init_params="k-means++", random_state=self.random_state)
        if self.clusterer == "hdbscan":
            return cluster.HDBSCAN(min_cluster_size=min(5, rows), copy=True)
        return cluster.AgglomerativeClustering(k, linkage=self.clusterer)

    def _score(self, points: np.ndarray) -> np.ndarray:
        return Search(self.usual_, n_jobs=self.n_jobs).nearest(points, min(NEIGHBOUR, len(self.usual_)))[0][:, -1]

    def _row_labels(self, table: Table, scores: np.ndarray) -> dict[str, Any]:
        """The cluster of the nearest row that was clustered. An older fitted file does not hold those rows."""
        if not (hasattr(self, "labels_") and table.height):
            return {}
        nearest = Search(self.clustered_, n_jobs=self.n_jobs).nearest(self._embed(table), 1)[1][:, 0]
        return {"cluster": self.labels_[nearest]}

    def _threshold(self, scores: np.ndarray) -> float:
        return self.limit_

    def _learned(self) -> pl.DataFrame:
        return self.clusters_

    def _exhibits(self, table: Table) -> list[Exhibit]:
        caption = msg(
            "Among {n:,} rows. A gap over {limit:.3g} is distant.", n=self.clusters_["rows"].sum(), limit=self.limit_
        )
        return [TableExhibit(msg("Clusters"), self.clusters_, caption=caption)]
