"""Whether a column of text holds dates or times of day, and which."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.io.options import DATE_ORDERS
from tabwash.io.types import dates
from tabwash.io.types.date_formats import CLOCK_LIKE, DATE_LIKE, order_of
from tabwash.io.types.date_order import likely_orders, open_cells, placed_among_others
from tabwash.io.types.numeric_dates import NUMERIC_FORMATS, meaning_of, parse_numeric_dates
from tabwash.io.types.proposals import proposing
from tabwash.io.types.spellings import ISO_TIME
from tabwash.io.types.typed import COLUMNS, Context, Note, Typed, first_row, is_enough, is_stray, strays
from tabwash.io.workbook.number_formats import is_duration
from tabwash.io.write.table import text_of
from tabwash.profile import names

DATE_SHARE = 0.8  # of a column's cells must be dates for the rest to be stray text
TYPO_SHARE = 0.05  # more dates than this in the other order are a second format, not slips of the hand
CLOCK_FORMAT = "%H:%M:%S"
DOTTED_MONTH = "%Y.%m"
BIRTH_PIVOT = 2030  # nobody in the file was born in 2045
DURATION_FORMAT = "duration"
_ORDER_WORDS = {"dmy": msg("day first"), "mdy": msg("month first"), "ymd": msg("year first")}
_AS_ISO = msg("The dates and times in {columns} are written as in ISO 8601.", columns=COLUMNS)
_SERIAL = r"^\s*[0-9]{5}([.,][0-9]+)?\s*$"
_AS_NUMBERS = {"serial": _SERIAL, "%Y%m%d": r"^\s*[0-9]{8}\s*$"}
_SERIAL_REACH = 366  # days beyond a column's other dates within which a number is one of them


def may_be_dates(sample: pl.Series) -> bool:
    """A spreadsheet turns some dates into its day numbers, which therefore do not count against them."""
    dates, serials = sample.str.contains(DATE_LIKE).sum(), sample.str.contains(_SERIAL).sum()
    return 2 * dates > len(sample) - serials and dates >= min(2, serials)


def clock_column(cells: pl.Series, sample: pl.Series, context: Context) -> Typed | None:
    """Times of day. 12:34 alone may be minutes and seconds, so it needs a date beside it or a telling name."""
    options = context.options
    is_named = names.says(names.CLOCK, cells.name) or context.kind_of(cells.name) == "time"
    pinned = options.formats.get(cells.name)
    if pinned == DURATION_FORMAT or (pinned is None and is_duration(context.layouts.get(cells.name, ""))):
        return _checked(cells, dates.parse_durations(cells), DURATION_FORMAT, context)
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
    if not is_enough(values.count(), int(is_stray(cells).sum()), DATE_SHARE) and pinned is None:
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
        return _checked(cells, with_written_dates(cells, values), pinned, context)
    if not is_time and not _reads_as_dates(sample.filter(~sample.str.contains(_SERIAL))):
        return None
    is_ordered = pinned is not None and order_of(pinned) is not None
    placed = cells if is_ordered else placed_among_others(cells, options.dates or context.date_order)
    order, why = _order(placed, pinned, context)
    try:
        parsed = dates.parse_dates(placed, order or "dmy", None if pinned in NUMERIC_FORMATS else pinned)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {cells.name!r}: {pinned!r} is no date format. Write one like '%d/%m/%Y %H:%M'."
        ) from None
    slips = _in_other_order(cells, parsed.values, order, context) if order else []
    if not parsed.formats and pinned is None and len(sample):
        raise InputError(
            f"{context.place(cells, sample[0])}: {sample[0]!r} is no date that can be recognised. "
            "Give the column's format, such as '%d/%m/%Y %H:%M', under formats in the recipe."
        )
    values, notes = parsed.values, []
    if any("%y" in layout for layout in parsed.formats):
        pivot = BIRTH_PIVOT if names.says(names.BIRTH, cells.name) else dates.CENTURY_PIVOT
        values = values if pivot == dates.CENTURY_PIVOT else dates.pivoted(values, pivot, dates.CENTURY_PIVOT)
        said = msg(
            "Two-digit years in {columns} lie in {first} to {last}.", columns=COLUMNS, first=pivot - 100, last=pivot - 1
        )
        notes.append(Note(said))
    if getattr(values.dtype, "time_zone", None) == "UTC":
        shifted = first_row(cells.str.contains(r":\d\d(\.\d+)? ?[-+](0[1-9]|1|00:?[1-9])") & values.is_not_null())
        notes.append(Note(msg("The times in {columns} are given in UTC.", columns=COLUMNS), shifted))
    for layout, pattern in _AS_NUMBERS.items():
        values = _with_numbers(cells, values, layout, pattern, is_pinned=pinned is not None)
    if not is_time and not is_enough(values.count(), values.count() + len(strays(cells, values)), DATE_SHARE / 2):
        return None
    typed = _checked(cells, values, pinned or next(iter(parsed.formats), None), context, order)
    typed = typed if typed.plain is not None else replace(typed, plain=_as_precise_as_written(values, parsed))
    if parsed.odd_offsets:
        said = msg("Few times in {columns} have an offset, and only a CSV file keeps it.", columns=COLUMNS)
        notes.append(Note(said, min(parsed.odd_offsets)))
    if order:
        said = msg("The dates in {columns} are {order}: {why}.", columns=COLUMNS, order=_ORDER_WORDS[order], why=why)
        notes.insert(0, Note(said))
    return replace(typed, notes=[*notes, *typed.notes], findings=[*slips, *_short_of_a_digit(cells, values)])


def _as_precise_as_written(values: pl.Series, parsed: dates.Parsed) -> pl.Series | None:
    """The text, if some cells say less or more than their values: a month among days, or a lone offset."""
    months = list(parsed.months) if len(parsed.months) < values.count() else []
    if not months and not parsed.odd_offsets:
        return None
    plain, zoned = text_of(values), list(parsed.odd_offsets)
    texts = [plain[row][:7] for row in months] + [plain[row] + parsed.odd_offsets[row] for row in zoned]
    return plain.scatter(*map(list, zip(*sorted(zip(months + zoned, texts, strict=True)), strict=True)))


def month_column(cells: pl.Series, context: Context) -> Typed:
    typed = _checked(cells, dates.parse_dates(cells, "ymd", DOTTED_MONTH).values, DOTTED_MONTH, context)
    said = msg("The numbers in {columns} are read as a year and a month.", columns=COLUMNS)
    return replace(typed, notes=[Note(said, first_row(typed.values.is_not_null()))])


def with_written_dates(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Dates that were numbers, with those among them that are written out and leave no order open."""
    rows = (values.is_null() & cells.str.contains(DATE_LIKE)).arg_true()
    if not len(rows):
        return values
    first, second = (dates.parse_dates(cells.gather(rows), order).values for order in ("dmy", "mdy"))
    if any(getattr(found.dtype, "time_zone", None) for found in (first, second)):
        return values
    is_sure = (first == second).fill_null(True)
    return _scattered(values, rows.filter(is_sure), first.fill_null(second).filter(is_sure))


