"""A workbook's sheets as grids."""

import datetime
import io
import re
import zipfile
import zlib

import fastexcel
import numpy as np
import polars as pl

from tabwash.core.errors import InputError, suggest
from tabwash.io import limits
from tabwash.io.appearance import REMARKS
from tabwash.io.grid import Grid, NoRowsError, NoSheetError, blank_rows
from tabwash.io.workbook import number_formats
from tabwash.io.workbook.markup import Markup, column_index, markup_of
from tabwash.io.write.table import text_of

_DAMAGED = "The workbook is damaged, truncated or protected by a password. Open it in Excel and save a plain copy."
_ERROR_TEXTS = {"NA": "#N/A", "Div0": "#DIV/0!", "Value": "#VALUE!", "Ref": "#REF!", "Name": "#NAME?", "Num": "#NUM!"}
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_UNREADABLE = (*_BAD_ARCHIVE, fastexcel.FastExcelError, ValueError, SyntaxError, KeyError)
_DAY_ZERO = "1899-12-31 00:00:00"
_MOST_DAYS = 100_000
_BLOCK = 2**24


def read_workbook(data: bytes, sheet: str | None) -> list[Grid]:
    """Each filled sheet, or the one that is named."""
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        book = fastexcel.read_excel(data)
        names = _tables_in(book) if sheet is None else [_sheet_named(sheet, book.sheet_names)]
        markups = markup_of(data, names)
        grids = [grid for name in names if (grid := _grid_of(book, name, markups.get(name, Markup())))]
    except _UNREADABLE as error:
        raise error if isinstance(error, InputError) else InputError(_DAMAGED) from None
    except BaseException as error:
        # A panic of the Rust reader is no Exception, and its class cannot be imported.
        raise InputError(_DAMAGED) if type(error).__name__ == "PanicException" else error from None
    if not grids:
        raise NoRowsError("The workbook is empty." if sheet is None else f"Sheet {names[0]!r} is empty.")
    return grids


def _tables_in(book: fastexcel.ExcelReader) -> list[str]:
    marked = [one.formula.rpartition("!")[0] for one in book.defined_names() if one.name == REMARKS]
    remarks = {name[1:-1].replace("''", "'") if name.startswith("'") else name for name in marked}
    return [name for name in book.sheet_names if name not in remarks] or book.sheet_names


