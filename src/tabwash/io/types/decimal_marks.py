"""Whether the mark in 1,234 is one of decimals or of thousands."""

import polars as pl

from tabwash.core.errors import InputError
from tabwash.io.types.numbers import decimal_votes
from tabwash.io.types.typed import Context

# Of three-decimal numbers without their last zeros, a tenth show that they are no thousands. Slips are rarer.
PROVING_SHARE, PROVING_CELLS = 0.03, 3


def proven_mark(digits: pl.Series, expected: str | None = None) -> str | None:
    """The decimal mark that these distinct cells need, unless those that need it may be slips among the rest.

    >>> thousands = ["886,440", "404,958", "43,450"]
    >>> [proven_mark(pl.Series([*thousands, *odd])) for odd in (["12,34"], ["12,34", "0,5"], ["1,200.5"])]
    [None, ',', '.']
    """
    points, commas, undecided = decimal_votes(digits)
    if points == commas:
        return None
    mark, lead = "." if points > commas else ",", abs(points - commas)
    if not len(undecided) or mark == expected:
        return mark
    # No slip makes 1.100,10 or 1,234,567.
    shows_groups = digits.str.contains(r"[.,][0-9]{3}[.,]").any() and not undecided.str.contains(f"[{mark}]").any()
    if lead == 1 and not shows_groups:
        return mark if len(undecided) <= 2 and expected is None else None
    is_many = 4 * lead >= len(undecided) or lead >= max(PROVING_CELLS, PROVING_SHARE * len(undecided))
    return mark if is_many or shows_groups else None


def decimal_mark(cells: pl.Series, digits: pl.Series, context: Context) -> tuple[str | None, bool]:
    """The mark, None if no cell depends on it; and whether only custom speaks for it.

    By the user's word, the column's own cells, the fit, the other columns, and last the separator.
    """
    pinned = context.marks.get(cells.name)
    if mark := context.options.decimal or proven_mark(digits, pinned):
        return mark, False
    points, commas, undecided = decimal_votes(digits)
    if not len(undecided):
        return pinned or context.decimal if points else None, False
    # Decimal commas in a file of commas are quoted, and rare. More likely it was saved again, in English.
    is_doubtful = pinned == context.separator == "," != context.decimal and not digits.str.contains(",").any()
    # So is a column of 1,360 and 900 in a file whose other commas are decimal.
    if not pinned and context.decimal and _looks_grouped(digits):
        is_doubtful = undecided.str.contains(f"[{context.decimal}]..0$").any()
    if not is_doubtful:
        if mark := pinned or context.decimal or context.usual_mark:
            return mark, False
        if mark := _customary_mark(digits, undecided, context.separator):
            return mark, True
        if points != commas and len(undecided) <= 10 * abs(points - commas):
            return "." if points > commas else ",", True
    raise InputError(
        f"{context.place(cells, undecided[0])}: {undecided[0]} may have a decimal mark or a thousands mark, and no "
        "other number settles it. Name the decimal mark with --decimal . or --decimal ,"
    )


def _looks_grouped(digits: pl.Series) -> bool:
    """A program that writes 1.200 as a decimal would not write a bare 900, but 900.000."""
    bare = digits.filter(digits.str.contains("^-?[0-9]+$") & (digits != "0"))
    return len(bare) > 0 and not bare.str.contains("[0-9]{4}").any()


def _customary_mark(digits: pl.Series, undecided: pl.Series, separator: str | None) -> str | None:
    """For a column in which every mark has three digits after it."""
    looks_grouped = _looks_grouped(digits)
    if 2 * undecided.str.contains(".", literal=True).sum() >= len(undecided):
        return None if looks_grouped and (separator == ";" or undecided.str.ends_with("0").any()) else "."
    if separator == ";":
        return None if looks_grouped else ","
    return "." if looks_grouped or separator in (None, ",") else None
