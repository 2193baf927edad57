"""What a column's values show when read in time order: persistence, counting, switching, nightly rest."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwash.core.clock import DAY, HOUR
from tabwash.core.counters import dropouts
from tabwash.core.quantity import Reset
from tabwash.core.sampling import thinned
from tabwash.core.timeline import Timeline
from tabwash.numerics import robust

# Steps that are looked at before a whole column is.
PROBE = 2_000
# A reading is nearer to the one before than to a random one with these odds where the autocorrelation is 0.5.
PERSISTENT_ODDS = 1.5
# A counter rises this many times as often as it falls; an amount per step falls about as often as it rises.
# More would miss often reset counters; less would take growing sales for one.
COUNTER_ODDS = 8
# "Nearly all" of a counter's falls, a night's readings, and so on.
NEARLY_ALL = 0.8
# A state holds for this many readings on average, and there are no more states than this.
HOLD, MOST_STATES = 8, 5
# Readings within this share of the peak are at rest: in the dark a pyranometer reads a few W/m² off zero.
AT_REST = 0.005
SHORTEST_NIGHT = 3  # hours


class Order:
    """The rows that have a time, series by series and oldest first; without a time, the rows as they stand."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self.rows, self.series = timeline, timeline.rows, timeline.owner
        self.wall = timeline.wall

    @property
    def usual_step(self) -> float:
        return self._timeline.step

    @cached_property
    def steps(self) -> np.ndarray:
        """The time from each row to the next; NaN at the end of a series."""
        return np.where(np.diff(self.series) == 0, np.diff(self._timeline.elapsed[: len(self.rows)]), np.nan)

    @cached_property
    def triples(self) -> np.ndarray:
        """(3, n): some rows, the row before each, and a random row of the same series."""
        later = _thinned(np.flatnonzero(self.steps > 0)) + 1
        start, stop = (np.searchsorted(self.series, self.series[later], side) for side in ("left", "right"))
        other = np.random.default_rng(0).integers(start, stop - 1)
        return self.rows[np.array([later, later - 1, other + (other >= later)])]

    def persists(self, values: np.ndarray) -> bool | None:
        """A sign test of whether a reading resembles the one before. None where too few values differ to tell."""
        now, before, other = robust.bounded(values[self.triples])
        lead = np.abs(now - other) - np.abs(now - before)
        wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
        if wins + losses < 2 * HOLD:
            return None
        return wins > PERSISTENT_ODDS * losses and wins - losses > 2 * math.sqrt(wins + losses)


def _thinned(values: np.ndarray) -> np.ndarray:
    return thinned(values, PROBE, odd=True)


@dataclass(frozen=True)
class Counting:
    rises: int
    falls: int
    resets: Reset
    rollover: float
    # Whether the rises differ, as those of a clock or a row number do not.
    is_uneven: bool

    @property
    def is_one_way(self) -> bool:
        return self.resets != "never" or self.rises >= COUNTER_ODDS * self.falls


