"""The longest gap that is bridged in a series."""

from contextlib import suppress

from tabwash.core import text, time_text
from tabwash.core.clock import HOUR
from tabwash.core.errors import InputError
from tabwash.core.rules import parse_rule

# By default, whichever is longer.
SHORT_STEPS, SHORT_SECONDS = 3, 2 * HOUR


def parse_max_gap(max_gap: str | int | None) -> tuple[int, float]:
    """As steps and as seconds, of which the longer counts.

    >>> parse_max_gap("6"), parse_max_gap("90min"), parse_max_gap(None)
    ((6, 0.0), (0, 5400.0), (3, 7200))
    """
    if max_gap is None:
        return SHORT_STEPS, SHORT_SECONDS
    if str(max_gap).strip().isdecimal():
        return int(max_gap), 0.0
    with suppress(InputError):
        # Months and business days have no one length.
        if (rule := parse_rule(str(max_gap))).code in ("ns", "D", "W"):
            return 0, round(rule.seconds, 9)
    raise InputError(f"--max-gap takes a number of steps or a time, such as 6, 90min, 4h or 2d, not {max_gap!r}.")


def longest_gap(max_gap: str | int | None, step: float, in_seconds: bool) -> tuple[int, str]:
    """In steps, and in words. `in_seconds` is False for a time of plain numbers, whose unit is not known."""
    steps, seconds = parse_max_gap(max_gap)
    if seconds and not steps and not in_seconds:
        raise InputError(f"--max-gap {max_gap} is a time, but this file's time is plain numbers. Give it in steps.")
    # The usual step of a clock that jitters is a little off.
    by_time = int(seconds / step * 1.001) if in_seconds else 0
    if seconds and (by_time > steps or not steps):
        return by_time, time_text.duration(seconds)
    return steps, text.count(steps, "step")
