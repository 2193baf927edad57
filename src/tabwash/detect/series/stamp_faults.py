"""What is wrong with one series' time stamps, and what is only the way that it is kept."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabwash.core.clock import HOUR, JITTER, Series, stretches
from tabwash.numerics import schedule

# Past this share of repeats, or of steps the wrong way, that is how the table is kept and no fault.
HABIT = 0.25
# Fewer faults than this are never a habit, however short the series.
LEAST_HABIT = 4
# A first or last stamp is a stray (1970, a mistyped year) if the step to it is longer than this many whole series.
STRAY = 2
# A pause among random arrivals is reported if fewer files than this would have one as long by chance.
CHANCE = 0.01


class Places(NamedTuple):
    """The rows at both ends of each fault, and its size in stamps."""

    first: np.ndarray
    last: np.ndarray
    size: np.ndarray


@dataclass
class Audit:
    faults: dict[str, Places] = field(default_factory=dict)
    habits: set[str] = field(default_factory=set)
    step: float = 1.0
    monthly: bool = False
    # The rows whose stamp is mistyped, each with the rows before and after it.
    mistyped: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, kind: str, first: np.ndarray, last: np.ndarray, size: np.ndarray) -> None:
        if len(first):
            self.faults[kind] = Places(first, last, size.astype(np.int64))


def audit(series: Series, naive: bool) -> Audit:
    """`naive` says that the stamps carry no time zone, so that daylight saving may show in them."""
    found = Audit()
    if len(series.rows) < 2:
        return found
    series = _with_mistyped_in_place(found, series)
    local = series.wall if naive else None
    _order(found, series, local)
    steps = np.diff(series.seconds)
    if steps[0] > 0 and steps.max() - steps.min() < JITTER * steps[0] / 100:
        return found
    distinct = np.flatnonzero(np.concatenate([[True], steps > 0]))
    _pauses(found, series, _without_strays(found, series, distinct), naive)
    _repeats(found, series, steps == 0, local)
    if "shared" in found.habits and "absent" in found.faults:
        _spare_quiet_spells(found, np.diff(distinct, append=len(series.rows)))
    return found


def _with_mistyped_in_place(found: Audit, series: Series) -> Series:
    """A row that is out of line, between two whose times leave room for just one, belongs there.

    Otherwise one wrong digit would be a stray, a step the wrong way and two outages.
    """
    if len(series.rows) < LEAST_HABIT or (series.rows[1:] > series.rows[:-1]).all():
        return series
    as_written = np.argsort(series.rows, kind="stable")
    rows, seconds = series.rows[as_written], series.seconds[as_written]
    step = np.median(np.diff(seconds))
    has_room = np.abs(seconds[2:] - seconds[:-2] - 2 * step) < JITTER * abs(step)
    at = 1 + np.flatnonzero(has_room & (np.abs(seconds[1:-1] - seconds[:-2] - step) > STRAY * abs(step)))
    if not len(at) or _is_habit(len(at), len(rows)):
        return series
    found.mistyped = list(zip(rows[at - 1].tolist(), rows[at].tolist(), rows[at + 1].tolist(), strict=True))
    seconds[at] = seconds[at - 1] + step
    order, wall = np.argsort(seconds, kind="stable"), None
    if series.wall is not None:
        wall = series.wall[as_written]
        wall[at] = wall[at - 1] + step
    return Series(series.key, rows[order], seconds[order] - seconds.min(), None if wall is None else wall[order])


def _is_habit(times: int, of: int) -> bool:
    return times >= LEAST_HABIT and times > HABIT * of


def _order(found: Audit, series: Series, local: np.ndarray | None) -> None:
    if (series.rows[1:] > series.rows[:-1]).all():
        return
    as_written = np.argsort(series.rows, kind="stable")
    steps = np.diff(series.seconds[as_written])
    newest_first = (steps < 0).sum() > (steps > 0).sum()
    wrong = np.flatnonzero(steps > 0 if newest_first else steps < 0)
    if _is_habit(len(wrong), int(np.count_nonzero(steps))):
        found.habits.add("unsorted")
        return
    if newest_first:
        found.habits.add("newest first")
    if local is not None:
        turned = schedule.clocks_change(local[as_written[wrong]], "back") & (np.abs(steps[wrong]) <= HOUR)
        wrong = wrong[~turned]
    rows = series.rows[as_written]
    found.add("order", rows[wrong], rows[wrong + 1], np.ones(len(wrong)))


def _without_strays(found: Audit, series: Series, distinct: np.ndarray) -> np.ndarray:
    if len(distinct) < schedule.SILENCE:
        return distinct
    seconds = series.seconds[distinct]
    stray = np.array([seconds[1] - seconds[0], seconds[-1] - seconds[-2]]) > STRAY * (seconds[-2] - seconds[1])
    found.add("stray", series.rows[distinct[[0, -1]][stray]], series.rows[distinct[[1, -2]][stray]], stray[stray])
    return distinct[int(stray[0]) : len(distinct) - int(stray[1])]


def _pauses(found: Audit, series: Series, distinct: np.ndarray, naive: bool) -> None:
    if len(distinct) < 3:
        return
    seconds, rows = series.seconds[distinct], series.rows[distinct]
    pauses = schedule.pauses(seconds, None if series.wall is None else series.wall[distinct], naive)
    found.step, found.monthly = pauses.step, pauses.unit == "month"
    found.habits |= pauses.habits
    if "irregular" in pauses.habits:
        found.add("silence", rows[pauses.after], rows[pauses.after + 1], np.diff(seconds)[pauses.after] / pauses.step)
    else:
        found.add("absent", rows[pauses.after], rows[pauses.after + 1], pauses.absent)


def _spare_quiet_spells(found: Audit, rows_per_stamp: np.ndarray) -> None:
    """Where rows come at random, as sales do, a day without any is no fault unless chance cannot explain it."""
    # The same several rows at most stamps are a roll call of sensors, not arrivals.
    if 2 * np.bincount(rows_per_stamp)[2:].max(initial=0) > len(rows_per_stamp):
        return
    absent = found.faults.pop("absent")
    slots = len(rows_per_stamp) + absent.size.sum()
    rate = rows_per_stamp.sum() / slots
    telling = slots * np.exp(-rate * absent.size) < CHANCE
    found.add("absent", *(part[telling] for part in absent))


def _repeats(found: Audit, series: Series, tied: np.ndarray, local: np.ndarray | None) -> None:
    at = np.flatnonzero(tied)
    if local is not None and len(at):
        turned = schedule.clocks_change(local[at], "back")
        if turned.any():
            found.habits.add("clocks")
        at = at[~turned]
    if not len(at):
        return
    # A block that was logged twice is one fault: its ties come every second row.
    starts, stops = stretches(np.convolve(np.bincount(at, minlength=len(tied)), [1, 1]) > 0)
    one_block = len(starts) == 1 and len(at) < 0.45 * len(tied)
    if _is_habit(len(at), len(tied)) and not one_block:
        found.habits.add("shared")
    else:
        sizes = np.searchsorted(at, stops) - np.searchsorted(at, starts)
        found.add("repeated", series.rows[starts], series.rows[stops - 1], sizes)
