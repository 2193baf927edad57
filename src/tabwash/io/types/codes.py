"""Digits that would lose something as numbers: leading zeros, late digits, or what tells two codes apart."""

from decimal import Decimal

import polars as pl

from tabwash.io.types.typed import first_row
from tabwash.profile import names

_CODE = r"^\s*(0[0-9]+|\+[0-9]{10,}|[-+]?[0-9]{17,})\s*$"
_LONG_INTEGER = r"^\s*[-+]?(9[0-9]{15}|[0-9]{17,})\s*$"
_LETTERED = r"^([A-Z]+-?[0-9]+[A-Z]*|[0-9]+[A-Z])$"
_CODE_WIDTH = 5  # among numbers that all have so many digits, any text of that length with a digit is one of them
_LEAST_KEYS = 10
_CHECKED_CELLS = 300
_SHORTEST_DIGITS = 17  # a program that prints a float needs no more, and may err in the last


def are_codes(cells: pl.Series, values: pl.Series) -> bool:
    """Whole numbers with leading zeros, a plus or more digits than a float holds, and part numbers such as 12E3."""
    if not values.count():
        return False
    if values.dtype.is_float():
        if any(value and not value.is_integer() for value in values.head(100).to_list()):
            return False
        if cells.str.contains(_LONG_INTEGER).any() and first_too_long(cells.str.strip_chars()) is not None:
            return True
        if cells.str.contains(r"\.[0-9]*[1-9][0-9]*$|[eE]-").any():
            return False
        if _have_letter_e(cells):
            return True
    if not cells.str.contains(_CODE).any() or names.is_time_part(cells.name):
        return False
    # An instrument pads its readings, the negative ones too. A lone -1 among codes means "none".
    negative = cells.filter(values < 0).unique()
    return len(negative) <= 2 and not negative.str.contains(r"^\s*-0[0-9]").any()


def _have_letter_e(cells: pl.Series) -> bool:
    """A program writes 1.2E+4, and a person 1e6 for its brevity. 12E3 beside 3101 is a code."""
    lettered = cells.filter(cells.str.contains("^[0-9]+[eE][0-9]+$"))
    if not len(lettered) or cells.str.contains(r"[.+]").any():
        return False
    return bool(lettered.str.contains("^[0-9][0-9]").any()) or cells.drop_nulls().str.len_bytes().n_unique() == 1


def first_spoilt(plain: pl.Series, values: pl.Series) -> int | None:
    """A row whose leading zeros or last digits its number lacks."""
    if values.dtype.is_float():
        return first_too_long(plain)
    return first_row(plain.str.contains("^0[0-9]")) if are_codes(plain, values) else None


def first_too_long(plain: pl.Series) -> int | None:
    """A row whose number has digits that its float lacks. A float that was printed at length has none.

    >>> first_too_long(pl.Series(["1.000000000000000056e-01", "0.10", "0.100000000000000001"]))
    2
    """
    lengths = plain.str.len_bytes()
    if (lengths.max() or 0) < 16:  # type: ignore[operator]
        return None
    rows = (lengths >= 16).arg_true()
    rows = rows.filter(plain.gather(rows).cast(pl.Float64, strict=False).is_finite())
    for row in rows.gather(lengths.gather(rows).arg_sort(descending=True)[:_CHECKED_CELLS]):
        written, number = Decimal(plain[row]), float(plain[row])
        _, digits, power = written.as_tuple()
        is_past_noise = len(digits) > _SHORTEST_DIGITS or int(power) > -4
        is_shortest = written == Decimal(repr(number)) and not plain[row].lstrip("+-").isdigit()
        if is_past_noise and not is_shortest and 2 * abs(written - Decimal(number)) > Decimal(10) ** int(power):
            return row
    return None


def are_among_codes(numeric: pl.Series, others: pl.Series, *, is_whole: bool) -> bool:
    """Whether the column's other cells are codes of the same sort: room 12B among rooms, V58.61 among diagnoses."""
    is_lettered = others.str.contains(_LETTERED)
    if is_whole and (widths := numeric.str.len_bytes()).n_unique() == 1 and widths[0] >= _CODE_WIDTH:
        is_lettered |= others.str.contains(f"^[0-9A-Za-z]{{{widths[0]}}}$") & others.str.contains("[0-9]")
    lettered = int(is_lettered.sum())
    if is_whole:
        return lettered > max(1, len(others) / 2)
    dotted = int(others.str.contains(r"^[A-Z]{1,2}[0-9]+\.[0-9]+$").sum())
    # Measurements have a fixed number of decimals, or else no zeros at either end.
    decimals = numeric.str.extract(r"\.([0-9]+)$").drop_nulls()
    is_ragged = decimals.str.len_bytes().n_unique() > 1 and decimals.str.contains(".0$").any()
    if is_ragged or numeric.str.contains("^0[0-9]").any():
        return lettered + dotted > len(others) / 2
    return dotted > max(1, len(others) / 2)


def are_keys(cells: pl.Series) -> bool:
    """Whether many values, words and numbers alike, each come equally often, as the districts of a panel do."""
    counts = cells.drop_nulls().unique_counts()
    return len(counts) >= _LEAST_KEYS and counts.n_unique() == 1 and counts[0] > 1
