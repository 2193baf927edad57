"""A running total that falls or leaps: a wild reading, a drop-out, or a step back or ahead for good."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tabwash.core.clock import usual_step
from tabwash.core.counters import increments
from tabwash.core.quantity import Quantity

# A way back to the old total is one leap if it covers this share of the fall. The search reaches so many readings.
LEAP, REACH = 0.9, 5_000
# A gain is impossible at this many times the rate that the counter keeps within nearly always.
IMPOSSIBLE = 50


class Fall(NamedTuple):
    # "above" and "below" are readings off a total that goes on unharmed around them.
    sort: Literal["above", "below", "back", "ahead"]
    start: int
    stop: int


def falls(values: np.ndarray, quantity: Quantity) -> Iterator[Fall]:
    """In one series without gaps. A fall of the last digit is rounding."""
    steps, gains = np.diff(values, prepend=np.nan), increments(values, quantity)
    # A drop-out to zero looks like a reset, so only resets by the calendar are taken on trust.
    suspects = (steps if quantity.resets in ("never", "irregularly") else gains) < -1.5 * quantity.resolution
    done = 0
    for at in np.flatnonzero(suspects).tolist():
        if at < done:
            continue
        least = -LEAP * steps[at]
        first = max(at - REACH, 0)
        lower = first + np.flatnonzero(values[first:at] <= values[at])
        higher = at + np.flatnonzero(values[at : at + REACH] >= values[at - 1])
        ways = []
        if len(lower) and steps[lower[-1] + 1] >= least:
            ways.append(Fall("above", int(lower[-1]) + 1, at))
        if len(higher) and steps[higher[0]] >= least:
            ways.append(Fall("below", at, int(higher[0])))
        if ways:
            done = (way := min(ways, key=lambda one: one.stop - one.start)).stop
            yield way
        elif gains[at] < 0:
            yield Fall("back", at, at + 1)


def leaps(values: np.ndarray, times: np.ndarray) -> list[Fall]:
    steps = np.diff(times)
    rates = np.diff(values) / np.maximum(steps, usual_step(steps)[0])
    if (rates > 0).sum() < IMPOSSIBLE:
        return []
    most = IMPOSSIBLE * np.quantile(rates[rates > 0], 0.95, method="lower")
    return [Fall("ahead", at + 1, at + 2) for at in np.flatnonzero(rates > most).tolist()]
