"""Columns of text to typed columns, with a record of every cell that this empties."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.frames import check_names
from tabwash.core.messages import msg
from tabwash.io import words
from tabwash.io.escaping import unescape_text
from tabwash.io.grid import is_blank
from tabwash.io.options import ReadOptions
from tabwash.io.types import codes, lookalikes, numbers
from tabwash.io.types.date_order import likely_orders, open_cells
from tabwash.io.types.decimal_marks import proven_mark
from tabwash.io.types.number_columns import comma_numbers, finite, plain_numbers, written_numbers
from tabwash.io.types.numeric_dates import NUMERIC_FORMATS, find_numeric_dates, meaning_of
from tabwash.io.types.time_columns import (
    DURATION_FORMAT,
    clock_column,
    date_column,
    may_be_dates,
    month_column,
    with_written_dates,
)
from tabwash.io.types.typed import COLUMNS, Context, Note, Typed, first_row, is_stray, sample_of, strays
from tabwash.io.write.table import text_of
from tabwash.profile import kind_of, names

# The format of a time column that holds plain numbers, such as a year or elapsed seconds.
NUMBER_FORMAT = "number"
EMPTIED = pl.Schema({"row": pl.Int64, "column": pl.String, "old": pl.String, "stray": pl.Boolean})
_LABEL_KINDS = ("category", "id", "text")
_WITNESSES = 100  # columns asked for the file's habits
_AS_NUMBERS = msg("The text in {columns} is read as numbers.", columns=COLUMNS)


class Conversion(NamedTuple):
    """One way in which a column was read otherwise than it is spelled."""

    # None for lines that were set aside.
    column: str | None
    # An example, as the source spells it and as the table holds it.
    old: str | None
    new: str | None
    reason: str
    # The row, where one cell alone was converted so.
    row: int | None = None


@dataclass(frozen=True, eq=False)
class Columns:
    typed: dict[str, Typed]
    emptied: pl.DataFrame
    assumptions: list[str]
    conversions: list[Conversion]


def type_columns(frame: pl.DataFrame, context: Context) -> Columns:
    """Type the frame's columns of text. The others stay as they are, unless a kind is pinned."""
    check_names(frame.columns)
    context = replace(context, marks=context.options.marks)
    strings = {column.name: _as_text(column) for column in frame if _needs_reading(column, context)}
    floats = pl.DataFrame(strings).cast(pl.Float64, strict=False)
    plain = {column.name: plain_numbers(strings[column.name], column, context) for column in floats}
    quick = {name: found or comma_numbers(strings[name], context) for name, found in plain.items()}
    del floats
    samples = {name: sample_of(strings[name]) for name, found in quick.items() if found is None or found.notes}
    context = _with_file_habits(context, samples, quick)
    typed, changed, conversions = {}, [], []
    for column in frame:
        name, before = column.name, strings.get(column.name, column)
        found = (
            _type_text(before, quick[name], samples.get(name), context) if name in strings else _keep(column, context)
        )
        typed[name] = found = found if context.is_file else _with_retyping(column, found)
        if found.values.null_count() > before.null_count():
            changed.append((before, found.values))
        conversions += [_conversion(before, found, note.row, note) for note in found.notes if note.row is not None]
    noted: dict[Note, list[str]] = {}
    for name, found in typed.items():
        for note in found.notes:
            if note.is_assumption:
                noted.setdefault(Note(note.sentence), []).append(name)
    assumptions: list[str] = [note.about(columns) for note, columns in noted.items()]
    return Columns(typed, _emptied(changed), assumptions, conversions)


def kind_of_cells(cells: pl.Series, options: ReadOptions) -> str:
    """The kind that a file's column of these texts would have."""
    typed = type_columns(cells.to_frame(), Context(options, np.arange(len(cells)), "\t", False)).typed[cells.name]
    return typed.kind or kind_of(typed.values)


def _conversion(before: pl.Series, found: Typed, row: int, note: Note) -> Conversion:
    new = text_of(found.values[row : row + 1]) if found.plain is None else found.plain[row : row + 1]
    return Conversion(before.name, text_of(before[row : row + 1])[0], new[0], note.about([before.name]))


