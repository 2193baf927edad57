"""Dates and times of day as people write them, given the order of day and month."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from tabwash.io.types.date_formats import format_of, formats_in, tidy
from tabwash.io.types.typed import are_few
from tabwash.io.types.zones import offset_seconds, zone_of

Unit = Literal["us", "ns"]

CENTURY_PIVOT = 2050  # a two-digit year means 1950 to 2049, as in Windows
_END_OF_DAY = r"([ T日])24((:00(:00)?|时)?)$"
_DAY = "%[-_0]?[dejFDscx+]"
_OFFSET = r"(Z|[-+][0-9]{2}(?::?[0-9]{2})?)$"


@dataclass(frozen=True, eq=False)
class Parsed:
    # Date or Datetime; null where the cell is no date.
    values: pl.Series
    # The formats that read any cell, the first one first.
    formats: list[str]
    # The rows that name a month but no day. They hold its first.
    months: tuple[int, ...] = ()
    # By row, the offsets of a few times among many without one. These times hold their wall clock.
    odd_offsets: dict[int, str] = field(default_factory=dict)


def parse_dates(cells: pl.Series, order: str, first: str | None = None) -> Parsed:
    """Read every cell that is a date in this order, trying the format `first` before any other."""
    has_nanoseconds = cells.filter(cells.str.len_bytes() > 21).str.contains(r":\d\d[.,]\d{6}0*[1-9]").any()
    unit: Unit = "ns" if has_nanoseconds else "us"
    values = pl.Series(cells.name, dtype=pl.Datetime(unit)).extend_constant(None, len(cells))
    offsets = cells.clear(len(cells))
    formats, months = [], []
    for layout, rows, text, found in _passes(cells, order, first, unit):
        values = found.alias(cells.name) if len(rows) == len(cells) else values.scatter(rows, found)
        formats.append(layout)
        months += [] if re.search(_DAY, layout) else rows.to_list()
        if "z" in layout:
            offsets = offsets.scatter(rows, text.str.extract(_OFFSET))
    if offsets.count() and are_few(offsets.count(), values.count()):
        # They do not tell the zone of all the others.
        odd = dict(zip(offsets.is_not_null().arg_true(), offsets.drop_nulls(), strict=True))
        shifts = pl.Series([1000 * offset_seconds(offset) for offset in odd.values()]).cast(pl.Duration("ms"))
        values = values.scatter(list(odd), values.gather(list(odd)) + shifts.cast(pl.Duration(unit)))
        return Parsed(values, formats, tuple(months), odd)
    if offsets.count():
        values = _in_zone(values, offsets)
    elif not any(re.search("%[-_0]?[HIkTRXcs+]", layout) for layout in formats):
        values = values.dt.date()
    return Parsed(values, formats, tuple(months))


def _passes(
    cells: pl.Series, order: str, first: str | None, unit: Unit
) -> Iterator[tuple[str, pl.Series, pl.Series, pl.Series]]:
    """Each format with the rows that it reads, their text and their values. Only the leftovers need tidying."""
    rows, text = cells.is_not_null().arg_true(), cells.drop_nulls()
    first = first or next(filter(None, (format_of(cell, order) for cell in text.head(5))), None)
    for is_tidied in (False, True):
        for layout in formats_in(text := tidy(text), order) if is_tidied else filter(None, [first]):
            # Only in a format with an hour is a last 24 the end of the day. In 5 Mar 24 it is the year.
            early = text.str.replace(_END_OF_DAY, "${1}00${2}") if is_tidied and "%H" in layout else text
            found = _strptime(early, layout, unit)
            found = found if early is text else found.dt.offset_by("1d").zip_with(early != text, found)
            if (is_read := found.is_not_null()).any():
                yield layout, rows.filter(is_read), text.filter(is_read), found.drop_nulls()
            rows, text = rows.filter(~is_read), text.filter(~is_read)
        if not len(rows):
            return


def _strptime(text: pl.Series, layout: str, unit: Unit) -> pl.Series:
    """Datetimes without a zone: in UTC if the format has an offset."""
    if re.search("%[dm] %[ymd]", layout):
        # A format's space also matches nothing, which would make the 20th of Mar 2024.
        text = text.set(~text.str.contains(r"\d\s+\d"), None)
    if re.search("%[HI]", layout) and "%M" not in layout:
        text, layout = text + "|00", layout + "|%M"
    elif not re.search(_DAY, layout):
        text, layout = text + "|01", layout + "|%d"
    values = text.str.to_datetime(layout, time_unit=unit, strict=False, cache=False).dt.replace_time_zone(None)
    if unit == "ns":
        # Nanoseconds reach from 1678 to 2261, and Polars wraps other years around.
        years = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False).dt.year()
        values = values.set(~years.is_between(1678, 2261).fill_null(True), None)
    if "%y" in layout:
        return pivoted(values, CENTURY_PIVOT)
    # %Y would take the 24 of 1/3/24 as the year 24.
    return values.set(~values.dt.year().is_between(1000, 9999).fill_null(True), None)


def pivoted(values: pl.Series, first: int, stop: int = 2100) -> pl.Series:
    """With these years a century earlier."""
    return values.dt.offset_by("-100y").zip_with(values.dt.year().is_between(first, stop - 1), values)


def _in_zone(values: pl.Series, written: pl.Series) -> pl.Series:
    """Keep the wall clock, in a zone that has these offsets. Offsets that no one place has become UTC."""
    seconds = {offset: offset_seconds(offset) for offset in written.drop_nulls().unique()}
    utc = values.dt.replace_time_zone("UTC")
    zone = zone_of(utc, written.replace_strict(seconds, default=None, return_dtype=pl.Int64)) or "UTC"
    if written.null_count() == values.null_count():
        return utc.dt.convert_time_zone(zone)
    local = values.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return utc.dt.convert_time_zone(zone).zip_with(written.is_not_null(), local)


def parse_clock(cells: pl.Series) -> pl.Series:
    """Times of day; durations if 24:00 is among them, which no time of day can hold."""
    pattern = r"^(?<h>[0-9]{1,2})[:.](?<m>[0-5][0-9])(?:[:.](?<s>[0-5][0-9](?:\.[0-9]+)?))? ?(?<half>[AaPp][Mm])?$"
    distinct = cells.drop_nulls().unique()
    parts = distinct.str.normalize("NFKC").str.strip_chars().str.extract_groups(pattern).struct.unnest()
    hour, half = pl.col("h").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "pm"))
    seconds = hour * 3600 + pl.col("m").cast(pl.Int64) * 60 + pl.col("s").cast(pl.Float64).fill_null(0)
    micros = parts.select(pl.when(seconds <= 86_400).then((seconds * 1e6).round().cast(pl.Int64))).to_series()
    ticks = cells.replace_strict(distinct, micros, default=None, return_dtype=pl.Int64)
    return ticks.cast(pl.Duration("us")) if (micros == 86_400 * 10**6).any() else (ticks * 1000).cast(pl.Time)


def parse_durations(cells: pl.Series) -> pl.Series:
    """Hours and minutes, and perhaps seconds, of any length: 961:00."""
    pattern = r"^\s*(?<sign>-?)(?<h>[0-9]{1,7}):(?<m>[0-5][0-9])(?::(?<s>[0-5][0-9](?:\.[0-9]+)?))?\s*$"
    hours, minutes, seconds = (pl.col(name).cast(pl.Float64) for name in "hms")
    length = (3600 * hours + 60 * minutes + seconds.fill_null(0)) * pl.when(sign="-").then(-1e6).otherwise(1e6)
    parts = cells.str.extract_groups(pattern).struct.unnest()
    return parts.select(length.round().cast(pl.Int64).cast(pl.Duration("us"))).to_series()
