"""Whether a column of text holds dates or times of day, and which."""

import re
from dataclasses import replace

import polars as pl

from tabwash.core.errors import InputError
from tabwash.io.options import DATE_ORDERS
from tabwash.io.types import dates
from tabwash.io.types.date_formats import CLOCK_LIKE, DATE_LIKE, order_of
from tabwash.io.types.date_order import likely_orders, open_cells
from tabwash.io.types.numeric_dates import NUMERIC_FORMATS, parse_numeric_dates
from tabwash.io.types.typed import Context, Typed, is_enough, is_gap
from tabwash.profile import names

DATE_SHARE = 0.8  # of a column's cells must be dates for the rest to be stray text
TYPO_SHARE = 0.05  # more dates than this in the other order are a second format, not slips of the hand
CLOCK_FORMAT = "%H:%M:%S"
DOTTED_MONTH = "%Y.%m"
BIRTH_PIVOT = 2030  # nobody in the file was born in 2045
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def may_be_dates(sample: pl.Series) -> bool:
    return 2 * sample.str.contains(DATE_LIKE).sum() > len(sample)


def clock_column(cells: pl.Series, sample: pl.Series, context: Context) -> Typed | None:
    """Times of day. 12:34 alone may be minutes and seconds, so it needs a date beside it or a telling name."""
    options = context.options
    is_named = names.says(names.CLOCK, cells.name) or context.kind_of(cells.name) == "time"
    pinned = options.formats.get(cells.name)
    if pinned and not re.match("%[HIT]", pinned):
        return None
    if pinned is None:
        if not is_enough(int(sample.str.contains(CLOCK_LIKE).sum()), len(sample), DATE_SHARE):
            return None
        is_plain = sample.str.contains(":.*:|[Mm]$").any() or context.is_workbook
        if not (is_named or is_plain or (context.has_dates and not may_be_dates(sample))):
            return None
        if sample.str.contains(r"^(2[5-9]|[3-9]\d)\D|^24\D+(00\D)?\d?[1-9]").any():
            return None
    values = dates.parse_clock(cells)
    if not is_enough(values.count(), int((~is_gap(cells)).sum()), DATE_SHARE) and pinned is None:
        return None
    return _checked(cells, values, CLOCK_FORMAT, context)


def date_column(cells: pl.Series, sample: pl.Series, context: Context) -> Typed | None:
    options = context.options
    pinned = options.formats.get(cells.name)
    is_time = pinned is not None or context.kind_of(cells.name) == "time"
    if not (is_time or may_be_dates(sample)):
        return None
    if pinned in NUMERIC_FORMATS and not may_be_dates(sample):
        values = parse_numeric_dates(cells.str.strip_chars().cast(pl.Float64, strict=False), pinned)
        return _checked(cells, values, pinned, context)
    if not is_time and not _reads_as_dates(sample):
        return None
    order, why = _order(cells, pinned, context)
    try:
        parsed = dates.parse_dates(cells, order or "dmy", None if pinned in NUMERIC_FORMATS else pinned)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {cells.name!r}: {pinned!r} is no date format. Write one like '%d/%m/%Y %H:%M'."
        ) from None
    if order and pinned is None:
        _refuse_other_order(cells, parsed.values, order, context)
    if not parsed.formats and pinned is None and len(sample):
        raise InputError(
            f"{context.place(cells, sample[0])}: {sample[0]!r} is no date that can be recognised. "
            "Give the column's format, such as '%d/%m/%Y %H:%M', under formats in the recipe."
        )
    typed = _checked(cells, parsed.values, pinned or next(iter(parsed.formats), None), context, order)
    if order:
        typed.assumptions.append(f"The dates in {{}} are {_ORDER_WORDS[order]}: {why}.")
    if any("%y" in layout for layout in parsed.formats):
        pivot = BIRTH_PIVOT if names.says(names.BIRTH, cells.name) else dates.CENTURY_PIVOT
        if pivot < dates.CENTURY_PIVOT:
            years = typed.values.dt.year()
            is_late = (years >= pivot) & (years < dates.CENTURY_PIVOT)
            typed = replace(typed, values=typed.values.dt.offset_by("-100y").zip_with(is_late, typed.values))
        typed.assumptions.append(f"Two-digit years in {{}} lie in {pivot - 100} to {pivot - 1}.")
    if getattr(parsed.values.dtype, "time_zone", None) == "UTC":
        typed.assumptions.append("The times in {} are given in UTC.")
    return typed


