"""How a series departs from the straight line across a gap.

The clues are its own level further out, its course at the same time of other days or weeks, and how the other
sensors depart from their own lines over the same span. A regression weighs them, by least absolute error, with
coefficients that vary smoothly with the distance to the nearest readings.
"""

from collections.abc import Sequence

import numpy as np

from tabwash.core.clock import DAY, WEEK, YEAR
from tabwash.core.records import Record, insist
from tabwash.core.timeline import Spans, Timeline
from tabwash.numerics.seasons import calendar_seasons, find_period

SEASONS = (float(DAY), float(WEEK), YEAR)
# A season needs so many steps to have a shape.
FEWEST_STEPS = 3.9
# Where a cycle that is not the calendar's is sought.
SEARCH_ROWS, SEARCH_SENSORS = 5_000, 5
# For the shortest season and the next: how many cycles on each side go into the near clue, and the far one.
CYCLES = ((2, 8), (1, 3))
# Rows averaged on each side of the gap: of the series itself, and of the other sensors.
OWN_WINDOWS = (2, 4, 12, 48, 400)
OTHER_WINDOWS = (1, 4, 48)
# Each of these distances, in steps, has its own coefficients; those between are blends.
KNOTS = np.array([0.5, 2.0, 8.0, 32.0])
RIDGES = (0.003, 0.03, 0.3)
# Folds that choose among the ridge penalties, and rounds of reweighting toward the least absolute error.
FOLDS = 4
REWEIGHTINGS = 3


def own_clues(sums: np.ndarray, spans: Spans, line: np.ndarray) -> np.ndarray:
    """How far the series' level around the gap lies from the line, at several scales."""
    return np.vstack([spans.smooth_lines([sums], window) for window in OWN_WINDOWS]).T - line


def other_clues(sums: Sequence[np.ndarray], spans: Spans, windows: Sequence[int] = OTHER_WINDOWS) -> np.ndarray:
    """(cells, sensors, windows): how far each other sensor lies from its own line across the same span."""
    now = np.reshape([one[spans.cells + 1] - one[spans.cells] for one in sums], (len(sums), len(spans.cells)))
    return np.array([now - spans.smooth_lines(sums, window) for window in windows]).T


def seasons_of(timeline: Timeline, step: float, sensors: Sequence[np.ndarray]) -> list[float]:
    """The shortest seasons of the calendar that the steps resolve and a series holds twice; else the sensors' own."""
    seasons = [
        season for season in calendar_seasons(step, timeline.elapsed.max(), FEWEST_STEPS, 2) if season in SEASONS
    ]
    if seasons and timeline.wall is not None:
        return seasons[: len(CYCLES)]
    longest = np.diff(timeline.bounds).argmax()
    rows = np.arange(*timeline.bounds[longest : longest + 2])[:SEARCH_ROWS]
    positions, firsts = np.unique(np.round(timeline.elapsed[rows] / step).astype(np.int64), return_index=True)
    periods = [find_period(values[rows[firsts]], positions, set()) for values in sensors[:SEARCH_SENSORS]]
    periods = [period for period in periods if period >= FEWEST_STEPS]
    return [max(periods, key=periods.count) * step] if periods else []


def season_clues(
    values: np.ndarray, timeline: Timeline, spans: Spans, seasons: Sequence[float], step: float
) -> np.ndarray:
    """The series' mean departure from the line over the same span in other cycles, none of which meets the gap."""
    clues = []
    for season, (near, far) in zip(seasons, CYCLES, strict=False):
        total, count = np.zeros(len(spans.cells)), np.zeros(len(spans.cells))
        for cycle in range(1, far + 1):
            for lag in (-cycle * season, cycle * season):
                departure = _shifted(values, timeline, spans, lag, step)
                found = ~np.isnan(departure)
                total += np.where(found, departure, 0)
                count += found
            if cycle in (near, far):
                clues.append(total / (count + 1))
    return np.reshape(clues, (len(clues), len(spans.cells))).T


