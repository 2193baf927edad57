"""Several parts' readings as one, below each other, and some of its rows as a reading of their own."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.findings import Finding
from tabwash.core.frames import holds_numbers
from tabwash.core.messages import msg
from tabwash.io import Appearance, Conversion, Reading, ReadOptions, pinning, role_sentences, shared_zone
from tabwash.io.text.json_lines import IS_JSON
from tabwash.numerics.asof import places_in
from tabwash.partitioned.agreeing import SPELLINGS, Part, read_alike, read_part
from tabwash.partitioned.parts import Parts
from tabwash.partitioned.scratch import common_schema, conformed
from tabwash.profile import survey

# Of a sentence that each part says with its own numbers, only so many are repeated.
MOST_VARIANTS = 3


@dataclass(frozen=True, eq=False)
class Stack(Reading):
    """`lines` count within each part."""

    # By the part's name.
    first_rows: dict[str, int] = field(default_factory=dict)

    def with_files(self, entries: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
        """A log or findings, with the `file` of each entry that has a line. `sources` are their rows in this table."""
        rows = sources.fill_null(0).to_numpy()
        files = pl.Series(list(self.first_rows))[np.searchsorted(list(self.first_rows.values()), rows, "right") - 1]
        return entries.with_columns(file=pl.when(pl.col("line").is_not_null()).then(files))

    def at(self, rows: np.ndarray, table: pl.DataFrame, lines: np.ndarray, emptied: pl.DataFrame) -> Self:
        """For these ascending rows, whose cells come from elsewhere. `emptied` counts the whole table's rows."""
        cells = [one for one in self.conversions if one.row is not None]
        places, here = places_in(rows, np.array([one.row for one in cells], dtype=np.int64))
        moved = [one._replace(row=int(place)) for one, place, stays in zip(cells, places, here, strict=True) if stays]
        return replace(
            self,
            table=table,
            lines=lines,
            emptied=emptied.with_columns(row=pl.Series(np.searchsorted(rows, emptied["row"].to_numpy()))),
            conversions=[*(one for one in self.conversions if one.row is None), *moved],
            findings=findings_at(self.findings, rows),
            unfillable={
                why: {name: np.intersect1d(rows, some, return_indices=True)[1] for name, some in by_column.items()}
                for why, by_column in self.unfillable.items()
            },
        )

    def profiled(self, asked: ReadOptions) -> Self:
        """Roles, codes and the kinds of label show only across parts, as when each holds one station."""
        # Text with digits stays as the parts agreed, since that has decided how it was read.
        words = {column.name for column in self.table.select(pl.col(pl.String)) if _are_words(column)}
        kinds = {name: kind for name, kind in self.settled.kinds.items() if name not in words} | asked.kinds
        profile = survey(
            self.table,
            kinds=kinds,
            time=asked.time,
            by=asked.by,
            target=asked.target,
            units=self.units,
            quantities=asked.quantities,
        )
        kept = replace(self.settled, kinds=asked.kinds, quantities=asked.quantities, target=asked.target)
        settled = pinning(kept, self.table, profile)
        return replace(
            self, profile=profile, settled=settled, assumptions=[*self.assumptions, *role_sentences(profile)]
        )


def _are_words(column: pl.Series) -> bool:
    cells = column.drop_nulls().head(10_000)
    return 2 * cells.str.contains(r"^\D*$").sum() > len(cells)


def findings_at(findings: list[Finding], rows: np.ndarray) -> list[Finding]:
    """Their shares of these rows, by position. One on a whole column has a share in any rows."""
    shares = []
    for found in findings:
        places, here = places_in(rows, found.rows)
        if here.any() or not len(found.rows):
            replacements, bounds = (None if new is None else new[here] for new in (found.replacements, found.bounds))
            shares.append(replace(found, rows=places[here], replacements=replacements, bounds=bounds, evidence=None))
    return shares


