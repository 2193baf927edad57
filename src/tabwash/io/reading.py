"""A file or a frame to a typed table, with its profile and all that was assumed on the way."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError, naming, suggest
from tabwash.core.findings import Finding
from tabwash.core.marks import Cells
from tabwash.core.messages import msg
from tabwash.io import limits
from tabwash.io.appearance import Appearance
from tabwash.io.escaping import unescape_text
from tabwash.io.grid import ANOTHER_TABLE, SECOND_HEADER, SUBTOTAL, TOTALS, Grid, NoRowsError, SetAside
from tabwash.io.layout.table import Layout, lay_out, set_aside_sentences
from tabwash.io.options import ReadOptions
from tabwash.io.parquet import PANDAS_INDEX, foreign_as_text
from tabwash.io.sources import load
from tabwash.io.types.columns import NUMBER_FORMAT, Columns, Conversion, type_columns
from tabwash.io.types.spellings import fixed_decimals, odd_spellings
from tabwash.io.types.typed import Context, Typed
from tabwash.profile import Profile, survey

_NOTES_ROWS = 30  # a sheet of one column of sentences and no more rows is a cover, if other sheets hold tables
_LEAST_VALUES = 3


@dataclass(frozen=True, eq=False)
class Reading:
    # Typed, with null for gaps. The sentinels are still in it.
    table: pl.DataFrame
    # The source line of each row. In a frame or a Parquet file, its position from 1.
    lines: np.ndarray
    # row, column, old, stray: each text that became null. Markers such as NA are not stray; <0.5 and 12kg are.
    emptied: pl.DataFrame
    profile: Profile
    assumptions: list[str]
    set_aside: list[SetAside]
    units: dict[str, str]
    name: str
    sheet: str | None
    # The output format that matches the input: csv, xlsx or parquet.
    format: str
    # What replay must keep pinned.
    settled: ReadOptions
    # Each conversion of a column, or of cells, which the log lists with the action `read`.
    conversions: list[Conversion] = field(default_factory=list)
    # What the reader found wrong, beyond stray text.
    findings: list[Finding] = field(default_factory=list)
    # Blanks that are no gaps, by a message on why: the rest of a merged cell, a formula without its result.
    unfillable: dict[str, Cells] = field(default_factory=dict)
    # The columns whose decimal mark nothing but custom settled, so that another part's cells may overrule it.
    guessed_marks: list[str] = field(default_factory=list)
    # For `write_table`.
    appearance: Appearance = field(default_factory=Appearance)

    def line_of(self, row: int, column: str | None) -> dict[str, Any]:
        """Where a cell is in the input, as the findings give it."""
        return {"row": row, "line": int(self.lines[row])}

    def open_kinds(self, pinned: ReadOptions) -> dict[str, str]:
        """Of the columns that a cell or two give a kind today, and that may hold anything tomorrow."""
        unpinned = (column for column in self.table if column.name not in pinned.kinds and column.count())
        return {column.name: self.profile.kinds[column.name] for column in unpinned if not _shows(column, self.profile)}


def read(source: str | Path | pl.DataFrame, options: ReadOptions | None = None) -> list[Reading]:
    """One reading for each filled sheet of a workbook, and one for anything else.

    >>> reading, = read(pl.DataFrame({"weight": ["1,5", "2,25", "NA"]}))
    >>> reading.table["weight"].to_list(), reading.emptied.rows()
    ([1.5, 2.25, None], [(2, 'weight', 'NA', False)])
    """
    options = options or ReadOptions()
    if isinstance(source, pl.DataFrame):
        return [_read_frame(source, options, "table", "csv")]
    path = Path(source)
    with naming(path.name or str(path)):
        loaded = load(path, options)
        if isinstance(loaded, pl.DataFrame):
            return [_read_frame(loaded, options, path.name, "parquet")]
        if len(loaded) > 1:
            return _read_sheets(loaded, options, path.name)
        return [_read_grid(loaded[0], lay_out(loaded[0], options.header), options, path.name)]


def _read_sheets(grids: list[Grid], options: ReadOptions, name: str) -> list[Reading]:
    tables = []
    for grid in grids:
        with naming(f"sheet {grid.sheet!r}"):
            try:
                tables.append((grid, lay_out(grid, options.header)))
            except NoRowsError:
                continue
    tables = [(grid, layout) for grid, layout in tables if not _is_cover(layout)] or tables
    if not tables:
        raise NoRowsError("No sheet has data rows below its header.")
    named = {*(options.time or []), *(options.by or []), *filter(None, [options.target])}
    has_named = [named <= set(layout.cells.columns) for _, layout in tables]
    readings = []
    for (grid, layout), has_them in zip(tables, has_named, strict=True):
        # Columns named for the whole workbook need not be in every sheet.
        own = options if has_them or not any(has_named) else replace(options, time=None, by=None, target=None)
        with naming(f"sheet {grid.sheet!r}"):
            readings.append(_read_grid(grid, layout, replace(own, sheet=grid.sheet) if len(tables) > 1 else own, name))
    if skipped := [str(grid.sheet) for grid in grids if not any(grid is kept for kept, _ in tables)]:
        for reading in readings:
            reading.assumptions.append(
                msg("Sheets with notes but no table were left out: {names}.", names=text.listing(skipped))
            )
    return readings


def _is_cover(layout: Layout) -> bool:
    if layout.cells.width > 1 or layout.cells.height > _NOTES_ROWS:
        return False
    cells = layout.cells.to_series()
    return 2 * cells.str.contains(r"\p{L}.*\s|\p{Han}{6}").sum() > cells.count()


def _read_grid(grid: Grid, layout: Layout, options: ReadOptions, name: str) -> Reading:
    first = layout.cells.to_series()
    if first.name in layout.unnamed[:1] and len(layout.unnamed) < layout.cells.width and _is_index(first):
        options = replace(options, kinds={first.name: "id"} | options.kinds)
    reading = _read_sheet(grid, layout, options, name) if grid.markup else _read_text(grid, layout, options, name)
    return replace(
        reading,
        assumptions=[*grid.assumptions, *layout.assumptions, *reading.assumptions],
        set_aside=layout.set_aside,
        conversions=[*_left_out(grid, layout.set_aside), *reading.conversions],
    )


def _read_text(grid: Grid, layout: Layout, options: ReadOptions, name: str) -> Reading:
    cells = layout.cells
    bare = unescape_text(pl.Series(cells.columns))
    if not options.verbatim and bare.n_unique() == cells.width:
        cells = pl.DataFrame([column.alias(new) for column, new in zip(cells, bare, strict=True)])
    columns = type_columns(cells, Context(options, layout.lines, grid.separator, False, is_json=grid.is_named))
    return _assemble(columns, layout.lines, options, name, "csv", layout.units)


def _read_sheet(grid: Grid, layout: Layout, options: ReadOptions, name: str) -> Reading:
    from tabwash.io.workbook.shown import Shown

    assert grid.markup
    shown = Shown(grid.markup, layout, grid.first_column)
    cells, conversions = shown.cells(options)
    columns = type_columns(cells, Context(options, layout.lines, None, True, layouts=shown.formats))
    columns, unfillable = shown.completed(columns, options)
    reading = _assemble(columns, layout.lines, options, name, "xlsx", shown.units | layout.units)
    formats = reading.appearance.number_formats | shown.kept_formats(columns, reading.profile.kinds)
    return replace(
        reading,
        sheet=grid.sheet,
        conversions=[*conversions, *reading.conversions],
        unfillable=unfillable,
        appearance=replace(reading.appearance, sheet=grid.sheet, number_formats=formats),
    )


def _left_out(grid: Grid, set_aside: list[SetAside]) -> list[Conversion]:
    doubtful = [aside for aside in set_aside if aside.why in (TOTALS, SUBTOTAL, ANOTHER_TABLE, SECOND_HEADER)]
    lines = [Conversion(None, first.text, None, sentence) for first, sentence in set_aside_sentences(doubtful)]
    return [*(Conversion(None, None, None, sentence) for sentence in grid.trimmed), *lines]


def _is_index(cells: pl.Series) -> bool:
    """Whether an unnamed first column holds the row labels that pandas and R write."""
    labels = cells.cast(pl.UInt64, strict=False)
    return not labels.has_nulls() and labels.n_unique() == len(labels)


def _read_frame(frame: pl.DataFrame, options: ReadOptions, name: str, output: str) -> Reading:
    limits.check_size(frame.width)
    if frame.is_empty():
        raise NoRowsError(f"The table is empty: it has no {'rows' if frame.width else 'columns'}.")
    lines = np.arange(1, frame.height + 1)
    labels = [one.name for one in frame if one.name.startswith(PANDAS_INDEX) and not one.dtype.is_temporal()]
    originals = foreign_as_text(frame)
    frame = frame.with_columns(cells["text"].alias(column) for column, cells in originals.items())
    options = replace(options, kinds=dict.fromkeys(labels, "id") | dict.fromkeys(originals, "text") | options.kinds)
    reading = _assemble(type_columns(frame, Context(options, lines, None, False)), lines, options, name, output)
    return replace(reading, appearance=replace(reading.appearance, originals=originals))


def _assemble(
    columns: Columns,
    lines: np.ndarray,
    options: ReadOptions,
    name: str,
    output: str,
    header_units: dict[str, str] | None = None,
) -> Reading:
    typed = columns.typed
    table = pl.DataFrame([found.values.alias(column) for column, found in typed.items()])
    _check_names(table, options)
    kinds = options.kinds | {column: found.kind for column, found in typed.items() if found.kind}
    pinned = {name: unit for name, unit in options.formats.items() if name in typed and kinds.get(name) == "number"}
    units = {**(header_units or {}), **pinned, **{column: found.unit for column, found in typed.items() if found.unit}}
    roles = {"time": options.time, "by": options.by, "target": options.target}
    profile = survey(table, kinds=kinds, units=units, quantities=options.quantities, **roles)  # type: ignore[arg-type]
    return Reading(
        table=table,
        lines=lines,
        emptied=columns.emptied,
        profile=profile,
        assumptions=[*columns.assumptions, *role_sentences(profile)],
        set_aside=[],
        units=units,
        name=name,
        sheet=None,
        format=output,
        settled=_settle(columns, table, profile, options),
        conversions=columns.conversions,
        findings=[one for found in typed.values() for one in found.findings],
        guessed_marks=[name for name, found in typed.items() if found.is_guess],
        appearance=_appearance(typed),
    )


def _appearance(typed: dict[str, Typed]) -> Appearance:
    spelt = [(found.plain, found.values) for found in typed.values() if found.plain is not None]
    return Appearance(
        number_formats={name: found.number_format for name, found in typed.items() if found.number_format},
        spellings=odd_spellings(spelt),
        decimals={values.name: fixed_decimals(plain, values) for plain, values in spelt},
    )


def _check_names(table: pl.DataFrame, options: ReadOptions) -> None:
    """A name that the user typed must exist. One whose kind is pinned comes from a recipe, which reports it."""
    for option, named in (("time", options.time), ("by", options.by), ("target", [options.target])):
        for name in named or []:
            if name is not None and name not in table.columns and name not in options.kinds:
                raise InputError(f"There is no column {name!r} for --{option}. {suggest(name, table.columns)}")


def _settle(columns: Columns, table: pl.DataFrame, profile: Profile, options: ReadOptions) -> ReadOptions:
    typed, pinned = columns.typed, pinning(options, table, profile)
    # A time's format would pin its kind too.
    formats = {name: one.format for name, one in typed.items() if one.format and (one.unit or name in pinned.kinds)}
    orders = {found.date_order for found in typed.values() if found.date_order}
    return replace(
        pinned,
        formats=formats | pinned.formats,
        marks=options.marks | {name: found.mark for name, found in typed.items() if found.mark},
        dates=options.dates or (orders.pop() if len(orders) == 1 else None),
    )


def pinning(options: ReadOptions, table: pl.DataFrame, profile: Profile) -> ReadOptions:
    """The options with what the profile found: kinds, quantities, the time and the groups."""
    roles = {*profile.time, *profile.by, options.target}
    known = {column.name: column.dtype for column in table if column.name in roles or _shows(column, profile)}
    kinds = {name: kind for name, kind in profile.kinds.items() if name in known}
    numeric = [name for name, kind in kinds.items() if kind == "time" and known[name].is_numeric()]
    return replace(
        options,
        kinds=options.kinds | kinds,
        formats=options.formats | dict.fromkeys(numeric, NUMBER_FORMAT),
        quantities=options.quantities | {name: words for name, words in profile.pinned.items() if name in kinds},
        time=profile.time,
        by=profile.by,
    )


def _shows(column: pl.Series, profile: Profile) -> bool:
    """A cell or two among blanks show no kind: tomorrow it may hold remarks, which a pinned number would erase."""
    count = column.count()
    is_sparse = count < _LEAST_VALUES and len(column) > 3 * count
    return count > 0 and not (is_sparse and profile.kinds.get(column.name) in ("number", "time"))


def role_sentences(profile: Profile) -> list[str]:
    """What the profile assumed."""
    sentences = list(profile.assumptions)
    dated = [name for name, kind in profile.kinds.items() if kind == "time"]
    if profile.time:
        names = text.listing(profile.time, 6)
        sentences.append(
            msg("The time is given by {names}, newest first.", names=names)
            if profile.newest_first
            else msg("The time is given by {names}.", names=names)
        )
    elif dated:
        names = text.listing(dated)
        sentences.append(
            msg("The rows are not taken as a series in {names}. If they are one, pass --time.", names=names)
        )
    if profile.by:
        sentences.append(msg("The rows form a separate series for each {names}.", names=text.listing(profile.by)))
    columns_of: dict[float, list[str]] = {}
    for name, codes in profile.sentinels.items():
        for code in codes:
            columns_of.setdefault(code, []).append(name)
    return sentences + [
        msg("{code} stands for a missing value in {names}.", code=text.number(code), names=text.listing(columns))
        for code, columns in columns_of.items()
    ]
