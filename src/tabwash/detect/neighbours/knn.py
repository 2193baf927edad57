from typing import Any, Literal

import numpy as np

from tabwash.core.parameters import Count
from tabwash.detect.bases.embedding import INDICATOR
from tabwash.detect.neighbours.neighbour_detector import NeighbourDetector
from tabwash.numerics.neighbours import Metric, Nearest
from tabwash.numerics.robust import bounded


class KNN(NeighbourDetector):
    """Score a row by its distance to the k nearest rows.

    The largest of those distances is the score of Ramaswamy, Rastogi and Shim (2000), their mean that of
    Angiulli and Pizzuti (2002). The neighbours are exact. Two different labels lie 1 apart in every metric.
    By default a flagged row lies far out among the fitted distances, and at over twice the usual one.

    Parameters:
        k: The number of neighbours. By default 20, or fewer in a table of under 40 rows.
        method: How the k distances become one.
        metric: hamming counts the columns that differ; gower is the mean difference, each over its column's range.

    >>> KNN(k=2, scale=False).fit([0, 1, 2, 3, 50]).outlier_score([2, 50]).tolist()
    [1.0, 47.5]
    """

    k: Count | None = None
    method: Literal["mean", "median", "largest"] = "mean"
    metric: Literal["euclidean", "manhattan", "hamming", "gower"] = "euclidean"

    def density(self, X: Any) -> np.ndarray:
        """The inverse of each row's mean distance to its neighbours: infinite for a row with k copies."""
        table = self._enter(X)[0]
        if not self.judges_:
            return np.full(table.height, np.nan)
        points = bounded(self._place(self._embed(table)), "C")
        with np.errstate(divide="ignore"):
            return 1 / self.cloud_.measure(points, self.k_, lambda near: near.distances.mean(axis=1), self.n_jobs)

    def _fit_points(self, points: np.ndarray) -> np.ndarray:
        size = len(self.embedding_.numbers)
        self.weights_ = np.ones(points.shape[1])
        if self.metric != "euclidean":
            # Two labels differ in two indicators.
            self.weights_[size:] = 0.5 / INDICATOR
        if self.metric == "gower":
            ranges = np.ptp(bounded(points[:, :size]), axis=0)
            self.weights_[:size] = 1 / np.where(ranges > 0, ranges, self.embedding_.units[:size])
            self.weights_ /= len(self.embedding_.columns)
        self.values_ = [np.unique(column) for column in points.T[:size]] if self.metric == "hamming" else []
        return super()._fit_points(points)

    def _metric(self) -> Metric:
        return Metric.of(np.arange(len(self.weights_)) < len(self.values_), squared=self.metric == "euclidean")

    def _place(self, points: np.ndarray) -> np.ndarray:
        if self.metric == "euclidean":
            return points
        placed = points * self.weights_
        for column, values in enumerate(self.values_):
            codes = np.searchsorted(values, points[:, column])
            placed[:, column] = np.where(values.take(codes, mode="clip") == points[:, column], codes, -1)
        return placed

    def _unplace(self, placed: np.ndarray) -> np.ndarray:
        points = placed / self.weights_
        for column, values in enumerate(self.values_):
            points[:, column] = values[placed[:, column].astype(int)]
        return points

    def _lengths(self) -> tuple[float, float]:
        if self.metric == "hamming":
            return 1.0, 1.0
        if self.metric != "gower":
            return super()._lengths()
        size = len(self.embedding_.numbers)
        labels = [1 / len(self.embedding_.columns)] * len(self.embedding_.levels)
        # Here the grossest number counts no more than one label, so the usual column must set the scale.
        step, spread = (
            float(np.median([*lengths[:size] * self.weights_[:size], *labels]))
            for lengths in (self.embedding_.steps, self.embedding_.units)
        )
        return step, spread

    def _fit_cloud(self) -> np.ndarray:
        self.k_ = self._neighbours(self.k)
        return self._score_placed(self.cloud_.points)

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        return self.cloud_.measure(points, self.k_, self._summarise, self.n_jobs)

    def _summarise(self, near: Nearest) -> np.ndarray:
        if self.method == "mean":
            return np.einsum("rk->r", near.distances) / self.k_
        middle = [(self.k_ - 1) // 2, self.k_ // 2]
        return near.distances[:, -1] if self.method == "largest" else near.distances[:, middle].mean(axis=1)

    def _threshold(self, scores: np.ndarray) -> float:
        return self._far(scores)
