import numpy as np

from tabwash.core.parameters import Count
from tabwash.detect.neighbours.chaining import average_chaining_distance, chain
from tabwash.detect.neighbours.local_density import ROUNDING
from tabwash.detect.neighbours.neighbour_detector import NeighbourDetector
from tabwash.numerics.neighbours import Nearest, ReferenceSet

# How far above 1 chance takes the factor in a single column. Lower finds milder outliers, and more false ones.
SCATTER = 1.0


class COF(NeighbourDetector):
    """Score a row by how loosely it is chained to its neighbours: the connectivity-based outlier factor.

    From the row, a chain grows through its k nearest rows, always by the one closest to the whole chain so
    far. Early links weigh most. The score is the row's average link over that of its neighbours, about 1 for
    a usual row (Tang, Chen, Fu and Cheung 2002). It suits rows that lie along lines and curves. A link
    between copies costs as much as the usual link among the different rows around them.
    The first link has only 2 / (k + 1) of the weight, so with many columns it takes a far outlier or a small k. The
    threshold is set as for LOF.

    Parameters:
        k: The number of neighbours. By default 20, or fewer in a table of under 40 rows.

    >>> line = [[n, n] for n in range(30)]
    >>> COF(k=5).fit(line).is_outlier([[30, 30], [10, 22]]).tolist()
    [False, True]
    """

    k: Count | None = None

    def _fit_cloud(self) -> np.ndarray:
        cloud, self.k_ = self.cloud_, self._neighbours(self.k)
        self.copy_links_ = self._copy_links()
        neighbours = np.empty((len(cloud.points), self.k_), dtype=np.int32)

        def link_and_keep(near: Nearest) -> np.ndarray:
            neighbours[near.rows] = near.ids
            return self._average_link(cloud.points, near)

        self.links_ = cloud.measure(cloud.points, self.k_, link_and_keep, self.n_jobs)
        gaps = self._layer_gap(cloud.points)(np.arange(len(neighbours))[:, None], neighbours)
        return self.links_ / np.maximum(self.links_[neighbours], gaps).mean(axis=1)

    def _copy_links(self) -> np.ndarray:
        cloud, links = self.cloud_, np.full(len(self.cloud_.points), self._grain)
        repeated = cloud.counts > 1
        if repeated.any() and len(cloud.points) > self.k_:
            distinct = ReferenceSet(cloud.points, np.ones_like(cloud.counts), cloud.nominal, cloud.squared)
            piles = cloud.points[repeated]
            usual = distinct.measure(
                piles, self.k_, lambda near: np.median(chain(piles, cloud.points, near)[0], axis=1), self.n_jobs
            )
            links[repeated] = np.where(cloud.counts[repeated] > self.k_, np.maximum(usual, self._grain), usual)
        return links

    def _average_link(self, points: np.ndarray, near: Nearest) -> np.ndarray:
        costs, ids = chain(points, self.cloud_.points, near)
        average = average_chaining_distance(np.where(costs > 0, costs, self.copy_links_[ids]))
        return np.where(average < ROUNDING * self._grain, self._grain, average)

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        gap = self._layer_gap(points)

        def factor(near: Nearest) -> np.ndarray:
            theirs = np.maximum(self.links_[near.ids], gap(near.rows[:, None], near.ids))
            return self._average_link(points, near) / theirs.mean(axis=1)

        return self.cloud_.measure(points, self.k_, factor, self.n_jobs)

    def _threshold(self, scores: np.ndarray) -> float:
        return self._high_ratio(scores, SCATTER / len(self.embedding_.columns))
