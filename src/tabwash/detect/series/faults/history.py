"""A new file against the fitted one: its unit, its level, and whether it goes on where that left off."""

from typing import Literal, NamedTuple

import numpy as np

from tabwash.detect.series.faults.baseline import HOURS, Baseline, level_of
from tabwash.detect.series.faults.conversions import (
    FINE,
    GROSS,
    Conversion,
    best_conversion,
    is_convincing,
    scales_the_steps,
)
from tabwash.detect.series.faults.offset_steps import FLANK, JUMP, REACH, least_offset
from tabwash.detect.series.faults.usual import Usual
from tabwash.numerics import robust

# In widths of the fitted range: the seasons may always take a level the first so far outside it, and never the second.
NEAR, FARTHEST = 3, 10
# A factor that tells of another unit even in a quantity that comes near zero.
FINER = 30


class Break(NamedTuple):
    sort: Literal["level", "offset"]
    value: float
    expected: float
    score: float
    conversion: Conversion | None = None


def break_with_history(
    values: np.ndarray, times: np.ndarray, fitted: Baseline, series: int, pace: float
) -> Break | None:
    """Of a series' readings up to their first offset, which come after the fitted ones or before them."""
    usual = Usual(*fitted.facts[series])
    pause = max(times[0] - usual.last, usual.first - times[-1])
    if not pause > 0 or len(values) < 3:
        return None
    middle, days = float(np.median(values)), pause / fitted.window
    if times[0] > usual.last and days < 1:
        found = _at_the_seam(values, times, fitted, series, max(pause - pace, 0))
        # A series that goes on without a jump is sound, wherever it then goes. At zero, no unit makes a jump.
        if found or (pause < FLANK * pace and abs(values[0]) > JUMP * usual.step):
            return found
    beyond = float(usual.beyond(np.quantile(values, [0.1, 0.5, 0.9])).min())
    choices = _telling_conversions(values, beyond, fitted, series)
    unit, miss = best_conversion(choices, np.array([middle]), np.array([usual.level]), _liveliness(values, usual))
    if unit and usual.beyond(unit.undone(np.array(middle))) <= usual.width and 2 * miss < abs(middle - usual.level):
        return _unit_or_level(values, usual, unit, middle, usual.level, 2 + beyond / usual.width)
    allowed = np.clip(JUMP * usual.drift * days, NEAR * usual.width, FARTHEST * usual.width)
    return Break("level", middle, usual.level, beyond / allowed) if beyond > allowed else None


def _liveliness(values: np.ndarray, usual: Usual) -> float:
    return float(np.quantile(np.abs(np.diff(values)), 0.9) / usual.step)


def _unit_or_level(
    values: np.ndarray, usual: Usual, unit: Conversion, value: float, expected: float, score: float
) -> Break:
    """The readings are wrong either way, but are converted only if an offset would not have done the same."""
    return Break("level", value, expected, score, unit if scales_the_steps(unit, _liveliness(values, usual)) else None)


def _telling_conversions(values: np.ndarray, beyond: float, fitted: Baseline, series: int) -> list[Conversion]:
    """Those that a season or a flood could not be mistaken for."""
    usual = Usual(*fitted.facts[series])
    is_outside = beyond > usual.width / 2
    # A quantity that comes near zero may well be ten times as large, or next to nothing.
    is_clear_of_zero = usual.low * usual.high > 0 and min(abs(usual.low), abs(usual.high)) > usual.width
    # Even so, a larger unit shows in digits that the sensor does not have.
    is_finer = robust.resolution(values) < fitted.resolution / JUMP and np.abs(values).max() < abs(usual.high) / FINER
    # A thermometer in the open follows the day.
    is_daily = np.ptp(fitted.daily(series, HOURS)) > usual.swing / 2

    def tells(unit: Conversion) -> bool:
        if unit.offset:
            return bool(is_outside and is_daily)
        return bool(
            (is_outside and (is_clear_of_zero or unit.factor > FINER)) or (is_finer and unit.factor < 1 / FINER)
        )

    return list(filter(tells, GROSS))


def _at_the_seam(values: np.ndarray, times: np.ndarray, fitted: Baseline, series: int, pause: float) -> Break | None:
    usual, daily = Usual(*fitted.facts[series]), fitted.daily(series, times[:REACH])
    # The two levels lie FLANK readings apart, in which time ordinary steps add up.
    least = float(least_offset(usual, pause, fitted.window)) + FLANK**0.5 * usual.step
    expected = usual.level + daily[:FLANK].mean()
    level = level_of(values[:FLANK] - daily[:FLANK], usual.step) + daily[:FLANK].mean()
    if (jump := abs(level - expected)) <= least:
        return None
    first = np.array([np.median(values[:FLANK])])
    unit, miss = best_conversion([*GROSS, *FINE], first, np.array([expected]), _liveliness(values, usual))
    if unit and is_convincing(unit, miss, first, np.array([expected]), least):
        return _unit_or_level(values, usual, unit, level, expected, jump / least)
    if usual.beyond(np.median(values)) > NEAR * usual.width:
        return Break("level", level, expected, jump / least)
    # Restless readings are no offset, here as within a file.
    score = jump / max(least, JUMP * np.sort(np.abs(np.diff(values[:REACH] - daily)))[-2])
    return Break("offset", level, expected, score) if score > 1 else None
