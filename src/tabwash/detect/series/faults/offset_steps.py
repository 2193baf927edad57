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
    """`usual_steps` has each series' large ordinary step."""
    steps = track.steps()
    least = JUMP * usual_steps[track.owner]
    at = np.flatnonzero(np.abs(steps) > least)
    around = track.gather(track.values, at, at[:, None] + np.arange(-REACH, REACH))
    side, size = np.sign(steps[at]), np.abs(steps[at])
    for reach in (FLANK, REACH):
        before, after = around[:, REACH - reach : REACH], around[:, REACH : REACH + reach]
        size = np.minimum(size, side * (robust.medians(after) - robust.medians(before)) * (reach / FLANK) ** 0.5)
    # What fades faster than ordinary steps allow does not last.
    fading = side * (robust.medians(around[:, REACH : REACH + 3]) - robust.medians(around[:, -3:]))
    size -= np.nan_to_num(fading - REACH * usual_steps[track.owner[at]]).clip(0)
    others = np.sort(np.nan_to_num(np.abs(np.delete(np.diff(around), REACH - 1, axis=1))))
    inside = ~np.isnan(around[:, [REACH - 3, REACH + 2]]).any(axis=1)
    return Jumps(at, side * size, others[:, -2]).take(inside & (size > least[at]))


def habitual_jumps(jumps: Jumps, track: Track, window_starts: np.ndarray, count: int) -> np.ndarray:
    """For each series, the size that its jumps in one direction reach in window after window, as a pump's do."""
    habits, windows = np.zeros(count), np.searchsorted(window_starts, jumps.at, side="right") - 1
    spans = np.searchsorted(window_starts, track.edges)
    for side in (1, -1):
        largest = np.zeros(len(window_starts))
        np.maximum.at(largest, windows, side * jumps.size)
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
    least = least_offset(Usual(*(field[track.owner[jumps.at]] for field in usual)), pause, window)
    return np.abs(jumps.size) / np.maximum(least, JUMP * jumps.unrest)
