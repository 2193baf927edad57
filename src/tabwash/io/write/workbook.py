"""Tables as sheets, with changed and suspect cells coloured and noted. Text is never a formula or a link."""

import datetime
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import quote_sheetname

from tabwash.core.sampling import thinned
from tabwash.io.appearance import REMARKS, Appearance
from tabwash.io.types.numbers import shifted
from tabwash.io.workbook import number_formats
from tabwash.io.write.table import Sheet, text_of

COLOURS = {"changed": "#DDEBF7", "suspect": "#FFE699"}
_NOTE_CHARACTERS = 2_000
_BY_NUMBER = {number_formats.BUILT_IN[at]: at for at in (14, 22)}  # Excel shows these as the reader's system does
_DIGITS = 15  # Excel shows and keeps no more
_FIRST_DAY = datetime.date(1900, 3, 1)  # its calendar is wrong before this


class _Exact(float):
    """XlsxWriter formats 16 digits, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(path: Path, table: Sheet, appearance: Appearance, more_sheets: Sequence[Sheet]) -> None:
    # Packed in memory: a zip file that meets a full disk complains again when it is collected.
    packed = io.BytesIO()
    with TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        # A fixed date, so that the same table gives the same bytes.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        for sheet in (table, *more_sheets):
            page = book.add_worksheet(_free_name(sheet.name, [name.lower() for name in book.sheetnames]))
            _fill(book, page, sheet, appearance if sheet is table else Appearance())
            if sheet is not table:
                book.define_name(f"{quote_sheetname(page.name)}!{REMARKS}", f"={quote_sheetname(page.name)}!$A$1")
                page.autofilter(0, 0, sheet.frame.height, sheet.frame.width - 1)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _free_name(wanted: str, taken: list[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\]", "_", wanted)[:31].strip("'") or "Sheet1"
    return next(name for name in (stem, *(f"{stem[:27]} {n}" for n in range(2, 999))) if name.lower() not in taken)


def _storable(column: pl.Series) -> pl.Series:
    """The column as text if a sheet's numbers or dates cannot hold it exactly."""
    if not _fits_sheet(column):
        return text_of(column)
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


def _notes_by_row(marks: pl.DataFrame | None, names: list[str]) -> dict[int, dict[int, str]]:
    """A note on a whole row stands in its first cell."""
    by_row: dict[int, dict[int, str]] = {}
    if marks is not None and "note" in marks.columns:
        places = {name: at for at, name in enumerate(names)}
        for row, column, note in marks.select("row", "column", "note").drop_nulls("note").iter_rows():
            notes, at = by_row.setdefault(row, {}), places.get(column, 0)
            notes[at] = f"{notes[at]}\n{note}" if at in notes else note
    return by_row


def _as_formatted(column: pl.Series, appearance: Appearance) -> tuple[pl.Series, str]:
    """The column as the sheet stores it, and its number format."""
    spelt = appearance.unchanged(column) if column.dtype.is_numeric() else None
    if spelt is not None and spelt["text"].str.contains(r"^0[0-9]+$|^[0-9]{16}").any():
        # Digits that no sheet's number would keep.
        return text_of(column).scatter(spelt["row"], spelt["text"]), "General"
    layout = appearance.number_formats.get(column.name)
    column = text_of(column) if layout == "@" else _storable(column)
    if layout is None or not number_formats.suits(layout, column):
        return column, _number_format(column)
    if number_formats.is_percentage(layout):
        column = shifted(column.cast(pl.String), -2)
    return column, layout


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


def _fill(book: Any, page: Any, sheet: Sheet, appearance: Appearance) -> None:
    formatted = [_as_formatted(column, appearance) for column in sheet.frame]
    frame, layouts = pl.DataFrame([column for column, _ in formatted]), [layout for _, layout in formatted]
    if sheet.choices:
        # People type into this sheet, and Excel would make a number of 001102 and cut an ID card's 18 digits to 15.
        layouts = ["@" if dtype == pl.String else layout for dtype, layout in zip(frame.dtypes, layouts, strict=True)]
    marks, notes = _marks_by_row(sheet.marks), _notes_by_row(sheet.marks, frame.columns)
    fills: dict[str | None, dict[str, str]] = {None: {}} | {mark: {"bg_color": tint} for mark, tint in COLOURS.items()}
    styles = {
        layout: {
            mark: book.add_format({"num_format": _BY_NUMBER.get(layout, layout), **fill})
            for mark, fill in fills.items()
        }
        for layout in dict.fromkeys(layouts)
    }
    bold = book.add_format({"bold": True, "bottom": 1})
    for at, (name, layout) in enumerate(zip(frame.columns, layouts, strict=True)):
        page.set_column(at, at, _width(frame.to_series(at), layout), styles[layout][None] if sheet.choices else None)
        _write_text(page, 0, at, name, bold)
        if name in sheet.choices:
            choices = {"validate": "list", "source": list(sheet.choices[name]), "show_error": False}
            page.data_validation(1, at, max(1, frame.height), at, choices)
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
        for at, note in notes.get(row, {}).items():
            size = {"width": 320, "height": min(400, 40 + 18 * (note.count("\n") + len(note.encode()) // 45))}
            page.write_comment(row + 1, at, note[:_NOTE_CHARACTERS], size)


def _width(column: pl.Series, layout: str) -> float:
    """Wide enough that no number shows as ###. A Chinese character takes three bytes and two places."""
    texts = pl.concat([pl.Series([column.name]), text_of(thinned(column, 1000))])
    shown = ((texts.str.len_bytes() + texts.str.len_chars()) / 2).to_numpy()
    cells = np.nanmax(shown[1:], initial=0)
    if column.dtype.is_numeric():
        cells = min(cells, 11) if layout == "General" else min(cells, 16) + 6
    return float(min(max(shown[0], cells + 4 * column.dtype.is_temporal(), 9) + 2, 60))