def relocated(reading: Reading, to: Callable[[np.ndarray], np.ndarray], names: Mapping[str, str]) -> Reading:
    """All that it says of single cells, for a larger table in which they have these rows and column names."""

    def named(name: Any) -> Any:
        return names.get(name, name)

    def moved(cells: pl.DataFrame) -> pl.DataFrame:
        return cells.with_columns(row=pl.Series(to(cells["row"].to_numpy()), dtype=pl.Int64))

    looks = reading.appearance
    return replace(
        reading,
        emptied=moved(reading.emptied).with_columns(pl.col("column").replace(dict(names)) if names else "column"),
        units={named(name): unit for name, unit in reading.units.items()},
        conversions=[
            one._replace(column=named(one.column), row=None if one.row is None else int(to(np.array(one.row))))
            for one in reading.conversions
        ],
        findings=[
            replace(found, rows=to(found.rows), column=named(found.column), evidence=None) for found in reading.findings
        ],
        unfillable={
            why: {named(name): to(rows) for name, rows in by_column.items()}
            for why, by_column in reading.unfillable.items()
        },
        appearance=replace(
            looks,
            number_formats={named(name): way for name, way in looks.number_formats.items()},
            spellings={named(name): moved(cells) for name, cells in looks.spellings.items()},
            decimals={named(name): places for name, places in looks.decimals.items()},
        ),
    )


def combined(parts: Parts, named: Mapping[str, Reading]) -> Stack:
    """Of relocated readings, by file. The table, its lines, its options and its profile are still the first's."""
    readings = list(named.values())
    unfillable: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    conversions: dict[object, Conversion] = {}
    for reading in readings:
        for why, by_column in reading.unfillable.items():
            for name, rows in by_column.items():
                unfillable[why][name] = np.union1d(unfillable[why].get(name, rows), rows)
        for one in reading.conversions:
            # A column's conversion is told once, whatever its example. Rows that were set aside are each told.
            conversions.setdefault(one if one.column is None else (one.column, one.reason, one.row), one)
    first = Stack(**{one.name: getattr(readings[0], one.name) for one in fields(Reading)})
    return replace(
        first,
        name=parts.name,
        sheet=first.sheet if len({reading.sheet for reading in readings}) == 1 else None,
        format=first.format if parts.stay_apart or len({reading.format for reading in readings}) == 1 else "csv",
        emptied=pl.concat([reading.emptied for reading in readings]).sort("row", maintain_order=True),
        units={name: unit for reading in reversed(readings) for name, unit in reading.units.items()},
        conversions=list(conversions.values()),
        findings=[found for reading in readings for found in reading.findings],
        unfillable=dict(unfillable),
        appearance=Appearance.stacked([reading.appearance for reading in readings]),
        set_aside=[
            replace(aside, why=msg("{file}: {sentence}", file=label, sentence=aside.why))
            for label, reading in named.items()
            for aside in reading.set_aside
        ],
        assumptions=[*parts.notes, *_assumptions(named)],
    )


def read_stacked(parts: Parts, options: ReadOptions, sheet: str | None) -> Stack:
    def attempt(jobs: Mapping[int, ReadOptions]) -> dict[int, Part | InputError | None]:
        return {at: read_part(parts.items[at], parts.keys[at], own, sheet) for at, own in jobs.items()}

    return stack(parts, *read_alike(attempt, parts.labels, options), options).profiled(options)


def stack(parts: Parts, read: Mapping[int, Part], alone: Mapping[int, Part], options: ReadOptions) -> Stack:
    """Its profile is the first part's, until it is `profiled`."""
    named = {parts.labels[number]: part for number, part in read.items()}
    readings = [part.reading for part in read.values()]
    starts = np.cumsum([0, *(part.height for part in read.values())]).tolist()
    moved = (relocated(reading, partial(np.add, start), {}) for reading, start in zip(readings, starts, strict=False))
    whole, schema = combined(parts, dict(zip(named, moved, strict=True))), _schema(named)
    said = []
    if empty := [label for number, label in enumerate(parts.labels) if number not in read]:
        said.append(msg("Skipped, as they have no rows: {files}.", files=text.listing(empty)))
    if len(read) > 1:
        said.append(msg("{n:,} parts make one table: row counts across them, line within each.", n=len(read)))
    return replace(
        whole,
        table=pl.concat([conformed(table, schema) for table in _with_truths_alike(readings)], rechunk=True),
        lines=np.concatenate([reading.lines for reading in readings]),
        settled=_settled(readings, options),
        findings=[*_other_units(read, alone, parts.labels), *whole.findings],
        assumptions=[*said, *whole.assumptions],
        first_rows=dict(zip(named, starts, strict=False)),
    )


def _with_truths_alike(readings: list[Reading]) -> list[pl.DataFrame]:
    """True and false have no spelling of their own in a workbook, Parquet or JSON, so they take the text files'."""
    tables = [reading.table for reading in readings]
    is_text = [reading.format == "csv" and IS_JSON not in reading.assumptions for reading in readings]
    if all(is_text) or not any(is_text):
        return tables
    for column in tables[is_text.index(True)].select(pl.col(pl.String)):
        truths = column.filter(column.str.to_lowercase().is_in(["true", "false"]))
        if len(truths) and len(truths) == column.count():
            spelled = {word.lower(): word for word in truths.unique(maintain_order=True)}
            alike = pl.col(column.name).cast(pl.String).replace(spelled)
            tables = [table if own else table.with_columns(alike) for table, own in zip(tables, is_text, strict=True)]
    return tables