def _with_retyping(given: pl.Series, found: Typed) -> Typed:
    """A frame's column had a type of its own, so that even plain digits are converted."""
    dtype = found.values.dtype
    if dtype == given.dtype or any(note.row is not None for note in found.notes) or not given.count():
        return found
    if dtype == pl.String:
        said = msg("The numbers in {columns} are read as labels.", columns=COLUMNS)
    elif dtype.is_temporal():
        said = msg("The text in {columns} is read as times.", columns=COLUMNS)
    else:
        said = _AS_NUMBERS
    return replace(found, notes=[*found.notes, Note(said, first_row(found.values.is_not_null()) or 0, False)])


def _needs_reading(column: pl.Series, context: Context) -> bool:
    dtype, kind = column.dtype, context.options.kinds.get(column.name)
    if dtype in (pl.Categorical, pl.Enum):
        return kind in ("number", "time")
    return dtype == pl.String or (dtype.is_numeric() and kind in ("category", "text"))


def _as_text(column: pl.Series) -> pl.Series:
    return clock.label_text(column.fill_nan(None) if column.dtype.is_float() else column)


def _with_file_habits(context: Context, samples: dict[str, pl.Series], quick: dict[str, Typed | None]) -> Context:
    """The decimal mark and date order that some columns prove, for the columns that prove neither."""
    witnesses = list(samples.values())[:_WITNESSES]
    dated = [sample for sample in witnesses if may_be_dates(sample)]
    proven = {name: found.mark or "." for name, found in quick.items() if found and found.values.dtype.is_float()}
    for sample in witnesses:
        if lookalikes.are_choices(sample, context):
            proven.pop(sample.name, None)
        elif 10 * sample.str.contains(r"^\D{0,3}[\d .'’]*[.,][\d,.]+\D{0,5}$").sum() > len(sample):
            digits = numbers.parts_of(sample.unique())["digits"]
            if mark := proven_mark(digits, context.marks.get(sample.name)):
                proven[sample.name] = mark
    marks = Counter(proven.values())
    agreement = {mark == context.marks[name] for name, mark in proven.items() if name in context.marks}
    orders = set()
    if len(dated) > 1 and not context.options.dates:
        likely = [likely_orders(cells)[0] for cells in map(open_cells, dated[:20]) if len(cells)]
        orders = {found[0] for found in likely if len(found) == 1}
    return replace(
        context,
        marks={} if agreement == {False} else context.marks,
        decimal=None if marks["."] == marks[","] else marks.most_common(1)[0][0],
        date_order=orders.pop() if len(orders) == 1 else None,
        has_dates=bool(dated),
    )


def _keep(column: pl.Series, context: Context) -> Typed:
    if column.dtype == pl.Null:
        return Typed(column.cast(pl.Float64))
    if column.dtype.is_numeric() and context.options.formats.get(column.name) in NUMERIC_FORMATS:
        return _type_text(_as_text(column), None, None, context)
    return Typed(finite(column) if column.dtype.is_float() else column)


def _type_text(cells: pl.Series, quick: Typed | None, sample: pl.Series | None, context: Context) -> Typed:
    options, name = context.options, cells.name
    kind, layout = context.kind_of(name), options.formats.get(name, "")
    if kind in _LABEL_KINDS:
        return _labels(cells, context, kind)
    has_time_format = kind != "number" and (
        layout in (*NUMERIC_FORMATS, DURATION_FORMAT) or re.search("%.", layout) is not None
    )
    is_telling = names.says(names.OUTLINE, name) or lookalikes.may_be_months(name)
    if quick and not (has_time_format or is_telling or quick.notes):
        return _numbers(cells, quick, context)
    sample = sample_of(cells) if sample is None else sample
    if not layout and kind is None and (label_kind := lookalikes.label_kind(sample, context)):
        return _labels(cells, context, label_kind)
    if not layout and kind != "number" and name != options.target and lookalikes.are_dotted_months(sample):
        return month_column(cells, context)
    if quick and not has_time_format:
        return _numbers(cells, quick, context)
    if has_time_format:
        return clock_column(cells, sample, context) or date_column(cells, sample, context) or _labels(cells, context)
    if not len(sample):
        return _all_gaps(cells, kind, context)
    if (context.is_workbook or kind == "number") and (truths := _truths(cells, sample)) is not None:
        note = Note(_AS_NUMBERS, first_row(truths.is_not_null()), False)
        return Typed(truths, notes=[] if context.is_workbook else [note])
    if kind is None and not sample.str.contains(rf"\d|{words.CENSORED}").any():
        return _labels(cells, context)
    is_exact = name == options.target or (kind is None and names.says(names.IDENTIFIER, name))
    may_be_time = kind != "number" and layout != NUMBER_FORMAT and not is_exact
    if may_be_time and (times := clock_column(cells, sample, context)):
        return times
    # A column that is said to be a time may hold numbers such as years.
    is_dated = may_be_dates(sample) or (kind == "time" and not any(map(numbers.looks_numeric, sample.head(20))))
    if may_be_time and is_dated and (times := date_column(cells, sample, context)):
        return times
    found = written_numbers(cells, sample, context)
    return _labels(cells, context) if found is None else _numbers(cells, found, context)


