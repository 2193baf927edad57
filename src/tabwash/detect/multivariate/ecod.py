import numpy as np

from tabwash.core.parameters import Positive
from tabwash.core.records import Record, insist
from tabwash.detect.bases.row_detector import RowDetector

# Fitted values kept per column. More would resolve tails under 1 in 100,000, at the cost of a larger file.
MOST_ROWS = 100_000


class Tails(Record):
    # (rows, columns), each column sorted.
    ordered: np.ndarray
    # Each column's longer side: -1, 0 or 1.
    skew: np.ndarray

    def __post_init__(self) -> None:
        insist(self.ordered.ndim == 2 and self.skew.shape == self.ordered.shape[1:], "the tails' shapes")

    def surprise(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """-log of the share of fitted values at or below, and at or above, each cell; half a row at least."""
        height = len(self.ordered)
        low, high = np.empty(matrix.shape, order="F"), np.empty(matrix.shape, order="F")
        for position, ordered in enumerate(self.ordered.T):
            ordered = np.ascontiguousarray(ordered)
            low[:, position] = np.searchsorted(ordered, matrix[:, position], side="right")
            high[:, position] = height - np.searchsorted(ordered, matrix[:, position], side="left")
        return -np.log(np.maximum(low, 0.5) / height), -np.log(np.maximum(high, 0.5) / height)


class ECOD(RowDetector):
    """Score a row by how far into each column's empirical tails it lies.

    The score is the largest of three sums of -log tail shares: all left tails, all right tails, and each
    column's longer tail (Li et al., ECOD, IEEE TKDE 2022). The tails are those of the fitted rows, whatever
    the batch. Ranks cannot tell how far past the rest a value lies, so a value more than `reach` spreads
    outside the bulk of its column adds that excess to the score.

    Parameters:
        reach: Spreads beyond the 5% and 95% points at which distance starts to count. None for ranks alone.

    >>> ECOD().fit([[n] for n in range(100)]).is_outlier([[50], [500]]).tolist()
    [False, True]
    """

    reach: Positive | None = 4.0

    holds_rows = True

    def _fit_points(self, points: np.ndarray) -> None:
        sample = points[self._rng().permutation(len(points))[:MOST_ROWS]]
        centred = sample - sample.mean(axis=0)
        self.tails_ = Tails(np.sort(sample, axis=0), np.sign((centred * centred * centred).sum(axis=0)))
        # Rounded inward, or in a short column the outlier itself would be the bulk's edge.
        low = np.quantile(sample, 0.05, axis=0, method="higher")
        high = np.quantile(sample, 0.95, axis=0, method="lower")
        self.bulk_ = np.stack([low, high])

    def _threshold(self, scores: np.ndarray) -> float:
        # Some row is the most extreme of each column; that alone makes no outlier.
        return max(super()._threshold(scores), float(np.log(len(scores))) + 1)

    def _score(self, points: np.ndarray) -> np.ndarray:
        low, high = self.tails_.surprise(points)
        longer = np.where(self.tails_.skew < 0, low, high)
        ranks = np.maximum.reduce([low.sum(axis=1), high.sum(axis=1), longer.sum(axis=1)])
        return ranks if self.reach is None else ranks + self._excess(points, self.reach)

    def _excess(self, points: np.ndarray, reach: float) -> np.ndarray:
        size = len(self.embedding_.numbers)
        numbers, (low, high) = (self.embedding_.standardised(part[:, :size]) for part in (points, self.bulk_))
        return np.maximum(np.maximum(low - numbers, numbers - high) - reach, 0).sum(axis=1)
