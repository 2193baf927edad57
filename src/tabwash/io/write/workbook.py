"""A table as one sheet, with changed and suspect cells coloured. Text is never a formula or a link."""

import datetime
import io
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from tabwash.io.write.table import as_written

COLOURS = {"changed": "#DDEBF7", "suspect": "#FFE699"}
_DIGITS = 15  # Excel shows and keeps no more
_FIRST_DAY = datetime.date(1900, 3, 1)  # its calendar is wrong before this


class _Exact(float):
    """XlsxWriter formats 16 digits, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(frame: pl.DataFrame, path: Path, marks: pl.DataFrame | None, sheet: str | None) -> None:
    # Packed in memory: a zip file that meets a full disk complains again when it is collected.
    packed = io.BytesIO()
    with TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        # A fixed date, so that the same table gives the same bytes.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        page = book.add_worksheet(re.sub(r"[\[\]:*?/\\]", "_", sheet or "")[:31].strip("'") or None)
        _fill(book, page, pl.DataFrame([_storable(column) for column in frame]), _marks_by_row(marks))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _storable(column: pl.Series) -> pl.Series:
    """The column as text if a sheet's numbers or dates cannot hold it exactly."""
    if not _fits_sheet(column):
        return column.to_frame().select(as_written(column, pl.first()).cast(pl.String).alias(column.name)).to_series()
    if column.dtype in (pl.Float32, pl.Decimal):
        # By way of its digits, or single precision's 0.1 would become 0.10000000149.
        column = column.cast(pl.String).cast(pl.Float64)
    return column.fill_nan(None) if column.dtype.is_float() else column


def _fits_sheet(column: pl.Series) -> bool:
    dtype = column.dtype
    if dtype.is_float():
        return not column.is_infinite().any()
    if dtype.is_decimal():
        return not (column.cast(pl.String).str.strip_chars("-0.").str.count_matches("[0-9]") > _DIGITS).any()
    if dtype.is_integer():
        return not (column.cast(pl.Float64).abs() >= 10**_DIGITS).any()
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or (column.dt.nanosecond() % 10**6 != 0).any()):
        return False
    if dtype in (pl.Date, pl.Datetime):
        return not (column.cast(pl.Date) < _FIRST_DAY).any()
    return dtype in (pl.Boolean, pl.Time, pl.Duration)


def _marks_by_row(marks: pl.DataFrame | None) -> dict[int, dict[str | None, str]]:
    by_row: dict[int, dict[str | None, str]] = {}
    if marks is not None:
        # A cell that is both shows as changed.
        for row, column, mark in marks.select("row", "column", "mark").sort("mark", descending=True).iter_rows():
            by_row.setdefault(row, {})[column] = mark
    return by_row


def _number_format(column: pl.Series) -> str:
    if column.dtype == pl.Date:
        return "yyyy-mm-dd"
    if column.dtype == pl.Duration:
        return "[h]:mm:ss"
    if column.dtype in (pl.Datetime, pl.Time):
        clock = "hh:mm:ss.000" if (column.dt.nanosecond() != 0).any() else "hh:mm:ss"
        return clock if column.dtype == pl.Time else f"yyyy-mm-dd {clock}"
    # General would show a long id as 1.2E+11.
    return "0" if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e11).any() else "General"


def _writer(page: Any, dtype: pl.DataType) -> Callable[..., object]:
    if dtype.is_float():
        return lambda row, at, value, style: page.write_number(row, at, _Exact(value), style)
    if dtype.is_integer():
        return page.write_number
    if dtype == pl.String:
        return lambda row, at, value, style: _write_text(page, row, at, value, style)
    return page.write_boolean if dtype == pl.Boolean else page.write_datetime


def _write_text(page: Any, row: int, at: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the sheet as markup. In pieces, it is escaped.
        page.write_rich_string(row, at, text[:1], text[1:2], text[2:], style)
    else:
        page.write_string(row, at, text, style)


def _fill(book: Any, page: Any, frame: pl.DataFrame, marks: dict[int, dict[str | None, str]]) -> None:
    layouts = [_number_format(column) for column in frame]
    fills: dict[str | None, dict[str, str]] = {None: {}} | {mark: {"bg_color": tint} for mark, tint in COLOURS.items()}
    styles = {
        layout: {mark: book.add_format({"num_format": layout, **fill}) for mark, fill in fills.items()}
        for layout in dict.fromkeys(layouts)
    }
    bold = book.add_format({"bold": True, "bottom": 1})
    for at, (name, layout) in enumerate(zip(frame.columns, layouts, strict=True)):
        shown = max(len(name.encode()) * 0.7, len(name), len(layout), 16 * (layout == "0"), 9)
        page.set_column(at, at, min(shown + 2, 40))
        _write_text(page, 0, at, name, bold)
    page.freeze_panes(1, 0)
    columns = [(at, column.name, _writer(page, column.dtype), styles[layouts[at]]) for at, column in enumerate(frame)]
    for row, values in enumerate(frame.iter_rows()):
        marked = marks.get(row)
        for (at, name, write, style), value in zip(columns, values, strict=True):
            mark = marked.get(name) or marked.get(None) if marked else None
            if value is not None:
                write(row + 1, at, value, style[mark])
            elif mark:
                page.write_blank(row + 1, at, None, style[mark])
