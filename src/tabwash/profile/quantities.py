"""What a number column measures: by its values where they can tell, and else by its name and unit."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core.frames import as_floats
from tabwash.core.quantity import Quantity, Sort, Statistic
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.profile import declarations, names
from tabwash.profile.signals import NEARLY_ALL, Order, Signal
from tabwash.profile.units import UNBOUNDED, Label

# Whole numbers up to this in a direction column are codes, such as compass points, not degrees.
LARGEST_DIRECTION_CODE = 16
MOST_CODES = 64
# Rises that show a counter where the name allows one, and where it says nothing. Fewer may be a trend.
NAMED_RISES, UNNAMED_RISES = 24, 100


def quantities_of(table: Table, columns: list[str]) -> dict[str, Quantity]:
    """For a step that runs by itself, and so is handed no profile."""
    if not columns:
        return {}
    order = Order(table.timeline)
    return {name: quantity_of(table.frame[name], order, is_log=bool(table.time)) for name in columns}


def quantity_of(
    column: pl.Series, order: Order, *, is_log: bool, unit: str = "", declared: str | None = None
) -> Quantity:
    """`declared` is a recipe's or the user's word. Where it is silent, only resolution and resets are found."""
    label, said = Label.of(column.name, unit), declarations.parse(declared) if declared else {}
    if "resolution" in said and (said["sort"] != "counter" or "resets" in said):
        return Quantity(**said, unit=label.unit)
    values = as_floats(column, strict=False)
    signal = Signal(np.where(np.isinf(values), np.nan, values), order)
    resolution = float(f"{robust.resolution(robust.bounded(signal.probe)):.6g}") if len(signal.probe) else 0.0
    found = {"resolution": resolution, "unit": label.unit}
    quantity = Quantity(**found | said) if said else replace(_inferred(label, signal, is_log, resolution), **found)  # type: ignore[arg-type]
    if quantity.sort == "counter" and is_log and "resets" not in said:
        counting = signal.counting()
        is_daily = not counting.falls and label.says(names.DAILY) and signal.is_within_days
        quantity = replace(
            quantity, resets="daily" if is_daily else counting.resets, rollover=quantity.rollover or counting.rollover
        )
    return quantity


def _inferred(label: Label, signal: Signal, is_log: bool, resolution: float) -> Quantity:
    if not len(signal.probe):
        return Quantity("amount" if label.is_amount and not label.is_intensive else "measurement")
    if direction := _direction(label, signal):
        return direction
    sort = _sort(label, signal, is_log, resolution)
    if sort in ("state", "code"):
        return Quantity(sort)
    low, high = _kept(label.limits, signal)
    nightly_zero = is_log and signal.rests_at_night(as_counter=sort == "counter")
    statistic = None if sort == "counter" else _statistic(label)
    return Quantity(sort, nightly_zero=nightly_zero, low=low, high=high, statistic=statistic)


def _kept(limits: tuple[float, float], signal: Signal) -> tuple[float, float]:
    """Limits that much of the column breaks show that it is on another scale, or another thing than its name says."""
    if limits == UNBOUNDED or ((signal.probe >= limits[0]) & (signal.probe <= limits[1])).mean() < NEARLY_ALL:
        return UNBOUNDED
    return limits


def _direction(label: Label, signal: Signal) -> Quantity | None:
    in_degrees, in_radians = label.dimension == "degrees", label.dimension == "radians"
    if not label.says(names.DIRECTION):
        # Degrees alone may be a temperature or a tilt; those do not leap from one side of north to the other.
        shown = (in_degrees or label.says(names.ANGLE)) and signal.leaps_north()
        if not (shown or (signal.wraps() and not label.names_a_quantity and not label.is_intensive)):
            return None
    elif label.says(names.NOT_DIRECTION, names.DERIVED):
        return None
    if label.dimension and not (in_degrees or in_radians):
        return None
    if in_radians:
        return Quantity("direction", math.tau)
    if not in_degrees and signal.is_whole and -1 <= signal.distinct[0] <= signal.distinct[-1] <= LARGEST_DIRECTION_CODE:
        return Quantity("code")
    if (np.abs(signal.probe) <= 720).mean() < NEARLY_ALL:
        return None
    is_vane = label.says(names.WIND) and (signal.probe < 0).mean() < 0.01
    low, high = _kept((0.0, 360.0), signal) if is_vane else UNBOUNDED
    return Quantity("direction", 360.0, low=low, high=high)


def _sort(label: Label, signal: Signal, is_log: bool, resolution: float) -> Sort:
    if label.says(names.ROW_NUMBER) and signal.is_whole and len(signal.distinct) > 1:
        return "code"
    if len(signal.distinct) <= MOST_CODES:
        if label.says(names.CODE) and signal.is_whole:
            return "code"
        if label.says(names.STATE):
            return "state"
    if label.says(names.LEVEL):
        return "level"
    if label.is_intensive or label.says(names.DERIVED):
        if is_log and not label.dimension and signal.distinct.tolist() == [0, 1]:
            return "state"
        # A speed or a price may be set. A coarse sensor holds its values too, but moves to the next one.
        least = float(np.diff(signal.distinct).min(initial=np.inf))
        if is_log and len(signal.distinct) > 2 and not label.is_temperature and signal.switches(least):
            return "state"
        may_count = is_log and label.says(names.RUNNING, names.TOTAL) and label.dimension in ("", "amount", "length")
        return "counter" if may_count and _is_counter(label, signal, is_log) else "measurement"
    if _is_counter(label, signal, is_log):
        return "counter"
    if label.says(names.RUNNING):
        # A cumulative profit falls at times, and a bicycle counter reports each hour's count.
        return "level" if signal.creeps() or "counter" not in label.words else "amount"
    if label.is_amount:
        is_flow = label.dimension == "amount" or label.says(names.PRECIPITATION, names.AMOUNT)
        return "level" if not is_flow and is_log and signal.creeps() else "amount"
    if is_log and signal.switches(resolution):
        return "state"
    is_rain = label.dimension == "length" and signal.distinct[0] == 0 and (signal.probe == 0).mean() > NEARLY_ALL
    return "amount" if is_log and is_rain else "measurement"


def _is_counter(label: Label, signal: Signal, is_log: bool) -> bool:
    if not is_log or signal.falls_freely():
        return not is_log and label.says(names.RUNNING)
    counting = signal.counting()
    if label.says(names.RUNNING):
        return counting.is_one_way or counting.rises + counting.falls < NAMED_RISES
    if counting.resets not in ("never", "irregularly"):
        # A machine that runs from eight to five also falls to zero once a day, but rises only once.
        return counting.rises >= (1.5 if label.is_amount else 4) * counting.falls + 1
    if label.is_amount and not counting.falls:
        # One day's file shows no reset, and a few readings of a meter are far from zero and close together.
        is_meter = (
            counting.rises > (0 if "meter" in label.words.split() else 3)
            and signal.distinct[-1] < 1.1 * signal.distinct[0]
        )
        if is_meter or (label.says(names.DAILY) and signal.is_within_days):
            return True
    least = NAMED_RISES if label.is_amount else UNNAMED_RISES
    # A tipping bucket's total rises evenly too, but stands still in between.
    is_clock = not counting.is_uneven and len(signal.distinct) > NEARLY_ALL * len(signal.probe)
    return counting.is_one_way and counting.rises >= least and not is_clock and signal.distinct[0] >= 0


def _statistic(label: Label) -> Statistic | None:
    if label.says(names.NOT_EXTREME):
        return None
    wordings: dict[Statistic, bool] = {
        "max": label.says(names.MAXIMUM),
        "min": label.says(names.MINIMUM),
        "first": label.says(names.OPENING),
        "last": label.says(names.CLOSING, names.RUNNING) and "counter" not in label.words,
    }
    return next((statistic for statistic, is_said in wordings.items() if is_said), None)
