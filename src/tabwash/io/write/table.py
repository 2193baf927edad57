"""Tables to CSV, workbooks and Parquet, with every value as it was."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import polars as pl

from tabwash.core.errors import InputError, suggest
from tabwash.io import limits
from tabwash.io.appearance import Appearance
from tabwash.io.escaping import escape_text
from tabwash.io.parquet import PANDAS_INDEX

FORMATS = ("csv", "xlsx", "parquet")
_BATCH_CELLS = 1_000_000


def check_writable(frame: pl.DataFrame, format: str) -> None:
    """Refuse, before any long work, a table that the format cannot hold."""
    if format not in FORMATS:
        raise InputError(f"There is no output format {format!r}. {suggest(format, FORMATS)}")
    for name, dtype in frame.schema.items():
        if dtype == pl.Object:
            raise InputError(f"Column {name!r} holds Python objects, which no file can. Convert or drop it.")
        if format != "parquet" and (dtype.is_nested() or dtype == pl.Binary):
            raise InputError(f"Column {name!r} holds {dtype}, which {format} cannot. Pass --format parquet.")
    if format != "xlsx":
        return
    way_out = "Pass --format csv or --format parquet."
    if frame.height >= limits.SHEET_ROWS or frame.width > limits.SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {limits.SHEET_ROWS - 1:,} rows and {limits.SHEET_COLUMNS:,} columns, but the table has "
            f"{frame.height:,} and {frame.width:,}. {way_out}"
        )
    for column in frame.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)):
        if (column.str.len_chars() > limits.SHEET_CELL_CHARACTERS).any():
            raise InputError(
                f"Column {column.name!r} has text longer than the {limits.SHEET_CELL_CHARACTERS:,} characters "
                f"that a sheet's cell holds. {way_out}"
            )


@dataclass(frozen=True, eq=False)
class Sheet:
    """A further sheet of a workbook, with remarks on its table. Reading leaves it out unless it is named."""

    name: str
    frame: pl.DataFrame
    # As for `write_table`.
    marks: pl.DataFrame | None = None
    # By column, the entries of a drop-down list in each of its cells.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


def write_table(
    frame: pl.DataFrame,
    path: str | Path,
    *,
    format: str,
    appearance: Appearance | None = None,
    marks: pl.DataFrame | None = None,
    verbatim: bool = False,
    sheet: str | None = None,
    more_sheets: Sequence[Sheet] = (),
) -> None:
    """Write a table. A full disk raises OSError.

    Parameters:
        appearance: The source's spellings, for CSV; its sheet name and number formats, for a workbook.
        marks: For a workbook: `row`, `column` (null for the whole row), `mark` (`changed` or `suspect`) and, if
            wanted, `note`. The notes of one cell are joined.
        verbatim: For CSV: put no apostrophe before text that a spreadsheet would evaluate.
        sheet: For a workbook: the sheet's name, if not the source's.
        more_sheets: For a workbook: the sheets that follow the table's.
    """
    check_writable(frame, format)
    appearance = appearance or Appearance()
    if format == "xlsx":
        from tabwash.io.write.workbook import write_workbook

        write_workbook(Path(path), Sheet(sheet or appearance.sheet or "", frame, marks), appearance, more_sheets)
        return
    with Path(path).open("wb") as stream:
        try:
            if format == "parquet":
                _write_parquet(pl.DataFrame(list(map(appearance.restored, frame))), stream)
            else:
                _write_csv(frame, stream, appearance, verbatim)
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from None


def _write_parquet(frame: pl.DataFrame, stream: BinaryIO) -> None:
    if not (levels := [name for name in frame.columns if name.startswith(PANDAS_INDEX)]):
        frame.write_parquet(stream)
        return
    import pyarrow.parquet as pq

    # By this note in Arrow's schema, pandas takes its nameless index back.
    about = {"name": None, "pandas_type": "object", "numpy_type": "object", "metadata": None}
    note = {"index_columns": levels, "column_indexes": [], "columns": [about | {"field_name": one} for one in levels]}
    pq.write_table(frame.to_arrow().replace_schema_metadata({"pandas": json.dumps(note)}), stream)


def _write_csv(frame: pl.DataFrame, stream: BinaryIO, appearance: Appearance, verbatim: bool) -> None:
    """A batch at a time, so that the numbers are never all held as text."""
    spellings = {at: cells for at, column in enumerate(frame) if (cells := appearance.spelt(column)) is not None}
    if not verbatim:
        escaped = escape_text(pl.Series(frame.columns, dtype=pl.String)).to_list()
        frame = pl.DataFrame([escape_text(column).alias(name) for column, name in zip(frame, escaped, strict=True)])
    whole = {at: cells["text"] for at, cells in spellings.items() if len(cells) == frame.height}
    frame = pl.DataFrame([whole.pop(at).alias(one.name) if at in whole else one for at, one in enumerate(frame)])
    written = [as_written(column, pl.nth(at)).alias(column.name) for at, column in enumerate(frame)]
    size = max(1, _BATCH_CELLS // max(1, frame.width))
    for at, column in enumerate(frame if frame.height > size else []):
        if column.dtype == pl.Float64 and _is_spelt_as_by_polars(column, spellings.get(at)):
            written[at] = pl.nth(at).fill_nan(None)
            spellings.pop(at, None)
    for start in range(0, max(1, frame.height), size):
        columns = frame.slice(start, size).select(written).get_columns()
        for at, cells in spellings.items():
            first, stop = cells["row"].search_sorted(pl.Series([start, start + size]))
            if first < stop and len(cells) < frame.height:
                some = cells[first:stop]
                columns[at] = columns[at].cast(pl.String).scatter(some["row"] - start, some["text"])
        gap = '""' * (frame.width == 1)
        pl.DataFrame(columns).write_csv(stream, include_bom=not start, include_header=not start, null_value=gap)


def _is_spelt_as_by_polars(floats: pl.Series, spelt: pl.DataFrame | None) -> bool:
    """With `.0` on each whole number and nothing else to keep. Polars then writes it three times as fast."""
    whole = (floats == floats.floor()).sum()
    if spelt is None or len(spelt) != whole:
        return spelt is None and not whole
    is_native = (spelt["text"] == spelt["value"].cast(pl.String)) & spelt["text"].str.ends_with(".0")
    return bool(is_native.all())


def text_of(column: pl.Series) -> pl.Series:
    return column.to_frame().select(as_written(column, pl.first()).cast(pl.String).alias(column.name)).to_series()


def as_written(column: pl.Series, cell: pl.Expr) -> pl.Expr:
    """The shortest exact text of a float, without `.0`; ISO times with as many decimals as the column needs."""
    dtype = column.dtype
    if dtype.is_float():
        return cell.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype not in (pl.Datetime, pl.Time, pl.Duration):
        return cell
    nanoseconds = column.dt.total_nanoseconds() if dtype == pl.Duration else column.dt.nanosecond()
    places = next(places for places in (0, 3, 6, 9) if not (nanoseconds % 10 ** (9 - places) != 0).any())
    seconds = f"%S%.{places}f" if places else "%S"
    if dtype == pl.Duration:
        length = cell.dt.total_nanoseconds().abs()
        sign = pl.when(cell.to_physical() < 0).then(pl.lit("-")).otherwise(pl.lit(""))
        rest = (length % (3600 * 10**9)).cast(pl.Time).dt.to_string(f":%M:{seconds}")
        return sign + (length // (3600 * 10**9)).cast(pl.String).str.zfill(2) + rest
    offset = "%:z" if getattr(dtype, "time_zone", None) else ""
    return cell.dt.to_string(f"%H:%M:{seconds}" if dtype == pl.Time else f"%Y-%m-%d %H:%M:{seconds}{offset}")
