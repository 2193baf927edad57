"""Findings on cells that their column could not take, with the value that they probably mean."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.io.types import numbers
from tabwash.io.types.typed import is_stray

_MOST_SPELLINGS = 1_000  # of one column, searched for a number
_FACTORS = {"%": (1, 0.01), "‰": (1, 0.001), "k": (1e3,), "K": (1e3,), "M": (1e6,), "w": (1e4,)}
_FACTORS |= {word: (1, 10.0**power) for word, power in numbers.SCALES.items()}
_PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "c": 1e-2, "m": 1e-3}
_DRESSED = re.compile(r"(?:[~≈'\"=]|ca?\.|about|approx\.?|约)? ?(.*?\d.*?) ?([kKMw]?)[*?!^'\"†.,;]*")


def number_findings(cells: pl.Series, values: pl.Series, decimal: str, unit: str | None) -> list[Finding]:
    """For the stray cells that hold a number which would fit the column."""
    rows = (values.is_null() & cells.str.contains(r"\d")).arg_true()
    rows = rows.filter(is_stray(cells.gather(rows)))
    strays = cells.gather(rows)
    if unit and len(strays) > values.count():
        return _in_another_unit(rows, strays, unit)
    if not len(strays) or not values.count():
        return []
    known = values.drop_nulls().cast(pl.Float64).to_numpy()
    low, middle, high = np.quantile(known, [0, 0.5, 1])
    is_whole, spellings = bool((known == known.round()).all()), strays.unique(maintain_order=True)[:_MOST_SPELLINGS]
    proposals = {}
    for cell, candidates in zip(spellings, _candidates(spellings, decimal, unit), strict=True):
        fitting = [
            number
            for number in candidates
            if low - abs(low) / 2 <= number <= high + abs(high) / 2 and (number.is_integer() or not is_whole)
        ]
        if fitting:
            proposals[cell] = min(fitting, key=lambda number: abs(number - middle))
    return [
        proposing(row, cells.name, cell, text.number(proposals[cell]), proposals[cell])
        for row, cell in zip(rows, strays, strict=True)
        if cell in proposals
    ]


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
    rows_at = rows.to_numpy().astype(np.intp)
    return [
        Finding(
            rows_at, strays.name, "text", reason, "error", 10.0, strays[0], actionable=False, cause=Cause(other, what)
        )
    ]


def _candidates(cells: pl.Series, decimal: str, unit: str | None) -> Iterator[list[float]]:
    """For each cell, the numbers that it may mean in the column's unit."""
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
    return tuple(
        _PREFIXES[first] / _PREFIXES[second]
        for first in _PREFIXES
        for second in _PREFIXES
        if own.startswith(first) and unit.startswith(second) and own[len(first) :] == unit[len(second) :] != ""
    )
