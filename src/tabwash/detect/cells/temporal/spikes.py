"""Spikes: one to three readings that leave their neighbours in time, after which the series comes back.

A step, a ramp and the top of a slow hill are no spikes, since a spike is measured from the nearer of its flanks.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabwash.core.clock import DAY
from tabwash.detect.cells.temporal import cycles
from tabwash.detect.cells.temporal.local_scale import GRAIN, REACH, local_scale, whole_scale
from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.numerics import angles, robust, seasons
from tabwash.numerics.track import BATCH_FLOATS, Track

# How much higher a spike of one, two or three readings must be. Longer ones are more often real.
WIDTH_COSTS = (1.0, 1.6, 2.0)
# A peak of this many mean steps, over so many steps on its quieter side, gets a closer look. Lower is slower.
SCREEN, SCREEN_STEPS = 2.5, 8
# A peak of so many mean steps on another day is the same sort of thing.
SHARP = 4
# A peak is measured from the nearer flank, and so falls short of its height by about this factor.
SHORTFALL = 1.25
# At the usual limit of 5, this flags about one reading in 100,000 of normal noise.
GAIN = 1.07
# A fault of the logger moves all its sensors at once, so they can excuse only this share of a peak.
MOST_EXCUSED = 0.6

# Given the rows before, at and after some readings, how far other sensors say that they should stand out.
Corroboration = Callable[[np.ndarray], np.ndarray]


class Spikes(NamedTuple):
    """An entry per reading."""

    score: np.ndarray
    expected: np.ndarray


def find_spikes(track: Track, habits: SeriesStats, series: np.ndarray, dated: bool, others: Corroboration) -> Spikes:
    """`series` has each of the track's series' position among the fitted ones, or -1."""
    raw, pattern = track.values, _pattern(track, habits)
    track = replace(track, values=raw - pattern) if habits.turn or habits.period else track
    steps, bumps = np.abs(track.steps()), track.bumps()
    quiet = _quiet_steps(steps) + (GRAIN * max(habits.step, habits.quantum) + 1e-100)
    known = np.nan_to_num(bumps)
    score, expected = np.minimum(np.abs(known) / quiet, 2 * SCREEN) / 2, track.values - known
    sharp = np.where(np.abs(known) > SHARP * quiet, known, 0).astype(np.float32)
    del known
    is_few_days = dated and DAY / 2 < track.span < seasons.LEAST_SEASONS * DAY
    for width, at, peak in _steep_peaks(track, steps, quiet, GRAIN * habits.step):
        line, side = _between_flanks(track, at, width), np.sign(peak)
        size = GAIN * np.minimum(SHORTFALL * np.abs(peak), _height(track, at, width, side))
        scale = WIDTH_COSTS[width - 1] * local_scale(track, steps, at, width, habits, series, is_few_days)
        if width == 1 and not habits.turn:
            scale = np.minimum(scale, whole_scale(track, at, side, size, habits, series))
        high = np.flatnonzero(size > SCREEN * scale)
        size[high] -= _excuse(track, (bumps, sharp), at[high], width, side[high], size[high], dated, others)
        for offset in range(width):
            higher = (size / scale > score[at + offset]) | (width == 1)
            rows = at[higher] + offset
            score[rows], expected[rows] = (size / scale)[higher], line[higher, offset]
    _judge_lone(track, habits, series, score, expected)
    expected += pattern
    return Spikes(score, angles.wrapped(expected, habits.turn, signed=bool(np.mean(raw < 0) > 0.05)))


def _pattern(track: Track, habits: SeriesStats) -> np.ndarray | float:
    """What is taken off the readings first: the season, or the whole turns of a direction that passes north."""
    if habits.turn:
        # A direction that is off the compass stays off it.
        within = np.clip(track.values, -habits.turn / 2, habits.turn)
        return np.round((within - angles.unwrapped(within, habits.turn)) / habits.turn) * habits.turn
    return cycles.season(track, habits.period) if habits.period else 0.0


def _steep_peaks(
    track: Track, steps: np.ndarray, quiet: np.ndarray, least: float
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The runs worth a closer look, in batches: their width, first readings and signed peaks."""
    near_edge = _near_edges(track)
    for width, cost in enumerate(WIDTH_COSTS, start=1):
        limit = np.where(near_edge, least, SCREEN * cost * quiet)
        jumps = np.flatnonzero(~(steps <= limit))
        for batch in np.array_split(jumps, 1 + len(jumps) * REACH // BATCH_FLOATS):
            at, peak = _peaks(track, batch, width)
            if (steep := np.abs(peak) > limit[at]).any():
                yield width, at[steep], peak[steep]


def _quiet_steps(steps: np.ndarray) -> np.ndarray:
    """The mean size of the steps before or after each reading, whichever is less."""
    padded = np.pad(np.nan_to_num(steps), SCREEN_STEPS + 2)
    means = np.convolve(padded, np.full(SCREEN_STEPS, 1 / SCREEN_STEPS), mode="valid")
    return np.minimum(means[2 : 2 + len(steps)], means[SCREEN_STEPS + 4 : SCREEN_STEPS + 4 + len(steps)])


def _near_edges(track: Track) -> np.ndarray:
    """The ends of each series, and all of one so short that the steps around a reading are another series'."""
    sizes = np.diff(track.edges)
    near = (sizes < 2 * SCREEN_STEPS + 4)[track.owner]
    near[track.edges[:-1][sizes > 0]] = near[track.edges[1:][sizes > 0] - 1] = True
    return near


def _peaks(track: Track, at: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the runs that start at these readings, those that can be judged, and how far they pass both flanks."""
    around = track.gather(track.values, at, at[:, None] + np.arange(-1, width + 1))
    before, run, after = around[:, 0], around[:, 1:-1], around[:, -1]
    if width == 1:
        # At a series' end, the next but one stands in for the missing flank.
        for missing, offset in ((before, 2), (after, -2)):
            ends = np.flatnonzero(np.isnan(missing))
            missing[ends] = track.gather(track.values, at[ends], at[ends, None] + offset)[:, 0]
    above, below = run.min(axis=1) - np.maximum(before, after), run.max(axis=1) - np.minimum(before, after)
    peak = np.maximum(above, 0) + np.minimum(below, 0)
    return at[~np.isnan(peak)], peak[~np.isnan(peak)]


def _between_flanks(track: Track, at: np.ndarray, width: int) -> np.ndarray:
    """(runs, width): the straight line in time between the flanks, or the one flank at a series' end."""
    places = at[:, None] + np.array([-1, width])
    values, times = track.gather(track.values, at, places), track.gather(track.seconds, at, places)
    values = np.where(np.isnan(values), values[:, ::-1], values)
    span = times[:, 1:] - times[:, :1]
    elapsed = track.seconds[at[:, None] + np.arange(width)] - times[:, :1]
    share = np.divide(elapsed, span, out=np.full(elapsed.shape, 0.5), where=span > 0)
    return values[:, :1] + share * (values[:, 1:] - values[:, :1])


def _height(track: Track, at: np.ndarray, width: int, side: np.ndarray) -> np.ndarray:
    """A run's distance from the median of three readings each side: in noise, two low flanks alone make a peak."""
    around = track.gather(track.values, at, at[:, None] + np.array([-3, -2, -1, width, width + 1, width + 2]))
    return np.maximum(side * (track.values[at] - robust.medians(around)), 0) + 1e-100


def _excuse(
    track: Track,
    peaks: tuple[np.ndarray, np.ndarray],
    at: np.ndarray,
    width: int,
    side: np.ndarray,
    size: np.ndarray,
    dated: bool,
    others: Corroboration,
) -> np.ndarray:
    """How much of each peak recurs at the same time of other days, or shows in related sensors too."""
    if not len(at):
        return size
    owner, (bumps, sharp) = track.owner[at], peaks
    before, after = np.maximum(at - 1, track.edges[owner]), np.minimum(at + width, track.edges[owner + 1] - 1)
    excuse = np.clip(side * others(track.rows[[before, at, after]]), 0, MOST_EXCUSED * size)
    for period in seasons.calendar_seasons(track.pace, track.span) if dated else ():
        recurring = side * cycles.at_same_phase(track, bumps, at, period) * (1 if width == 1 else 2)
        if period == DAY:
            recurring = np.maximum(recurring, cycles.near_same_phase(track, sharp, at, side))
        excuse = np.maximum(excuse, np.where(recurring > size / 3, np.minimum(recurring, size), 0))
    return excuse


def _judge_lone(track: Track, habits: SeriesStats, series: np.ndarray, score: np.ndarray, expected: np.ndarray) -> None:
    """One or two readings have no surroundings: hold them against the range that their series had at fit."""
    lone = np.flatnonzero((np.diff(track.edges) < 3)[track.owner])
    fitted = series[track.owner[lone]]
    expected[lone] = habits.level[fitted]
    scale = np.maximum(habits.stray[fitted], max(abs(habits.episode), habits.step, 1e-100))
    score[lone] = np.abs(track.values[lone] - expected[lone]) / scale
