from datetime import date, datetime, time

import openpyxl
import pytest

from tabwash.core.errors import InputError
from tabwash.io import ReadOptions, limits, read
from tests.workbooks import save_workbook

TABLE = [["a", "b"], [1, 2.5], [3, 4.5]]


@pytest.fixture
def workbook(tmp_path):
    return lambda **sheets: save_workbook(tmp_path / "book.xlsx", **sheets)


def test_values_arrive_exactly(workbook):
    rows = [
        (1.23456789012e-12, "007", "110101199003071234", date(2024, 3, 1), datetime(2024, 3, 1), time(3, 4), True),
        (0.333333333333333, "010", "110101199003071235", date(2024, 3, 2), datetime(2024, 3, 1, 6), time(0), False),
    ]
    (found,) = read(workbook(data=[list("abcdefg"), *rows]))
    assert (found.table.rows(), found.format, found.sheet) == (rows, "xlsx", "data")


def test_errors_and_text_among_numbers(workbook):
    cells = [1.125, "#DIV/0!", "#N/A", "2,5", "3,5", "4,5"]
    (found,) = read(workbook(data=[[], [None, "x"], *([None, cell] for cell in cells)]))
    assert found.table["x"].to_list() == [1.125, None, None, 2.5, 3.5, 4.5]
    assert found.emptied.rows() == [(1, "x", "#DIV/0!", True), (2, "x", "#N/A", False)]
    assert found.lines.tolist() == [3, 4, 5, 6, 7, 8]


def test_a_statistical_yearbook(workbook):
    rows = [
        ["2-5 分地区年末人口数"],
        [None, None, None, "单位：万人"],
        ["地区", "总人口", "城乡"],
        [None, None, "城镇", "乡村"],
        ["全国", 4672, 4133, 539],
        [],
        ["北京", 2185, 1914, 271],
        ["上海", 2487, 2219, 268],
        ["注：本表为抽样调查推算数。"],
    ]
    (found,) = read(workbook(data=rows))
    assert found.table.columns == ["地区", "总人口", "城镇", "乡村"]
    assert found.lines.tolist() == [7, 8]
    assert [aside.line for aside in found.set_aside] == [1, 2, 3, 5, 6, 9]


def test_each_filled_sheet_is_read_and_a_cover_is_named(workbook):
    path = workbook(cover=[["About"], ["These are our data"]], one=TABLE, empty=[], two=[["c"], [5]])
    one, two = read(path)
    assert [(found.sheet, found.settled.sheet) for found in (one, two)] == [("one", "one"), ("two", "two")]
    assert "cover" in one.assumptions[-1]
    assert [read(path, ReadOptions(sheet=sheet))[0].sheet for sheet in ("cover", "4")] == ["cover", "two"]
    assert [found.settled.target for found in read(path, ReadOptions(target="b"))] == ["b", None]
    with pytest.raises(InputError, match="Did you mean 'two'"):
        read(path, ReadOptions(sheet="twoo"))
    with pytest.raises(InputError, match="Sheet 'empty' is empty"):
        read(path, ReadOptions(sheet="empty"))


def test_an_error_names_its_sheet(workbook):
    with pytest.raises(InputError, match=r"book\.xlsx: sheet 'two': Line 2, column 'day'"):
        read(workbook(one=TABLE, two=[["day", "v"], ["01/03/2024", 1]]))


def test_a_far_stray_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="spans 1,000,000 rows and 16,384 columns"):
        read(tmp_path / "far.xlsx")


def test_the_unpacked_size_is_limited(workbook, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match=r"unpacks to.*CSV"):
        read(workbook(data=TABLE))
