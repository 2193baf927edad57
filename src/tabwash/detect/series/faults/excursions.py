"""Stretches far outside what a sensor otherwise reads, which end more abruptly than anything that it measures.

A flood or a heat wave leaves the usual range too, but comes back by degrees.
"""

from typing import NamedTuple

import numpy as np

from tabwash.core.clock import stretches
from tabwash.core.sampling import stride
from tabwash.detect.series.faults.offset_steps import FLANK, JUMP, REACH
from tabwash.detect.series.faults.usual import Usual

# The share of the sound readings that lies beyond each end of their range.
SOUND = 0.01
# Fewer readings are a spike.
SHORTEST = 4
# An edge may take this share of its stretch, up to FLANK readings: a probe has a time constant.
# It is abrupt if it covers this share of the way.
EDGE, ABRUPT = 0.1, 0.6
# A pause of this share of a day may hide a gradual edge.
PAUSE = 0.25
# A level that is reached so many times and for this share of the time, or very many times, is a state of the process.
OCCASIONS, STATE_SHARE, MANY_OCCASIONS = 3, 0.2, 10


class Excursion(NamedTuple):
    start: int
    stop: int
    # The series' facts, with the range that the stretch lies outside.
    usual: Usual


def find_excursions(values: np.ndarray, days: np.ndarray, usual: Usual, fitted: Usual | None) -> list[Excursion]:
    """In one series without gaps. `days` is its time in windows; a `fitted` range tells which levels are sound."""
    usual = _sound_range(values, usual, fitted)
    beyond = usual.beyond(values)
    starts, stops = stretches(beyond > usual.margin / 2)
    if not len(starts):
        return []
    far = np.maximum.reduceat(beyond, starts) > usual.margin
    found = [
        _with_edges(values, start, stop, usual)
        for start, stop in _joined(starts[far], stops[far], days)
        if (beyond[start:stop] > usual.margin).sum() >= SHORTEST
    ]
    above = np.array([np.median(values[start:stop]) > usual.high for start, stop in found], dtype=bool)
    lengths = np.array([stop - start for start, stop in found])
    heights = np.array([np.median(beyond[start:stop]) for start, stop in found])
    excursions = []
    for (start, stop), side, height in zip(found, above, heights, strict=True):
        alike = (above == side) & (heights > height / JUMP)
        # No process holds a level to the last digit, except that of being off.
        is_code = values[(start + stop) // 2] != 0 and not np.ptp(np.quantile(values[start:stop], [0.25, 0.75]))
        # A machine's programme takes as long each time, and an accident does not.
        is_timed = alike.any() and np.ptp(lengths[alike]) < EDGE * lengths[alike].min()
        is_common = (is_timed or lengths[alike].sum() > STATE_SHARE * len(values)) and not is_code
        is_state = alike.sum() >= (OCCASIONS if is_common else MANY_OCCASIONS)
        if not is_state and _is_abrupt(values, days, start, stop, usual, height):
            excursions.append(Excursion(start, stop, usual))
    return excursions


def _sound_range(values: np.ndarray, usual: Usual, fitted: Usual | None) -> Usual:
    """Region growing over the segments between jumps, from those at the fitted level or else at the median."""
    starts = np.append(0, 1 + np.flatnonzero(np.abs(np.diff(values)) > max(JUMP * usual.step, usual.swing / 2)))
    sizes = np.diff(starts, append=len(values))
    levels = np.add.reduceat(values, starts) / sizes
    sound = np.zeros(len(starts), bool) if fitted is None else fitted.beyond(levels) <= fitted.margin
    is_anchored = sizes[sound].sum() >= STATE_SHARE / 2 * len(values)
    if not is_anchored:
        order = np.argsort(levels)
        middle = levels[order[np.searchsorted(np.cumsum(sizes[order]), len(values) / 2)]]
        sound = np.abs(levels - middle) <= usual.swing
    every = stride(len(values), 20_000)
    for _ in range(FLANK):
        kept = values[np.repeat(sound, sizes)]
        low, high = np.quantile(kept[:: every if len(kept) > 1000 * every else 1], [SOUND, 1 - SOUND])
        if fitted is not None:
            # Where the season has moved the level, the fitted range still says how widely the sensor ranges.
            slack = max(fitted.width - (high - low), 0) / 2
            low, high = (min(low, fitted.low), max(high, fitted.high)) if is_anchored else (low - slack, high + slack)
        usual = usual._replace(low=low, high=high)
        if not (near := ~sound & (usual.beyond(levels) <= usual.margin)).any():
            break
        sound |= near
    return usual


def _joined(starts: np.ndarray, stops: np.ndarray, days: np.ndarray) -> list[tuple[int, int]]:
    """A fault that comes and goes is one fault, with the readings between its bouts."""
    joined: list[tuple[int, int]] = []
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        while joined and days[start] - days[joined[-1][1] - 1] < 1:
            if start - joined[-1][1] > (stop - start + joined[-1][1] - joined[-1][0]) / 2:
                break
            start = joined.pop()[0]
        joined.append((start, stop))
    return joined


def _with_edges(values: np.ndarray, start: int, stop: int, usual: Usual) -> tuple[int, int]:
    """Widened by the readings that are already, or still, on their way."""

    def on_the_way(inner: int, way: int) -> int:
        side = np.sign(values[inner] - usual.high)
        outward = side * -np.diff(values[inner::way][: FLANK + 2])[1:]
        return int(np.cumprod(outward > JUMP * usual.step).sum())

    return start - on_the_way(start, -1), stop + on_the_way(stop - 1, 1)


def _is_abrupt(values: np.ndarray, days: np.ndarray, start: int, stop: int, usual: Usual, height: float) -> bool:
    """Whether it ends abruptly, or begins so and is not seen to end. Within a range's width, it must be a plateau."""
    edge = int(np.clip(EDGE * (stop - start), 1, FLANK))
    level = np.median(values[start:stop])

    def leaps(inside: np.ndarray, outside: np.ndarray) -> bool:
        flank = np.median(outside[:FLANK])
        least = max(min(abs(level - flank) / 2, usual.width), JUMP * usual.step * edge**0.5)
        # Fast growth passes the whole range in a step too, but it goes on.
        least = max(least, ABRUPT * abs(np.median(inside[: edge + REACH]) - flank))
        return bool(np.abs(inside[:edge] - outside[0]).max() >= least and np.abs(inside[:edge] - flank).max() >= least)

    # Nothing is known of an edge that falls in a long pause.
    inside, pause = values[start:stop], max(PAUSE, FLANK * np.median(np.diff(days[start:stop])))
    has_start, has_end = (0 < at < len(values) and days[at] - days[at - 1] < pause for at in (start, stop))
    begins, ends = has_start and leaps(inside, values[start - 1 :: -1]), has_end and leaps(inside[::-1], values[stop:])
    if begins and ends and JUMP * np.ptp(np.quantile(inside, [0.25, 0.75])) < abs(level - values[start - 1]):
        return True
    is_dead = np.quantile(np.abs(inside), 0.75) < usual.step < usual.margin < min(abs(usual.low), abs(usual.high))
    return bool((is_dead and (ends or not has_end)) or (height > usual.width and (ends or (begins and not has_end))))
