"""What each series of a column does when it is sound: its steps, range, daily shape and last level."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabwash.core.clock import DAY, HOUR
from tabwash.core.records import Record, insist
from tabwash.detect.series.faults.excursions import SOUND, find_excursions
from tabwash.detect.series.faults.offset_steps import FLANK, habitual_jumps, lasting_jumps
from tabwash.detect.series.faults.usual import Usual
from tabwash.numerics import robust, seasons
from tabwash.numerics.track import Track, quantiles_by

# A shorter series shows too little of its ordinary steps.
LEAST_READINGS = 30
# Where a log has no days, so many steps stand in for one.
STEPS_IN_WINDOW = 48
# Habits are counted in days, or else in so many windows.
LEAST_WINDOWS = 16
# A series that holds one value for more than this share of the time, as rain does, has no range but its episodes.
RESTING = 0.8
# The least ordinary step, as a share of a small move.
CALMEST = 0.45
HOURS = np.arange(24) * HOUR + HOUR / 2


class Baseline(Record):
    # A day, or the time that stands in for one.
    window: float
    resolution: float
    # (series, fields of Usual), NaN for a series that is not judged.
    facts: np.ndarray
    # (series, 24): each hour's usual distance from its day's mean; no hours without a daily cycle.
    shape: np.ndarray

    def __post_init__(self) -> None:
        insist(self.facts.shape == (len(self.shape), len(Usual._fields)), "the baseline's facts")
        insist(self.window > 0 and self.shape.shape[1:] in ((0,), (24,)), "the baseline's days")

    @property
    def of(self) -> Usual:
        """Each field as an array, by series."""
        return Usual(*self.facts.T)

    def daily(self, series: np.ndarray | int, times: np.ndarray) -> np.ndarray:
        """The shape at these times, on the line between the middles of the hours."""
        if not self.shape.size:
            return np.zeros(times.shape)
        hours, share = np.divmod(times / HOUR - 0.5, 1)
        before, after = (self.shape[series, (hours.astype(np.int64) + ahead) % 24] for ahead in (0, 1))
        return before + share * (after - before)

    def take(self, places: np.ndarray) -> "Baseline":
        """For these series, where -1 is one that was not fitted."""
        facts, shape = (np.vstack([a, np.full(a.shape[1], np.nan)])[places] for a in (self.facts, self.shape))
        return replace(self, facts=facts, shape=np.nan_to_num(shape))


class Windows(NamedTuple):
    """A track cut into days."""

    starts: np.ndarray
    owner: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, track: Track, window: float) -> "Windows":
        number = np.floor(track.seconds / window)
        starts = np.flatnonzero(np.append(True, (number[1:] != number[:-1]) | (track.owner[1:] != track.owner[:-1])))
        return cls(starts, track.owner[starts], np.diff(starts, append=len(number)))

    def swings(self, track: Track) -> np.ndarray:
        """Each series' median range in a window; NaN if it has too few readings in each."""
        ranges = np.maximum.reduceat(track.values, self.starts) - np.minimum.reduceat(track.values, self.starts)
        return quantiles_by(self.owner, np.where(self.sizes > 2, ranges, np.nan), len(track.edges) - 1, [0.5])[0]


def has_days(track: Track, dated: bool) -> bool:
    return dated and DAY in seasons.calendar_seasons(track.pace, track.span + track.pace)


