from typing import Literal

import numpy as np

from tabwash.core.parameters import Count
from tabwash.detect.neighbours.local_density import LocalDensities
from tabwash.detect.neighbours.neighbour_detector import NeighbourDetector

# How far above 1 chance takes the factor in a single column. Lower finds milder outliers, and more false ones.
SCATTER = 2.8


class LOF(NeighbourDetector):
    """Score a row by how much sparser its surroundings are than its neighbours': the local outlier factor.

    A usual row scores about 1 (Breunig, Kriegel, Ng and Sander 2000). The neighbourhood is every row within
    the k-distance, ties included, so the order of the rows plays no part. A row with k or more copies would
    be infinitely dense: its k-distance is taken to the rows that differ from it, and is at least one step
    of the resolution. With `scale`, a neighbour with another label counts as no denser than a row per step.
    By default a flagged row lies far out among the fitted factors, and over what chance gives for so many columns.

    Parameters:
        k: The number of neighbours. By default 20, or fewer in a table of under 40 rows.
        density: reachability gives LOF; simple takes the inverse of the mean distance, for the relative density.

    >>> LOF(k=2).fit([-1.1, 0.2, 100.1, 0.3]).outlier_score([0.2, 100.1]).round(2).tolist()
    [1.04, 72.64]
    """

    k: Count | None = None
    density: Literal["reachability", "simple"] = "reachability"

    def _fit_cloud(self) -> np.ndarray:
        self.k_, simple = self._neighbours(self.k), self.density == "simple"
        gap = self._layer_gap(self.cloud_.points)
        self.densities_, factors = LocalDensities.fit(self.cloud_, self.k_, simple, self._grain, gap, self.n_jobs)
        return factors

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        return self.densities_.factors(self.cloud_, points, self._layer_gap(points), self.n_jobs)

    def _threshold(self, scores: np.ndarray) -> float:
        return self._high_ratio(scores, SCATTER / len(self.embedding_.columns) ** 0.5)
