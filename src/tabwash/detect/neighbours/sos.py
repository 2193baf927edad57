from typing import Annotated, Literal

import numpy as np

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.detect.neighbours.neighbour_detector import LEAST_GRAIN, NeighbourDetector
from tabwash.detect.neighbours.sos_affinity import Affinities, MatrixRows, PointRows

# Flagged rows are likelier outliers than this share of the rows that are not far from their neighbours.
ORDINARY_SHARE = 0.999
# A row that is bound more firmly is never flagged, and one that nothing binds always is.
LEAST_THRESHOLD, MOST_THRESHOLD = 0.9, 1 - 1e-12


class SOS(NeighbourDetector):
    """Score a row by the probability that no other row picks it as a neighbour: stochastic outlier selection.

    Each row picks with Gaussian weights, as wide as gives it `perplexity` neighbours in effect (Janssens,
    Huszár, Postma and van den Herik 2012). The scores are those of the full matrix, in linear memory. Many
    ordinary rows score high, so the threshold lies above the scores of the rows that have others near them.
    Outliers that lie together pick each other, and so hide.
    The threshold is at least 0.9. A row with more copies than `perplexity` also picks rows about a step away.

    Parameters:
        perplexity: The effective number of neighbours.
        squared: Weigh by the squared distance, as in the paper. False takes the plain one.
        metric: With precomputed, the table is a symmetric dissimilarity matrix with a column per fitted row.

    >>> SOS().fit([20, 21, 19, 20, 22, 21, 20, 95]).is_outlier([19, 22, 95]).tolist()
    [False, False, True]
    """

    perplexity: Annotated[float, Within(1, open=True)] = 4.5
    squared: bool = True
    metric: Literal["euclidean", "precomputed"] = "euclidean"

    size_name = "perplexity"

    def _fit_table(self, table: Table) -> np.ndarray | None:
        if self.metric != "precomputed":
            return super()._fit_table(table)
        matrix = self._embed(table)
        if matrix.shape[0] != matrix.shape[1] or matrix.diagonal().any() or not np.allclose(matrix, matrix.T):
            raise InputError(
                "SOS: a precomputed matrix must be square and symmetric, with zeros on its diagonal. "
                f"This one has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} number columns."
            )
        return self._bind(MatrixRows(matrix, self.n_jobs))

    def _fit_cloud(self) -> np.ndarray:
        return self._bind(PointRows(self.cloud_, self.cloud_.points, self.n_jobs))

    def _bind(self, rows: MatrixRows | PointRows) -> np.ndarray:
        others = rows.counts.sum() - 1
        self.perplexity_ = float(self.perplexity if self.perplexity < others else (1 + others) / 2)
        power = 2 if self.squared else 1
        self.bindings_, scores = Affinities.fit(rows, self.perplexity_, power, self._grain)
        return scores

    def _embed(self, table: Table) -> np.ndarray:
        if self.metric != "precomputed":
            return super()._embed(table)
        matrix = table.matrix()
        if len(wrong := np.argwhere(~(matrix >= 0))):
            row, column = wrong[0]
            raise InputError(
                f"SOS: row {row} of column {table.numbers[column]!r} is blank or negative. "
                "A precomputed matrix needs a dissimilarity of zero or more in every cell."
            )
        return matrix

    def _lengths(self) -> tuple[float, float]:
        if self.metric != "precomputed":
            return super()._lengths()
        return float(self.embedding_.resolutions.max()), LEAST_GRAIN * float(np.median(self.embedding_.spreads))

    def _score_placed(self, points: np.ndarray) -> np.ndarray:
        if self.metric == "precomputed":
            return self.bindings_.probabilities(MatrixRows(points, self.n_jobs))
        return self.bindings_.probabilities(PointRows(self.cloud_, points, self.n_jobs))

    def _threshold(self, scores: np.ndarray) -> float:
        apart = self.bindings_.nearest ** (1 / self.bindings_.power)
        apart = apart if self.metric == "precomputed" else apart[self.ids_]
        ordinary = np.quantile(scores[apart <= self._far(apart)], ORDINARY_SHARE, method="higher")
        return float(np.clip(ordinary, LEAST_THRESHOLD, MOST_THRESHOLD))

    def _reasons(self, table: Table, closely: bool) -> list[str]:
        if self.metric != "precomputed":
            return super()._reasons(table, closely)
        matrix = self._embed(table)
        matrix[np.arange(len(matrix)), matrix.argmin(axis=1)] += np.where(matrix.min(axis=1) == 0, np.inf, 0)
        usual = text.about(float(np.median(self.bindings_.nearest ** (1 / self.bindings_.power))))
        return [
            msg(
                "its nearest row, {row}, is {distance} away ({usual} is usual)",
                row=table.numbers[line.argmin()],
                distance=text.about(line.min()),
                usual=usual,
            )
            for line in matrix
        ]
