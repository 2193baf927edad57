"""Whether a column of text holds numbers, and which."""

import math
import re

import polars as pl

from tabwash.core.errors import InputError
from tabwash.io import words
from tabwash.io.types import numbers
from tabwash.io.types.typed import Context, Typed, is_enough, is_gap
from tabwash.profile import names
from tabwash.profile.kinds import EXACT_INTEGERS

NUMBER_SHARE = 0.9  # of whole numbers, which may be codes among other codes, for the rest to be stray text
MEASURED_SHARE = 0.6  # the same where there are decimals, or the text is a few words such as "error"
# Up to this many different words among whole numbers are remarks such as "error", not codes.
FEW_WORDS = 3
FEW_LEVELS = 12  # with no more distinct whole numbers, frequent text is one more level: 0, 1, 2, 3+

_DECIMAL_COMMA = "The comma is the decimal mark in {}."
_CODE = r"^\s*(0[0-9]+|\+[0-9]{10,}|[-+]?[0-9]{17,})\s*$"


def plain_numbers(cells: pl.Series, floats: pl.Series, context: Context) -> Typed | None:
    """The quick way, for a column of ungrouped numbers and gaps. None for any other."""
    if context.separator and context.options.decimal == ",":
        return None
    if not _reads_all(cells, floats):
        return None
    values = _narrow(cells, floats)
    may_be_grouped = context.separator not in (None, ",") and context.options.decimal is None
    may_be_grouped = may_be_grouped or (context.is_workbook and _has_typed_groups(cells))
    if may_be_grouped and values.dtype == pl.Float64 and not _shows_decimal(cells, r"\."):
        return None
    return Typed(values)


def comma_numbers(cells: pl.Series, context: Context) -> Typed | None:
    """The quick way for the same with decimal commas."""
    if context.options.decimal == "." or not any("," in cell for cell in cells.head(100) if cell):
        return None
    if not _shows_decimal(cells, ",") or cells.str.contains(".", literal=True).any():
        return None
    plain = cells.str.replace(",", ".", literal=True)
    floats = plain.cast(pl.Float64, strict=False)
    return Typed(_narrow(plain, floats), assumptions=[_DECIMAL_COMMA]) if _reads_all(cells, floats) else None


def _has_typed_groups(cells: pl.Series) -> bool:
    """A sheet's own numbers come without a last zero, so 1.200 was typed as text."""
    return bool(cells.str.contains(r"\.[0-9][0-9]0$").any())


def _reads_all(cells: pl.Series, floats: pl.Series) -> bool:
    if floats.null_count() in (cells.null_count(), len(cells)):
        return floats.null_count() < len(cells)
    failed = cells.filter(floats.is_null()).unique()
    if len(failed) > len(words.MARKERS):
        return False
    return all(not cell or cell.isspace() or words.is_marker(cell.strip()) for cell in failed)


def _shows_decimal(cells: pl.Series, mark: str) -> bool:
    """Whether some cell's mark cannot be one of thousands."""
    pattern = rf"{mark}([0-9][0-9]?|[0-9]{{4,}})$|^-?(0|[0-9]{{4,}}){mark}|[0-9][eE]"
    return any(re.search(pattern, cell) for cell in cells.head(100) if cell) or bool(cells.str.contains(pattern).any())


def _narrow(plain: pl.Series, floats: pl.Series) -> pl.Series:
    """Integers if every number is written as one; NaN and infinity made null."""
    floats = finite(floats)
    if any("." in cell for cell in plain.head(8) if cell and cell[-1].isdigit()):
        return floats
    integers = plain.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == floats.null_count() < len(floats) else floats


def finite(floats: pl.Series) -> pl.Series:
    """NaN and infinity made null."""
    return floats if math.isfinite(floats.sum()) else floats.set(~floats.is_finite().fill_null(True), None)


def are_codes(cells: pl.Series, values: pl.Series) -> bool:
    """Whether reading these numbers as numbers would lose something: leading zeros, a plus, or late digits."""
    low, high = values.min(), values.max()
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        return False
    if values.dtype.is_integer():
        is_padded_reading = low < 0 or names.is_time_part(cells.name)
        return not is_padded_reading and bool(cells.str.contains(_CODE).any())
    if max(-low, high) >= EXACT_INTEGERS:
        # Too long for an integer, or a code such as 12E34.
        return not cells.str.contains(r"\.|[eE][-+]").any() and bool(cells.str.contains("[0-9]{16}|^0[0-9]").any())
    return False


