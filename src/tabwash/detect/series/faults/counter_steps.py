"""A running total that falls: a wild reading, a drop-out, or a step back for good."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tabwash.core.counters import increments
from tabwash.core.quantity import Quantity

# A way back to the old total is one leap if it covers this share of the fall. The search reaches so many readings.
LEAP, REACH = 0.9, 5_000


class Fall(NamedTuple):
    # "above" and "below" are readings off a total that goes on unharmed around them.
    sort: Literal["above", "below", "back"]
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