def fit_baseline(track: Track, origins: np.ndarray, dated: bool) -> Baseline:
    """`origins` has the time at which each series begins, on a scale that other files share."""
    count, is_daily = len(origins), has_days(track, dated)
    window, resolution = float(DAY) if is_daily else STEPS_IN_WINDOW * track.pace, robust.resolution(track.values)
    facts = np.full((count, len(Usual._fields)), np.nan)
    fitted, of = Baseline(window, resolution, facts, np.zeros((count, 24 * is_daily))), Usual(*facts.T)
    if not len(track.values):
        return fitted
    values, days, steps = track.values, Windows.of(track, window), np.abs(track.steps())
    low, middle, high = quantiles_by(track.owner, values, count, [SOUND, 0.5, 1 - SOUND])
    moves = quantiles_by(track.owner, np.where(steps > 0, steps, np.nan), count, [0.25])[0]
    resting = np.bincount(track.owner, values == middle[track.owner], count) > RESTING * np.diff(track.edges)
    judged = (np.diff(track.edges) >= LEAST_READINGS) & ~resting
    moves, swings = np.fmax(moves, resolution), days.swings(track)
    # In a series that is calm on most days, the steps of its floods are not the ordinary ones.
    large = np.fmax(quantiles_by(track.owner, steps, count, [0.9])[0], moves)
    large = np.fmin(large, np.maximum(swings / 3, CALMEST * moves))
    of.step[judged] = np.where(large > 0, large, np.nan)[judged]
    of.move[:], of.swing[:] = moves, np.fmax(swings, 2 * of.step)
    of.low[:], of.high[:] = low, high
    jumps = lasting_jumps(track, of.step)
    # A log of a few days, or of a few hours, shows its habits within the day.
    turn = (track.span + track.pace) / LEAST_WINDOWS
    turns = days if is_daily and turn >= DAY else Windows.of(track, turn)
    of.habit[:] = habitual_jumps(jumps, track, turns.starts, count)
    sound = values
    for series in np.unique(track.owner[jumps.at]):
        part = slice(*track.edges[series : series + 2])
        if far := find_excursions(values[part], track.seconds[part] / window, Usual(*facts[series]), None):
            sound = sound.copy() if sound is values else sound
            for one in far:
                sound[part][one.start : one.stop] = np.nan
            of.low[series], of.high[series] = np.nanquantile(sound[part], [SOUND, 1 - SOUND])
    _fit_history(fitted, track, origins, days, sound)
    return fitted


def _fit_history(fitted: Baseline, track: Track, origins: np.ndarray, days: Windows, sound: np.ndarray) -> None:
    """The daily shape, the drift from day to day, and where each series left off."""
    of, count, owner = fitted.of, len(origins), track.owner
    known = ~np.isnan(sound)
    # A wild reading counts as one at the edge of the range.
    kept = np.clip(track.values, (of.low - of.swing)[owner], (of.high + of.swing)[owner])
    means = np.add.reduceat(kept, days.starts) / days.sizes
    drifts = np.where(np.diff(days.owner) == 0, np.abs(np.diff(means)), np.nan)
    of.drift[:] = np.fmax(quantiles_by(days.owner[1:], drifts, count, [0.9])[0], of.step)
    if fitted.shape.size:
        kept -= np.repeat(means, days.sizes)
        slots = (owner * 24 + ((track.seconds + (origins % DAY)[owner]) / HOUR).astype(np.int32) % 24)[known]
        sums, counts = (np.bincount(slots, weights, 24 * count).reshape(count, 24) for weights in (kept[known], None))
        judged = ~np.isnan(of.step) & counts.any(axis=1)
        fitted.shape[judged] = (sums / np.maximum(counts, 1))[judged]
        for one in np.flatnonzero(judged & ~counts.all(axis=1)).tolist():
            seen = counts[one] > 0
            fitted.shape[one] = np.interp(HOURS, HOURS[seen], fitted.shape[one, seen], period=DAY)
    series, places = np.flatnonzero(~np.isnan(of.step)), np.flatnonzero(known)
    last = places[np.searchsorted(places, track.edges[series + 1])[:, None] - np.arange(FLANK, 0, -1)]
    times = track.seconds[last] + origins[series, None]
    of.level[series] = level_of(track.values[last] - fitted.daily(series[:, None], times), of.step[series, None])
    of.first[series], of.last[series] = origins[series], times[:, -1]


def level_of(values: np.ndarray, step: np.ndarray | float) -> np.ndarray:
    """The mean of a few readings along the last axis, once any spike among them is winsorized."""
    middle = np.median(values, axis=-1, keepdims=True)
    return np.clip(values, middle - 2 * step, middle + 2 * step).mean(axis=-1)