def written_numbers(cells: pl.Series, sample: pl.Series, context: Context) -> Typed | None:
    """The thorough way. None if the column is not one of numbers."""
    options = context.options
    is_pinned = context.kind_of(cells.name) in ("number", "time")
    if not is_pinned and not _may_be_numbers(sample):
        return None
    # Each distinct cell is read once.
    distinct = cells.drop_nulls().unique(maintain_order=True)
    pinned_unit = options.formats.get(cells.name) if options.kinds.get(cells.name) != "time" else None
    expanded = numbers.expand_myriads(distinct, pinned_unit)
    find_unit = expanded is None and len(sample) > (2 if is_pinned else 1)
    spelt = numbers.spell_plainly(distinct if expanded is None else expanded, unit=pinned_unit, find_unit=find_unit)
    decimal, assumptions = _decimal_mark(cells, spelt.digits, context)
    if expanded is not None:
        assumptions.append(f"Numbers written with 万 or 亿 in {{}} are converted to {pinned_unit or 'ones'}.")
    plain = numbers.to_plain(spelt.digits, decimal)
    if context.is_workbook and decimal == "," and not _has_typed_groups(distinct):
        plain = distinct.zip_with(distinct.cast(pl.Float64, strict=False).is_not_null(), plain)
    read = _narrow(plain, plain.cast(pl.Float64, strict=False))
    values = cells.replace_strict(distinct, read, default=None, return_dtype=read.dtype)
    if not is_pinned and not _mostly_numbers(cells, values):
        return None
    if spelt.unit:
        assumptions.append(f"The unit {spelt.unit} is taken off the numbers in {{}}.")
    return Typed(values, format=spelt.unit, unit=spelt.unit, assumptions=assumptions)


def _may_be_numbers(sample: pl.Series) -> bool:
    numeric = sum(map(numbers.looks_numeric, sample.gather_every(1 + len(sample) // 100)))
    censored = sample.str.contains(words.CENSORED).sum()
    return 4 * numeric >= min(len(sample), 50) > 0 or 2 * censored >= len(sample) > 0


def _mostly_numbers(cells: pl.Series, values: pl.Series) -> bool:
    count = values.count()
    failed = cells.filter(values.is_null())
    stray = failed.filter(~is_gap(failed)).str.strip_chars()
    if not count or not len(stray):
        return count > 0
    known = values.drop_nulls()
    is_whole = bool((known == known.floor()).all())
    other = stray.filter(~stray.str.contains(words.CENSORED))
    if is_whole and _are_levels(known, stray.filter(~stray.str.contains(words.CENSORED) | stray.str.starts_with(">"))):
        return False
    # Room 12B among rooms 11 and 13 is a code; 12kg and "about 12" are measurements.
    if is_whole and other.str.contains("^([A-Z]+-?[0-9]+[A-Z]*|[0-9]+[A-Z])$").sum() > max(1, len(other) / 2):
        return False
    unexplained = {cell for cell in other.head(200) if not numbers.looks_numeric(cell)}
    is_measured = not is_whole or len(unexplained) <= FEW_WORDS
    supporting = count + len(stray) - len(other)
    return is_enough(supporting, supporting + len(other), MEASURED_SHARE if is_measured else NUMBER_SHARE)


def _are_levels(known: pl.Series, text: pl.Series) -> bool:
    """Whether a few whole numbers and some text are all answers to one question."""
    levels = known.n_unique()
    is_frequent = text.n_unique() < len(text) >= 0.02 * len(known) and len(known) >= 2 * levels
    return levels <= FEW_LEVELS and (is_frequent or bool(text.str.contains(r"^[0-9]+ ?(\+|-[0-9]|more|以上)").any()))


def _decimal_mark(cells: pl.Series, digits: pl.Series, context: Context) -> tuple[str, list[str]]:
    """By the user's word, then by the column's own cells, then by the other columns, then by the separator."""
    points, commas, undecided = numbers.decimal_votes(digits)
    mark = context.options.decimal
    if mark is None and points != commas:
        mark = "." if points > commas else ","
    if mark is None and len(undecided):
        mark = context.decimal or _conventional_mark(cells, digits, undecided, context)
    assumptions = []
    if mark == "," and (commas or undecided.str.contains(",").any()):
        assumptions.append(_DECIMAL_COMMA)
    elif mark and undecided.str.contains("[,]" if mark == "." else "[.]").any():
        assumptions.append(f"The {'comma' if mark == '.' else 'point'} marks thousands in {{}}.")
    return mark or ".", assumptions


def _conventional_mark(cells: pl.Series, digits: pl.Series, undecided: pl.Series, context: Context) -> str:
    """For a column in which every mark has three digits after it."""
    example = undecided[0]
    if context.separator in (None, ","):
        return "."
    # A program that writes 1.200 as a decimal would not write a bare 900, but 900.000.
    bare = digits.filter(digits.str.contains("^-?[0-9]+$") & (digits != "0"))
    looks_grouped = len(bare) > 0 and not bare.str.contains("[0-9]{4}").any()
    if "." in example and not (looks_grouped and (context.separator == ";" or undecided.str.ends_with("0").any())):
        return "."
    if "," in example and context.separator == ";" and not looks_grouped:
        return ","
    if "," in example and context.separator != ";" and looks_grouped:
        return "."
    raise InputError(
        f"{context.place(cells, example)}: {example} may have a decimal mark or a thousands mark, and no other number "
        "settles it. Name the decimal mark with --decimal . or --decimal ,"
    )