def _schema(parts: dict[str, Part]) -> pl.Schema:
    """A part in which a column is blank has no say in its type."""
    schema = {}
    for name, dtype in next(iter(parts.values())).reading.table.schema.items():
        holders = {
            part.reading.table.schema[name]: label for label, part in reversed(parts.items()) if part.known[name]
        }
        sorts = {_sort_of(dtype): label for dtype, label in holders.items()}
        if len(sorts) > 1 and not sorts.keys() <= {"numbers", "text"}:
            (one, here), (other, there), *_ = sorts.items()
            raise InputError(
                f"Column {name!r} holds {one} in {here}, but {other} in {there}. "
                f"Export them alike, or keep the column as it is written with --kind {name}=text."
            )
        types = list(holders) or [dtype]
        if len({getattr(one, "time_zone", None) for one in types}) > 1:
            types = [pl.Datetime("us", shared_zone([part.ends[name] for part in parts.values() if part.known[name]]))]
        schema[name] = types[0] if len(types) == 1 else common_schema([pl.Schema({name: one}) for one in types])[name]
    return pl.Schema(schema)


def _sort_of(dtype: pl.DataType) -> str:
    if dtype in (pl.Date, pl.Datetime):
        return "times with an offset" if getattr(dtype, "time_zone", None) else "dates or times without an offset"
    if holds_numbers(dtype):
        return "numbers"
    return "text" if dtype in (pl.String, pl.Categorical, pl.Enum) else f"values of type {dtype.base_type()}"


def _settled(readings: list[Reading], options: ReadOptions) -> ReadOptions:
    """What the parts spell differently is not pinned: each later file is then read by its own evidence."""

    def shared(setting: str) -> dict[str, str]:
        ways = defaultdict(set)
        for reading in readings:
            for name, way in getattr(reading.settled, setting).items():
                ways[name].add(way)
        return {name: some.pop() for name, some in ways.items() if len(some) == 1}

    orders = {reading.settled.dates for reading in readings} - {None}
    pins = {setting: shared(setting) for setting in ("kinds", *SPELLINGS)}
    return replace(options, **pins, dates=orders.pop() if len(orders) == 1 else None)  # type: ignore[arg-type]


def _other_units(read: Mapping[int, Part], alone: Mapping[int, Part], labels: list[str]) -> list[Finding]:
    """For each column whose unit differs between parts, unless the reader could convert it."""
    givers: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, part in alone.items():
        for name, unit in part.reading.units.items():
            givers[name][unit].append(number)
    findings = []
    for name, by_unit in givers.items():
        usual, *others = sorted(by_unit, key=lambda unit: -sum(alone[at].known.get(name, 0) for at in by_unit[unit]))
        for unit in others:
            lost = any(read[at].known.get(name) != alone[at].known.get(name) for at in by_unit[unit])
            if lost or any(read[at].reading.units.get(name) == unit for at in by_unit[unit]):
                reason = msg(
                    "{column} is in {unit} in {files}, but in {usual} in {others}",
                    column=name,
                    unit=unit,
                    files=text.listing([labels[at] for at in by_unit[unit]], 3),
                    usual=usual,
                    others=text.listing([labels[at] for at in by_unit[usual]], 3),
                )
                findings.append(
                    Finding(np.empty(0, np.intp), name, "text", reason, "error", 100.0, unit, actionable=False)
                )
    return findings


def _assumptions(parts: Mapping[str, Reading]) -> list[str]:
    """What was assumed of each part's text. A sentence names its parts, unless it holds for all."""
    sayers = defaultdict(list)
    for label, reading in parts.items():
        of_roles = role_sentences(reading.profile)
        for sentence in dict.fromkeys(reading.assumptions):
            if sentence not in of_roles:
                sayers[sentence].append(label)
    variants = defaultdict(list)
    for sentence, labels in sayers.items():
        named = msg("{file}: {sentence}", file=text.listing(labels, 3), sentence=sentence)
        is_general = len(labels) == len(parts)
        variants[sentence if is_general else getattr(sentence, "id", sentence)].append(
            sentence if is_general else named
        )
    return [sentence for some in variants.values() for sentence in some[:MOST_VARIANTS]]
