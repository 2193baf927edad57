from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.core import clock, text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table

Part = Literal[
    "elapsed",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "day_of_year",
    "weekday",
    "weekend",
    "hour",
    "minute",
    "second",
]

_CLOCK = ("hour", "minute", "second")
_CALENDAR = ("year", "quarter", "month", "week", "day", "day_of_year", "weekday", "weekend")
_PERIODS = {
    "quarter": 4,
    "month": 12,
    "week": 53,
    "day_of_year": 366,
    "weekday": 7,
    "hour": 24,
    "minute": 60,
    "second": 60,
}
# The days that each part takes to come round, less a little for the last step, which the data need not hold.
_CYCLE_DAYS = {
    "quarter": 270,
    "month": 330,
    "week": 355,
    "day_of_year": 355,
    "day": 27,
    "weekday": 6,
    "weekend": 6,
    "hour": 0.9,
}
_NAMES = {
    "year": msg("year"),
    "quarter": msg("quarter"),
    "month": msg("month"),
    "week": msg("week"),
    "day": msg("day"),
    "day_of_year": msg("day of year"),
    "weekday": msg("weekday"),
    "weekend": msg("weekend"),
    "hour": msg("hour"),
    "minute": msg("minute"),
    "second": msg("second"),
}
_USUAL = ("year", "month", "day", "weekday", "hour", "minute")


