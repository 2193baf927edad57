"""Cells as Excel shows them, and written back so."""

import re
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tabwash.io import ReadOptions, read, write_table
from tabwash.io.workbook import markup


@pytest.fixture
def sheet(tmp_path):
    """Save a column x, of values or of (value, format), beside one of names. The table starts at B2."""

    def save(cells, merged=(), epoch=None, options=None):
        book = openpyxl.Workbook()
        book.epoch = epoch or book.epoch
        page = book.active
        page.title, page["B2"], page["C2"] = "员工表", "name", "x"
        for row, cell in enumerate(cells, 3):
            value, layout = cell if isinstance(cell, tuple) else (cell, "General")
            page.cell(row, 2, f"n{row}")
            page.cell(row, 3, value).number_format = layout
        for area in merged:
            page.merge_cells(area)
        book.save(tmp_path / "book.xlsx")
        return read(tmp_path / "book.xlsx", options)[0]

    return save


def written_back(found, tmp_path):
    write_table(found.table, tmp_path / "out.xlsx", format="xlsx", appearance=found.appearance)
    page = openpyxl.load_workbook(tmp_path / "out.xlsx")["员工表"]
    return [(cell.value, cell.number_format) for cell in page["B"][1:]]


def blanks(found):
    return [rows.tolist() for cells in found.unfillable.values() for rows in cells.values()]


def test_a_merged_label_stands_in_each_row_and_a_merged_amount_in_its_first(sheet):
    found = sheet(["Lab", None, None, "Admin", None], merged=["C3:C5"])
    assert (found.table["x"].to_list(), len(found.conversions)) == (["Lab", "Lab", "Lab", "Admin", None], 1)
    found = sheet([5.5, None, 7.5, None, 9.5], merged=["C3:C4", "B6:C6"])
    assert (found.table["x"].to_list(), blanks(found)) == ([5.5, None, 7.5, None, 9.5], [[1, 3]])


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ([(2134, "00000"), (10001, "00000")], ["02134", "10001"]),
        ([(5551234, "000\\-0000"), (12, "000\\-0000")], ["555-1234", "000-0012"]),
        (["19%", "25%", (0.3, "0%")], [19, 25, 30]),
        ([19, 25, (0.3, "0%")], [19, 25, 30]),
        ([0.19, 0.25, (0.3, "0%")], [0.19, 0.25, 0.3]),
        ([*[(0.07, "0.0%")] * 4, 0.255], [7, 7, 7, 7, 25.5]),
        ([(961 / 24, "[h]:mm"), (0.5, "[h]:mm")], [timedelta(hours=961), timedelta(hours=12)]),
        ([(45364, 'yyyy"年"m"月"d"日"')], [date(2024, 3, 13)]),
        ([(1.2345, "0.00"), (2, '0.0"%"')], [1.2345, 2]),
    ],
)
def test_formats_that_change_the_meaning(sheet, cells, shown):
    found = sheet(cells)
    assert found.table["x"].to_list() == shown
    assert sheet(cells, options=found.settled).table["x"].to_list() == shown


def test_the_other_date_system(sheet):
    for cell, layout in ((time(8), "h:mm:ss"), (timedelta(hours=961), "[h]:mm"), (date(2024, 3, 1), "yyyy-mm-dd")):
        assert sheet([(cell, layout)], epoch=CALENDAR_MAC_1904).table["x"].to_list() == [cell]


def test_a_column_fitted_as_fractions_stays_fractions(sheet):
    assert sheet([(0.93, "0%")] * 2, options=ReadOptions(kinds={"x": "number"})).table["x"].to_list() == [0.93] * 2


@pytest.mark.parametrize(
    "cells",
    [
        [(0.93, "0%"), (0.07, "0%")],
        [(6300, "#,##0.00"), (10.5, "#,##0.00")],
        [(12.5, '0.0" kg"'), (13, '0.0" kg"')],
        [(timedelta(hours=961), "[h]:mm"), (timedelta(hours=2), "[h]:mm")],
    ],
)
def test_values_and_formats_come_back(sheet, tmp_path, cells):
    assert written_back(sheet(cells), tmp_path) == cells


def test_a_unit_in_the_text_comes_back_as_the_format(sheet, tmp_path):
    assert written_back(sheet(["12.5kg", "13kg"]), tmp_path) == [(12.5, 'General" kg"'), (13, 'General" kg"')]
    assert written_back(sheet(["12.5%", "7%"]), tmp_path) == [(0.125, "0.0%"), (0.07, "0.0%")]
    assert sheet([(12.5, '0.0" kg"')]).units == {"x": "kg"}


