"""The longest gap that is bridged in a series."""

import numpy as np

from tabwash.core import text, time_text
from tabwash.core.clock import DAY, HOUR, WEEK
from tabwash.core.errors import InputError
from tabwash.rows.resampling.rules import parse_rule

# By default, whichever is longer.
SHORT_STEPS, SHORT_SECONDS = 3, 2 * HOUR
_SECONDS = {"ns": 1e-9, "D": DAY, "W": WEEK}


def parse_max_gap(max_gap: str | int | None) -> tuple[int, float]:
    """As steps and as seconds, of which the longer counts.

    >>> parse_max_gap("6"), parse_max_gap("90min"), parse_max_gap(None)
    ((6, 0.0), (0, 5400.0), (3, 7200))
    """
    if max_gap is None:
        return SHORT_STEPS, SHORT_SECONDS
    if str(max_gap).strip().isdecimal():
        return int(max_gap), 0.0
    try:
        rule = parse_rule(str(max_gap))
        return 0, round(rule.count * _SECONDS[rule.code], 9)
    except (InputError, KeyError):
        raise InputError(
            f"--max-gap takes a number of steps or a time, such as 6, 90min, 4h or 2d, not {max_gap!r}."
        ) from None


def longest_gap(max_gap: str | int | None, step: float, in_seconds: bool) -> tuple[int, str]:
    """In steps, and in words. `in_seconds` is False for a time of plain numbers, whose unit is not known."""
    steps, seconds = parse_max_gap(max_gap)
    if seconds and not steps and not in_seconds:
        raise InputError(f"--max-gap {max_gap} is a time, but this file's time is plain numbers. Give it in steps.")
    # The usual step of a clock that jitters is a little off.
    by_time = int(np.floor(seconds / step * 1.001)) if in_seconds else 0
    if seconds and (by_time > steps or not steps):
        return by_time, time_text.duration(seconds)
    return steps, text.count(steps, "step")
