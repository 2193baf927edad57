"""Read every part the same way, and store it typed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.io import Appearance, ReadOptions
from tabwash.partitioned.agreeing import Answer, Part, read_alike, read_part
from tabwash.partitioned.parts import Parts
from tabwash.partitioned.scratch import LINE, ROW, conformed, get, put
from tabwash.partitioned.stacking import Stack, stack
from tabwash.partitioned.workers import Workers

_SPELLINGS = pl.Schema({"row": pl.Int64, "value": pl.Float64, "text": pl.String, "column": pl.String})


@dataclass(frozen=True)
class Stored:
    """A table's typed parts in the scratch folder."""

    scratch: Path
    schema: pl.Schema
    # The number of each part's first row, and last the number of rows.
    starts: list[int]
    # The number that each part is filed under. Those without rows are left out.
    filed: list[int]
    # Without the spellings, which lie with each part.
    looks: Appearance
    # The columns that tell series apart within most parts, or None if the rows are in no series.
    series_by: list[str] | None

    @property
    def height(self) -> int:
        return self.starts[-1]

    @property
    def numbers(self) -> range:
        return range(len(self.filed))

    def part_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def part(self, number: int, columns: list[str] | None = None) -> pl.DataFrame:
        """With ROW and LINE as its last columns."""
        frame = get(self.scratch, "typed", self.filed[number], None if columns is None else [*columns, LINE])
        rows = pl.Series(ROW, np.arange(self.starts[number], self.starts[number + 1]))
        return pl.DataFrame([*conformed(frame, self.schema), rows, frame[LINE]])

    def emptied(self, number: int) -> pl.DataFrame:
        return get(self.scratch, "emptied", self.filed[number]).with_columns(pl.col("row") + self.starts[number])

    def appearance(self, number: int) -> Appearance:
        """By the part's own rows."""
        cells = get(self.scratch, "spellings", self.filed[number]).partition_by(
            "column", include_key=False, as_dict=True
        )
        return replace(self.looks, spellings={str(name): some for (name,), some in cells.items()})


def load(
    parts: Parts, options: ReadOptions, sheet: str | None, workers: Workers, scratch: Path
) -> tuple[Stored, Stack]:
    """The stored parts, and a reading without rows that says how they were read."""

    def attempt(asked: Mapping[int, ReadOptions]) -> dict[int, Answer]:
        jobs = [(parts.items[at], at, parts.keys[at], own, sheet, scratch) for at, own in asked.items()]
        return dict(zip(asked, workers.map(_store, jobs, "Reading") if jobs else [], strict=True))

    read, alone = read_alike(attempt, parts.labels, options)
    bare = stack(parts, read, alone, options)
    starts = np.cumsum([0, *(part.height for part in read.values())]).tolist()
    profiles = (part.reading.profile for part in read.values())
    by = Counter(tuple(one.by) if one.time else None for one in profiles).most_common(1)[0][0]
    return Stored(scratch, bare.table.schema, starts, list(read), bare.appearance, None if by is None else [*by]), bare


def _store(
    item: Any, number: int, keys: dict[str, Any], options: ReadOptions, sheet: str | None, scratch: Path
) -> Answer:
    part = read_part(item, keys, options, sheet)
    if not isinstance(part, Part):
        return part
    reading = part.reading
    spellings = [cells.with_columns(column=pl.lit(name)) for name, cells in reading.appearance.spellings.items()]
    put(reading.table.with_columns(pl.Series(LINE, reading.lines, dtype=pl.Int64)), scratch, "typed", number)
    put(reading.emptied, scratch, "emptied", number)
    put(pl.concat([_SPELLINGS.to_frame(), *spellings]), scratch, "spellings", number)
    bare = replace(
        reading,
        table=reading.table.clear(),
        lines=reading.lines[:0],
        emptied=reading.emptied.clear(),
        appearance=reading.appearance.at(None),
    )
    return replace(part, reading=bare)
