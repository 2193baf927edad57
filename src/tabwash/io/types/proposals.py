"""Findings on cells that their column could not take, with the value that they probably mean."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.io import words
from tabwash.io.types import numbers, numerals
from tabwash.io.types.typed import is_stray
from tabwash.io.types.units import unit_key

_MOST_SPELLINGS = 1_000  # of one column, searched for a number
_SHORT_SCALES = {"k": 3, "K": 3, "M": 6}
_FACTORS = {"%": (1, 0.01), "‰": (1, 0.001), "w": (1e4,)} | {word: (10.0**n,) for word, n in _SHORT_SCALES.items()}
_FACTORS |= {word: (1, 10.0**power) for word, power in numbers.SCALES.items()}
_PREFIXES = {"": 0, "k": 3, "千": 3, "M": 6, "h": 2, "c": -2, "厘": -2, "m": -3, "µ": -6, "μ": -6}
# ML and Mg are slips for mL and mg more often than a million litres or grams.
_METRIC = re.compile(rf"(?!M[lLgmA])({'|'.join(_PREFIXES)})(g|m|[lL]|Wh?|Pa|bar|V|A|Hz|克|米)")
_SUFFIXED = re.compile(rf"((?:{words.CURRENCY})?) ?(-?[0-9][0-9.,]*) ?([^\W\d]+)")
_DRESSED = re.compile(r"(?:[~≈'\"=]|ca?\.|about|approx\.?|约)? ?(.*?\d.*?) ?([kKMw]?)[*?!^'\"†.,;]*")


def number_findings(cells: pl.Series, values: pl.Series, decimal: str, unit: str | None) -> list[Finding]:
    """For the stray cells that hold a number which would fit the column."""
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    failed = numerals.in_digits(cells.gather(rows), words_too=True)
    rows = rows.filter(is_stray(failed) & failed.str.contains(r"\d"))
    strays = cells.gather(rows)
    if unit and len(strays) > values.count():
        return _in_another_unit(rows, strays, unit)
    if not len(strays) or not values.count():
        return []
    proposals = _fitting(strays.unique(maintain_order=True)[:_MOST_SPELLINGS], values, decimal, unit)
    return [
        proposing(row, cells.name, cell, text.number(proposals[cell]), proposals[cell])
        for row, cell in zip(rows, strays, strict=True)
        if cell in proposals
    ]


def sure_numbers(distinct: pl.Series, values: pl.Series, decimal: str, unit: str) -> pl.Series:
    """For each unread cell, its plain number if only one is meant: 500 g among kilograms, $1.2K among thousands."""
    rows = (values.is_null() & distinct.str.contains(r"\d ?\p{L}+\s*$")).arg_true()
    meant = []
    for row, cell in zip(rows, distinct.gather(rows), strict=True):
        found = _SUFFIXED.fullmatch(cell.strip())
        if not found or found[1] not in ("", unit):
            continue
        power = _metric_power(found[3], unit)
        if power is None and (found[1] or not unit):
            power = _SHORT_SCALES.get(found[3])
        if power is not None:
            meant.append((row, found[2], power, bool(unit and not found[1])))
    sure = distinct.clear(len(distinct))
    if not meant:
        return sure
    places, digits, powers, are_metric = zip(*meant, strict=True)
    read = numbers.shifted(numbers.to_plain(pl.Series(digits), decimal), pl.Series(powers))
    ends = pl.Series([values.min(), values.max()], dtype=pl.Float64)
    # A letter alone may be another unit, or part of a code: the number must fit.
    plain = [
        repr(number).removesuffix(".0") if number is not None and (is_metric or _is_within(number, ends)) else None
        for number, is_metric in zip(read, are_metric, strict=True)
    ]
    return sure.scatter(places, pl.Series(plain, dtype=pl.String))


def _metric_power(own: str, unit: str) -> int | None:
    """The power of ten from one metric unit to another of the same quantity; 0 for KG or kgs among kg."""
    if unit_key(own.lower()) == unit_key(unit.lower()):
        # Case tells milli from mega, and bits from bytes.
        are_bits = own[0] in "kKmMgGtT" and {own[-1], unit[-1]} == {"b", "B"}
        return None if {own[0], unit[0]} == {"m", "M"} or are_bits else 0
    first, second = _METRIC.fullmatch(own), _METRIC.fullmatch(unit)
    return _PREFIXES[first[1]] - _PREFIXES[second[1]] if first and second and first[2] == second[2] else None


def _is_within(number: float, values: pl.Series) -> bool:
    if not len(known := values.drop_nulls().to_numpy()):
        return False
    low, high = float(known.min()), float(known.max())
    return low - abs(low) / 2 <= number <= high + abs(high) / 2


def _fitting(spellings: pl.Series, values: pl.Series, decimal: str, unit: str | None) -> dict[str, float]:
    known = values.drop_nulls().cast(pl.Float64).to_numpy()
    middle, ends = np.median(known), pl.Series([known.min(), known.max()])
    is_whole, proposals = bool((known == known.round()).all()), {}
    for cell, candidates in zip(spellings, _candidates(spellings, decimal, unit), strict=True):
        fitting = [one for one in candidates if _is_within(one, ends) and (one.is_integer() or not is_whole)]
        if fitting:
            proposals[cell] = min(fitting, key=lambda number: abs(number - middle))
    return proposals


def proposing(row: int, name: str, cell: str, expected: str, number: float | None = None) -> Finding:
    """Cells that are spelt alike but for their digits are one problem."""
    reason = text.clauses(
        msg("{column} is {text!r}, which is not written like the others", column=name, text=cell),
        msg("it is left missing, and probably means {value}", value=expected),
    )
    headline = msg("{column} has cells such as {text!r}, which are not written like the others", column=name, text=cell)
    cause = Cause(re.sub(r"\d+", "0", cell.strip()), headline)
    new = None if number is None else np.array([number])
    return Finding(np.array([row]), name, "text", reason, "error", 1.0, cell, expected, new, None, False, cause)


def fractions_among_percentages(name: str, values: pl.Series, is_bare: pl.Series) -> list[Finding]:
    """A bare 0.3 among 19% and 25%."""
    marked = values.filter(~is_bare).drop_nulls().to_numpy()
    if not len(marked) or marked.min() <= 1:
        return []
    found = []
    for row in (is_bare & values.is_between(0, 1, "right") & (100 * values <= 2 * marked.max())).arg_true():
        value, expected = text.number(values[row]), text.number(100 * values[row])
        reason = msg(
            "{column} is {value} among percentages, and may mean {expected}%",
            column=name,
            value=value,
            expected=expected,
        )
        cause = Cause("fraction", msg("{column} has fractions among its percentages", column=name))
        new = np.array([float(expected)])
        found.append(Finding(np.array([row]), name, "value", reason, "suspect", 1.0, value, expected, new, cause=cause))
    return found


def _in_another_unit(rows: pl.Series, strays: pl.Series, unit: str) -> list[Finding]:
    other = numbers.parts_of(strays.head(_MOST_SPELLINGS))["unit"].mode().sort()[0]
    if not other:
        return []
    what = msg("{column} is in {other}, where {unit} is expected", column=strays.name, other=other, unit=unit)
    reason = text.clauses(what, msg("its {cells} are left missing", cells=text.count(len(rows), "cell")))
    places, cause = rows.to_numpy().astype(np.intp), Cause(other, what)
    return [Finding(places, strays.name, "text", reason, "error", 10.0, strays[0], actionable=False, cause=cause)]


def _candidates(cells: pl.Series, decimal: str, unit: str | None) -> Iterator[list[float]]:
    """For each cell, the numbers that it may mean in the column's unit."""
    cells = numerals.in_digits(cells, words_too=True)
    dressed = [_DRESSED.fullmatch(unicodedata.normalize("NFKC", re.sub("[¹²³]$", "^", cell)).strip()) for cell in cells]
    # A letter among digits is a slip for the digit that it resembles.
    bare = [re.sub(r"(?<=[\d.,])[Oo](?=[\d.,Oo]|$)", "0", found[1]) if found else None for found in dressed]
    parts = numbers.parts_of(pl.Series(bare, dtype=pl.String))
    plain = numbers.to_plain(parts["digits"], decimal).fill_null(numbers.to_plain(parts["digits"], ".,".strip(decimal)))
    for found, digits, scale, own in zip(dressed, plain, parts["scale"], parts["unit"], strict=True):
        if found is None or digits is None:
            yield []
            continue
        factors = _FACTORS.get(found[2] or scale) or (_ratios(own, unit) if own and unit else _FACTORS.get(own, (1,)))
        yield [float(text.number(float(digits) * factor)) for factor in factors]


def _ratios(own: str, unit: str) -> tuple[float, ...]:
    """Between metric units of one quantity, as g and kg; none between others."""
    power = _metric_power(own, unit)
    return () if power is None else (10.0**power,)