def _scattered(values: pl.Series, rows: pl.Series, others: pl.Series) -> pl.Series:
    dtype = values.dtype if others.dtype == pl.Date or values.dtype == pl.Datetime else others.dtype
    return values.cast(dtype).clone().scatter(rows, others.cast(dtype))


def _with_numbers(cells: pl.Series, values: pl.Series, layout: str, pattern: str, *, is_pinned: bool) -> pl.Series:
    """The dates, with those among them that are written as numbers: a spreadsheet's 45367, or 20240316."""
    if values.null_count() == cells.null_count():
        return values
    if not len(rows := (values.is_null() & cells.str.contains(pattern)).arg_true()):
        return values
    if getattr(values.dtype, "time_zone", None) or not (values.count() or is_pinned):
        return values
    numbers = cells.gather(rows).str.strip_chars().str.replace(",", ".").cast(pl.Float64)
    serials = parse_numeric_dates(numbers, layout)
    if values.count():
        days, known = serials.dt.epoch("d"), values.drop_nulls().dt.epoch("d").to_numpy()
        is_near = days.is_between(known.min() - _SERIAL_REACH, known.max() + _SERIAL_REACH).fill_null(False)
        rows, serials = rows.filter(is_near), serials.filter(is_near)
    return _scattered(values, rows, serials)


