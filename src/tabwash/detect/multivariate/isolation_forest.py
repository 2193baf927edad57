from typing import Annotated

import numpy as np
import polars as pl

from tabwash.core.parameters import Count, Within
from tabwash.core.table import Table
from tabwash.detect.bases.fences import upper_fence
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate.isolation import IsolationTrees
from tabwash.numerics.robust import ONE_STEP

# Rows that the trees draw from, unless they need more. A larger pool changes nothing that can be measured.
POOL_ROWS = 25_000
# How fast the depth shrinks outside the range. This flags normal values from about 6 sigma on.
SHRINKING = 2.0
# The share of a column that may be gross errors. More would take a small cluster for one.
MOST_GROSS = 0.02
# In a small table the scores scatter so widely that a fence on them would lie past 1.
HIGHEST_THRESHOLD = 0.8


class IsolationForest(RowDetector):
    """Score a row by how few random cuts set it apart: the isolation forest.

    The score is 2 ** (-mean depth / c(sample size)): about 0.5 or less for a usual row, and towards 1 for
    an odd one (Liu, Ting and Zhou 2008). No tree can cut beyond its sample, so the textbook forest scores 500
    like 99 after seeing 0 to 99. Here the depth shrinks for a value outside the range that a tree sees:
    it is a third at one width of that range further out. Gross errors among the fitted rows do not widen it.
    A score far out among the fitted ones is flagged, as is any above 0.8, unless one step of the resolution gives it.

    Parameters:
        n_trees: The number of trees.
        sample_size: The rows that each tree is grown on.
        max_depth: The depth at which a tree stops. By default, log2 of the sample size.
        column_share: The share of the columns that each tree may cut.
        bootstrap: Draw a tree's rows with replacement.
        by_range: Raise the score of values outside the range. False gives the textbook score.

    >>> IsolationForest().fit([[n] for n in range(100)]).is_outlier([[0], [99], [500]]).tolist()
    [False, False, True]
    """

    n_trees: Count = 100
    sample_size: Annotated[int, Within(2)] = 256
    max_depth: Count | None = None
    column_share: Annotated[float, Within(0, 1)] = 1.0
    bootstrap: bool = False
    by_range: bool = True

    scores_on_threads = True

    def _fit_table(self, table: Table) -> None:
        points = self._sample_points(table, max(POOL_ROWS, 4 * self.sample_size))
        self.trees_ = IsolationTrees.fit(
            points,
            self._rng(),
            n_trees=self.n_trees,
            sample_size=self.sample_size,
            max_depth=self.max_depth,
            column_share=self.column_share,
            bootstrap=self.bootstrap,
        )
        ordered, grains = np.sort(points, axis=0), self.embedding_.grains
        self.low_, self.high_ = -self._upper_edge(-ordered[::-1]) - grains, self._upper_edge(ordered) + grains

    def _upper_edge(self, ordered: np.ndarray) -> np.ndarray:
        """Each column's highest value that half the trees have seen, and that no gross gap parts from the bulk."""
        rows = len(ordered)
        unseen, gross_rows = int(np.log(2) / self.sample_size * rows), max(1, int(MOST_GROSS * rows))
        top = ordered[-1 - max(gross_rows, unseen) : rows - unseen]
        gross = np.diff(top, axis=0, append=np.inf) > np.maximum(top - ordered[gross_rows - 1], self.embedding_.units)
        return np.take_along_axis(top, gross.argmax(axis=0)[None], axis=0)[0]

    def _score(self, points: np.ndarray) -> np.ndarray:
        scores = self.trees_.score(points)
        if self.by_range:
            rows = np.flatnonzero(((points < self.low_) | (points > self.high_)).any(axis=1))
            scores[rows] **= 1 / (1 + SHRINKING * self._widths_outside(points[rows]))
        return scores

    def _widths_outside(self, points: np.ndarray) -> np.ndarray:
        widths = np.maximum(self.high_ - self.low_, self.embedding_.units)
        return (np.maximum(self.low_ - points, points - self.high_) / widths).max(axis=1)

    def _threshold(self, scores: np.ndarray) -> float:
        # However rare, one step of the resolution away from the typical row is no outlier.
        steps = np.eye(len(self.embedding_.steps), len(self.low_)) * self.embedding_.grains
        near = self._score(self.embedding_.typical + np.vstack([steps, -steps]) * ONE_STEP)
        return max(min(upper_fence(scores), HIGHEST_THRESHOLD), near.max(initial=0.5))

    def _learned(self) -> pl.DataFrame:
        edges = self.embedding_.in_own_units(np.stack([self.low_, self.high_]))[self.embedding_.numbers]
        return pl.DataFrame({"column": edges.columns, "low": edges.row(0), "high": edges.row(1)})
