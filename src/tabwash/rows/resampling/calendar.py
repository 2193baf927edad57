"""The moments on a wall clock at which calendar periods turn."""

import datetime
from collections.abc import Sequence

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.rules import Rule

Holiday = str | datetime.date

BUSINESS_HOURS = np.arange(9, 17).astype("timedelta64[h]")
_LONGEST_DAYS = {"D": 1, "BH": 4, "B": 4, "C": 7, "W": 7, "M": 31, "Q": 92, "Y": 366}
# Room for a run of holidays at either end of the data.
_SPARE_DAYS = 370


def working_days(weekmask: str, holidays: Sequence[Holiday]) -> np.busdaycalendar:
    try:
        return np.busdaycalendar(weekmask=weekmask, holidays=np.array(holidays, dtype="datetime64[D]"))
    except ValueError as error:
        raise InputError(
            f"Write weekmask like 'Mon Tue Wed Thu Fri' and holidays like '2024-10-01' ({error})."
        ) from error


def turning_points(
    rule: Rule, origin: np.datetime64, first: np.datetime64, last: np.datetime64, right: bool, custom: np.busdaycalendar
) -> np.ndarray:
    """Every turn of `rule` from well before the day `first` to well after the day `last`.

    A multiple counts from the turn at or before the day `origin`, or at or after it when periods close on the `right`.
    """
    count = int(rule.count)
    longest = _LONGEST_DAYS.get(rule.code) or _LONGEST_DAYS[rule.code[-2]]
    margin = np.timedelta64(2 * count * longest + _SPARE_DAYS, "D")
    days = np.arange(min(first, origin) - margin, max(last, origin) + margin)
    turns = _single_turns(rule, days, custom if rule.code.startswith("C") else np.busdaycalendar())
    start = (
        np.searchsorted(turns, origin) if right or rule.code == "BH" else np.searchsorted(turns, origin, "right") - 1
    )
    return turns[start % count :: count]


def _single_turns(rule: Rule, days: np.ndarray, working: np.busdaycalendar) -> np.ndarray:
    if rule.code == "D":
        return days
    if rule.code == "W":
        return days[(days.astype(np.int64) + 3) % 7 == rule.anchor]  # day 0 was a Thursday
    if rule.code in ("B", "C", "BH"):
        days = days[np.is_busday(days, busdaycal=working)]
        return (days[:, None] + BUSINESS_HOURS).ravel() if rule.code == "BH" else days
    months = np.unique(days.astype("datetime64[M]"))
    every = {"M": 1, "Q": 3, "Y": 12}[rule.code[-2]]
    months = months[(months.astype(np.int64) - rule.anchor) % every == 0]
    starts, at_start = months.astype("datetime64[D]"), rule.code.endswith("S")
    turns = starts if at_start else (months + 1).astype("datetime64[D]") - 1
    if rule.code.startswith("SM"):
        return np.union1d(turns, starts + 14)
    if "B" in rule.code:
        return np.unique(np.busday_offset(turns, 0, "forward" if at_start else "backward", busdaycal=working))
    return turns