def month_column(cells: pl.Series, context: Context) -> Typed:
    typed = _checked(cells, dates.parse_dates(cells, "ymd", DOTTED_MONTH).values, DOTTED_MONTH, context)
    typed.assumptions.append("The numbers in {} are read as a year and a month.")
    return typed


def _reads_as_dates(sample: pl.Series) -> bool:
    unread = sample
    for order in DATE_ORDERS:
        parsed = dates.parse_dates(unread, order)
        if parsed.formats and not any("%d" in layout for layout in parsed.formats):
            return _are_months(parsed)
        unread = unread.filter(parsed.values.is_null())
        if is_enough(len(sample) - len(unread), len(sample), DATE_SHARE):
            return True
    return False


def _are_months(parsed: dates.Parsed) -> bool:
    """2011-12 is a month only if 2012-13 does not follow, and Mar-24 only if Apr-24 does rather than Mar-25."""
    steps = parsed.values.unique(maintain_order=True).diff().dt.total_days().abs().drop_nulls()
    return not parsed.values.has_nulls() and ("%b-%y" not in parsed.formats or 2 * (steps < 100).sum() > len(steps))


def _order(cells: pl.Series, pinned: str | None, context: Context) -> tuple[str | None, str]:
    """The order of day and month, and why; None if no cell depends on it."""
    if pinned and (order := order_of(pinned)):
        return order, "the recipe says so"
    undecided = open_cells(cells)
    if not len(undecided):
        return None, ""
    if context.options.dates:
        return context.options.dates, "--dates says so"
    orders, why = likely_orders(undecided)
    if len(orders) == 1:
        return orders[0], why
    if context.date_order in orders:
        return context.date_order, "the file's other dates are"
    readings = [dates.parse_dates(undecided, order).values for order in orders[:2]]
    differing = undecided.filter(readings[0].ne_missing(readings[1]))
    if not len(differing):
        return None, ""
    raise InputError(
        f"{context.place(cells, differing[0])}: {differing[0]} is ambiguous. The day or the month may come first, "
        "and no other date settles it. Pass --dates dmy or --dates mdy."
    )


def _refuse_other_order(cells: pl.Series, values: pl.Series, order: str, context: Context) -> None:
    failed = cells.filter(values.is_null()).drop_nulls()
    other = "mdy" if order == "dmy" else "dmy"
    contrary = failed.filter(dates.parse_dates(failed, other).values.is_not_null()) if len(failed) else failed
    if len(contrary) > TYPO_SHARE * cells.count():
        remedy = f"Pass --dates {other}, or write" if context.options.dates else "Write"
        raise InputError(
            f"{context.place(cells, contrary[0])}: {contrary[0]} is {_ORDER_WORDS[other]}, but the column is read "
            f"{_ORDER_WORDS[order]}. {remedy} all its dates in one order."
        )


def _checked(
    cells: pl.Series, values: pl.Series, layout: str | None, context: Context, order: str | None = None
) -> Typed:
    """A pinned format refuses stray text. So it is pinned only for a column that has none, or replay would fail."""
    failed = cells.filter(values.is_null())
    stray = failed.filter(~is_gap(failed))
    if len(stray) and (pinned := context.options.formats.get(cells.name)):
        raise InputError(
            f"{context.place(cells, stray[0])}: {stray[0]!r} is no date of the form {re.sub('%[.]f', '', pinned)}. "
            "Correct it, or leave the cell blank."
        )
    return Typed(values.alias(cells.name), "time", None if len(stray) else layout, order)
