"""The periods that a rule cuts a time axis into. They are numbered, and period k runs from turn k to turn k + 1."""

from dataclasses import dataclass

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.rules import NANOSECONDS, Rule
from tabwash.rows.resampling.axis import Axis
from tabwash.rows.resampling.calendar import turning_points

# A new grid may have this many rows and cells (800 MB of numbers), or twice the input's rows if that is more.
MOST_ROWS, MOST_CELLS = 10_000_000, 100_000_000
# 0.3 / 0.1 is a hair under 3.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class EvenPeriods:
    origin: float
    width: float
    right: bool

    def containing(self, ticks: np.ndarray) -> np.ndarray:
        if ticks.dtype.kind == "i":
            return (ticks - self.origin - self.right) // self.width
        places = (ticks - self.origin) / self.width
        return np.ceil(places - ROUNDING) - 1 if self.right else np.floor(places + ROUNDING)

    def turn(self, numbers: np.ndarray) -> np.ndarray:
        return self.origin + numbers * self.width


@dataclass(frozen=True, eq=False)
class CalendarPeriods:
    turns: np.ndarray
    # The first tick of each period. A month that closes on the right takes in the whole of its last day.
    starts: np.ndarray

    def containing(self, ticks: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, ticks, side="right") - 1

    def turn(self, numbers: np.ndarray) -> np.ndarray:
        return self.turns[numbers]


Periods = EvenPeriods | CalendarPeriods


def width_of(rule: Rule, axis: Axis) -> float | None:
    """A period's length in ticks, or None where it follows the calendar."""
    time = f"the time ({', '.join(axis.table.time)})"
    if rule.code == "number":
        if axis.dtype:
            raise InputError(f"The rule needs a unit, as in {rule.count:g}min, since {time} holds dates.")
        return rule.count
    if not axis.table.time:
        raise InputError("The rule needs a time column: name it with --time. A plain number as the rule counts rows.")
    if not axis.has_unit:
        raise InputError(f"Give the rule as a plain number, such as 10: {time} holds numbers without a unit.")
    if axis.dtype:
        return rule.count // axis.tick_nanoseconds if rule.is_fixed else None
    if rule.code not in ("ns", "D"):
        raise InputError(f"A calendar rule needs dates, which {time} lacks. Use a duration, such as 15min.")
    return rule.count * (1 if rule.is_fixed else 24 * NANOSECONDS["h"]) / 1e9


def first_day(axis: Axis) -> int:
    """The local day of the earliest stamp, counted from 1970."""
    if not (axis.dtype and axis.table.series):
        return 0
    return int(axis.wall(_span(axis))[0].astype("datetime64[D]").astype(int))


def cut(axis: Axis, rule: Rule, origin_day: int, right: bool, working: np.busdaycalendar) -> Periods:
    """Periods that count from `origin_day`: durations by elapsed time, days and longer by the local clock."""
    origin = np.array([origin_day], dtype="datetime64[D]")
    if (width := width_of(rule, axis)) is not None:
        return EvenPeriods(int(axis.from_wall(origin)[0]) if axis.dtype else 0, width, right)
    first, last = axis.wall(_span(axis)).astype("datetime64[D]") if axis.table.series else origin[[0, 0]]
    turns = turning_points(rule, origin[0], first, last, right, working)
    ticks = axis.from_wall(turns)
    if right and rule.default_side == "right":
        return CalendarPeriods(ticks, axis.from_wall(turns + np.timedelta64(1, "D")))
    return CalendarPeriods(ticks, ticks + right)


def refuse_absurd(rows: int, axis: Axis, rule: object, max_rows: int | None) -> None:
    height, width = axis.table.frame.shape
    most = max_rows or max(2 * height, min(MOST_ROWS, MOST_CELLS // max(width, 1)))
    if rows > most:
        raise InputError(
            f"The rule {rule!r} would make {rows:,} rows out of {height:,}; the limit is {most:,}. "
            "Choose a longer rule, check the time for a stray date, or raise max_rows."
        )


def _span(axis: Axis) -> np.ndarray:
    ends = axis.ticks[[series.rows[end] for series in axis.table.series for end in (0, -1)]]
    return np.array([ends.min(), ends.max()])
