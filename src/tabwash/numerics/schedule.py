"""The schedule that a series' time stamps keep, and the stamps that it lacks."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tabwash.core.clock import DAY, HOUR, JITTER, stretches, usual_step

# An hour of the day or a day of the week with less than this share of the usual readings is closed.
CLOSED = 0.25
# Open days that a holiday may take from a series that rests at weekends; the Spring Festival takes six.
LONGEST_HOLIDAY = 7
# So many equal long steps in a row are another rate of logging, not absent stamps.
NEW_RATE = 6
# Without a schedule, only a pause this many times the 99th percentile of the steps is worth a word.
SILENCE = 20
# One zone for each common rule of daylight saving. The rule is in wall time, so it serves its neighbours.
ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Asia/Jerusalem", "Asia/Tehran", "Africa/Cairo"),
    *("America/New_York", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo"),
    *("Australia/Sydney", "Pacific/Auckland"),
)


@dataclass(frozen=True)
class Pauses:
    """After each of these positions, so many stamps are absent (0 where there is no schedule to count by)."""

    after: np.ndarray
    absent: np.ndarray
    step: float
    unit: Literal["second", "month"] = "second"
    # What was allowed for: "irregular" steps, "closed" days or hours, changes of the "clocks".
    habits: set[str] = field(default_factory=set)


def pauses(elapsed: np.ndarray, wall: np.ndarray | None, naive: bool) -> Pauses:
    """Where rising stamps pause for longer than their schedule allows.

    `wall` is seconds since 1970 on the local clock, or None if the stamps are plain numbers.
    """
    step, regular = usual_step(np.diff(elapsed))
    if wall is not None and step >= 27 * DAY:
        months = wall.astype("datetime64[s]").astype("datetime64[M]").astype(float)
        months_step, monthly = usual_step(np.diff(months))
        if monthly and np.diff(months).all():
            return Pauses(*_lacking(np.diff(months) / months_step), months_step, "month")
    if wall is not None and step >= DAY - HOUR:
        # A day is 23 or 25 hours long when the clocks change.
        elapsed = wall
    steps = np.diff(elapsed)
    if not regular:
        longest = np.quantile(steps, 0.99, method="lower") * SILENCE if len(steps) >= SILENCE else np.inf
        after = np.flatnonzero(steps > longest)
        return Pauses(after, np.zeros(len(after), int), step, habits={"irregular"})
    after, absent = _lacking(steps / step)
    habits = set()
    if wall is not None and len(after):
        if naive:
            changed = np.abs(steps[after] - step - HOUR) <= JITTER * step
            changed[changed] = clocks_change(wall[after[changed]] + steps[after[changed]] / 2, "forward")
            after, absent = after[~changed], absent[~changed]
            habits |= {"clocks"} if changed.any() else set()
        on_duty = _while_open(wall, after, absent, step)
        habits |= {"closed"} if (on_duty < absent).any() else set()
        absent = on_duty
    return Pauses(after[absent > 0], absent[absent > 0], step, habits=habits)


def clocks_change(wall: np.ndarray, direction: Literal["forward", "back"]) -> np.ndarray:
    """Whether each wall time is in an hour that daylight saving skips or repeats somewhere."""
    changing = np.zeros(len(wall), bool)
    at_night = np.flatnonzero((wall + HOUR) % DAY <= 5 * HOUR)
    if not len(at_night):
        return changing
    # A logger that stamps the end of each period repeats the hour's last moment, not its first.
    distinct, where = np.unique(np.concatenate([wall[at_night], wall[at_night] - 1]), return_inverse=True)
    moments = pl.Series((distinct * 1e3).astype(np.int64)).cast(pl.Datetime("ms"))
    for zone in ZONES:
        doubtful = moments.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").is_null()
        if doubtful.any():
            skipped = moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").is_null()
            hits = skipped if direction == "forward" else doubtful & ~skipped
            changing[at_night] |= hits.to_numpy()[where].reshape(2, -1).any(axis=0)
    return changing


def crosses_clock_change(wall: np.ndarray) -> bool:
    """Whether daylight saving begins or ends somewhere between the first and the last of these wall times."""
    hours = np.arange(wall[0] // HOUR, wall[-1] // HOUR + 1) * HOUR + HOUR / 2
    return bool(clocks_change(hours, "forward").any() or clocks_change(hours, "back").any())


def _lacking(multiples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    absent = np.floor(multiples + JITTER).astype(np.int64) - 1
    for start, stop in zip(*stretches((absent[1:] == absent[:-1]) & (absent[1:] > 0)), strict=True):
        if stop + 1 - start >= NEW_RATE:
            absent[start : stop + 1] = 0
    after = np.flatnonzero(absent > 0)
    return after, absent[after]


class OpeningHours(NamedTuple):
    """The week in slots of `width` seconds that are centred on the stamps and counted from a Monday."""

    origin: float
    width: float
    hours: np.ndarray
    days: np.ndarray

    def position(self, wall: np.ndarray) -> np.ndarray:
        return (wall - self.origin) / self.width + 0.5

    def is_open(self, wall: np.ndarray) -> np.ndarray:
        days, slots = np.divmod(self.position(wall).astype(np.int64), len(self.hours))
        return self.days[days % 7] & self.hours[slots]


def opening_hours(wall: np.ndarray, step: float) -> OpeningHours:
    """The times of day and days of the week that a series keeps. All, if its step does not divide the day."""
    slots = round(DAY / max(step, 60))
    always = OpeningHours(0.0, DAY, np.ones(1, bool), np.ones(7, bool))
    if slots < 1 or abs(slots * max(step, 60) / DAY - 1) > 0.01:
        return always
    width = DAY / slots
    grid = always._replace(origin=(wall[0] % width if step >= 60 else width / 2) - 3 * DAY, width=width)
    filled = _distinct(grid.position(wall).astype(np.int64))
    days = _distinct(filled // slots)
    hours = _open_hours(np.bincount(filled % slots, minlength=slots) / len(days), len(days))
    return grid._replace(hours=hours, days=_open_days(days))


def _while_open(wall: np.ndarray, after: np.ndarray, absent: np.ndarray, step: float) -> np.ndarray:
    """The absent stamps that fall in opening hours and on no holiday."""
    _, width, open_hours, open_days = kept = opening_hours(wall, step)
    if open_hours.all() and open_days.all():
        return absent
    so_far = np.concatenate([[0], np.cumsum(np.outer(open_days, open_hours))])
    weeks, within = np.divmod(kept.position(wall[[after, after + 1]]), 7 * len(open_hours))
    before, later = weeks * so_far[-1] + np.interp(within, np.arange(len(so_far)), so_far)
    lacking = np.minimum(np.round((later - before) * width / step).astype(np.int64) - 1, absent)
    # The minutes of opening and closing count as open throughout, though they hold part of their readings.
    slack = 2 * width / step if step < 60 else 0
    lacking[(lacking < absent) & (lacking <= slack)] = 0
    per_day = open_hours.sum() * width / step
    whole_days = np.round(lacking / per_day)
    holiday = (np.abs(lacking - whole_days * per_day) <= slack) & (whole_days > 0) & ~open_days.all()
    holiday &= whole_days <= LONGEST_HOLIDAY
    return np.where(holiday, 0, lacking)


def _distinct(values: np.ndarray) -> np.ndarray:
    # Many times quicker than np.unique on values that are nearly in order.
    values = np.sort(values, kind="stable")
    return values[np.append(True, values[1:] != values[:-1])]


def _open_hours(kept: np.ndarray, days: int) -> np.ndarray:
    """Which times of day the series keeps, given the share of its days with a reading at each."""
    opened = kept >= CLOSED
    # In a few days only long nights show a habit, and a log that is patchy at all hours shows none.
    shown = days >= 7 or (days >= 3 and (kept == 0).mean() >= CLOSED)
    return opened if shown and opened.any() and np.median(kept[opened]) >= 1 - CLOSED else np.ones_like(opened)


def _open_days(days: np.ndarray) -> np.ndarray:
    """Which days of the week, from Monday, the series keeps."""
    seen = np.bincount(days % 7, minlength=7)
    closed = seen < CLOSED * np.median(seen[seen > 0])
    if days[-1] - days[0] < 21:
        # Too short to show a habit, unless it is the commonest: no weekends.
        closed &= (np.arange(7) >= 5) & closed[5:].all() & (days[-1] // 7 > days[0] // 7)
    return ~closed


def grid_positions(elapsed: np.ndarray, longest: int) -> np.ndarray:
    """Each reading's place on an even grid, with a pause cut to `longest` places.

    Readings without a schedule, or with more pause than readings, simply follow each other.
    """
    steps = np.diff(elapsed)
    step, regular = usual_step(steps)
    places = np.clip(np.floor(steps / step + JITTER), 1, longest).astype(np.intp)
    if not regular or places.sum() > 2 * len(elapsed):
        return np.arange(len(elapsed))
    return np.concatenate([[0], np.cumsum(places)])
