from typing import Any

import numpy as np
import polars as pl

from tabwash.base.estimator import check_is_fitted
from tabwash.core.exhibits import Exhibit, LinesExhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Positive
from tabwash.core.table import Table
from tabwash.detect.neighbours.components import components
from tabwash.detect.neighbours.neighbour_detector import NeighbourDetector
from tabwash.numerics.neighbours import Nearest, Search
from tabwash.numerics.robust import bounded

NOISE = -1


class DBSCAN(NeighbourDetector):
    """Flag the rows that belong to no dense cluster.

    A core row has at least `min_samples` rows within `eps`, itself included; a border row has a core row
    within `eps`; the rest are noise (Ester, Kriegel, Sander and Xu 1996). The score is the least `eps` at
    which a row would not be noise, and the threshold is `eps`. `roles` and `clusters` tell the rest, as do
    `labels_` and `core_sample_indices_` for the fitted rows. `fit` and `predict` trace no clusters.

    Parameters:
        eps: The radius, in spreads unless `scale` is off. By default, far out among the rows' core distances.
        min_samples: The rows within `eps` that make a core row.

    >>> rows = [[1, 2], [2, 2], [2, 3], [8, 7], [8, 8], [25, 80]]
    >>> DBSCAN(eps=3, min_samples=2, scale=False).fit(rows).labels_.tolist()
    [0, 0, 0, 1, 1, -1]
    """

    eps: Positive | None = None
    min_samples: Count = 5

    size_name = "min_samples"

    @property
    def eps_(self) -> float:
        return self.threshold_

    @property
    def core_sample_indices_(self) -> np.ndarray:
        return np.flatnonzero(self.core_distances_[self.ids_] <= self.eps_)

    @property
    def labels_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._labels(self.cloud_.points)[self.ids_]

    def roles(self, X: Any) -> np.ndarray:
        """For each row: core, border or noise."""
        return self._roles(self._enter(X)[0])

    def clusters(self, X: Any) -> np.ndarray:
        """For each row, the first fitted cluster with a core row within `eps`; -1 if there is none."""
        return self._row_labels(self._enter(X)[0])["cluster"]

    def _row_labels(self, table: Table, scores: np.ndarray | None = None) -> dict[str, Any]:
        if not (self.judges_ and table.height):
            return {"cluster": np.zeros(table.height, dtype=np.intp)}
        return {"cluster": self._labels(bounded(self._embed(table), "C"))}

    def _fit_cloud(self) -> np.ndarray:
        cloud, rows = self.cloud_, self.cloud_.rows
        # With a radius from the data, the usual rows must be able to make a core without the odd ones.
        most = rows if self.eps else max(2, (rows + 1) // 2)
        self.min_samples_ = min(self.min_samples, most)
        self.core_distances_ = np.zeros(len(cloud.points))
        self._core_labels: np.ndarray | None = None
        if self.min_samples_ == 1:
            return self.core_distances_
        batches = []

        def keep(near: Nearest) -> np.ndarray:
            batches.append(near)
            return near.distances[:, -1]

        self.core_distances_ = cloud.measure(cloud.points, self.min_samples_ - 1, keep, self.n_jobs)
        scores = np.empty(len(cloud.points))
        for near in batches:
            scores[near.rows] = self._least_eps(near)
        return scores

    def _least_eps(self, near: Nearest) -> np.ndarray:
        as_border = np.maximum(near.distances, self.core_distances_[near.ids]).min(axis=1)
        return np.minimum(near.distances[:, -1], as_border)

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        if self.min_samples_ == 1:
            return np.zeros(len(points))
        return self.cloud_.measure(points, self.min_samples_ - 1, self._least_eps, self.n_jobs)

    def _threshold(self, scores: np.ndarray) -> float:
        return self.eps or self._far(self.core_distances_[self.ids_])

    def _roles(self, table: Table) -> np.ndarray:
        if not self.judges_ or self.min_samples_ == 1:
            return np.full(table.height, "core")
        points, k = bounded(self._embed(table), "C"), self.min_samples_ - 1
        core = self.cloud_.measure(points, k, lambda near: near.distances[:, -1], self.n_jobs) <= self.eps_
        return np.select([core, self._row_scores(table) <= self.eps_], ["core", "border"], "noise")

    def _labels(self, points: np.ndarray) -> np.ndarray:
        core = self.core_distances_ <= self.eps_
        core_labels = getattr(self, "_core_labels", None)
        if core_labels is None:
            groups = np.full(len(core), NOISE)
            groups[core] = components(self.cloud_.points[core], self.eps_, self.n_jobs)
            # Clusters are numbered by their first core row.
            first_rows = np.unique(groups[self.ids_[core[self.ids_]]], return_index=True)[1]
            self._core_labels = core_labels = np.argsort(np.argsort(first_rows))[groups[core]]
        # A row that is not core has fewer than min_samples core rows within reach; a core row's all agree.
        near = Search(self.cloud_.points[core], n_jobs=self.n_jobs).nearest(points, self.min_samples_, self.eps_)[1]
        labels = np.append(core_labels, len(core))[near].min(axis=1)
        return np.where(labels < len(core), labels, NOISE)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        distances = np.sort(self.core_distances_[self.ids_])
        lines = {msg("core distance"): distances, "eps": np.full(len(distances), self.eps_)}
        caption = msg(
            "The radius that holds {n} rows, around each fitted row. eps is {eps:.3g}.",
            n=self.min_samples_,
            eps=self.eps_,
        )
        labels, core = self.labels_, self.core_distances_[self.ids_] <= self.eps_
        sizes = pl.DataFrame({"cluster": labels, "core": core}).group_by("cluster")
        clusters = sizes.agg(rows=pl.len(), core=pl.col("core").sum()).sort("cluster")
        return [
            LinesExhibit(
                msg("Core distances"), np.arange(len(distances)), lines, msg("rows, in order"), caption=caption
            ),
            TableExhibit(
                msg("Clusters"), clusters, caption=msg("Cluster -1 is the noise. Rows that are not core are border.")
            ),
        ]
