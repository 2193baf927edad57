"""Several loggers' files as one reading, side by side by time."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.io import Reading, ReadOptions
from tabwash.partitioned.agreeing import SPELLINGS, read_part
from tabwash.partitioned.parts import Parts
from tabwash.partitioned.stacking import Stack, combined, relocated

_BY_COLUMN = ("kinds", "quantities", *SPELLINGS)


@dataclass(frozen=True, eq=False)
class Join(Stack):
    """`lines` are those of the first file that has each row."""

    # By file: its columns in the table, and its line for each row of the table, or 0.
    columns_of: dict[str, list[str]] = field(default_factory=dict)
    lines_of: dict[str, np.ndarray] = field(default_factory=dict)

    def with_files(self, entries: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
        """Each cell has the line of its column's file, or none where that file has no such row."""
        rows, placed = sources.fill_null(0).to_numpy(), entries["line"].is_not_null().to_numpy()
        files, lines = np.full(entries.height, None), np.zeros(entries.height, np.int64)
        shared = ~entries["column"].is_in([name for some in self.columns_of.values() for name in some]).fill_null(False)
        for label, names in reversed(self.columns_of.items()):
            own = self.lines_of[label][np.where(placed, rows, 0)]
            is_its = placed & (own > 0) & (shared | entries["column"].is_in(names).fill_null(False)).to_numpy()
            files[is_its], lines[is_its] = label, own[is_its]
        return entries.with_columns(
            line=pl.Series(lines).replace(0, None), file=pl.Series(list(files), dtype=pl.String)
        )

    def line_of(self, row: int, column: str | None) -> dict[str, Any]:
        schema = pl.Schema({"row": pl.Int64, "line": pl.Int64, "column": pl.String})
        entry = pl.DataFrame([(row, int(self.lines[row]), column)], schema, orient="row")
        return self.with_files(entry, entry["row"]).row(0, named=True)


def read_joined(parts: Parts, options: ReadOptions, sheet: str | None) -> Join:
    """`options.joined` holds the names of an earlier join, if there was one. Files are matched by position."""
    from tabwash.rows.joining import Log, side_by_side

    pinned = options.joined or None
    # A reference that came last may be left out on replay.
    if not (0 < len(parts.items) <= len(pinned) if pinned else len(parts.items) > 1):
        wanted = (
            f"The recipe joins {len(pinned)} files, in the order of the fit" if pinned else "--join needs two files"
        )
        raise InputError(f"{wanted}, but got {text.listing(parts.labels) or 'a frame'}.")
    readings = [_read(parts, at, options, sheet) for at in range(len(parts.items))]
    logs = [
        Log(label, one.table, one.profile.time, one.profile.by)
        for label, one in zip(parts.labels, readings, strict=True)
    ]
    joined = side_by_side(logs, pinned)
    names = [own | dict.fromkeys(log.time, joined.time[0]) for own, log in zip(joined.names, logs, strict=True)]
    if not pinned and any(new in options.kinds for own in joined.names for old, new in own.items() if old != new):
        # A kind was given for a name that only the join has made.
        return read_joined(parts, replace(options, joined=names, time=None), sheet)
    moved = [
        relocated(reading, rows.__getitem__, own)
        for reading, rows, own in zip(readings, joined.rows, names, strict=True)
    ]
    lines_of = {label: np.zeros(joined.table.height, np.int64) for label in parts.labels}
    lines = np.zeros(joined.table.height, np.int64)
    for label, reading, rows in reversed(list(zip(parts.labels, readings, joined.rows, strict=True))):
        lines_of[label][rows] = lines[rows] = reading.lines
    whole = combined(parts, dict(zip(parts.labels, moved, strict=True)))
    pins: dict[str, Any] = {setting: dict(getattr(options, setting)) for setting in ("kinds", *SPELLINGS)}
    for at, (reading, own) in enumerate(zip(readings, joined.names, strict=True)):
        for setting, by_name in pins.items():
            known = own | {name: _time_pin(at, name) for name in reading.profile.time if setting != "kinds"}
            by_name |= {known[name]: way for name, way in getattr(reading.settled, setting).items() if name in known}
    return replace(
        Join(**{one.name: getattr(whole, one.name) for one in fields(Stack)}),
        table=joined.table,
        lines=lines,
        settled=replace(options, **pins, joined=names),
        unfillable=whole.unfillable | joined.not_due,
        assumptions=[*whole.assumptions, *joined.assumptions],
        columns_of={label: list(own.values()) for label, own in zip(parts.labels, joined.names, strict=True)},
        lines_of=lines_of,
    ).profiled(replace(options, time=joined.time, by=joined.by))


def _time_pin(at: int, name: str) -> str:
    """Each file spells the one time column its own way, so each has its own entry among the formats."""
    return f"file {at + 1}: {name}"


def _read(parts: Parts, at: int, options: ReadOptions, sheet: str | None) -> Reading:
    """With the options by the file's own names for its columns."""

    def read(own: ReadOptions) -> Reading:
        part = read_part(parts.items[at], {}, own, sheet)
        if part is None or isinstance(part, InputError):
            raise part or InputError(f"{parts.labels[at]} has no rows to join.")
        return part.reading

    names = options.joined[at] if options.joined else {}
    time = [old for old, new in names.items() if new in (options.time or [])]
    known = names | {name: _time_pin(at, name) for name in time}
    settings: dict[str, Any] = {}
    for setting in _BY_COLUMN:
        given = getattr(options, setting)
        settings[setting] = given | {old: given[new] for old, new in known.items() if new in given}
    own = replace(options, **settings, time=time or None, target=None, joined=None)
    reading = read(own)
    # Names that the user typed need not be in every file.
    time = time or [name for name in options.time or [] if name in reading.table.columns]
    target = next((name for name in reading.table.columns if names.get(name, name) == options.target), None)
    if target or (time and time != reading.profile.time):
        return read(replace(own, time=time or None, target=target))
    return reading