class Signal:
    """One column's known values in an `Order`."""

    def __init__(self, values: np.ndarray, order: Order) -> None:
        self._column, self._order = values, order

    @cached_property
    def probe(self) -> np.ndarray:
        """Known values from all over the column."""
        probe = robust.known(_thinned(self._column))
        return probe if len(probe) >= min(PROBE / 4, len(self._column)) else _thinned(robust.known(self._column))

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.probe == np.round(self.probe)).all())

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.unique(self.probe)

    @cached_property
    def _moves(self) -> np.ndarray:
        """A sample of the changes from one row to the next."""
        now, before, _ = robust.bounded(self._column[self._order.triples])
        return robust.known(now - before)

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        """The places in the order that have a value, and the values."""
        values = robust.bounded(self._column[self._order.rows])
        places = np.flatnonzero(~np.isnan(values))
        return places, values[places]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each known value's place, the one before it in its series, and the value itself."""
        places, values = self._known
        follows = np.flatnonzero(np.diff(self._order.series[places]) == 0)
        return places[follows + 1], values[follows], values[follows + 1]

    @property
    def is_within_days(self) -> bool:
        return self._order.wall is not None and self._order.usual_step <= DAY / 4

    def creeps(self) -> bool:
        """Whether it moves by a fiftieth of its size or less, as a stock does and a flow seldom does."""
        return bool(
            self._order.persists(self._column) and np.quantile(np.abs(self._moves), 0.75) < np.median(self.probe) / 50
        )

    def wraps(self) -> bool:
        """Whether it jumps across north far more often than half-way round, as no plain number does."""
        if self.distinct[0] < 0 or not 330 < self.distinct[-1] <= 360:
            return False
        jumps = np.abs(self._pairs[2] - self._pairs[1])
        # A load that switches between 0 and 350 W does not come near north from both sides.
        both_sides = (self.distinct < 45).sum() > 3 and (self.distinct > 315).sum() > 3
        return bool(both_sides and (jumps > 300).sum() > 2 + 1.5 * ((jumps > 150) & (jumps < 210)).sum())

    def leaps_north(self) -> bool:
        _, old, new = self._pairs
        return bool(self.distinct[0] >= 0 and self.distinct[-1] <= 360 and (np.abs(new - old) > 270).any())

    def switches(self, resolution: float) -> bool:
        """Whether it holds a few values for long and leaps between them. A coarse reading creeps instead."""
        if len(self.distinct) > MOST_STATES:
            return False
        _, old, new = self._pairs
        leaps = np.abs(new - old)[new != old]
        if not len(leaps) or len(np.unique(new)) > MOST_STATES:
            return False
        if set(self.distinct.tolist()) == {0, 1}:
            return True
        # Rain rests at zero too, but does not hold any other value.
        holds = min(len(old), 2 * int(np.count_nonzero(old))) >= HOLD * len(leaps)
        return bool(holds and len(leaps) > 2 and np.quantile(leaps, 0.75) > 1.5 * resolution)

    def falls_freely(self) -> bool:
        """A quick sign that it is no counter."""
        rises, falls = int((self._moves > 0).sum()), int((self._moves < 0).sum())
        return falls > 3 * HOLD and 3 * falls > 2 * rises and 3 * falls > len(self._moves)

    def counting(self) -> Counting:
        places, old, new = self._pairs
        rises, falls = (new - old)[new > old], np.flatnonzero(new < old)
        largest = float(rises.max(initial=0))
        # After a dropout the counter leaps back to where it was; after a reset it climbs.
        if len(falls) and len(new):
            falls = falls[~dropouts(np.append(old[:1], new))[1:][falls]]
        restarts = falls[(new[falls] >= 0) & (new[falls] <= old[falls] / 2)]
        is_uneven = bool(len(rises) and largest > 1.01 * rises.min())
        resets: Reset = "never"
        rollover = 0.0
        # A fall across a pause in the log cannot show where the register ends.
        seen = restarts[self._order.steps[places[restarts] - 1] < 2 * self._order.usual_step]
        if len(seen) and len(rises):
            rollover = _rollover(old[seen], new[seen], float(np.quantile(rises, 0.99)))
        if not rollover and len(restarts) >= max(1, NEARLY_ALL * len(falls)) and len(rises) >= len(falls):
            holds = np.count_nonzero(new) >= HOLD / 2 * len(falls)
            resets = self._calendar(places[restarts]) if holds else "never"
            if resets == "never" and len(rises) >= COUNTER_ODDS * len(falls) and largest < np.median(old[restarts]) / 2:
                resets = "irregularly"
        return Counting(len(rises), len(falls), resets, rollover, is_uneven)

    def _calendar(self, places: np.ndarray) -> Reset:
        """The turn of the calendar that these resets keep to."""
        if (wall := self._order.wall) is None:
            return "never"
        known = self._known[0]
        now, before = wall[places], wall[known[np.searchsorted(known, places) - 1]]
        # A logger that stamps the end of each step shows the reset one step late.
        dates = np.array([before - self._order.usual_step, now]).astype("datetime64[s]")
        cycles: tuple[tuple[Reset, str, int], ...] = (("yearly", "Y", 365), ("monthly", "M", 28), ("daily", "D", 1))
        for resets, unit, days in cycles:
            if self._order.usual_step <= days * DAY / 4:
                turned = np.diff(dates.astype(f"datetime64[{unit}]"), axis=0).astype(bool).mean() >= NEARLY_ALL
                # A rain day may begin at nine, and an inverter's at dawn.
                punctual = days == 1 and len(now) > 1 and abs(np.exp(2j * np.pi * now / DAY).mean()) > 0.9
                if turned or punctual:
                    return resets
        return "never"

    def rests_at_night(self, *, as_counter: bool = False) -> bool:
        """Whether it is at zero during the same hours of nearly every day, and away from it during others."""
        if (wall := self._order.wall) is None or self._order.usual_step > SHORTEST_NIGHT * HOUR:
            return False
        sizes = np.abs(self._moves if as_counter else self.probe)
        if not len(sizes):
            return False
        near_zero = AT_REST * np.quantile(sizes, 0.99)
        if not 0.1 < (sizes <= near_zero).mean() < 0.9:
            return False
        places, values = (self._pairs[0], self._pairs[2] - self._pairs[1]) if as_counter else self._known
        hours = (wall[places] // HOUR % 24).astype(np.intp)
        readings, resting = np.bincount(hours, minlength=24), np.bincount(hours, np.abs(values) <= near_zero, 24)
        night, day = (readings > 0) & (resting >= NEARLY_ALL * readings), resting < (1 - NEARLY_ALL) * readings
        # In a day or two a dry spell would pass for a night, so the clock must agree.
        is_shown = np.ptp(wall[places]) >= 3 * DAY or bool(night[1:3].all() and day[11:14].all())
        return bool(is_shown and min(night.sum(), day.sum()) * max(self._order.usual_step / HOUR, 1) >= SHORTEST_NIGHT)


def _rollover(old: np.ndarray, new: np.ndarray, large_rise: float) -> float:
    """The power of 2 or 10 at which a register wraps, if nearly each of these falls is one ordinary rise across it."""
    for base in (2, 10):
        size = float(base) ** math.floor(math.log(old.max(), base) + 1 + 1e-12)
        if size > 20 * large_rise and (size - old + new <= 2 * large_rise).mean() >= NEARLY_ALL:
            return size
    return 0.0
