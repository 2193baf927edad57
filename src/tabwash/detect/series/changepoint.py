"""Two steady levels in a short series, by least squares: it has too few windows to show them that way.

The second level lasts to the end (Hinkley 1970) or for a while (Levin and Kline 1985).
"""

import numpy as np

from tabwash.detect.series.discords import Floats
from tabwash.detect.series.event_segmentation import LEAST_READINGS, LEAST_SHIFT, Departure

# Longer series hold enough windows to show their shifts, and their passing levels.
LONGEST, LONGEST_PASSING = 1_024, 192
# The step over its standard error. Among plain noise, the best of all places stays under 5.
CONVINCING = 6.0
# What is left about the two levels must be noise, not a season, a trend or a drift: at most this correlated.
MEMORY = 0.4
# Variances by which two levels must fit better than one parabola.
BEATS_CURVE = 10
# The share of the variance that a step of one deviation, near the middle, explains.
LEAST_SHARE = 0.2


def level_steps(series: Floats) -> dict[int, Departure]:
    """The departure, by row, of each evenly spaced series that is two steady levels."""
    if not 2 * LEAST_SHIFT <= series.shape[1] <= LONGEST:
        return {}
    known = ~np.isnan(series)
    so_far = known.cumsum(axis=1)
    count = np.maximum(so_far[:, -1:], 1)
    centred = np.where(known, series - np.nansum(series, axis=1, keepdims=True) / count, 0)
    sums, squares = centred.cumsum(axis=1), np.square(centred).sum(axis=1)
    weight = np.where(np.minimum(so_far, count - so_far) >= LEAST_SHIFT, so_far * (count - so_far) / count, np.inf)
    explained = np.square(sums) / weight
    # No two levels fit a series that moves smoothly, and most series do.
    moves = (np.square(np.diff(centred)) * (known[:, 1:] & known[:, :-1])).sum(axis=1)
    left = squares - explained.max(axis=1)
    found = {}
    for row in np.flatnonzero((left < (1 - LEAST_SHARE) * squares) & (moves > left * (1 - MEMORY))):
        found[int(row)] = _departure(series[row], int(explained[row].argmax()) + 1, series.shape[1])
    if series.shape[1] <= LONGEST_PASSING:
        # The running sum turns where a passing level begins and ends.
        starts, stops = np.sort([sums.argmin(axis=1), sums.argmax(axis=1)], axis=0) + 1
        gain = np.square(np.ptp(sums, axis=1)) / np.maximum(stops - starts, 1)
        for row in np.flatnonzero((gain > LEAST_SHARE * squares) & (moves > (squares - 2 * gain) * (1 - MEMORY))):
            found[int(row)] = found.get(int(row)) or _departure(
                series[row], *_trimmed(centred[row], starts[row], stops[row])
            )
    return {row: step for row, step in found.items() if step}


def _trimmed(centred: Floats, start: int, stop: int) -> tuple[int, int]:
    """The part of start:stop that is nearer its peak than the rest of the series is."""
    run = centred[start:stop] * np.sign(centred[start:stop].sum())
    sums = np.concatenate([[0], np.cumsum(run - np.quantile(run, 0.9) / 3)])
    last = int((sums - np.minimum.accumulate(sums)).argmax())
    return start + int(sums[: last + 1].argmin()), start + last


def _departure(series: Floats, start: int, stop: int) -> Departure | None:
    at = np.flatnonzero(~np.isnan(series))
    values, inside = series[at], (at >= start) & (at < stop)
    if inside.sum() < LEAST_READINGS or (~inside).sum() < LEAST_SHIFT:
        return None
    usual, level = values[~inside].mean(), values[inside].mean()
    rest = values - np.where(inside, level, usual)
    squares = max(rest @ rest, 1e-12 * (level - usual) ** 2, 1e-300)
    memory, variance = max(rest[1:] @ rest[:-1] / squares, 0), squares / len(at)
    error = np.sqrt(variance * (1 + memory) / (1 - min(memory, MEMORY)) * (1 / inside.sum() + 1 / (~inside).sum()))
    curve_squares = np.square(values - np.polynomial.Polynomial.fit(at, values, 2)(at)).sum()
    if memory > MEMORY or abs(level - usual) < CONVINCING * error or curve_squares - squares < BEATS_CURVE * variance:
        return None
    lasts, stop = stop > at[-1] and inside.sum() >= LEAST_SHIFT, min(stop, int(at[-1]) + 1)
    return Departure("shift" if lasts else "level", start, stop, np.full(stop - start, usual), float(variance**0.5))
