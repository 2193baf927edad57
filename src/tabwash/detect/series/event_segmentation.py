"""What happened in a stretch that stands out: where it starts and ends, and what was expected there."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tabwash.core.clock import stretches
from tabwash.detect.series.analogues import forecast, window_sums
from tabwash.detect.series.discords import WINDOWS, Floats, despiked

# Readings on each side in which analogues are sought, which bounds the cost of one event.
NEARBY = 5_000
# The longest run-up, and the farthest that a forecast looks past a stretch.
FARTHEST = 144
# Fewer readings than this are a spike, and fewer than LEAST_SHIFT do not show that a new level lasts.
LEAST_READINGS, LEAST_SHIFT = 3, 12
# Times the analogues' own misses by which a stretch's level, or the jump at its edge, must miss.
# Lower finds smaller events, and takes more of a wandering series for events.
CONVINCING = 5.0
# Times the usual miss of one reading by which the readings must typically miss, however many they are;
# and the same for a single one, which falls with the root of their number.
LEAST_ERRORS, LEAST_EVIDENCE = 2.0, 9.0
# A stretch is no event if this many other places are more surprising, as in a series that is all bursts.
OUTDONE = 3


@dataclass(frozen=True)
class Departure:
    """The readings start:stop leave their forecast: for good, for a while, or to both sides."""

    kind: Literal["shift", "level", "pattern"]
    start: int
    stop: int
    expected: Floats
    usual_error: float


def departures(series: Floats, marked: NDArray[np.uint8], resolution: float) -> list[Departure]:
    """The departures within the stretches of one evenly spaced series that `standing_out` marked."""
    reach = int(np.clip(len(series) // 10, WINDOWS[0], FARTHEST))
    anywhere = np.flatnonzero(marked)
    found: list[Departure] = []
    mended = series.copy()
    # Short windows first: they place a stretch more closely, which leaves more of the series for analogues.
    for bit in range(len(WINDOWS)):
        at = anywhere[marked[anywhere] >> bit & 1 > 0]
        breaks = np.flatnonzero(np.diff(at, prepend=-np.inf, append=np.inf) > min(reach, 2 * WINDOWS[bit]))
        for start, stop in zip(at[breaks[:-1]].tolist(), (at[breaks[1:] - 1] + 1).tolist(), strict=True):
            if not any(one.start < stop and start < one.stop for one in found):
                offset = max(start - NEARBY, 0)
                for one in _examine(mended[offset : stop + NEARBY], start - offset, stop - offset, reach, resolution):
                    found.append(replace(one, start=one.start + offset, stop=one.stop + offset))
                    if one.kind != "shift":
                        # So that it spoils neither the next one's run-up nor its analogues.
                        mended[found[-1].start : found[-1].stop] = one.expected
    return _join_returns(series, sorted(found, key=lambda one: one.start))


def remarkable(found: list[Departure], surprise: Floats) -> list[Departure]:
    """The shifts, and those other departures that few places without one outdo in surprise."""
    taken = np.zeros(len(surprise) + 1, int)
    for one in found:
        taken[one.start + 1 : one.stop + 1] = 1
    taken = taken.cumsum()
    kept = []
    for one in found:
        starts, stops = stretches(surprise > surprise[one.start : one.stop].max())
        if one.kind == "shift" or (taken[stops] == taken[starts]).sum() < OUTDONE:
            kept.append(one)
    return kept


def _examine(series: Floats, start: int, stop: int, reach: int, resolution: float) -> list[Departure]:
    """The strongest departure in start:stop. Without a run-up, it is forecast backwards from what follows."""
    size = len(series)
    if start >= min(reach // 2, size - stop):
        return _departure(series, max(start, WINDOWS[0] // 2), stop, reach, resolution)
    mirrored = _departure(series[::-1], max(size - stop, WINDOWS[0] // 2), size - start, reach, resolution)
    return [_forwards(series, one, reach) for one in mirrored]


def _forwards(series: Floats, mirrored: Departure, reach: int) -> Departure:
    start, stop, expected = len(series) - mirrored.stop, len(series) - mirrored.start, mirrored.expected[::-1]
    if mirrored.kind != "shift":
        return replace(mirrored, start=start, stop=stop, expected=expected)
    # Read forwards, the first level is the usual one.
    later = series[stop : stop + reach]
    expected = later + np.nanmedian(series[start:stop] - expected)
    return replace(mirrored, start=stop, stop=stop + len(later), expected=expected)


def _departure(series: Floats, start: int, stop: int, reach: int, resolution: float) -> list[Departure]:
    end, lead = min(stop + reach, len(series)), min(start, reach)
    if stop <= start or np.isnan(series[start - lead : start]).mean() > 0.5:
        return []
    expected, misses, trusted = forecast(series, start, stop, lead, end)
    # The mean absolute miss, as a normal deviation.
    error = max(1.25 * float(np.abs(misses).mean()), resolution)
    residual, misses = np.nan_to_num(series[start : start + len(expected)] - expected) / error, misses / error
    for kind, (first, last) in _extents(residual, stop - start):
        if (_is_level if kind == "level" else _is_pattern)(residual, misses, first, last, trusted):
            lasts = kind == "level" and last - first >= LEAST_SHIFT and len(residual) - last <= (last - first) // 8
            return [Departure("shift" if lasts else kind, start + first, start + last, expected[first:last], error)]
    return []


def _is_level(residual: Floats, misses: Floats, first: int, last: int, trusted: bool) -> bool:
    """Whether the run lies further off than the analogues do there, or else begins with a jump that they lack."""
    if last - first < LEAST_READINGS:
        return False
    height = abs(np.median(residual[first:last]))
    if height < max(LEAST_ERRORS, LEAST_EVIDENCE / (last - first) ** 0.5):
        return False
    if trusted and height >= CONVINCING * _size(misses[:, first:last].mean(axis=1)):
        return True
    jumps = _jumps(np.concatenate([np.zeros(LEAST_READINGS), despiked(residual)]))
    edge = np.abs(jumps[max(first - 1, 0) : first + 2]).max(initial=0)
    return bool(edge >= CONVINCING * _size(_jumps(misses)))


def _is_pattern(residual: Floats, misses: Floats, first: int, last: int, trusted: bool) -> bool:
    """Whether the run misses widely to both sides. Against a doubtful forecast it must be rougher as well."""
    if last - first < LEAST_SHIFT:
        return False
    run, least = residual[first:last], max(LEAST_ERRORS, LEAST_EVIDENCE / (last - first) ** 0.5)
    rough = np.median(np.abs(np.diff(run))) >= LEAST_ERRORS * _size(np.diff(misses))
    usual = max(1.25 * np.abs(misses[:, first:last]).mean(), 1)
    return bool(np.median(np.abs(run)) >= usual * least and (rough or trusted))


def _jumps(values: Floats) -> Floats:
    """The mean of each LEAST_READINGS readings less the mean of those just before."""
    means = window_sums(values, LEAST_READINGS) / LEAST_READINGS
    return means[..., LEAST_READINGS:] - means[..., :-LEAST_READINGS]


def _size(values: Floats) -> float:
    return float(np.sqrt(np.square(values).sum() / max(values.size, 1)))


def _extents(residual: Floats, marked: int) -> list[tuple[Literal["level", "pattern"], tuple[int, int]]]:
    """Where the residual lies to one side and where it is large, the better description first."""
    if len(residual) < 2 * LEAST_READINGS:
        return []
    smooth = despiked(residual)
    peak = smooth[np.abs(smooth[:marked]).argmax()]
    height = abs(peak) / 2
    signed = np.clip(residual * np.sign(peak), -abs(peak), abs(peak))
    for _ in range(3):
        first, last = _best_run(signed - height / 2, marked)
        height = signed[first:last].mean()
    wide = _best_run(np.minimum(np.abs(residual), 2 * LEAST_ERRORS) - LEAST_ERRORS * 0.75, marked)
    misses = signed[slice(*wide)]
    if misses.sum() < np.abs(misses).sum() / 2:
        return [("pattern", wide), ("level", (first, last))]
    return [("level", (first, last))]


def _best_run(gains: Floats, marked: int) -> tuple[int, int]:
    """The run with the largest sum among those that start in the first `marked` readings."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    lowest = np.minimum.accumulate(np.where(np.arange(len(gains)) < marked, sums[:-1], np.inf))
    last = int((sums[1:] - lowest).argmax()) + 1
    return int(sums[: min(last, marked)].argmin()), last


def _join_returns(series: Floats, found: list[Departure]) -> list[Departure]:
    """A shift that the next one soon undoes is one stretch at another level."""
    joined: list[Departure] = []
    for new in found:
        old = joined[-1] if joined else None
        if old is not None and old.kind == new.kind == "shift" and new.start - old.start < len(series) / 4:
            away, back = (np.nanmedian(series[one.start : one.stop] - one.expected) for one in (old, new))
            if abs(away + back) < abs(away) / 3:
                expected = series[old.start : new.start] - away
                joined[-1] = replace(old, kind="level", stop=new.start, expected=expected)
                continue
        joined.append(new)
    return joined
