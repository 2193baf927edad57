"""A table's time as plain numbers, and new times written back into the columns that it came from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwash.core.clock import DAY, HOUR
from tabwash.core.errors import InputError
from tabwash.core.frames import free_name
from tabwash.core.rules import NANOSECONDS
from tabwash.core.table import Table

_DATE_PARTS, _CLOCK_PARTS = ("year", "month", "day"), ("hour", "minute", "second")


@dataclass(frozen=True, eq=False)
class Axis:
    table: Table
    # For dates, whole ticks since 1970. Otherwise seconds, the time's own numbers, or places in the series.
    ticks: np.ndarray
    # None unless the time is a date.
    dtype: pl.Datetime | None = None

    @property
    def tick_nanoseconds(self) -> int:
        return NANOSECONDS[self.dtype.time_unit] if self.dtype else 10**9

    @property
    def has_unit(self) -> bool:
        return bool(self.table.time) and (self.dtype is not None or self._parts[0].dtype.is_temporal())

    @property
    def _parts(self) -> list[pl.Series]:
        return [self.table.frame[name] for name in self.table.time]

    def dates(self, ticks: np.ndarray) -> pl.Series:
        return pl.Series(ticks, dtype=pl.Int64).cast(self.dtype or pl.Datetime)

    def wall(self, ticks: np.ndarray) -> np.ndarray:
        """The local clock's readings at these ticks."""
        return self.dates(ticks).dt.replace_time_zone(None).to_numpy()

    def from_wall(self, wall: np.ndarray) -> np.ndarray:
        """The ticks at which the local clock first reads so. A skipped hour gives way to the next."""
        assert self.dtype
        naive = pl.Series(wall.astype(f"datetime64[{self.dtype.time_unit}]"))
        on_time, later = (
            moments.dt.replace_time_zone(self.dtype.time_zone, ambiguous="earliest", non_existent="null")
            for moments in (naive, naive.dt.offset_by("1h"))
        )
        # Where a zone skipped a whole day, that day has no length.
        return on_time.fill_null(later).fill_null(strategy="backward").to_physical().to_numpy()

    def columns(self, ticks: np.ndarray) -> list[pl.Series]:
        """The time columns of rows at these ticks. Parts too coarse to tell them apart are joined by a full stamp."""
        parts = self._parts
        if not parts:
            return []
        if self.dtype is None:
            return [_plain_column(ticks, parts[0])]
        dates = self.dates(ticks)
        if len(parts) == 1:
            is_text_date = parts[0].dtype == pl.String and (parts[0].str.len_bytes() == len("2024-03-01")).all()
            whole_days = (is_text_date or parts[0].dtype == pl.Date) and (dates == dates.dt.truncate("1d")).all()
            return [(dates.dt.date() if whole_days else dates).alias(parts[0].name)]
        columns = _split(dates, parts)
        names = self.table.time
        if not Table(pl.DataFrame(columns), {}, names).stamps.equals(dates):  # type: ignore[union-attr]
            columns.append(dates.alias(free_name("time", self.table.frame)))
        return columns


def axis_of(table: Table, finest_nanoseconds: int | None = None) -> Axis:
    """The table's time, in ticks that divide `finest_nanoseconds`."""
    stamps = table.stamps
    if stamps is None:
        places = np.zeros(table.height)
        for series in table.series:
            places[series.rows] = series.seconds
        return Axis(table, places)
    if not isinstance(stamps.dtype, pl.Datetime):
        ticks = stamps.cast(pl.Float64).fill_null(0).to_numpy()
        if np.isinf(ticks).any():
            raise InputError(f"The time {stamps.name!r} holds infinity. Make those cells missing first.")
        return Axis(table, ticks)
    dtype = stamps.dtype
    if finest_nanoseconds and finest_nanoseconds % NANOSECONDS[dtype.time_unit]:
        dtype = pl.Datetime("ns" if finest_nanoseconds % 1000 else "us", dtype.time_zone)
        if dtype.time_unit == "ns" and not stamps.dt.year().is_between(1678, 2261).all():
            raise InputError("Nanoseconds can be counted only from 1678 to 2261. Choose a longer rule.")
    return Axis(table, stamps.cast(dtype).to_physical().fill_null(0).to_numpy(), dtype)


def with_clocks(table: Table) -> Table:
    """Rows with a date but no clock take that of the day's row before or after, or noon. Enough for whole days."""
    frame = table.frame
    is_dated = bool(table.time) and frame[table.time[0]].dtype.is_temporal()
    date, clocks = (table.time[:1], table.time[1:]) if is_dated else (table.time[:3], table.time[3:])
    if not any(frame[name].has_nulls() for name in clocks):
        return table
    day = pl.DataFrame([frame[name] for name in (*date, *table.by)]).hash_rows()
    known = []
    for clock, noon in zip((frame[name] for name in clocks), (12, 0, 0), strict=False):
        near = pl.DataFrame({"day": day, "clock": clock}).select(
            pl.col("clock").forward_fill().backward_fill().over("day")
        )
        fallback = _plain_column(np.array([float(noon * HOUR) if clock.dtype.is_temporal() else noon]), clock)
        known.append(near.to_series().fill_null(fallback.cast(clock.dtype)).alias(clock.name))
    return replace(table, frame=frame.with_columns(known))


def _plain_column(ticks: np.ndarray, like: pl.Series) -> pl.Series:
    if like.dtype.is_temporal():
        nanoseconds = pl.Series(like.name, np.round(ticks * 1e9).astype(np.int64))
        if like.dtype == pl.Time:
            return (nanoseconds % (DAY * 10**9)).cast(pl.Time)
        return nanoseconds.cast(pl.Duration("ns")).cast(like.dtype)
    # 3 * 0.1 should read 0.3.
    column = pl.Series(like.name, ticks)
    if like.dtype.is_integer() and (ticks == np.round(ticks)).all():
        return column.cast(pl.Int64)
    return column.round_sig_figs(15)


def _split(dates: pl.Series, parts: list[pl.Series]) -> list[pl.Series]:
    units = [*(["date"] if parts[0].dtype.is_temporal() else _DATE_PARTS), *_CLOCK_PARTS]
    columns = []
    for part, unit in zip(parts, units, strict=False):
        if unit == "date":
            column = dates.dt.truncate("1d")
        elif part.dtype.is_temporal():
            column = dates.dt.time()
        elif unit == "second" and part.dtype.is_float():
            column = dates.dt.second(fractional=True)
        else:
            column = getattr(dates.dt, unit)()
        columns.append(column.cast(part.dtype).alias(part.name))
    return columns
