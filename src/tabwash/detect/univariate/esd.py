"""Extreme studentised deviates: the tests of Grubbs (1969) and Rosner (1983), on values sorted once."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from tabwash.numerics import robust

Side = Literal["both", "min", "max"]


class ESDResult(NamedTuple):
    """The tests in the order made, and the range outside which a value is an outlier."""

    statistics: np.ndarray
    critical: np.ndarray
    outliers: int
    # Of the values kept.
    mean: float
    deviation: float
    low: float
    high: float


def _t_quantile(size: np.ndarray | int, alpha: float, side: Side) -> np.ndarray:
    return -stdtrit(size - 2, alpha / (size * (2 if side == "both" else 1)))


def critical_value(size: np.ndarray | int, alpha: float, side: Side) -> np.ndarray:
    """The deviation from the mean, in sample standard deviations, that is significant among so many values."""
    return (size - 1) / np.sqrt(size * (1 + (size - 2) / _t_quantile(size, alpha, side) ** 2))


def peel(values: np.ndarray, alpha: float, side: Side, most: int, look_ahead: bool) -> ESDResult:
    """Test and remove the most extreme value, up to `most` times.

    Grubbs stops at the first test that is not significant. With `look_ahead`, Rosner goes on to the last that is.
    """
    ordered, step = np.sort(values), robust.one_step(values)
    tests = islice(_extremes(ordered, side, step), most)
    statistics, critical, from_below = np.empty(0), np.empty(0), np.empty(0)
    while batch := list(islice(tests, 16 + len(statistics) // 2)):
        found, sizes, below = np.array(batch).T
        statistics, from_below = np.append(statistics, found), np.append(from_below, below)
        critical = np.append(critical, critical_value(sizes, alpha, side))
        if not look_ahead and (statistics <= critical).any():
            made = np.argmax(statistics <= critical) + 1
            statistics, critical = statistics[:made], critical[:made]
            break
    outliers = int(np.flatnonzero(statistics > critical).max(initial=-1)) + 1
    start = int(from_below[:outliers].sum())
    stop = len(ordered) - outliers + start
    return ESDResult(statistics, critical, outliers, *_limits(ordered, start, stop, alpha, side, step))


def _extremes(ordered: np.ndarray, side: Side, step: float) -> Iterator[tuple[float, int, bool]]:
    """Each removal's statistic, the number of values tested, and whether it took the smallest."""
    start, stop, value = 0, len(ordered), ordered.item
    while stop - start >= 3:
        # Sums run outward from a core, so that a huge value leaves no rounding error once it is removed.
        depth = min(256 + len(ordered) - (stop - start), (stop - start - 1) // 2)
        first, last, origin = start + depth, stop - depth, value((start + stop) // 2)
        core = ordered[first:last] - origin
        core_sum, core_squares = float(core.sum()), float(core @ core)
        low_sums, low_squares = _running_sums(ordered[start:first][::-1] - origin)
        high_sums, high_squares = _running_sums(ordered[last:stop] - origin)
        while start <= first and stop >= last and (size := stop - start) >= 3:
            mean = (core_sum + low_sums[first - start] + high_sums[stop - last]) / size
            squares = core_squares + low_squares[first - start] + high_squares[stop - last]
            variance = (squares - size * mean * mean) / (size - 1)
            down, up = mean - (value(start) - origin), value(stop - 1) - origin - mean
            below = side == "min" or (side == "both" and down > up)
            # One step of the last digit from the median is no outlier, however alike the other values are.
            if variance <= 0 or abs(value(start if below else stop - 1) - value((start + stop) // 2)) <= step:
                return
            yield (down if below else up) / variance**0.5, size, below
            start, stop = start + below, stop - (not below)


def _running_sums(terms: np.ndarray) -> tuple[list[float], list[float]]:
    return [0.0, *np.cumsum(terms).tolist()], [0.0, *np.cumsum(terms * terms).tolist()]


def _limits(ordered: np.ndarray, start: int, stop: int, alpha: float, side: Side, step: float) -> tuple[float, ...]:
    """A new value is an outlier if the test would reject it on joining those kept. Fitted values keep their verdict."""
    kept = ordered[start:stop]
    size, mean = len(kept), float(kept.mean())
    if size < 2:
        return mean, 0.0, -np.inf, np.inf
    deviation = float(np.linalg.norm(kept - mean)) / (size - 1) ** 0.5
    reach = max(deviation * np.sqrt(1 + 1 / size) * _t_quantile(size + 1, alpha, side), step, 1e-12 * abs(mean))
    down, up = max(reach, mean - kept[0]), max(reach, kept[-1] - mean)
    if start and ordered[start - 1] >= mean - down:
        down = mean - (ordered[start - 1] + kept[0]) / 2
    if stop < len(ordered) and ordered[stop] <= mean + up:
        up = (ordered[stop] + kept[-1]) / 2 - mean
    return mean, deviation, -np.inf if side == "max" else mean - down, np.inf if side == "min" else mean + up
