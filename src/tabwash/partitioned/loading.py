"""Read every part the same way, and store it typed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.frames import adapt
from tabwash.io import Reading, ReadOptions, read
from tabwash.partitioned.parts import Parts
from tabwash.partitioned.scratch import LINE, ROW, common_schema, conformed, get, put
from tabwash.partitioned.workers import Workers


@dataclass(frozen=True)
class Stored:
    """A table's typed parts in the scratch folder."""

    scratch: Path
    schema: pl.Schema
    # The number of each part's first row, and last the number of rows.
    starts: list[int]

    @property
    def height(self) -> int:
        return self.starts[-1]

    @property
    def numbers(self) -> range:
        return range(len(self.starts) - 1)

    def part(self, number: int, columns: list[str] | None = None) -> pl.DataFrame:
        """With ROW and LINE as its last columns."""
        frame = get(self.scratch, "typed", number, None if columns is None else [*columns, LINE])
        rows = pl.Series(ROW, np.arange(self.starts[number], self.starts[number + 1]))
        return pl.DataFrame([*conformed(frame, self.schema), rows, frame[LINE]])

    def emptied(self, number: int) -> pl.DataFrame:
        return get(self.scratch, "emptied", number).with_columns(pl.col("row") + self.starts[number])


@dataclass(frozen=True)
class _Part:
    # With its table and cells cut to no rows.
    reading: Reading
    height: int
    known: dict[str, int]


def load(parts: Parts, options: ReadOptions, workers: Workers, scratch: Path) -> tuple[Stored, Reading]:
    """The stored parts, and a reading without rows that says how they were read."""

    def attempt(numbers: list[int], options: ReadOptions) -> dict[int, _Part | InputError]:
        jobs = [(parts.items[number], number, options, scratch) for number in numbers]
        return dict(zip(numbers, workers.map(_store, jobs, "Reading"), strict=True))

    answers = attempt(list(range(len(parts.items))), options)
    good = [part for part in answers.values() if isinstance(part, _Part)]
    if good:
        # One part may be too short to settle a kind or the order of day and month; together they can.
        agreed = _agree(good, options)
        answers |= attempt([number for number, part in answers.items() if not _conforms(part, agreed)], agreed)
    loaded = [_checked(parts, number, part, good) for number, part in answers.items()]
    schema = common_schema([part.reading.table.schema for part in loaded])
    starts = np.cumsum([0, *(part.height for part in loaded)]).tolist()
    settled = [part.reading.settled for part in loaded]
    time, by = (
        Counter(tuple(getattr(one, role) or ()) for one in settled).most_common(1)[0][0] for role in ("time", "by")
    )
    set_aside = [
        type(aside)(aside.line, aside.text, f"{parts.label(number)}: {aside.why}")
        for number, part in enumerate(loaded)
        for aside in part.reading.set_aside
    ]
    settled_here = replace(settled[0], kinds=agreed.kinds, formats=agreed.formats, time=list(time), by=list(by))
    return Stored(scratch, schema, starts), replace(
        loaded[0].reading, name=parts.name, set_aside=set_aside, settled=settled_here
    )


def _store(item: Any, number: int, options: ReadOptions, scratch: Path) -> _Part | InputError:
    try:
        reading, *other_sheets = read(item if isinstance(item, Path) else adapt(item, time_index=True).frame, options)
        if other_sheets:
            raise InputError(f"{reading.name} has several filled sheets. Choose one with --sheet.")
    except InputError as error:
        return error
    table = reading.table
    put(table.with_columns(pl.Series(LINE, reading.lines, dtype=pl.Int64)), scratch, "typed", number)
    put(reading.emptied, scratch, "emptied", number)
    bare = replace(reading, table=table.clear(), lines=reading.lines[:0], emptied=reading.emptied.clear())
    return _Part(bare, table.height, {column.name: column.count() for column in table})


def _agree(parts: list[_Part], options: ReadOptions) -> ReadOptions:
    """Each column's kind and time format by a vote of its values. Codes such as 007 in any part make it an id."""
    votes: dict[str, dict[str, Counter[str]]] = {"kinds": defaultdict(Counter), "formats": defaultdict(Counter)}
    for part in parts:
        for setting, ballots in votes.items():
            for name, choice in getattr(part.reading.settled, setting).items():
                written_code = choice == "id" and part.reading.table.schema.get(name) == pl.String
                ballots[name][choice] += part.known.get(name, 0) * (10**9 if written_code else 1)
    kinds, formats = (
        {name: count.most_common(1)[0][0] for name, count in ballots.items()} for ballots in votes.values()
    )
    return replace(
        options, kinds=kinds, formats={name: way for name, way in formats.items() if kinds.get(name) == "time"}
    )


def _conforms(part: _Part | InputError, agreed: ReadOptions) -> bool:
    if isinstance(part, InputError):
        return False
    settled = part.reading.settled
    return settled.kinds.items() <= agreed.kinds.items() and settled.formats.items() <= agreed.formats.items()


def _checked(parts: Parts, number: int, part: _Part | InputError, good: list[_Part]) -> _Part:
    if isinstance(part, InputError):
        raise part
    if odd := sorted(set(part.known) ^ set(good[0].known)):
        raise InputError(
            f"{parts.label(number)} and {good[0].reading.name} differ in the columns {text.listing(odd)}. "
            "The parts of a table must have the same columns."
        )
    return part
