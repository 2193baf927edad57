"""A linear regression that gross errors do not bend: Huber's weights, then Tukey's biweight."""

import numpy as np

from tabwash.core.sampling import thinned
from tabwash.numerics.robust import MAD_PER_SIGMA
from tabwash.sensors.agreement import earliest_tight

# Both are 95% efficient on Gaussian errors (Holland and Welsch 1977).
HUBER, TUKEY = 1.345, 4.685
# Rounds of reweighting, and the most rows that a fit sees. More of either would barely move a slope.
ROUNDS = 10
FIT_ROWS = 100_000
# With fewer rows for each slope, a sound row cannot be told from a gross error.
ROWS_PER_SLOPE = 4


def biweight_regression(terms: np.ndarray, target: np.ndarray, *, may_fail: bool = False) -> np.ndarray:
    """A slope per term, beside an intercept. NaN with too few complete rows; 0 for a term that is constant.

    With `may_fail` the rows are in time order and most may be wrong: the fit grows from the earliest tight quarter.
    """
    rows = np.flatnonzero(~np.isnan(terms.sum(axis=1) + target))
    if len(rows) <= terms.shape[1]:
        return np.full(terms.shape[1], np.nan)
    rows = thinned(rows, FIT_ROWS)
    terms, target = terms[rows], target[rows]
    scales = np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), np.inf)
    design = np.column_stack([(terms - terms.mean(axis=0)) / scales, np.ones(len(rows))])
    room = len(rows) // (ROWS_PER_SLOPE * design.shape[1])
    if not room:
        return np.linalg.lstsq(design, target)[0][:-1] / scales
    everything, rank = np.arange(len(rows)), np.linalg.matrix_rank(design)
    parts = [everything, *np.array_split(everything, min(room, 4))][: None if may_fail else 1]
    # A part in which some factor never changes says nothing of it.
    fits = [_huber(design[part], target[part]) for part in parts if np.linalg.matrix_rank(design[part]) == rank]
    slopes, sigma = fits[earliest_tight(np.array([sigma for _, sigma in fits]), len(parts[-1]))]
    for _ in range(ROUNDS):
        roots = np.maximum(1 - ((target - design @ slopes) / (TUKEY * sigma)) ** 2, 0)
        slopes = np.linalg.lstsq(design * roots[:, None], target * roots)[0]
    return slopes[:-1] / scales


def _huber(design: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The slopes and the scale of the errors."""
    roots, floor = np.ones(len(target)), 1e-9 * (np.abs(target).max() or 1.0)
    for _ in range(ROUNDS):
        slopes = np.linalg.lstsq(design * roots[:, None], target * roots)[0]
        errors = np.abs(target - design @ slopes)
        sigma = max(float(np.median(errors)) / MAD_PER_SIGMA, floor)
        roots = np.sqrt(HUBER / np.maximum(errors / sigma, HUBER))
    return slopes, sigma * len(target) / (len(target) - design.shape[1])
