"""Local residuals: the linear prediction's errors in similar rows, which correct it and give its local scale."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.microaggregation import GROUP_ROWS, averaged_by_rank, group_means, partition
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
# The columns that count most for each. More are slower, and make the groups less compact.
MOST_AXES = 12
# The averages of fewer groups would understate how far errors scatter.
FEWEST_GROUPS = 4
# Coordinates are whole numbers up to about this size, so that distances and their ties are exact in any batch.
GRID = 200
# Distances held at once: 2 MB, which stays in the cache.
BATCH_FLOATS = 250_000


class ResidualNeighbours(Record):
    """Groups of like rows, for each judged column: first those away from its usual value, then those at it."""

    # (judged, axes): the columns that make rows similar, and their weights. A column's own place holds its prediction.
    axes: np.ndarray
    weights: np.ndarray
    # (groups, axes) and (groups, members): each group's mean, and its rows' errors, averaged by rank; NaN pads.
    centres: np.ndarray
    errors: np.ndarray
    starts: np.ndarray
    # An error this near to the judged row's own may be that row's, and is no precedent for it.
    blur: float = np.inf

    def __post_init__(self) -> None:
        insist(self.axes.shape == self.weights.shape and self.errors.ndim == 2, "the local residuals' shapes")
        insist(self.centres.shape == (len(self.errors), self.axes.shape[1]), "the local residuals' groups")
        insist(self.starts.shape == (2 * len(self.axes) + 1,), "the local residuals' columns")

    def errors_near(
        self, column: int, at_usual: bool, filled: np.ndarray, expected: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """(rows, neighbours), nearest first: the column's errors in similar rows, with NaN for the row's `own`."""
        pool = slice(*self.starts[2 * column + at_usual :][:2])
        centres, errors = self.centres[pool].astype(np.float64), self.errors[pool]
        if not len(centres):
            return np.full((len(filled), 1), np.nan)
        errors = errors[:, : (~np.isnan(errors)).sum(axis=1).max()]
        count = min((SIMILAR_ROWS + 1) // errors.shape[1], len(centres))
        points = on_grid(column, filled, expected, self.axes[column], self.weights[column])
        near = errors[_nearest(points, centres, count)].reshape(len(points), -1)
        apart = np.nan_to_num(np.abs(near - own[:, None]), nan=np.inf)
        rows, closest = np.arange(len(near)), apart.argmin(axis=1)
        is_own = apart[rows, closest] <= self.blur * (1 + np.abs(own))
        near[rows[is_own], closest[is_own]] = np.nan
        return near


def on_grid(column: int, filled: np.ndarray, expected: np.ndarray, axes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    points = filled[:, axes].astype(np.float32)
    points[:, axes == column] = expected[:, None]
    return np.round(np.clip(points, -4, 4) * weights * GRID)


def stacked(axes: np.ndarray, weights: np.ndarray, pools: list[tuple[np.ndarray, np.ndarray]]) -> ResidualNeighbours:
    """From the centres and errors of each column's two pools."""
    starts = np.cumsum([0, *(len(centres) for centres, _ in pools)])
    errors = np.full((starts[-1], max(own.shape[1] for _, own in pools)), np.nan, dtype=np.float32)
    for start, (_, own) in zip(starts, pools, strict=False):
        errors[start : start + len(own), : own.shape[1]] = own
    centres = np.concatenate([centres for centres, _ in pools]).round().astype(np.int16)
    return ResidualNeighbours(axes, weights, centres, errors, starts)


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


def fit_neighbours(
    filled: np.ndarray, expected: np.ndarray, errors: np.ndarray, at_usual: np.ndarray
) -> tuple[ResidualNeighbours, np.ndarray]:
    """Also gives, for each column, the share of its typical error that is left once similar rows have corrected it."""
    capped = np.nan_to_num(errors)
    capped = np.clip(capped, *np.quantile(capped, [0.02, 0.98], axis=0))
    relevance = _explained(filled, capped)
    np.fill_diagonal(relevance, np.diag(_explained(expected, capped)))
    spread = np.tile(np.clip(filled, -4, 4).std(axis=0), (len(relevance), 1))
    np.fill_diagonal(spread, np.clip(expected, -4, 4).std(axis=0))
    relevance += BASE_RELEVANCE
    weights = np.sqrt(relevance / relevance.max(axis=1, keepdims=True)) / np.maximum(spread, 0.2)
    axes = np.argsort(-relevance - np.eye(*relevance.shape), axis=1, kind="stable")[:, :MOST_AXES]
    weights, pools = np.take_along_axis(weights, axes, axis=1), []
    for column, own in enumerate(errors.T):
        points = on_grid(column, filled, expected[:, column], axes[column], weights[column])
        for rows in (~np.isnan(own) & (at_usual[:, column] == kind) for kind in (False, True)):
            pools.append(_pool(points[rows], own[rows]))
    neighbours, left = stacked(axes, weights, pools), np.ones(len(axes))
    for column in np.flatnonzero(relevance.max(axis=1) > 0.05).tolist():
        rows = np.flatnonzero(~at_usual[:, column] & ~np.isnan(errors[:, column]))[:PROBE_ROWS]
        if len(own := errors[rows, column]) == PROBE_ROWS:
            near = neighbours.errors_near(column, False, filled[rows], expected[rows, column], own)
            corrected, plain = winsorized_sigma(np.abs([own - robust.medians(near), own]))
            left[column] = corrected / max(plain, 1e-9)
    return neighbours, left


def _pool(points: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups' centres and errors. No number in them is one row's."""
    if len(points) < FEWEST_GROUPS * GROUP_ROWS:
        return points[:0], np.empty((0, 1))
    order, starts = partition(points)
    members = starts[:, None] + np.arange(len(points) // len(starts))
    return group_means(points, order, starts), averaged_by_rank(errors)[order[members]]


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
