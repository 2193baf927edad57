"""A new file against the fitted one: its unit, its level, and whether it goes on where that left off."""

from typing import Literal, NamedTuple

import numpy as np

from tabwash.detect.series.faults.baseline import Baseline, level_of
from tabwash.detect.series.faults.conversions import FINE, GROSS, Conversion, best_conversion, is_convincing
from tabwash.detect.series.faults.offset_steps import FLANK, JUMP, REACH, least_offset
from tabwash.detect.series.faults.usual import Usual
from tabwash.numerics import robust

# In widths of the fitted range: the seasons may always take a level the first so far outside it, and never the second.
NEAR, FARTHEST = 3, 10


class Break(NamedTuple):
    sort: Literal["unit", "level", "offset"]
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
    middle, days = np.median(values), pause / fitted.window
    if times[0] > usual.last and days < 1 and (found := _at_the_seam(values, times, fitted, series, pause - pace)):
        return found
    beyond = float(usual.beyond(np.quantile(values, [0.1, 0.5, 0.9])).min())
    # Near zero, a smaller unit stays within the range, but it shows in digits that the sensor does not have.
    is_finer = 0 < robust.resolution(values) < fitted.resolution / JUMP and abs(middle) < abs(usual.level) / JUMP
    if beyond > usual.width / 2 or is_finer:
        unit, miss = best_conversion(GROSS, values, np.array([middle]), np.array([usual.level]), usual.step)
        if (
            unit
            and usual.beyond(unit.undone(middle)) <= usual.width
            and (is_finer or 2 * miss < abs(middle - usual.level))
        ):
            return Break("unit", middle, float(unit.undone(middle)), 2 + beyond / usual.width, unit)
    allowed = np.clip(JUMP * usual.drift * days, NEAR * usual.width, FARTHEST * usual.width)
    return Break("level", middle, usual.level, beyond / allowed) if beyond > allowed else None


def _at_the_seam(values: np.ndarray, times: np.ndarray, fitted: Baseline, series: int, pause: float) -> Break | None:
    usual, daily = Usual(*fitted.facts[series]), fitted.daily(series, times[:REACH])
    least = float(least_offset(usual, max(pause, 0), fitted.window))
    # Restless readings are no offset, here as within a file.
    unrest = np.sort(np.abs(np.diff(values[:REACH] - daily)))[-2]
    expected = usual.level + daily[:FLANK].mean()
    level = level_of(values[:FLANK] - daily[:FLANK], usual.step) + daily[:FLANK].mean()
    # The two levels lie FLANK readings apart, in which time ordinary steps add up.
    least += FLANK**0.5 * usual.step
    if abs(level - expected) <= least:
        return None
    first = np.array([np.median(values[:FLANK])])
    unit, miss = best_conversion([*GROSS, *FINE], values, first, np.array([expected]), usual.step)
    if unit and is_convincing(unit, miss, abs(level - expected), least):
        return Break("unit", level, expected, abs(level - expected) / least, unit)
    if usual.beyond(np.median(values)) > NEAR * usual.width:
        return Break("level", level, expected, abs(level - expected) / least)
    score = abs(level - expected) / max(least, JUMP * unrest)
    return Break("offset", level, expected, score) if score > 1 else None
