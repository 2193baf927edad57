"""Differencing of running totals, across resets and roll-overs."""

import math

import numpy as np

from tabwash.core.clock import DAY, stretches
from tabwash.core.quantity import Quantity

# The longest time from one reset to the next, in seconds.
CYCLE = {"daily": DAY, "monthly": 31 * DAY, "yearly": 366 * DAY}


def increments(values: np.ndarray, quantity: Quantity, seconds: np.ndarray | None = None) -> np.ndarray:
    """What one series' counter gained since its last known reading. A negative gain is a true step back.

    NaN at gaps and at the first reading. With the readings' `seconds`, a reset that a long pause hides is seen too.

    >>> increments(np.array([3, 4, np.nan, 6, 1, 2.0]), Quantity("counter", resets="daily")).tolist()
    [nan, 1.0, nan, 2.0, 1.0, 1.0]
    """
    known = np.flatnonzero(~np.isnan(values))
    old, new = values[known[:-1]], values[known[1:]]
    gains = new - old
    if quantity.rollover:
        gains[gains < -quantity.rollover / 2] += quantity.rollover
    if quantity.resets != "never":
        is_reset = (gains < 0) & (new <= old / 2) & ~dropouts(values[known])[1:]
        if seconds is not None:
            is_reset |= np.diff(seconds[known]) >= CYCLE.get(quantity.resets, math.inf)
        gains[is_reset] = new[is_reset]
    result = np.full(len(values), np.nan)
    result[known[1:]] = gains
    return result


def dropouts(values: np.ndarray) -> np.ndarray:
    """Among a counter's known readings, the zeros from which it leaps back to where it was. After a reset it climbs.

    >>> dropouts(np.array([10, 11, 0, 13, 14, 0, 1, 2.0])).nonzero()[0].tolist()
    [2]
    """
    found, steps = np.zeros(len(values), dtype=bool), np.diff(values)
    rises = steps[(steps > 0) & (values[:-1] != 0)]
    starts, stops = stretches(values == 0)
    inner = (starts > 0) & (stops < len(values))
    if len(rises) and inner.any():
        starts, stops, large = starts[inner], stops[inner], np.quantile(rises, 0.9)
        before, gained = values[starts - 1], values[stops] - values[starts - 1]
        returns = (before > 3 * large) & (gained >= 0) & (gained <= 2 * large * (stops - starts + 1))
        for start, stop in zip(starts[returns], stops[returns], strict=True):
            found[start:stop] = True
    return found


def accumulated(values: np.ndarray, quantity: Quantity) -> np.ndarray:
    """The counter as it would read had it never reset or rolled over."""
    known = ~np.isnan(values)
    return np.where(known, values[known][:1].sum() + np.nancumsum(increments(values, quantity)), np.nan)