class DateParts(ExpandingTransformer):
    """Turn dates and times into numbers: COLUMN_year, COLUMN_month and so on.

    Parts follow the local clock. Weeks are ISO weeks and Monday is 1. elapsed counts days since 1970, since
    midnight for a time of day, and is the number itself for a time given as a number. A `time` of several
    columns is read as one, and its parts are named time_year and so on.

    Parameters:
        parts: Any of elapsed, year, quarter, month, week, day, day_of_year, weekday, weekend, hour, minute and
            second; those that a column cannot have are left out. By default year, month, day and weekday, with
            hour and minute if the fitted times have any.
        cyclic: Give each part that wraps around as a sine and a cosine, so that December lies next to January.
        whole_cycles: Leave out a part whose cycle the fitted times do not span, such as the month in ten weeks of
            data. A model could only guess at the rest of it.
        keep: Keep the original columns too.

    >>> import datetime
    >>> DateParts().fit_transform(pl.DataFrame({"sold": [datetime.date(2024, 3, 1)]})).to_dicts()
    [{'sold_year': 2024, 'sold_month': 3, 'sold_day': 1, 'sold_weekday': 5}]
    """

    parts: Part | Sequence[Part] | None = None
    cyclic: bool = False
    whole_cycles: bool = False
    keep: bool = False

    takes = frozenset({"time"})
    context = frozenset({"time"})
    transforms_time = True

    def _fit(self, table: Table) -> None:
        # Each time is known by its first column.
        self.times_ = {name: [name] for name in table.columns if name not in table.time}
        if table.time:
            self.times_[table.time[0]] = table.time
        self.parts_ = {source: self._parts_of(self._stamps(table, source)) for source in self.times_}
        wanted = {}
        for source, parts in self.parts_.items():
            stem = source if len(self.times_[source]) == 1 else "time"
            wanted[source] = [f"{stem}_{part}{wave}" for part in parts for wave in self._waves(part)]
        self._name_columns(wanted)

    def _stamps(self, table: Table, source: str) -> pl.Series:
        names, column = self.times_[source], table.frame[source]
        if len(names) > 1:
            return clock.stamps(table.frame, names)
        if column.dtype.is_temporal() or (source in table.time and column.dtype.is_numeric()):
            return column
        if column.null_count() == len(column):
            return pl.repeat(None, len(column), dtype=pl.Datetime, eager=True)
        raise InputError(f"DateParts: column {source!r} must hold dates or times. Parse it first, or leave it out.")

    def _parts_of(self, stamps: pl.Series) -> list[str]:
        possible = {"elapsed", *_possible(stamps)}
        if self.parts is not None:
            asked = [self.parts] if isinstance(self.parts, str) else self.parts
            parts: list[str] = [part for part in dict.fromkeys(asked) if part in possible]
            if not parts:
                raise InputError(
                    f"DateParts: {stamps.name!r} has none of those parts, only {text.listing(sorted(possible), 12)}."
                )
        else:
            usual = [part for part in _USUAL if part in possible]
            parts = [part for part in usual if part not in _CLOCK or (_part(stamps, part) > 0).any()]
        if self.whole_cycles and stamps.count():
            span = np.ptp(_elapsed(stamps).drop_nulls().to_numpy())
            parts = [part for part in parts if span >= _CYCLE_DAYS.get(part, 0)]
        return parts or ["elapsed"]

    def _waves(self, part: str) -> tuple[str, ...]:
        return ("_sin", "_cos") if self.cyclic and part in _PERIODS else ("",)

    def _make(self, table: Table, source: str) -> Iterator[pl.Series]:
        stamps = self._stamps(table, source)
        # A later file may hold only midnights, and so be read as dates.
        stamps = stamps.cast(pl.Datetime("us")) if stamps.dtype == pl.Date else stamps
        for part in self.parts_[source]:
            if part == "elapsed":
                yield _elapsed(stamps)
            elif part not in _possible(stamps):
                raise InputError(
                    f"DateParts: {source!r} had a {part} at fit, but has none now. Pass the same kind of time."
                )
            elif len(self._waves(part)) == 1:
                yield _part(stamps, part).cast(pl.Int64)
            else:
                angles = _part(stamps, part).cast(pl.Float64) * (2 * np.pi / _PERIODS[part])
                # Rounded, so that sin(pi) is 0 and no later step scales its rounding error up.
                yield from (angles.sin().round(12) + 0.0, angles.cos().round(12) + 0.0)

    def _meanings(self, source: str) -> list[str]:
        time = text.listing(self.times_[source])
        waves = {
            "": lambda part: msg("the {part} of {time}", part=part, time=time),
            "_sin": lambda part: msg("the {part} of {time}, as a sine", part=part, time=time),
            "_cos": lambda part: msg("the {part} of {time}, as a cosine", part=part, time=time),
        }
        return [
            msg("{time} as one rising number", time=time) if part == "elapsed" else waves[wave](_NAMES[part])
            for part in self.parts_[source]
            for wave in self._waves(part)
        ]

    def _notes(self, table: Table) -> list[str]:
        return [] if self.times_ else [msg("DateParts found no dates. Name them in `columns` or with --time.")]

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs: dict[str, list[pl.Series]] = {} if self.keep else {name: [] for name in self.time_}
        for source, made in self._made(table).items():
            outputs[source] = [table.frame[source], *made] if self.keep else made
        return self._replace(table.frame, outputs)

    def _names_out(self, names: list[str]) -> list[str]:
        gone = set() if self.keep else {*self.times_, *self.time_}
        # A pandas time index counts as a last column.
        sources = [*names, *(source for source in self.outputs_ if source not in names)]
        return [
            new
            for name in sources
            for new in [name, *self.outputs_.get(name, [])]
            if new != name or (name in names and name not in gone)
        ]


def _part(stamps: pl.Series, part: str) -> pl.Series:
    if part == "weekend":
        return stamps.dt.weekday() >= 6
    return getattr(stamps.dt, "ordinal_day" if part == "day_of_year" else part)()


def _possible(stamps: pl.Series) -> set[str]:
    dated, timed = stamps.dtype in (pl.Date, pl.Datetime), stamps.dtype in (pl.Time, pl.Datetime)
    return {*(_CALENDAR if dated else ()), *(_CLOCK if timed else ())}


def _elapsed(stamps: pl.Series) -> pl.Series:
    if stamps.dtype.is_numeric():
        return stamps.cast(pl.Float64)
    if stamps.dtype in (pl.Date, pl.Datetime):
        return stamps.dt.epoch("us") / clock.MICROSECONDS_PER_DAY
    return stamps.cast(pl.Duration("us")).dt.total_microseconds() / clock.MICROSECONDS_PER_DAY
