"""Numbers and lists as people write them, for reasons and messages."""

import math
from collections.abc import Sequence
from functools import reduce

from tabwash.core.messages import Message, msg

# Characters that take no room, but make two labels differ.
INVISIBLE = "\u200b\u2060\ufeff\u00ad"
# A number as a program writes it, without its sign. For both Python's and Polars' regular expressions.
DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def number(value: float) -> str:
    """A value as it stands in the table: 53, 0.7578, 208500."""
    return f"{value + 0.0:.15g}"


def about(value: float, decimals: int | None = None) -> str:
    """An estimate, to three or four digits and no finer than the column's own decimals."""
    if value == 0 or not math.isfinite(value):
        return number(value)
    magnitude = math.floor(math.log10(abs(value)))
    places = (3 if magnitude >= 2 else 2) - magnitude
    return number(round(value, places if decimals is None else min(places, decimals)))


def percent(share: float) -> str:
    """A whole percentage; with a decimal near 0% and 100%, which mean none and all."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def cell(value: object) -> str | None:
    """Any cell as text; None for a gap."""
    if isinstance(value, float):
        return None if math.isnan(value) else number(value)
    return None if value is None else str(value)


def quoted(label: str) -> str:
    """Text in quotation marks, so that its spaces show."""
    return msg("{label!r}", label=label)


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """1 row, 1,467 rows. The noun must be a literal, as a message's id must."""
    return Message("{n:,} " + (noun if amount == 1 else plural or noun + "s"), {"n": amount})


def listing(items: Sequence[str], most: int = 5) -> str:
    """a, b and c; or a, b and 7 more."""
    if len(items) < 2:
        return items[0] if items else ""
    if len(items) > most:
        return msg("{items} and {more:,} more", items=commas(items[:most]), more=len(items) - most)
    return msg("{items} and {last}", items=commas(items[:-1]), last=items[-1])


def commas(items: Sequence[str]) -> str:
    """a, b, c. Joined by halves, so that a long list does not nest deeply."""
    half = len(items) // 2
    if not half:
        return items[0] if items else ""
    return msg("{items}, {others}", items=commas(items[:half]), others=commas(items[half:]))


def alternatives(items: Sequence[str]) -> str:
    """a or b or c."""
    return reduce(lambda first, second: msg("{first} or {second}", first=first, second=second), items or [""])


def clauses(*parts: str | None) -> str:
    """Messages joined by semicolons. Empty ones are left out."""
    said = [part for part in parts if part] or [""]
    return reduce(lambda first, second: msg("{first}; {second}", first=first, second=second), said)


def sentences(*parts: str | None) -> str:
    """Whole sentences, one after the other. Empty ones are left out."""
    said = [part for part in parts if part] or [""]
    return reduce(lambda first, second: msg("{first} {second}", first=first, second=second), said)
