"""A cascade for long tables: a cheap regression passes the plainly ordinary rows, and the ensemble sees the rest."""

from itertools import pairwise

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.core.sampling import thinned
from tabwash.numerics.microaggregation import GROUP_ROWS

# Centres of k-means that outline where rows lie, and its rounds. More outline finer clusters, at a cost per row.
PIVOTS, ROUNDS = 48, 3
# Standardised values count up to here, and rows go in blocks that stay in the cache.
REACH, BLOCK_ROWS = 1e4, 2_048
# Each value adds a piecewise linear part, with its bends here.
KNOTS = (-4.0, -1.0, 0.0, 1.0, 4.0)


class Screen(Record):
    pivots: np.ndarray
    # For the pooled views: of the logarithms of the facts and a constant, and (hinges, columns) of the values.
    coefficients: np.ndarray
    slopes: np.ndarray
    # A row is ordinary while its estimate and its distance to a pivot are under these.
    bar: float
    far: float

    def __post_init__(self) -> None:
        insist(
            self.pivots.ndim == 2 and self.slopes.shape == (len(KNOTS) - 1, self.pivots.shape[1]), "the screen's shapes"
        )

    def estimate(self, filled: np.ndarray, facts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pooled views as estimated from standardised rows and (facts, rows), and which rows need a full look."""
        gaps = _nearest_pivot(filled, self.pivots)
        estimates = self.coefficients @ _features(gaps, facts)
        points = filled.T
        for slopes, (low, high) in zip(self.slopes, pairwise(KNOTS), strict=True):
            estimates += slopes @ points.clip(low, high)
        return estimates, (estimates > self.bar) | (gaps > self.far)


def fit_screen(filled: np.ndarray, facts: np.ndarray, pooled: np.ndarray, share: float) -> Screen:
    """About that share of the rows will get a full look."""
    points = np.clip(filled, -REACH, REACH)
    # Odd rows must not draw a pivot to themselves.
    calm = points[pooled <= np.quantile(pooled, 0.95)]
    pivots = thinned(calm, PIVOTS)
    for _ in range(ROUNDS):
        member = ((pivots * pivots).sum(axis=1) - 2 * calm @ pivots.T).argmin(axis=1) == np.arange(len(pivots))[:, None]
        member = member[member.sum(axis=1) >= min(GROUP_ROWS, member.sum(axis=1).max())]
        pivots = member @ calm / member.sum(axis=1, keepdims=True)
    features = _features(gaps := _nearest_pivot(filled, pivots), facts)
    design = np.vstack([features, *(points.T.clip(low, high) for low, high in pairwise(KNOTS))])
    # A ridge, since a column may never reach some of its pieces.
    solution = np.linalg.solve(design @ design.T + np.eye(len(design)), design @ pooled)
    bar, far = np.quantile(solution @ design, 1 - share), np.quantile(gaps, 1 - share / 2)
    slopes = solution[len(features) :].reshape(len(KNOTS) - 1, -1)
    return Screen(pivots, solution[: len(features)], slopes, float(bar), float(far))


def _features(gaps: np.ndarray, facts: np.ndarray) -> np.ndarray:
    return np.log(0.1 + np.vstack([gaps, facts, np.full(len(gaps), 100.0)]))


def _nearest_pivot(filled: np.ndarray, pivots: np.ndarray) -> np.ndarray:
    points = np.vstack([np.clip(filled.T, -REACH, REACH), np.ones(len(filled))])
    terms = np.column_stack([-2 * pivots, (pivots * pivots).sum(axis=1)])
    squares = np.einsum("cr,cr->r", points[:-1], points[:-1])
    for start in range(0, len(filled), BLOCK_ROWS):
        squares[start : start + BLOCK_ROWS] += (terms @ points[:, start : start + BLOCK_ROWS]).min(axis=0)
    return np.sqrt(np.maximum(squares, 0))