def _sheet_named(sheet: str, names: list[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if sheet in names or sheet in by_position:
        return sheet if sheet in names else by_position[sheet]
    raise NoSheetError(f"There is no sheet {sheet!r}. {suggest(sheet, names)} Name it with --sheet.")


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith("xl/") or member.filename == "content.xml" for member in members):
            raise InputError("The file is a zip archive, not a workbook. Unpack it, and give the table inside.")
        unpacked = sum(member.file_size for member in members)
        if unpacked > limits.MOST_WORKBOOK_BYTES:
            raise InputError(
                f"The workbook unpacks to {unpacked / 2**30:,.1f} GB; the limit is "
                f"{limits.MOST_WORKBOOK_BYTES / 2**30:,.1f} GB. Save its sheets as CSV."
            )
        limits.check_memory(4 * unpacked)
        for member in members:
            if re.search(r"worksheets/[^/]+\.xml$", member.filename):
                _check_extent(archive, member)


def _check_extent(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """One stray cell in a far corner makes a small file need gigabytes. The declared extent may overstate."""
    with archive.open(member) as stream:
        block = stream.read(_BLOCK)
        declared = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', block[:4096])
        is_large = member.file_size > _BLOCK
        if is_large and declared and (column_index(declared[1]) + 1) * int(declared[2]) <= limits.MOST_SHEET_CELLS:
            return
        columns = rows = 0
        while block:
            cells = _FILLED_CELL.findall(block)
            columns = max([columns, *(column_index(letters) + 1 for letters, _ in cells)])
            rows = max([rows, *map(int, {digits for _, digits in cells})])
            block = stream.read(_BLOCK)
    if columns * rows > limits.MOST_SHEET_CELLS:
        raise InputError(
            f"A sheet spans {rows:,} rows and {columns:,} columns; the limit is {limits.MOST_SHEET_CELLS:,} cells. "
            "Delete the stray cells far from the table, or save the sheet as CSV."
        )
    limits.check_memory(columns * rows * limits.MEMORY_PER_CELL)


def _grid_of(book: fastexcel.ExcelReader, name: str, markup: Markup) -> Grid | None:
    as_text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not as_text.width:
        return None
    batch, errors = as_text.to_arrow_with_errors()
    first = as_text.selected_columns[0].absolute_index
    del as_text
    numbers = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    columns = [_exact(text, number) for text, number in zip(pl.DataFrame(batch), numbers, strict=True)]
    timed = markup.special.filter(number_formats.having(markup.special, number_formats.is_temporal))
    mended = [_times(some, is_1904=markup.is_1904) for some in timed.partition_by("column")]
    # A stored 0 may stand for no result.
    mended += markup.formulas.with_columns(text=None).filter(pl.col("row") < batch.num_rows).partition_by("column")
    for some in mended:
        if some.height and 0 <= (at := some["column"][0] - first) < len(columns):
            columns[at] = columns[at].scatter(some["row"], some["text"].cast(pl.String))
    failed: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else []:
        row, position = error.offset_position
        code = re.search(r"Error\((\w+)\)", error.detail)
        failed.setdefault(position, {})[row] = _ERROR_TEXTS.get(code[1] if code else "", "#NULL!")
    for position, texts in failed.items():
        columns[position] = columns[position].scatter(list(texts), list(texts.values()))
    cells = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    if len(blank_rows(cells)) == cells.height:
        return None
    lines, widths = np.arange(1, cells.height + 1), np.full(cells.height, cells.width)
    return Grid(cells, lines, widths, sheet=name, markup=markup, first_column=first)


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """A column as text that loses nothing: the reader's own rounds to nine decimals."""
    rounded = text.cast(pl.Float64, strict=False)
    if len(rows := (rounded != number).arg_true()):
        text = text.scatter(rows, number.gather(rows).cast(pl.String))
    is_midnight = text.str.contains(r"^\d{4}-\d\d-\d\d 00:00:00$")
    if not is_midnight.any():
        return text
    # A formula that copies a blank date gives day 0, which Excel shows so. Earlier dates can only be text.
    is_zero = text == _DAY_ZERO
    is_zero &= not text.filter(~is_zero).str.contains(r"^1[0-8]\d\d-").any()
    return text.str.head(10).zip_with(is_midnight, text).set(is_zero.fill_null(False), "1900-01-00")


def _times(cells: pl.DataFrame, *, is_1904: bool) -> pl.DataFrame:
    """With the `text` of times of day, durations and Chinese dates, from their stored days."""
    cells = cells.with_columns(days=pl.col("stored").cast(pl.Float64, strict=False)).filter(
        pl.col("days").abs() < _MOST_DAYS
    )
    is_duration = number_formats.having(cells, number_formats.is_duration)
    is_clock = number_formats.having(cells, number_formats.is_clock)
    # Under a clock's format, a number of many days is a moment whose date is hidden.
    is_length = is_duration | (is_clock & (cells["days"] < 366))
    ticks = (cells["days"] * 86_400_000).round().cast(pl.Int64)
    epoch = (datetime.date(1904, 1, 1) if is_1904 else datetime.date(1899, 12, 30)) - datetime.date(1970, 1, 1)
    moments = text_of((ticks + epoch.days * 86_400_000).cast(pl.Datetime("ms"))).str.strip_suffix(" 00:00:00")
    lengths = text_of(ticks.set(~is_length, 0).cast(pl.Duration("ms")))
    return cells.with_columns(text=lengths.zip_with(is_length, moments))