def _truths(cells: pl.Series, sample: pl.Series) -> pl.Series | None:
    """A workbook's TRUE and FALSE, which arrive as text."""
    if not sample.str.contains("(?i)^(true|false)$").all():
        return None
    truths = cells.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    return None if len(strays(cells, truths)) else truths


def _numbers(cells: pl.Series, found: Typed, context: Context) -> Typed:
    """Numbers, unless they are really identifiers or dates, or would lose digits."""
    options, name, values = context.options, cells.name, found.values
    kind, plain = options.kinds.get(name), cells if found.plain is None else found.plain
    if name == options.target and len(strays(cells, values)):
        said = msg("The target, {columns}, holds text among its numbers, and is kept as text.", columns=COLUMNS)
        return replace(_labels(cells, context, "text"), notes=[Note(said)])
    if kind == "number" or options.formats.get(name) == NUMBER_FORMAT:
        if (row := codes.first_spoilt(plain, values)) is None:
            return found
        said = msg("{columns} is read as numbers, so that only a CSV file keeps all its digits.", columns=COLUMNS)
        return replace(found, notes=[*found.notes, Note(said, row)])
    is_time = kind == "time" or [name] == options.time
    is_code = not is_time and names.says(names.IDENTIFIER, name)
    if not is_code and name != options.target and (parsed := find_numeric_dates(values, is_time=is_time)):
        layout = parsed.formats[0]
        notes = [Note(meaning_of(layout), first_row(values.is_not_null()))]
        pinned = None if len(strays(cells, values)) else layout
        return Typed(with_written_dates(cells, parsed.values), "time", pinned, notes=notes)
    if not is_time and (is_code or codes.are_codes(cells, values) or _name_things(found)):
        return _labels(cells, context, "id")
    if not is_time and values.dtype.is_float() and codes.first_too_long(plain) is not None:
        said = msg("{columns} has more digits than a number holds, and is kept as text.", columns=COLUMNS)
        return replace(_labels(cells, context, "text"), notes=[Note(said)])
    return found


def _name_things(found: Typed) -> bool:
    """What has a unit is no identifier, however it runs."""
    return not found.unit and kind_of(found.values) == "id"


def _all_gaps(cells: pl.Series, kind: str | None, context: Context) -> Typed:
    written = set(cells.drop_nulls().unique().str.strip_chars().str.to_lowercase()) - {""}
    if kind is None and written and written <= words.LABEL_LIKE_MARKERS:
        return _labels(cells, context)
    return Typed(pl.Series(cells.name, dtype=pl.Float64).extend_constant(None, len(cells)))


def _labels(cells: pl.Series, context: Context, kind: str | None = None) -> Typed:
    """Text as it stands, but for blanks. Ids become integers where those are written back alike."""
    if (blank := is_blank(cells)).sum() > cells.null_count():
        cells = cells.set(blank, None)
    if kind == "id" and context.is_file:
        integers = cells.cast(pl.Int64, strict=False)
        is_short = not context.is_workbook or not (integers.abs() >= 10**15).any()
        if integers.null_count() == cells.null_count() and is_short and integers.cast(pl.String).equals(cells):
            return Typed(integers, kind)
    if context.separator and not context.options.verbatim:
        cells = unescape_text(cells)
    return Typed(cells, kind)


def _emptied(changed: list[tuple[pl.Series, pl.Series]]) -> pl.DataFrame:
    parts = [EMPTIED.to_frame().drop("stray")]
    for before, after in changed:
        # A float's NaN is a blank, not something written.
        rows = (
            after.is_null() & (before.is_infinite() if before.dtype.is_float() else before.is_not_null())
        ).arg_true()
        names = pl.Series([before.name]).new_from_index(0, len(rows))
        parts.append(pl.DataFrame({"row": rows.cast(pl.Int64), "column": names, "old": before[rows].cast(pl.String)}))
    found = pl.concat(parts, rechunk=True)
    found = found.filter(~is_blank(found["old"]))
    return found.with_columns(stray=is_stray(found["old"])).sort("row", maintain_order=True)
