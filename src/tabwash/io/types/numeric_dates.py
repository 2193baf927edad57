"""Dates that are written as numbers: 20240301, Unix time and a spreadsheet's serial days."""

import re

import numpy as np
import polars as pl

from tabwash.core.clock import label_text
from tabwash.core.messages import msg
from tabwash.io.types.dates import Parsed
from tabwash.io.types.typed import COLUMNS
from tabwash.profile import names

# Each format with the range of numbers that it explains: years 1900 to 2099, Unix time 2000 to 2040, serials from 1954.
_RANGES = {
    "%Y%m": (1900_01, 2099_12),
    "%Y%m%d": (1900_01_01, 2099_12_31),
    "%Y%m%d%H": (1900_01_01_00, 2099_12_31_23),
    "%Y%m%d%H%M": (1900_01_01_0000, 2099_12_31_2359),
    "%Y%m%d%H%M%S": (1900_01_01_000000, 2099_12_31_235959),
    "unix s": (9.46e8, 2.21e9),
    "unix ms": (9.46e11, 2.21e12),
    "unix us": (9.46e14, 2.21e15),
    "serial": (20_000, 60_000),
}
NUMERIC_FORMATS = tuple(_RANGES)
_MICROSECONDS = {"unix s": 1e6, "unix ms": 1e3, "unix us": 1}
_SERIAL_OF_1970 = 25_569
_ROUND_SHARE = 0.5  # of days, a tenth end in 0
# "Sales to date" and "days since date" name something else than a date. So may "valid to date": its cells must tell.
_QUANTITY_OF_DATES = re.compile(
    r"\w (to|by|per|since|until|on) (\w+ )?(date|day|time)( |$)|(date|day|time) (count|total|sum)"
)
_STAMP = re.compile(r"stamp|epoch|unix| at$|(^| )(ts|dt)( |$)|date$|^time$|时间|時間")
_NARROW = 0.1  # about five years of Unix time
_MONTH_OF_DAYS = 28  # distinct valid dates that make a column of 20240301 a date whatever its name


def find_numeric_dates(numbers: pl.Series, *, is_time: bool) -> Parsed | None:
    """The column as dates, if its name (or the user, by `is_time`) says that it is a time and every number fits."""
    low, high = numbers.min(), numbers.max()
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        return None
    for layout, (least, most) in _RANGES.items():
        if least <= low and high <= most and (is_time or _is_announced(numbers, layout)):
            values = parse_numeric_dates(numbers, layout)
            if values.null_count() == numbers.null_count():
                return Parsed(values, [layout])
    return None


def meaning_of(layout: str) -> str:
    if layout in _MICROSECONDS:
        return msg("The numbers in {columns} are read as Unix time, and shown in UTC.", columns=COLUMNS)
    if layout == "serial":
        return msg("The numbers in {columns} are read as a spreadsheet's day numbers.", columns=COLUMNS)
    return msg("The numbers in {columns} are read as dates of the form {form}.", columns=COLUMNS, form=layout)


def _run_like_days(numbers: pl.Series) -> bool:
    """Amounts fall in the range of day numbers too, but are round or have cents."""
    distinct = numbers.drop_nulls().unique()
    is_round = len(distinct) > 2 and (distinct % 10 == 0).mean() > _ROUND_SHARE  # type: ignore[operator]
    hundredths = distinct.cast(pl.Float64) * 100
    has_cents = ((hundredths - hundredths.round()).abs() < 1e-6).all() and (hundredths.round() % 25 != 0).any()
    return not is_round and not has_cents


def _usual_step(numbers: pl.Series, fewest: int) -> float:
    """The median step between the distinct numbers; 0 with fewer steps than so many."""
    steps = np.diff(numbers.drop_nulls().unique().sort().to_numpy())
    return float(np.median(steps)) if len(steps) >= fewest else 0.0


def _tick_like_a_clock(numbers: pl.Series) -> bool:
    """Whether the usual step is a whole number of minutes that no decimal fraction is, as 0.0416667 is an hour."""
    step = _usual_step(numbers, 3)
    minutes = round(step * 1440)
    return 0 < minutes < 1440 and 1440 % minutes == 0 and minutes % 9 != 0 and abs(step * 1440 - minutes) < 0.015


def _is_announced(numbers: pl.Series, layout: str) -> bool:
    name = numbers.name
    is_quantity = layout[0] != "%" and names.says(_QUANTITY_OF_DATES, name)
    # Days lie within a few of each other, as amounts do not.
    if is_quantity and not (layout == "serial" and 0 < _usual_step(numbers, 2) <= 3):
        return False
    if layout == "serial":
        is_schedule = names.says(names.DATE, name) and _tick_like_a_clock(numbers)
        return is_schedule or (names.says(names.CALENDAR_DATE, name) and _run_like_days(numbers))
    if layout == "%Y%m":
        return names.says(names.CALENDAR_DATE, name) or names.is_time_part(name) or name.lower() in ("年月", "yyyymm")
    if names.says(names.DATE, name):
        # A name such as total_time or data does not make Unix time of numbers that are spread over decades.
        known = numbers.drop_nulls().to_numpy()
        is_plain = names.says(names.CALENDAR_DATE, name) or names.says(_STAMP, name)
        return layout[0] == "%" or is_plain or np.ptp(known) < _NARROW * known.min()
    return layout == "%Y%m%d" and numbers.n_unique() > _MONTH_OF_DAYS and (numbers // 100).n_unique() > 1


def parse_numeric_dates(numbers: pl.Series, layout: str) -> pl.Series:
    """Null where a number is no date in this format."""
    least, most = _RANGES[layout]
    numbers = numbers.set(~numbers.is_between(least, most).fill_null(True), None)
    if layout in _MICROSECONDS:
        return (numbers * _MICROSECONDS[layout]).round().cast(pl.Int64).cast(pl.Datetime("us"))
    if layout == "serial":
        days = numbers - _SERIAL_OF_1970
        if (days == days.floor()).all():
            return days.cast(pl.Int32).cast(pl.Date)
        # Five decimals, a usual export, fix the time to the nearest second. Finer times stay apart.
        ticks = next((n for n in (1, 1000) if (days * 86_400 * n).round().n_unique() == days.n_unique()), 10**6)
        return ((days * 86_400 * ticks).round().cast(pl.Int64) * (10**6 // ticks)).cast(pl.Datetime("us"))
    digits = label_text(numbers)
    absent = {"%Y%m": "01000000", "%Y%m%d": "000000", "%Y%m%d%H": "0000", "%Y%m%d%H%M": "00"}.get(layout, "")
    values = (digits + absent).str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    return values if "%H" in layout else values.dt.date()
