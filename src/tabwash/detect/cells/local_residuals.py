"""The errors that the linear prediction makes in similar rows, which correct it and give its local scale."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.robust import winsorized_rms, winsorized_sigma

# The similar rows that correct a prediction, and the nearest few of them. More are steadier, and less local.
SIMILAR_ROWS = 40
CLOSEST = 6
# The share of the similar rows that may be wrong themselves, and the standardised error that is always wrong.
TRIM, GROSS = 0.04, 4.0
# Rows on which that correction is tried, and the bins in which a column's bearing on the errors is measured.
PROBE_ROWS = 100
BINS = 6
# Every column counts this much toward similarity, beside the share of the errors that it explains.
BASE_RELEVANCE = 0.002
# Coordinates are whole numbers up to about this size, so that distances and their ties are exact in any batch.
GRID = 200
# Distances held at once: 2 MB, which stays in the cache.
BATCH_FLOATS = 250_000


class ResidualNeighbours(Record):
    """A sample of the fitted rows, standardised. All but `filled` and `hashes` cover the judged columns only."""

    hashes: np.ndarray
    filled: np.ndarray
    expected: np.ndarray
    errors: np.ndarray
    at_usual: np.ndarray
    # (judged, all columns): what makes rows similar for each column. Its own place weighs its prediction.
    weights: np.ndarray
    # Whether another column still explains some of a column's errors.
    curved: np.ndarray

    def __post_init__(self) -> None:
        height, width = self.filled.shape
        insist(self.expected.shape == self.errors.shape == self.at_usual.shape, "the precedents' shapes")
        insist(self.hashes.shape == (height,) and self.weights.shape[1] == width, "the precedents' shapes")
        insist(self.errors.shape == (height, len(self.weights)), "the precedents' shapes")

    def errors_near(
        self, column: int, at_usual: bool, filled: np.ndarray, expected: np.ndarray, hashes: np.ndarray
    ) -> np.ndarray:
        """(rows, neighbours), nearest first: the column's errors in similar rows; NaN for the row itself."""
        pool = np.flatnonzero((self.at_usual[:, column] == at_usual) & ~np.isnan(self.errors[:, column]))
        if not len(pool):
            return np.full((len(filled), 1), np.nan)
        known = self._place(column, self.filled[pool], self.expected[pool, column])
        found = pool[_nearest(self._place(column, filled, expected), known, min(SIMILAR_ROWS + 1, len(pool)))]
        same = self.hashes[found] == hashes[:, None]
        return np.where(same & (same.cumsum(axis=1) == 1), np.nan, self.errors[found, column])

    def unexplained(self) -> np.ndarray:
        """For each column, the share of its typical error that is left once similar rows have corrected it."""
        shares = np.ones(len(self.weights))
        for column in np.flatnonzero(self.curved).tolist():
            rows = np.flatnonzero(~self.at_usual[:, column] & ~np.isnan(self.errors[:, column]))[:PROBE_ROWS]
            if len(rows) == PROBE_ROWS:
                errors = self.errors[rows, column]
                near = self.errors_near(
                    column, False, self.filled[rows], self.expected[rows, column], self.hashes[rows]
                )
                left = winsorized_sigma(np.abs(errors - robust.medians(near)))
                shares[column] = left / max(float(winsorized_sigma(np.abs(errors))), 1e-9)
        return shares

    def _place(self, column: int, filled: np.ndarray, expected: np.ndarray) -> np.ndarray:
        points = filled.astype(np.float32)
        points[:, column] = expected
        return np.round(np.clip(points, -4, 4) * self.weights[column] * GRID).astype(np.float64)


def consensus(near: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The error to expect, and the scale about it, from the errors in similar rows and the row's own."""
    shift = np.nan_to_num(robust.medians(near))
    apart = np.abs(near - shift[:, None])
    # Gross errors, even many, are no precedent.
    apart[apart > np.maximum(8 * winsorized_rms(apart, 0.15), GROSS)[:, None]] = np.nan
    scale = winsorized_rms(apart, TRIM)
    # A shift no larger than chance gives is left out.
    shift *= 1 - np.minimum(3 * scale**2 / near.shape[1] / (shift**2 + 1e-30), 1)
    # The few nearest rows may be a kind of their own, such as one product among many.
    closest = np.nan_to_num(robust.medians(near[:, :CLOSEST]))
    return np.where(np.abs(own - closest) < np.abs(own - shift) / 3, closest, shift), scale


def fit_precedents(
    hashes: np.ndarray, filled: np.ndarray, expected: np.ndarray, errors: np.ndarray, at_usual: np.ndarray
) -> ResidualNeighbours:
    bounded = np.nan_to_num(errors)
    bounded = np.clip(bounded, *np.quantile(bounded, [0.02, 0.98], axis=0))
    relevance = _explained(filled, bounded)
    np.fill_diagonal(relevance, np.diag(_explained(expected, bounded)))
    spread = np.tile(np.clip(filled, -4, 4).std(axis=0), (len(relevance), 1))
    np.fill_diagonal(spread, np.clip(expected, -4, 4).std(axis=0))
    relevance += BASE_RELEVANCE
    weights = np.sqrt(relevance / relevance.max(axis=1, keepdims=True)) / np.maximum(spread, 0.2)
    small = [part.astype(np.float32) for part in (filled, expected, errors)]
    return ResidualNeighbours(hashes, small[0], small[1], small[2], at_usual, weights, relevance.max(axis=1) > 0.05)


def _explained(features: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(errors, features): the share of variance, in each error and in its size, between a feature's bins."""
    height, width = features.shape
    edges = np.quantile(features, np.arange(1, BINS) / BINS, axis=0)
    bins = (features > edges[:, None, :]).sum(axis=0)
    member = (bins[:, :, None] == np.arange(BINS)).reshape(height, -1).astype(np.float32)
    shares = np.zeros((errors.shape[1], width))
    for target in (errors, np.abs(errors)):
        target = (target - target.mean(axis=0)) / np.maximum(target.std(axis=0), 1e-12)
        between = (target.T.astype(np.float32) @ member) ** 2 / np.maximum(member.sum(axis=0), 1)
        shares += np.maximum(between.reshape(-1, width, BINS).sum(axis=2) - BINS, 0) / height
    return shares


def _nearest(points: np.ndarray, known: np.ndarray, count: int) -> np.ndarray:
    """The nearest known points. A key's fraction holds the position, which is faster than an argpartition."""
    slots = 1 << len(known).bit_length()
    terms = np.vstack([-2 * known.T, (known * known).sum(axis=1) + np.arange(len(known)) / slots])
    points = np.column_stack([points, np.ones(len(points))])
    nearest = np.empty((len(points), count))
    size = max(1, BATCH_FLOATS // len(known))
    for start in range(0, len(points), size):
        keys = points[start : start + size] @ terms
        keys.partition(count - 1, axis=1)
        nearest[start : start + size] = keys[:, :count]
    nearest.sort(axis=1)
    return ((nearest - np.floor(nearest)) * slots).astype(np.intp)
