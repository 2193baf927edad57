"""Row detectors that judge a row by the fitted rows around it."""

from typing import ClassVar

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases import attribution
from tabwash.detect.bases.fences import upper_fence
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.neighbours.local_density import LayerGap
from tabwash.numerics.neighbours import Metric, Nearest, ReferenceSet
from tabwash.numerics.robust import bounded, row_hashes

# Neighbours by default. More hide fewer small groups of outliers, and blur more small clusters.
USUAL_K = 20
# However finely a column is written, this share of its spread is no distance worth a flag.
LEAST_GRAIN = 0.15
# So many grains are near: one step of the resolution, or one in each of two columns.
NEAR_GRAINS = 1.5
# A column whose step is this share of its spread, as a label's or a flag's is, parts the rows into layers.
COARSE = 0.3
# In evenly filled space a corner has its neighbours twice as far as the middle...
CORNER = 2.2
# ...but with many columns all distances are alike, and this many spreads on top of them is far.
CORNER_SPREADS = 2.5


class NeighbourDetector(RowDetector):
    """A method supplies `_fit_cloud` and `_score_placed`, which see distinct rows with their counts."""

    holds_rows = True
    # The parameter that counts neighbours, for messages.
    size_name: ClassVar[str] = "k"

    def _fit_cloud(self) -> np.ndarray:
        """Learn from `cloud_`, and return its points' scores."""
        raise NotImplementedError

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _place(self, points: np.ndarray) -> np.ndarray:
        """The points as the metric takes them."""
        return points

    def _unplace(self, placed: np.ndarray) -> np.ndarray:
        return placed

    def _metric(self) -> Metric | None:
        return None

    def _fit_points(self, points: np.ndarray) -> np.ndarray:
        self.cloud_, self.ids_ = ReferenceSet.of(self._place(points), self._metric())
        return self._fit_cloud()[self.ids_]

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self._score_placed(bounded(self._place(points), "C"))

    def _reasons(self, table: Table, closely: bool) -> list[str]:
        """Columns are blamed for their part in the distances to the neighbours.

        Scoring an altered row instead would mislead, since the row as it was is among the fitted ones.
        """
        cloud, points = self.cloud_, self._embed(table)
        placed = bounded(self._place(points), "C")
        parts, similar = np.empty(placed.shape), np.empty(placed.shape)
        k, size = min(getattr(self, "k_", USUAL_K), self._neighbours(None)), len(self.embedding_.numbers)

        def compare(near: Nearest) -> np.ndarray:
            for row, ids in zip(near.rows, near.ids, strict=True):
                others = cloud.points[ids]
                steps = np.where(cloud.nominal, others != placed[row], np.abs(others - placed[row]))
                parts[row] = (steps**2 if cloud.squared else steps).sum(axis=0)
                similar[row, :size] = np.sort(others[:, :size], axis=0)[k // 2]
                similar[row, size:] = others[:, size:].mean(axis=0)
            return near.distances[:, -1]

        cloud.measure(placed, k, compare, self.n_jobs)
        weights = self.embedding_.per_column(parts)
        return attribution.sentences(self.embedding_, table, points, weights, self._unplace(similar))

    def _neighbours(self, k: int | None) -> int:
        """The user's k if there are rows enough. By default at most half the rows, so that the usual ones rule."""
        rows = self.cloud_.rows
        return k if k is not None and k < rows else min(USUAL_K, rows // 2)

    def _lengths(self) -> tuple[float, float]:
        """The distances made by one step of the coarsest column, and by one spread of the widest."""
        step = max(self.embedding_.steps.max(initial=0), bool(self.embedding_.levels))
        return float(step), float(self.embedding_.units.max())

    @property
    def _grain(self) -> float:
        step, spread = self._lengths()
        return max(step, LEAST_GRAIN * spread)

    def _layer_gap(self, queries: np.ndarray) -> LayerGap:
        """One step, where a query and a fitted point differ in a label or a coarse number; elsewhere 0.

        However tight a knot of rows, one that differs from it by a single step is not many times sparser.
        """
        coarse, step = self.embedding_.grains >= COARSE, self._lengths()[0]
        if not (self.scale and coarse.any()):
            return lambda rows, ids: 0.0
        asked, fitted = row_hashes(queries[:, coarse]), row_hashes(self.cloud_.points[:, coarse])
        return lambda rows, ids: step * (asked[rows] != fitted[ids])

    def _far(self, distances: np.ndarray) -> float:
        """The distance to neighbours beyond which a row stands alone."""
        apart = distances[distances > 0]
        # Where most rows are copies, as when it seldom rains, the others set the scale, if they are not a rare few.
        if len(apart) >= max(USUAL_K, 0.05 * len(distances)):
            distances = apart
        middle = float(np.median(distances))
        corner = min(CORNER * middle, middle + CORNER_SPREADS * self._lengths()[1])
        # With few columns the distances have a long tail, which their logarithms have not.
        on_logs = float(np.exp(upper_fence(np.log(distances), reach=1.5))) if distances.all() else 0.0
        return max(upper_fence(distances, reach=4), on_logs, corner, NEAR_GRAINS * self._grain)

    def _high_ratio(self, ratios: np.ndarray, scatter: float) -> float:
        """The threshold for a score that is 1 for a usual row, give or take the scatter of chance."""
        return max(float(np.exp(upper_fence(np.log(ratios), reach=3))), 1 + scatter)

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({self.size_name: getattr(self, f"{self.size_name}_"), "threshold": self.threshold_})

    def _notes(self, table: Table) -> list[str]:
        asked, used = getattr(self, self.size_name), getattr(self, f"{self.size_name}_", None)
        if not self.judges_ or asked in (None, used):
            return super()._notes(table)
        said = {"method": self._name, "parameter": self.size_name, "used": used, "asked": asked}
        return [msg("{method} used {parameter} = {used:g}: the table has too few rows for {asked:g}.", **said)]
