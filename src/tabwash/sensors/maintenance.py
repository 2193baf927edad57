"""A maintenance log as visits: when each began and ended, whom it concerned, and what was measured at it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.core.errors import InputError
from tabwash.core.frames import adapt
from tabwash.core.table import Table
from tabwash.io import ReadOptions, read
from tabwash.profile import names
from tabwash.profile.units import Label

_NUMBERS = {
    "before": re.compile(r"^(before|pre|as found|vorher)\b|(校准|校正|标定|清洗|维护)前"),
    "after": re.compile(r"^(after|post|as left|nachher)\b|(校准|校正|标定|清洗|维护)后"),
    "reference": re.compile(r"^(reference|ref|standard|true|referenz)\b|标准|参考|参比"),
    "jump": re.compile(r"^(jump|gap|correction)\b|修正"),
}
# Elsewhere in a name these words count only as a pair, such as 换膜前 and 换膜后: 当前值 is the present value.
_PAIRED = re.compile(r"\b(before|pre)\b|前"), re.compile(r"\b(after|post)\b|后")
_SENSOR = re.compile(r"^(column|sensor|variable|parameter|probe)s?$|传感器|参数|指标")


@dataclass(frozen=True, eq=False)
class Visits:
    # In the unit of `times_of`.
    starts: np.ndarray
    ends: np.ndarray
    # By a key of `_NUMBERS`; NaN where the log is silent.
    numbers: dict[str, np.ndarray]
    # For each visit, the sensors that it names; none for all.
    sensors: list[list[str]]
    # By group column, each visit's label; null for all.
    groups: dict[str, pl.Series]

    def to_sensor(self, sensor: str) -> np.ndarray:
        return np.array([not named or sensor in named for named in self.sensors], dtype=bool)

    def to_series(self, table: Table, row: int) -> np.ndarray:
        """Which visits concern the series that this row belongs to."""
        is_own = np.ones(len(self.starts), dtype=bool)
        for name, labels in self.groups.items():
            label = clock.label_text(table.frame[name][row : row + 1])
            is_own &= (labels == label).fill_null(labels.is_null()).to_numpy()
        return is_own


def visits_in(log: Any, table: Table) -> Visits:
    """`log` is a file, a frame, a list of rows by name, or a list of starts or of (start, end) pairs."""
    (reading, *_) = read(Path(log) if isinstance(log, str | Path) else _frame(log), ReadOptions(time=[], by=[]))
    place, frame = f"Drift: {reading.name if isinstance(log, str | Path) else 'the log'}", reading.table
    roles = _roles([column.name for column in frame if column.dtype.is_numeric()])
    numbers = {role: frame[roles[role]] if role in roles else pl.Series([None] * len(frame)) for role in _NUMBERS}
    spare = frame.drop([*roles.values(), *(name for name in table.by if name in frame)])
    starts, ends = _spans(spare, table, place)
    for problem, rows in (("has no start", np.isnan(starts)), ("ends before it starts", ends < starts)):
        if rows.any():
            raise InputError(f"{place}, line {reading.lines[rows.argmax()]}: the visit {problem}. Correct its time.")
    sensors = _sensors(spare, table, place, reading.lines)
    has_number = np.any([column.is_not_null().to_numpy() for column in numbers.values()], axis=0)
    if len(table.columns) > 1 and any(
        told and len(named) != 1 for told, named in zip(has_number, sensors, strict=True)
    ):
        raise InputError(f"{place} gives readings, but not of which sensor. Add a column `sensor`, or set `columns`.")
    groups = {name: clock.label_text(frame[name]) for name in table.by if name in frame}
    return Visits(starts, ends, {role: c.cast(pl.Float64).to_numpy() for role, c in numbers.items()}, sensors, groups)


def _roles(columns: list[str]) -> dict[str, str]:
    """The column that holds each of the numbers. None holds two."""
    words = {name: names.words_of(name) for name in columns}
    before, after = ({side.sub("", own): name for name, own in words.items() if side.search(own)} for side in _PAIRED)
    roles = next(({"before": before[stem], "after": after[stem]} for stem in before if stem in after), {})
    for role, pattern in _NUMBERS.items():
        for name in (name for name in columns if pattern.search(words[name]) and name not in roles.values()):
            roles.setdefault(role, name)
    return roles


def _frame(log: Any) -> pl.DataFrame:
    if not isinstance(log, Sequence):
        return adapt(log, time_index=False).frame
    rows = [
        row if isinstance(row, dict) else dict(zip(("start", "end"), np.ravel(row).tolist(), strict=False))
        for row in log
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _spans(frame: pl.DataFrame, table: Table, place: str) -> tuple[np.ndarray, np.ndarray]:
    """The first two times of each row. A visit with a date alone takes that whole day."""
    is_dated = table.stamps is not None and table.stamps.dtype == pl.Datetime
    times: list[pl.Series] = []
    day: pl.Series | None = None
    for column in frame:
        if column.dtype == pl.Time and day is not None:
            times = [
                *(known for known in times if known is not day),
                day.cast(pl.Datetime("us")) + column.cast(pl.Duration("us")),
            ]
        elif (
            column.dtype in (pl.Date, pl.Datetime) if is_dated else column.dtype.is_numeric() or column.dtype == pl.Time
        ):
            times.append(column)
            day = column if column.dtype == pl.Date else day
    if not times:
        raise InputError(
            f"{place} has no column of {'dates' if is_dated else 'times'}. Give each visit's start and end."
        )
    starts, ends = (_as_moments(column, table.zone) for column in (times[0], times[:2][-1]))
    if times[0].dtype == pl.Time and table.stamps is not None and table.frame[table.time[0]].dtype == pl.Time:
        starts, ends = (_overnight(moments, table.stamps.drop_nulls().to_numpy()) for moments in (starts, ends))
    return starts, np.where(np.isnan(ends), starts, ends) + max(clock.DAY - table.timeline.step, 0) * (
        times[:2][-1].dtype == pl.Date
    )


def _overnight(moments: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """A log of clock times that runs through midnight counts its morning from the day before, and so must visits."""
    if stamps.max(initial=0) < clock.DAY:
        return moments
    return moments + clock.DAY * (moments < (stamps.min() + stamps.max() - clock.DAY) / 2)


def _as_moments(column: pl.Series, zone: str | None) -> np.ndarray:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    if column.dtype == pl.Time:
        return column.to_physical().to_numpy() / 1e9
    if getattr(column.dtype, "time_zone", None):
        column = (column.dt.convert_time_zone(zone) if zone else column).dt.replace_time_zone(None)
    return column.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def _sensors(frame: pl.DataFrame, table: Table, place: str, lines: np.ndarray) -> list[list[str]]:
    """From the column that is named for it, or whose cells are the table's column names."""
    # A technician leaves out the unit, which will do if it still tells the columns apart.
    bare = {name: Label.of(name).words for name in table.frame.columns}
    known = {words: name for name, words in bare.items() if list(bare.values()).count(words) == 1}
    known |= {name.casefold(): name for name in table.frame.columns}

    def listed(cell: str | None) -> list[str]:
        whole = (cell or "").strip().casefold()
        parts = [whole] if whole in known else re.split(r"\s*[,;+，；、]\s*", whole)
        return [part for part in parts if part not in ("", "all", "全部")]

    for column in (column for column in frame if column.dtype in (pl.String, pl.Categorical)):
        cells = [listed(cell) for cell in column]
        unknown = [
            (line, part) for line, parts in zip(lines, cells, strict=True) for part in parts if part not in known
        ]
        if any(cells) and not unknown:
            return [[known[part] for part in parts] for parts in cells]
        if unknown and names.says(_SENSOR, column.name):
            raise InputError(
                f"{place}, line {unknown[0][0]}: the table has no column {unknown[0][1]!r}. "
                f"Name one of {text.listing(table.columns, 20)}, or leave {column.name} blank for all."
            )
    return [[] for _ in range(frame.height)]
