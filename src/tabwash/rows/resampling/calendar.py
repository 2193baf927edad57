"""The moments on a wall clock at which calendar periods turn."""

import datetime
from collections.abc import Sequence

import numpy as np

from tabwash.core.clock import DAY
from tabwash.core.errors import InputError
from tabwash.core.rules import MONTHS, WEEKDAYS, Rule

Holiday = str | datetime.date

_WITH_ANCHOR = {"W": WEEKDAYS, "Q": MONTHS, "Y": MONTHS}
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
    # A weekend may lie between two business days.
    margin = np.timedelta64(
        int(2 * count * max(rule.seconds / count / DAY, 4)) + _SPARE_DAYS * rule.code.startswith("C") + 4, "D"
    )
    turns = _single_turns(rule, min(first, origin) - margin, max(last, origin) + margin, custom)
    start = (
        np.searchsorted(turns, origin) if right or rule.code == "BH" else np.searchsorted(turns, origin, "right") - 1
    )
    return turns[start % count :: count]


def _single_turns(rule: Rule, first: np.datetime64, last: np.datetime64, custom: np.busdaycalendar) -> np.ndarray:
    if rule.code == "D":
        return np.arange(first, last)
    import pandas as pd

    if rule.code.startswith("C"):
        kinds = {"C": pd.offsets.CDay, "CBME": pd.offsets.CBMonthEnd, "CBMS": pd.offsets.CBMonthBegin}
        offset = kinds[rule.code](calendar=custom)
    elif anchors := _WITH_ANCHOR.get(rule.code.removeprefix("B")[:1]):
        offset = f"{rule.code}-{anchors[rule.anchor]}"
    else:
        offset = rule.code.replace("BH", "bh")
    # pandas counts business days with the standard library's dates.
    first, last = np.clip([first, last], np.datetime64("0002-01-01"), np.datetime64("9998-01-01"))
    turns = pd.date_range(first, last, freq=offset, unit="s").to_numpy()
    return turns if rule.code == "BH" else turns.astype("datetime64[D]")
