"""What a few verdicts say of all other rows: Gaussian process regression (Rasmussen and Williams 2006).

The kernel has two parts. One is alike for rows that are near in all columns; the other adds up the columns in
which two rows nearly agree, so that a single telling value carries over to rows that differ in all else.
"""

import numpy as np
from scipy.spatial.distance import cdist

from tabwash.core.records import Record, insist
from tabwash.numerics.microaggregation import averaged_by_rank, stand_ins

# The weights of the two parts, and the distances in standard deviations over which each fades by 1/e.
WHOLE_ROW, ROW_REACH = 1.5, 1.5
ONE_COLUMN, COLUMN_REACH = 2.0, 0.125
# Knots that span a column in the table of its part, beside those at the judged rows.
GRID = 40
# Quantiles that stand for a column's ranks.
RANKS = 200
# Values past this many spreads are alike.
REACH = 8.0
# The distance that halves a queued row's push on those behind it.
REPULSION_REACH = 0.25


class Ranked(Record):
    """Each column as the mean of its standardised rank and its standardised value. A gap lies at the middle."""

    knots: list[np.ndarray]
    places: list[np.ndarray]
    spreads: np.ndarray

    def forward(self, shaped: np.ndarray) -> np.ndarray:
        points = np.clip(np.nan_to_num(shaped), -REACH, REACH)
        for values, knots, places, spread in zip(points.T, self.knots, self.places, self.spreads, strict=True):
            values[:] = (np.interp(values, knots, places) + values / spread) / 2
        return points


def fit_ranked(shaped: np.ndarray) -> Ranked:
    knots, places = [], []
    clipped = np.clip(np.nan_to_num(shaped), -REACH, REACH)
    for ordered in np.sort(clipped.T):
        knots.append(np.unique(averaged_by_rank(ordered)[np.linspace(0, len(ordered) - 1, RANKS).astype(np.intp)]))
        # The margins keep a tied value at its middle rank whichever way it was rounded.
        below, up_to = (np.searchsorted(ordered, knots[-1] + margin) for margin in (-1e-9, 1e-9))
        places.append(12**0.5 * ((below + up_to) / (2 * len(ordered)) - 0.5))
    return Ranked(knots, places, np.maximum(clipped.std(axis=0), 0.1))


class GaussianProcess(Record):
    # How much each coordinate counts, the means that stand for the judged rows, and their dual coefficients.
    weights: np.ndarray
    anchors: np.ndarray
    dual_coef: np.ndarray
    # (coordinates, knots): each coordinate's own part, tabulated.
    knots: np.ndarray
    parts: np.ndarray

    def __post_init__(self) -> None:
        insist(self.anchors.shape == self.dual_coef.shape + self.weights.shape, "the lessons' rows")
        insist(self.knots.shape == self.parts.shape and len(self.knots) == len(self.weights), "the lessons' tables")

    def distances(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """About 1 between two random rows."""
        return cdist(left * self.weights, right * self.weights, "cityblock")

    def predict(self, points: np.ndarray) -> np.ndarray:
        total = WHOLE_ROW * np.exp(self.distances(points, self.anchors) / -ROW_REACH) @ self.dual_coef
        for values, knots, parts in zip(points.T, self.knots, self.parts, strict=True):
            total += np.interp(values, knots, parts)
        return total


def fit_gaussian_process(
    points: np.ndarray, verdicts: np.ndarray, priors: np.ndarray, noises: np.ndarray, sample: np.ndarray
) -> GaussianProcess:
    """Learn how the verdicts depart from the priors. `sample` holds ordinary rows, which set the scale."""
    weights = _relevance(points, verdicts, noises)
    weights /= np.abs(sample - np.roll(sample, 1, axis=0)).mean(axis=0) @ weights or weights.sum()
    # A judged row may be in the sample too, and must not count twice in its group.
    distinct, places = np.unique(np.vstack([points, sample]), axis=0, return_inverse=True)
    anchors = stand_ins(distinct * weights, places.ravel()[: len(points)]) / weights
    # For the second part each column is averaged by itself, which keeps a telling value sharp.
    columns = np.array([averaged_by_rank(values)[: len(points)] for values in np.vstack([points, sample]).T])
    shares = ONE_COLUMN * weights / weights.sum()
    gram = WHOLE_ROW * np.exp(cdist(anchors * weights, anchors * weights, "cityblock") / -ROW_REACH)
    for share, values in zip(shares, columns, strict=True):
        gram += share * _agreement(values, values, COLUMN_REACH)
    dual_coef = np.linalg.solve(gram + np.diag(noises), verdicts - priors)
    seen = np.vstack([columns.T, sample])
    grid = np.linspace(seen.min(axis=0) - 4 * COLUMN_REACH, seen.max(axis=0) + 4 * COLUMN_REACH, GRID)
    knots = np.sort(np.vstack([columns.T, grid]).T)
    parts = [_agreement(at, values, COLUMN_REACH) @ dual_coef for at, values in zip(knots, columns, strict=True)]
    return GaussianProcess(weights, anchors, dual_coef, knots, shares[:, None] * np.array(parts))


def varied_queue(
    lessons: GaussianProcess, points: np.ndarray, scores: np.ndarray, size: int, repulsion: float
) -> list[int]:
    """High-scoring rows that are unlike each other, since ten of one kind would teach no more than one."""
    scores = scores.copy()
    queue: list[int] = []
    while len(queue) < size and np.isfinite(scores).any():
        queue.append(int(scores.argmax()))
        distances = lessons.distances(points, points[queue[-1:]])[:, 0]
        scores -= np.where(distances > 0, repulsion * 0.5 ** (distances / REPULSION_REACH), np.inf)
    return queue


def _relevance(anchors: np.ndarray, verdicts: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """Greater for a column in which near rows tend to share a verdict (kernel-target alignment)."""
    signs = (verdicts - np.average(verdicts, weights=1 / noises)) / noises
    fits = np.array([signs @ _agreement(values, values, 0.5) @ signs - signs @ signs for values in anchors.T])
    return np.sqrt(0.1 + np.maximum(fits, 0) / max(fits.max(), 1e-9))


def _agreement(left: np.ndarray, right: np.ndarray, reach: float) -> np.ndarray:
    return np.exp(np.abs(left[:, None] - right) / -reach)
