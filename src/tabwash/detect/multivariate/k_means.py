from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.core.exhibits import Exhibit, LinesExhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.detect.bases.fences import bulk, upper_fence
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate import trimmed_k_means

# Rows that place the centres, and the fewer on which each k is tried.
FIT_ROWS, CURVE_ROWS = 20_000, 2_000
# A smaller cluster cannot show its own tail, and takes the overall limit.
LEAST_FOR_OWN_LIMIT = 10


class KMeans(RowDetector):
    """Score a row by its distance from the nearest k-means centre.

    Far rows and tiny clusters are set aside and the centres refitted, so an outlier never becomes its own
    centre. Removing a member at distance d from a cluster of n lowers the sum of squared errors by
    d² n / (n - 1) (Hartigan and Wong 1979). See `k_`, `centres_` and `sizes_`.

    Parameters:
        k: The number of clusters. By default, the one with the best silhouette.
        max_k: The largest k that is tried.
        method: distance, or sse_gain for the fall in the sum of squared errors on removing the row.
        per_cluster: Give each cluster its own threshold; the score is then a multiple of it.

    >>> rows = [[n % 5 + 50 * (n % 2)] for n in range(40)]
    >>> KMeans(k=2).fit(rows).is_outlier([[3], [27], [52]]).tolist()
    [False, True, False]
    """

    k: Count | None = None
    max_k: Count = 12
    method: Literal["distance", "sse_gain"] = "distance"
    per_cluster: bool = False

    def cluster(self, X: Any) -> np.ndarray:
        """The number of each row's cluster."""
        return self._row_labels(self._enter(X)[0])["cluster"]

    def _row_labels(self, table: Table, scores: np.ndarray | None = None) -> dict[str, Any]:
        if not (self.judges_ and table.height):
            return {"cluster": np.zeros(table.height, dtype=np.intp)}
        return {"cluster": trimmed_k_means.nearest_centre(self._embed(table), self.centres_)[0]}

    def _fit_table(self, table: Table) -> None:
        rng, grains = self._rng(), self.embedding_.grains
        points = self._sample_points(table, FIT_ROWS)
        # One step of the resolution is never far, and neither is a rounding error.
        least = max(1.5 * grains.max(), 1e-6 * self.embedding_.units.max())
        tried = points[rng.permutation(len(points))[:CURVE_ROWS]]
        self.curve_ = trimmed_k_means.k_curve(tried[bulk(tried, grains)], self.max_k, rng) if self.k is None else None
        k = trimmed_k_means.best_k(self.curve_) if self.curve_ is not None else self.k or 1
        self.centres_, kept = trimmed_k_means.trimmed_k_means(points, min(k, len(points) // 2), least, rng)
        self.k_ = len(self.centres_)
        labels, distances = trimmed_k_means.nearest_centre(points, self.centres_)
        self.sizes_ = np.bincount(labels[kept], minlength=self.k_)
        self.reaches_ = np.full(self.k_, upper_fence(distances, least=least))
        for label in np.flatnonzero(self.per_cluster & (self.sizes_ >= LEAST_FOR_OWN_LIMIT)):
            self.reaches_[label] = upper_fence(distances[labels == label], least=least)

    def _measure(self, labels: np.ndarray, distances: np.ndarray) -> np.ndarray:
        sizes = np.maximum(self.sizes_[labels], 2)
        return distances if self.method == "distance" else distances**2 * sizes / (sizes - 1)

    def _score(self, points: np.ndarray) -> np.ndarray:
        labels, distances = trimmed_k_means.nearest_centre(points, self.centres_)
        scores = self._measure(labels, distances)
        return scores / self._measure(labels, self.reaches_[labels]) if self.per_cluster else scores

    def _threshold(self, scores: np.ndarray) -> float:
        return 1.0 if self.per_cluster else float(self._measure(np.arange(self.k_), self.reaches_).max())

    def _learned(self) -> pl.DataFrame:
        return self.embedding_.in_own_units(self.centres_, {"cluster": np.arange(self.k_), "rows": self.sizes_})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        curve = self.curve_
        if curve is None:
            points = self._sample_points(table, CURVE_ROWS)
            points = points[bulk(points, self.embedding_.grains)] if len(points) else self.centres_
            curve = trimmed_k_means.k_curve(points, max(self.max_k, self.k_), self._rng())
        lines: dict[str, np.ndarray] = {msg("silhouette"): curve[:, 1], msg("share of squared error left"): curve[:, 2]}
        caption = msg("k is {k}. A higher silhouette means better separated clusters.", k=self.k_)
        return [
            LinesExhibit(msg("Score for each number of clusters"), curve[:, 0], lines, "k", caption=caption),
            TableExhibit(msg("Cluster centres"), self._learned()),
        ]