def _short_of_a_digit(cells: pl.Series, values: pl.Series) -> list[Finding]:
    """Among dates that are padded to one length, 2021-05-2 may be the 2nd, the 12th or the 25th."""
    lengths = cells.str.len_bytes().set(values.is_null(), None)
    if lengths.min() == lengths.max() or values.count() < 1 / TYPO_SHARE:
        return []
    usual = lengths.drop_nulls().mode().max()
    is_padded = cells.filter(lengths == usual).head(1000).str.contains(r"(^|\D)0\d\b").mean() > 0.5  # type: ignore[operator]
    if not is_padded or (lengths != usual).sum() > TYPO_SHARE * values.count():
        return []
    rows = (lengths + 1 == usual).arg_true()
    cause = Cause("short", msg("{column} has times that are a digit shorter than the others", column=cells.name))
    return [
        Finding(np.array([row]), cells.name, "value", reason, value=cells[row], actionable=False, cause=cause)
        for row in rows
        for reason in [msg("{column} is {text!r}, a digit shorter than the others", column=cells.name, text=cells[row])]
    ]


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
        return order, msg("the recipe says so")
    undecided = open_cells(cells)
    if not len(undecided):
        return None, ""
    if context.options.dates:
        return context.options.dates, msg("--dates says so")
    orders, why = likely_orders(undecided)
    if len(orders) == 1:
        return orders[0], why
    if context.date_order in orders:
        return context.date_order, msg("the file's other dates are")
    readings = [dates.parse_dates(undecided, order).values for order in orders[:2]]
    differing = undecided.filter(readings[0].ne_missing(readings[1]))
    if not len(differing):
        return None, ""
    raise InputError(
        f"{context.place(cells, differing[0])}: {differing[0]} is ambiguous. The day or the month may come first, "
        "and no other date settles it. Pass --dates dmy or --dates mdy."
    )


def _in_other_order(cells: pl.Series, values: pl.Series, order: str, context: Context) -> list[Finding]:
    """A few dates that are possible in the other order alone are slips. More are refused."""
    if not len(rows := (values.is_null() & cells.is_not_null()).arg_true()):
        return []
    other = "mdy" if order == "dmy" else "dmy"
    meant = dates.parse_dates(cells.gather(rows), other).values
    rows, meant = rows.filter(meant.is_not_null()), meant.drop_nulls()
    if len(rows) > TYPO_SHARE * cells.count():
        # One alone is a slip, unless it casts doubt on the others: they too are all possible in its order.
        rest, first = open_cells(cells.filter(values.is_not_null())), cells[rows[0]]
        if len(rows) > 1 or not values.count() or (len(rest) and not dates.parse_dates(rest, other).values.has_nulls()):
            remedy = f"Pass --dates {other}, or write" if context.options.dates else "Write"
            raise InputError(
                f"{context.place(cells, first)}: {first} is {_ORDER_WORDS[other]}, but the column is read "
                f"{_ORDER_WORDS[order]}. {remedy} all its dates in one order."
            )
    return [proposing(row, cells.name, cells[row], str(day)) for row, day in zip(rows, meant, strict=True)]


def _checked(
    cells: pl.Series, values: pl.Series, layout: str | None, context: Context, order: str | None = None
) -> Typed:
    """A pinned format refuses a column that is mostly written otherwise. Words and odd cells are stray text."""
    stray = strays(cells, values)
    unread = stray.filter(stray.str.contains(r"\d"))
    if (is_refused := len(unread) > max(1, values.count())) and (pinned := context.options.formats.get(cells.name)):
        raise InputError(
            f"{context.place(cells, unread[0])}: {unread[0]!r} is no date of the form {re.sub('%[.]f', '', pinned)}, "
            "nor are most of the others. Correct them, or the column's format under formats in the recipe."
        )
    typed = Typed(values.alias(cells.name), "time", None if is_refused else layout, order)
    is_converted = values.is_not_null() & ~cells.str.contains(ISO_TIME)
    if not is_converted.any():
        return typed if context.is_workbook else replace(typed, plain=cells)
    is_serial = cells.str.contains(_SERIAL)
    ways = {meaning_of("serial"): is_converted & is_serial, _AS_ISO: is_converted & ~is_serial}
    notes = [Note(said, first_row(applies), said != _AS_ISO) for said, applies in ways.items() if applies.any()]
    return replace(typed, notes=notes)
