"""What the profile decided, as messages."""

import math
from collections import defaultdict
from collections.abc import Mapping

from tabwash.core import text
from tabwash.core.messages import msg, plural
from tabwash.core.quantity import Quantity

_SORTS = {
    "measurement": msg("measurement"),
    "direction": msg("direction"),
    "counter": msg("counter"),
    "level": msg("level"),
    "amount": msg("amount per row"),
    "state": msg("state"),
    "code": msg("code"),
}
_RESETS = {
    "daily": msg("resets daily"),
    "monthly": msg("resets monthly"),
    "yearly": msg("resets yearly"),
    "irregularly": msg("resets now and then"),
}
_STATISTICS = {
    "max": msg("maxima"),
    "min": msg("minima"),
    "first": msg("opening values"),
    "last": msg("closing values"),
}


def described(quantity: Quantity) -> str:
    """A few words for a table of columns.

    >>> described(Quantity("counter", resets="daily", low=0))
    'counter; resets daily; at least 0'
    """
    low, high = text.number(quantity.low), text.number(quantity.high)
    limits = {
        (True, True): msg("{low} to {high}", low=low, high=high),
        (True, False): msg("at least {low}", low=low),
        (False, True): msg("at most {high}", high=high),
    }
    at_night = msg("still at night") if quantity.sort == "counter" else msg("zero at night")
    return text.clauses(
        msg("direction in radians") if quantity.turn == math.tau else _SORTS[quantity.sort],
        _RESETS.get(quantity.resets),
        msg("rolls over at {size}", size=text.number(quantity.rollover)) if quantity.rollover else None,
        _STATISTICS.get(quantity.statistic or ""),
        at_night if quantity.nightly_zero else None,
        limits.get((math.isfinite(quantity.low), math.isfinite(quantity.high))),
    )


def assumed(quantities: Mapping[str, Quantity]) -> list[str]:
    """A sentence for each sort of column that a log's checks and fills treat in a way of its own."""
    columns_of = defaultdict(list)
    for name, quantity in quantities.items():
        if quantity.sort not in ("measurement", "level") or quantity.nightly_zero:
            plain = Quantity(quantity.sort, quantity.turn, quantity.resets, quantity.rollover, quantity.nightly_zero)
            columns_of[described(plain)].append(name)
    return [
        plural(
            "{columns} is taken as: {quantity}. --kind overrides that.",
            "{columns} are taken as: {quantity}. --kind overrides that.",
            len(names),
            columns=text.listing(names),
            quantity=quantity,
        )
        for quantity, names in columns_of.items()
    ]
