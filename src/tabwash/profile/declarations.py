"""A quantity in words, as `--kind` takes it and the recipe pins it: `counter, resets daily, resolution 0.2`."""

import math
import re
from typing import Any, get_args

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.quantity import Quantity, Reset, Sort, Statistic

SORTS: tuple[Sort, ...] = get_args(Sort)
# Said of the time column.
LOG, LEDGER = "log", "ledger"
_NUMBER = f"[-+]?{text.DECIMAL}"
_TRAIT = re.compile(
    rf"[\s,，]+(?:(?P<radians>radians)|(?P<nightly_zero>nightly zero)|(?P<statistic>{'|'.join(get_args(Statistic))})"
    rf"|resets (?P<resets>{'|'.join(get_args(Reset))})|rollover (?P<rollover>{_NUMBER})"
    rf"|limits (?P<low>{_NUMBER})?:(?P<high>{_NUMBER})?|resolution (?P<resolution>{_NUMBER}))"
)


def kind_declared(words: str) -> str | None:
    """The kind of a column of which these words are said, or None if they declare no quantity."""
    first = re.split(r"[\s,，]", words.strip())[0]
    return "number" if first in SORTS else "time" if words in (LOG, LEDGER) else None


def is_quantity(words: str) -> bool:
    """Words that begin as a quantity's but go on otherwise are refused with the reason."""
    return words in (LOG, LEDGER) or bool(kind_declared(words) and parse(words))


def parse(words: str) -> dict[str, Any]:
    """The fields of a `Quantity` that the words give.

    >>> parse("counter, resets daily, limits 0:")
    {'sort': 'counter', 'resets': 'daily', 'low': 0.0}
    """
    sort = re.split(r"[\s,，]", words := words.strip())[0]
    said: dict[str, Any] = {"sort": sort}
    at = len(sort)
    while trait := _TRAIT.match(words, at):
        said |= {name: value for name, value in trait.groupdict().items() if value}
        at = trait.end()
    said |= {name: float(said[name]) for name in ("rollover", "low", "high", "resolution") if name in said}
    if "nightly_zero" in said:
        said["nightly_zero"] = True
    if sort == "direction":
        said["turn"] = math.tau if said.pop("radians", None) else 360.0
    try:
        if sort in SORTS and at == len(words):
            Quantity(**said)
            return said
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{words!r} does not say what a column measures. Write one of {', '.join(SORTS)}, then any of: radians, "
        "resets daily (monthly, yearly, irregularly, never), rollover 65536, nightly zero, limits 0:100, "
        "resolution 0.1, max, min, first, last."
    )


def pinned(quantity: Quantity) -> str:
    """Words that `parse` turns back into the quantity, but for its unit."""
    low, high = (text.number(side) if math.isfinite(side) else "" for side in (quantity.low, quantity.high))
    traits = (
        "direction radians" if quantity.turn == math.tau else quantity.sort,
        quantity.sort == "counter" and f"resets {quantity.resets}",
        quantity.rollover and f"rollover {text.number(quantity.rollover)}",
        quantity.nightly_zero and "nightly zero",
        quantity.statistic,
        (low or high) and f"limits {low}:{high}",
        f"resolution {text.number(quantity.resolution)}",
    )
    return ", ".join(str(trait) for trait in traits if trait)
