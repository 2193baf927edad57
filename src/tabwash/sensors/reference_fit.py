"""A sensor's line against a reference, and how well it predicts readings that it was not fitted on."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.sensors import agreement

# The stretches of the record that are held out in turn.
FOLDS = 5
# Rows on which the two disagree are left out only if that cuts the median error to this share: a failure or spikes.
CLEARLY_BETTER = 0.4
# Least squares flattens a noisy sensor's line. Averaging removes noise but not that, so the sensors of a bank
# keep the unbiased line where its error is at most this many times that of least squares.
UNBIASED_COST = 1.06
# A single sensor's weak line is used if its slope is this many standard errors. A steady bath shows no slope.
SIGNIFICANT = 4.0


class Skill(NamedTuple):
    pairs: float
    r_squared: float
    # The root mean square error on held-out pairs.
    error: float


def fitted_line(truth: np.ndarray, reading: np.ndarray, *, alone: bool) -> tuple[float, float, Skill] | None:
    """Gain, offset and skill by inverse regression, of the truth on the reading. None if the two are unrelated."""
    if not (relation := agreement.relate(truth, reading, with_gain=True)):
        return None
    rows, shared = relation.rows, np.flatnonzero(~np.isnan(truth + reading))
    r = agreement.correlation(truth[rows], reading[rows])
    unbiased = not alone and abs(r) * UNBIASED_COST >= 1
    if not unbiased:
        errors = [
            np.median(np.abs(np.polyval(_line(truth[some], reading[some]), reading[shared]) - truth[shared]))
            for some in (rows, shared)
        ]
        # A curved response strays from any line too, but keeps the order of the truth.
        ranks = (pl.Series(values[shared]).rank().to_numpy() for values in (truth, reading))
        is_curved = abs(agreement.correlation(*ranks)) > abs(r)
        rows = rows if errors[0] < CLEARLY_BETTER * errors[1] and not is_curved else shared
    x, y = truth[rows], reading[rows]
    r, error = agreement.correlation(x, y), _held_out(x, y, unbiased)
    if abs(r) < agreement.LEAST_CORRELATION and not (alone and abs(r) * np.sqrt(len(x)) > SIGNIFICANT):
        return None
    slope, intercept = _line(x, y, unbiased)
    return 1 / slope, -intercept / slope, Skill(len(x), r**2, error)


def skill_of(truth: np.ndarray, corrected: np.ndarray) -> Skill:
    """For a line that was given, or of which the offset alone was fitted."""
    shared = ~np.isnan(truth + corrected)
    x, y = truth[shared], corrected[shared]
    return Skill(len(x), agreement.correlation(x, y) ** 2, float(np.sqrt(np.mean((x - y) ** 2))) if len(x) else np.nan)


def _line(truth: np.ndarray, reading: np.ndarray, unbiased: bool = False) -> tuple[float, float]:
    """Slope and intercept of the truth on the reading."""
    x, y = truth - truth.mean(), reading - reading.mean()
    top, bottom = (x @ x, x @ y) if unbiased else (x @ y, y @ y)
    slope = float(top / bottom) if bottom else 0.0
    return slope, float(truth.mean() - slope * reading.mean())


def _held_out(truth: np.ndarray, reading: np.ndarray, unbiased: bool) -> float:
    """Whole stretches are held out, since neighbouring readings share their errors."""
    if len(truth) < 3:
        return np.nan
    misses = [
        np.polyval(_line(np.delete(truth, fold), np.delete(reading, fold), unbiased), reading[fold]) - truth[fold]
        for fold in np.array_split(np.arange(len(truth)), min(FOLDS, len(truth)))
    ]
    return float(np.sqrt(np.mean(np.concatenate(misses) ** 2)))