def test_codes_that_were_text_stay_text(sheet, tmp_path):
    cells = [str(13807524014 + 98765431 * n) for n in range(30)]
    assert written_back(sheet(cells, options=ReadOptions(kinds={"x": "id"})), tmp_path) == [
        (cell, "@") for cell in cells
    ]


def test_a_formula_without_its_result_is_an_error_and_no_gap(sheet):
    found = sheet([1.5, "=C3*2", 2.5, None])
    (finding,) = found.findings
    assert (finding.level, finding.value, finding.rows.tolist(), blanks(found)) == ("error", "=C3*2", [1], [[1]])
    assert found.emptied.rows() == [(1, "x", "=C3*2", True)]


@pytest.mark.parametrize(("result", "read_as"), [(0, None), (6, 6)])
def test_a_zero_that_stands_for_no_result(tmp_path, result, read_as):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["a", 1, 2, 3])
        page.write_column(0, 1, ["b", 2, 4])
        page.write_formula(3, 1, "=A4*2", None, result)
    (found,) = read(tmp_path / "book.xlsx")
    assert (found.table["b"].to_list(), len(found.findings)) == ([2, 4, read_as], read_as is None)


def test_small_blocks_and_prefixed_tags_give_the_same(sheet, tmp_path, monkeypatch):
    expected = sheet([(n / 100, "0%") for n in range(1, 60)] + [None], merged=["C61:C62"])
    with zipfile.ZipFile(tmp_path / "book.xlsx") as old, zipfile.ZipFile(tmp_path / "x.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if "worksheets/" in name:
                content = re.sub(rb"<(/?)(?=[a-z])", rb"<\1x:", content).replace(b"xmlns=", b"xmlns:x=")
            new.writestr(name, content)
    monkeypatch.setattr(markup, "_HEAD_BYTES", 1500)
    monkeypatch.setattr(markup, "_BLOCK_BYTES", 333)
    (found,) = read(tmp_path / "x.xlsx")
    assert (found.table["x"].to_list(), blanks(found)) == ([*range(1, 60), None], blanks(expected))


def test_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    page = book.add_sheet("a")
    for at, name in enumerate(["dept", "zip", "rate"]):
        page.write(0, at, name)
    page.write_merge(1, 2, 0, 0, "Lab")
    for row in (1, 2):
        page.write(row, 1, 2134, xlwt.easyxf(num_format_str="00000"))
        page.write(row, 2, 0.07, xlwt.easyxf(num_format_str="0%"))
    book.save(tmp_path / "book.xls")
    assert read(tmp_path / "book.xls")[0].table.rows() == [("Lab", "02134", 7)] * 2


def test_numbers_that_are_shown_in_another_unit_do_not_take_the_columns(sheet):
    found = sheet([*((n, '0" kg"') for n in range(11, 20)), (500, '0" g"'), (12, '0" kg"'), (3, '0" lb"')])
    assert (found.table["x"].to_list()[-3:], found.units) == ([0.5, 12, None], {"x": "kg"})
    assert found.emptied["old"].to_list() == ["3 lb"]
    found = sheet([(5, '"$"0.00'), (6, '"$"0.00'), (5, "[$€-407]0.00"), (7, "[$€-407]0.00")])
    assert (found.table["x"].to_list(), found.units) == (["$5", "$6", "€5", "€7"], {})


@pytest.mark.parametrize(("usual", "odd"), [('"▲"0;"▼"0', '0" pts"'), ('0" €"', '"EUR" 0')])
def test_decoration_and_another_name_are_no_second_unit(sheet, usual, odd):
    found = sheet([(5, usual), (6, usual), (7, odd)])
    assert (found.table["x"].to_list(), found.conversions) == ([5, 6, 7], [])


def test_day_zero_is_no_date(sheet):
    found = sheet([*((date(2024, 3, day), "yyyy-mm-dd") for day in range(1, 6)), (0, "yyyy-mm-dd")])
    assert (found.table["x"][-1], found.emptied["old"].to_list()) == (None, ["1900-01-00"])


def test_a_point_in_text_may_mark_thousands_but_not_in_a_number(sheet):
    assert sheet(["1.200,5", "1.531,75", "1.863"]).table["x"].to_list() == [1200.5, 1531.75, 1863]
    assert sheet(["1,25", "2,5", 1.863]).table["x"].to_list() == [1.25, 2.5, 1.863]
