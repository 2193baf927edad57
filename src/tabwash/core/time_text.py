"""Moments and lengths of time as people write them."""

import datetime

import polars as pl

from tabwash.core import text
from tabwash.core.clock import DAY, HOUR, YEAR
from tabwash.core.messages import msg, plural
from tabwash.core.table import Table

_UNITS = (YEAR, DAY, HOUR, 60, 1)


def moment(stamp: object) -> str:
    """2024-06-30, 2024-06-30 04:10 or 2024-06-30 04:10:00.1 on the stamp's own clock; a number as it is."""
    if not isinstance(stamp, datetime.datetime):
        return text.cell(stamp) or ""
    written = stamp.replace(tzinfo=None).isoformat(" ")
    return written.rstrip("0") if stamp.microsecond else written.removesuffix(":00").removesuffix(" 00:00")


def when(table: Table, row: int) -> str:
    """A row's time, or else its number."""
    if table.stamps is None:
        return msg("row {row}", row=int(row))
    if table.frame.schema[table.time[0]] == pl.Time:
        return str(table.frame[table.time[0]][int(row)])
    written = moment(table.stamps[int(row)])
    # Midnight is a time like any other unless the rows around it are whole days too.
    timed = any(" " in moment(stamp) for stamp in table.stamps[max(row - 2, 0) : row + 3])
    return f"{written} 00:00" if timed and " " not in written else written


def duration(seconds: float) -> str:
    """10 minutes, 1 hour, 36 hours, 10.2 days, 0.1 seconds."""
    size = next((size for size in _UNITS if seconds == size or seconds >= 2 * size), 1)
    amount = text.about(seconds / size, 1 if size > 1 else None)
    n = 1 if amount == "1" else 2
    return (
        plural("{amount} year", "{amount} years", n, amount=amount),
        plural("{amount} day", "{amount} days", n, amount=amount),
        plural("{amount} hour", "{amount} hours", n, amount=amount),
        plural("{amount} minute", "{amount} minutes", n, amount=amount),
        plural("{amount} second", "{amount} seconds", n, amount=amount),
    )[_UNITS.index(size)]
