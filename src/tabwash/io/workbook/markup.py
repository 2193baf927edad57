"""What the fast reader does not show of a sheet: number formats, merged cells and formulas without a result.

An .xlsx sheet is searched for just these, since openpyxl takes some seven times as long as the values do.
"""

import html
import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from tabwash.io.workbook import number_formats

CELLS = pl.Schema({"row": pl.Int64, "column": pl.Int64, "layout": pl.String, "stored": pl.String})
_HEAD_BYTES, _BLOCK_BYTES = 2**19, 2**24
_HEAD_ROWS = 1_000
_CELL = rb'<c(?=[^>]* r="([A-Z]+)(\d+)")'
_ANY_CELL = re.compile(
    _CELL + rb'(?=[^>]* s="(\d+)"|)(?=[^>]* t="(\w+)"|)[^>]*(?<!/)>(?:<f[^<]*(?:</f>)?)?(?:<v>([^<]*))?'
)
_FORMULA = re.compile(_CELL + rb'(?![^>]* t="(?:str|inlineStr)")[^>]*><f[^>]*>([^<]*)(?:</f>)?(?:<v>([^<]*))?')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


class Merged(NamedTuple):
    rows: range
    columns: range


@dataclass(frozen=True, eq=False)
class Markup:
    """Rows and columns count from 0."""

    # The numbers whose format changes what they mean, with their stored value.
    special: pl.DataFrame = field(default_factory=CELLS.to_frame)
    # The format of every cell near the top: General for a plain number, and @ for text.
    head: pl.DataFrame = field(default_factory=CELLS.to_frame)
    merged: list[Merged] = field(default_factory=list)
    # The cells whose result was not saved, with their formula as what is stored.
    formulas: pl.DataFrame = field(default_factory=CELLS.to_frame)
    is_1904: bool = False


@cache
def column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def markup_of(data: bytes, sheets: list[str]) -> dict[str, Markup]:
    """Of an .xlsx or .xls workbook. Other kinds give their values alone."""
    if not data.startswith(b"PK"):
        return _of_xls(data, sheets)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name.lower(): name for name in archive.namelist()}

        def part(name: str) -> ElementTree.Element:
            return ElementTree.fromstring(archive.read(members[name]) if name in members else "<none/>")

        book, styles = part("xl/workbook.xml"), part("xl/styles.xml")
        targets = {link.get("Id"): link.get("Target", "") for link in part("xl/_rels/workbook.xml.rels")}
        paths = {
            sheet.get("name"): posixpath.join("/xl", targets.get(link, ""))[1:].lower()
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        own = {int(one.attrib["numFmtId"]): one.attrib["formatCode"] for one in styles.iterfind("{*}numFmts/*")}
        known = number_formats.BUILT_IN | own
        layouts = [known.get(int(one.get("numFmtId", 0)), "General") for one in styles.iterfind("{*}cellXfs/*")]
        settings = {key for one in book for key, value in one.items() if value in ("1", "true")}
        return {
            name: _of_sheet(_blocks(archive, members[paths[name]]), layouts, settings)
            for name in sheets
            if paths.get(name) in members
        }


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Whole rows, the first block a small one, without the prefix that some programs give each tag."""
    with archive.open(member) as stream:
        rest = stream.read(_HEAD_BYTES)
        prefix = re.search(rb"<(\w+:)worksheet\b", rest[:2000])
        while rest:
            more = stream.read(_BLOCK_BYTES)
            end = rest.rfind(b"row>") + 4 if more else len(rest)
            block, rest = rest[:end], rest[end:] + more
            yield re.sub(rb"(</?)" + prefix[1], rb"\1", block) if prefix else block


def _of_sheet(blocks: Iterator[bytes], layouts: list[str], settings: set[str]) -> Markup:
    telling = number_formats.telling(layouts)
    styles = "|".join(str(at) for at, layout in enumerate(layouts) if layout in telling).encode()
    special_cell = re.compile(rb'<c(?=[^>]* s="(?:%s)")' % styles + _ANY_CELL.pattern.removeprefix(b"<c"))
    head: list[tuple[bytes, ...]] = []
    special, merged, formulas = [], [], []
    for block in blocks:
        head = head or _ANY_CELL.findall(block)
        special += [_cells(special_cell.findall(block), layouts)] if styles else []
        merged += _MERGED.findall(block)
        formulas += _FORMULA.findall(block) if b"<f" in block else []
    # XlsxWriter stores 0 for every formula, and asks Excel to compute them on opening.
    are_blank = "fullCalcOnLoad" in settings and all(result in (b"", b"0") for *_, result in formulas)
    unknown: list[tuple[bytes, ...]] = [
        (letters, row, b"", b"", b"=" + html.unescape(formula.decode(errors="replace")).encode())
        for letters, row, formula, result in formulas
        if are_blank or not result
    ]
    areas = [
        Merged(range(int(top) - 1, int(bottom)), range(column_index(left), column_index(right) + 1))
        for left, top, right, bottom in merged
    ]
    numbers = pl.concat([CELLS.to_frame(), *special]).filter(pl.col("layout") != "@")
    return Markup(numbers, _cells(head, layouts), areas, _cells(unknown, layouts), "date1904" in settings)


def _cells(found: list[tuple[bytes, ...]], layouts: list[str]) -> pl.DataFrame:
    by_style = {str(at).encode(): layout for at, layout in enumerate(layouts)}
    columns = [
        [int(cell[1]) - 1 for cell in found],
        [column_index(cell[0]) for cell in found],
        [by_style.get(cell[2] or b"0", "General") if cell[3] in (b"", b"n", b"d") else "@" for cell in found],
        [cell[4].decode(errors="replace") for cell in found],
    ]
    return pl.DataFrame(columns, schema=CELLS, orient="col")


def _of_xls(data: bytes, sheets: list[str]) -> dict[str, Markup]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, logfile=io.StringIO(), ignore_workbook_corruption=True
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, IndexError, struct.error) as error:
        raise ValueError(error) from None
    known = {key: one.format_str for key, one in book.format_map.items() if one.format_str}
    layouts = [known.get(key := one.format_key) or number_formats.BUILT_IN.get(key, "General") for one in book.xf_list]
    special = list(number_formats.telling(layouts))
    markups, is_1904 = {}, book.datemode == 1
    for name in set(sheets) & set(book.sheet_names()):
        sheet = book.sheet_by_name(name)
        cells = pl.DataFrame(
            [
                (row, column, layouts[cell.xf_index] if is_number else "@", str(cell.value) if is_number else "")
                for row in range(sheet.nrows if special else min(sheet.nrows, _HEAD_ROWS))
                for column, cell in enumerate(sheet.row(row))
                if (is_number := cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE))
                or cell.ctype == xlrd.XL_CELL_TEXT
            ],
            schema=CELLS,
            orient="row",
        )
        merged = [Merged(range(top, bottom), range(left, right)) for top, bottom, left, right in sheet.merged_cells]
        head = cells.filter(pl.col("row") < _HEAD_ROWS)
        markups[name] = Markup(cells.filter(pl.col("layout").is_in(special)), head, merged, is_1904=is_1904)
    return markups
