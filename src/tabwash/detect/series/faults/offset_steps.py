"""Discontinuities: a series jumps from one reading to the next and goes on as calmly as before.

What is measured changes by degrees, or stays restless for a while. A sensor that is knocked or recalibrated does not.
"""

from typing import NamedTuple

import numpy as np

from tabwash.detect.series.faults.usual import Usual
from tabwash.numerics import robust
from tabwash.numerics.track import Track

# Readings on each side that give the level there, and those that must keep it and stay calm.
FLANK, REACH = 5, 12
# A jump is this many large ordinary steps. An offset is more, and JUMP times the second largest step around it.
JUMP, OFFSET = 4.0, 6.0
# It is also this many times the jump that its series makes by habit: in one window of so many, within these bounds.
OVER_HABIT, HABIT_WINDOWS, LEAST_HABIT, MOST_HABIT = 2.0, 8, 4, 12


class Jumps(NamedTuple):
    # The first reading after each jump, and the signed part of the jump that lasts.
    at: np.ndarray
    size: np.ndarray
    # The second largest of the steps around it. The largest may be the way into a spike.
    unrest: np.ndarray

    def take(self, chosen: np.ndarray) -> "Jumps":
        return Jumps(*(part[chosen] for part in self))


def lasting_jumps(track: Track, usual_steps: np.ndarray) -> Jumps:
    """Those that last FLANK readings. `usual_steps` has each series' large ordinary step."""
    steps = track.steps()
    at = np.flatnonzero(np.abs(steps) > JUMP * usual_steps[track.owner])
    around, usual = track.gather(track.values, at, at[:, None] + np.arange(-REACH, REACH)), usual_steps[track.owner[at]]
    others = np.delete(np.diff(around), REACH - 1, axis=1)
    side, trend = np.sign(steps[at]), np.clip(np.nan_to_num(robust.medians(others)), -usual, usual)
    around = side[:, None] * (around - np.outer(trend, np.arange(2 * REACH)))

    def rise(before: slice, after: slice) -> np.ndarray:
        return robust.medians(around[:, after]) - robust.medians(around[:, before])

    size = np.minimum(np.abs(steps[at]), rise(np.s_[REACH - FLANK : REACH], np.s_[REACH : REACH + FLANK]))
    lasts = (size > JUMP * usual) & ~np.isnan(around[:, [REACH - 3, REACH + 2]]).any(axis=1)
    # Only so much counts as is still there later, and does not fade faster than ordinary steps allow.
    fading = np.nan_to_num(rise(np.s_[-3:], np.s_[REACH : REACH + 3]) - REACH * usual).clip(0)
    size = np.minimum(size, 1.5 * rise(np.s_[:REACH], np.s_[REACH:])) - JUMP * fading
    return Jumps(at, side * size.clip(0), np.sort(np.nan_to_num(np.abs(others)))[:, -2]).take(lasts)


def habitual_jumps(jumps: Jumps, track: Track, window_starts: np.ndarray, count: int) -> np.ndarray:
    """For each series, the size that its jumps in one direction reach in window after window, as a pump's do."""
    habits, windows = np.zeros(count), np.searchsorted(window_starts, jumps.at, side="right") - 1
    spans = np.searchsorted(window_starts, track.edges)
    for side in (1, -1):
        largest = np.zeros(len(window_starts))
        np.maximum.at(largest, windows, side * jumps.size * (np.abs(jumps.size) > JUMP / 2 * jumps.unrest))
        for series in np.flatnonzero(np.bincount(track.owner[window_starts], largest > 0, count) >= LEAST_HABIT):
            own = np.sort(largest[spans[series] : spans[series + 1]])
            habits[series] = max(habits[series], own[-np.clip(len(own) // HABIT_WINDOWS, LEAST_HABIT, MOST_HABIT)])
    return habits


def least_offset(usual: Usual, pause: np.ndarray | float, window: float) -> np.ndarray:
    """The least change that is an offset, across a pause of so much time beyond the usual step."""
    days = pause / window
    still = np.maximum(np.maximum(OFFSET * usual.step, usual.swing / JUMP), OVER_HABIT * usual.habit)
    return np.asarray(still + JUMP * (usual.swing * np.minimum(days, 0.5) + usual.drift * days))


def offset_scores(jumps: Jumps, track: Track, usual: Usual, window: float) -> np.ndarray:
    """How many times the least offset each jump is. `usual` holds all series."""
    pause = np.maximum(track.seconds[jumps.at] - track.seconds[jumps.at - 1] - track.pace, 0)
    own = Usual(*(field[track.owner[jumps.at]] for field in usual))
    # Rounding makes a small step look like a whole digit. Across a pause, steps add up as in a random walk.
    unrest = JUMP * (jumps.unrest - own.move / 2).clip(0)
    least = np.maximum(least_offset(own, pause, window), unrest) + unrest * np.sqrt(pause / track.pace)
    return np.abs(jumps.size) / least