def _shifted(values: np.ndarray, timeline: Timeline, spans: Spans, lag: float, step: float) -> np.ndarray:
    clock = timeline.clock
    wanted = clock[spans.cells] + lag
    cells = np.clip(spans.cells + round(lag / step), spans.first, spans.last)
    # Only where stamps are absent or uneven does the count of rows miss the time.
    astray = np.abs(clock[cells] - wanted) > step / 2
    cells[astray] = np.searchsorted(clock, wanted[astray] - step / 2)
    cells = np.clip(cells, spans.first, spans.last)
    left, right = cells + spans.left - spans.cells, cells + spans.right - spans.cells
    valid = np.abs(clock[cells] - wanted) <= step / 2
    # At an open end everything beyond the one reading counts as gap.
    start = np.where(np.isinf(spans.since), spans.first - 1, spans.left)
    stop = np.where(np.isinf(spans.until), spans.last + 1, spans.right)
    for place in (left, cells, right):
        valid &= (place >= spans.first) & (place <= spans.last) & ((place <= start) | (place >= stop))
    line = spans.between(values.take(left, mode="clip"), values.take(right, mode="clip"))
    return np.where(valid, values[cells] - line, np.nan)


class GapRegression(Record):
    # (knots, clues)
    coefficients: np.ndarray
    # No clue counts for more than it did in fitting, so that a spike in one sensor is not copied to another.
    limits: np.ndarray

    def __post_init__(self) -> None:
        insist(self.coefficients.shape == (len(KNOTS), *self.limits.shape), "a bridge's shapes")

    def predict(self, clues: np.ndarray, remoteness: np.ndarray) -> np.ndarray:
        return (np.clip(clues, -self.limits, self.limits) @ self.coefficients.T * _nearness(remoteness)).sum(axis=1)


def fit_bridge(
    clues: np.ndarray, remoteness: np.ndarray, departure: np.ndarray, units: np.ndarray
) -> tuple[GapRegression, np.ndarray]:
    """The regression, and each example's prediction from a fit without its stretch of time (`units`)."""
    limits = 1.5 * np.quantile(np.abs(clues), 0.99, axis=0)
    nearness = _nearness(remoteness)
    design = (nearness[:, :, None] * np.clip(clues, -limits, limits)[:, None, :]).reshape(len(clues), -1)
    fold_of = np.unique(units, return_inverse=True)[1] % FOLDS
    folds = [np.flatnonzero(fold_of == fold) for fold in range(FOLDS)]
    held_out = np.zeros(len(clues))
    # Weighting by the inverse of the last error turns least squares into least absolute error.
    for turn in range(REWEIGHTINGS):
        root = np.sqrt(absolute_weights(departure - held_out))[:, None]
        parts = [np.column_stack([design[rows], departure[rows]]) * root[rows] for rows in folds]
        grams = np.array([part.T @ part for part in parts])
        whole = grams.sum(axis=0)
        if not turn:
            tried = {ridge: _held_out(design, folds, whole - grams, ridge) for ridge in RIDGES}
            ridge = min(RIDGES, key=lambda ridge: np.abs(departure - tried[ridge]).sum())
        held_out = _held_out(design, folds, whole - grams, ridge) if turn else tried[ridge]
    return GapRegression(_solve(whole, ridge).reshape(len(KNOTS), -1), limits), held_out


def absolute_weights(errors: np.ndarray) -> np.ndarray:
    sizes = np.abs(errors)
    return 1 / (sizes + 0.3 * (sizes.mean() or 1.0))


def _held_out(design: np.ndarray, folds: list[np.ndarray], grams: np.ndarray, ridge: float) -> np.ndarray:
    predictions = np.zeros(len(design))
    for rows, gram in zip(folds, grams, strict=True):
        predictions[rows] = design[rows] @ _solve(gram, ridge)
    return predictions


def _solve(gram: np.ndarray, ridge: float) -> np.ndarray:
    """Ridge regression from the products of the design and, last, the target."""
    sizes = np.diag(gram)[:-1].reshape(len(KNOTS), -1)
    # A distance with few examples borrows some of the others' penalty, and so stays near the straight line.
    penalty = ridge * (sizes + 0.1 * sizes.mean(axis=0)).ravel() + 1e-12
    return np.linalg.solve(gram[:-1, :-1] + np.diag(penalty), gram[:-1, -1])


def _nearness(remoteness: np.ndarray) -> np.ndarray:
    place = np.interp(np.log(np.clip(remoteness, KNOTS[0], KNOTS[-1])), np.log(KNOTS), np.arange(len(KNOTS)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(KNOTS))), 0)
