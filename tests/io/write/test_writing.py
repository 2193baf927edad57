from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.errors import InputError
from tabwash.io import (
    FORMATS,
    Appearance,
    Sheet,
    check_writable,
    escape_text,
    read,
    read_strings,
    unescape_text,
    write_table,
)

FRAME = pl.DataFrame(
    {
        "id": ["007", "010"],
        "big": [2**53 + 1, 5],
        "x": [1.0, 0.1 + 0.2],
        "=note": ["=1+1", "<r>销量 & co</r>"],
        "day": [date(2024, 3, 1), None],
        "at": [datetime(2024, 3, 1), datetime(2024, 3, 1, 0, 0, 0, 100_000)],
        "clock": [time(18), time(0, 5)],
    }
)


def test_csv_text(tmp_path):
    write_table(FRAME, tmp_path / "out", format="csv")
    assert (tmp_path / "out").read_text("utf-8").splitlines() == [
        "\ufeffid,big,x,'=note,day,at,clock",
        "007,9007199254740993,1,'=1+1,2024-03-01,2024-03-01 00:00:00.000,18:00:00",
        "010,5,0.30000000000000004,<r>销量 & co</r>,,2024-03-01 00:00:00.100,00:05:00",
    ]


def test_verbatim_zones_and_durations(tmp_path):
    frame = pl.DataFrame(
        {"a": ["=A1"], "b": [datetime(2024, 3, 1, tzinfo=UTC)], "c": [-timedelta(hours=36, seconds=5)]}
    )
    write_table(frame, tmp_path / "out", format="csv", verbatim=True)
    assert (tmp_path / "out").read_text("utf-8").splitlines()[1] == "=A1,2024-03-01 00:00:00+00:00,-36:00:05"


@pytest.mark.parametrize("format", FORMATS)
def test_what_is_written_is_read_back(tmp_path, format):
    write_table(FRAME, tmp_path / "out", format=format)
    assert read(tmp_path / "out")[0].table.cast({"big": pl.Int64}).equals(FRAME)


def test_gaps_at_the_end_of_one_column_survive(tmp_path):
    frame = pl.DataFrame({"x": [1, None, 3, None]})
    write_table(frame, tmp_path / "out", format="csv")
    assert read(tmp_path / "out")[0].table.equals(frame)


def test_a_workbook_keeps_text_as_text_and_colours_marks(tmp_path):
    marks = pl.DataFrame({"row": [0, 1, 1], "column": ["x", None, "day"], "mark": ["changed", "suspect", "changed"]})
    write_table(FRAME, tmp_path / "out.xlsx", format="xlsx", marks=marks, sheet="a/b")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["a_b"]
    assert [(sheet[cell].value, sheet[cell].data_type) for cell in ("A2", "B2", "C3", "D2")] == [
        *[("007", "s"), ("9007199254740993", "s"), (0.1 + 0.2, "n"), ("=1+1", "s")]
    ]
    plain, changed, suspect, blank = (sheet[cell].fill.fgColor.rgb for cell in ("A2", "C2", "A3", "E3"))
    assert len({plain, changed, suspect}) == 3
    assert blank == changed


def test_a_workbook_gets_no_noise_from_narrow_types(tmp_path):
    columns = {"single": pl.Series([0.1], dtype=pl.Float32), "money": [Decimal("1.10")], "long": [Decimal("1" * 17)]}
    write_table(pl.DataFrame(columns), tmp_path / "out.xlsx", format="xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (0.1, 1.1, "1" * 17)


@pytest.mark.parametrize(
    ("frame", "format", "message"),
    [
        (pl.select(a=pl.int_range(1_048_576)), "xlsx", "1,048,575 rows"),
        (pl.DataFrame({"a": ["x" * 40_000]}), "xlsx", "32,767"),
        (pl.DataFrame({"a": [[1]]}), "csv", "--format parquet"),
        (FRAME, "xls", "Did you mean 'xlsx'"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(frame, format, message):
    with pytest.raises(InputError, match=message):
        check_writable(frame, format)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_is_an_os_error(tmp_path, format):
    (tmp_path / "out").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        write_table(FRAME, tmp_path / "out", format=format)


def test_only_what_a_spreadsheet_would_evaluate_is_escaped():
    cells = pl.Series(["=A1", "+A1", "-A1", "@A1", " =A1", "\tx", "-5", "+86", "--", "'tis", "a=b", None])
    assert escape_text(cells).to_list() == [*("'" + cell for cell in cells[:6]), *cells[6:]]


@given(st.lists(st.text("'=-+@ 1a\t", max_size=4), min_size=1))
def test_unescaping_undoes_escaping(cells):
    assert unescape_text(escape_text(pl.Series(cells))).to_list() == cells


def test_our_own_file_saved_again_by_a_spreadsheet(tmp_path):
    text = "row;reason;verdict;\r\n3;'=销量远高于预期的数值;是;\r\n;;;\r\n007;NA;;\r\n4;数据正常\r\n"
    (tmp_path / "findings.csv").write_bytes(text.encode("gbk"))
    assert read_strings(tmp_path / "findings.csv").to_dict(as_series=False) == {
        "row": ["3", "007", "4"],
        "reason": ["=销量远高于预期的数值", "NA", "数据正常"],
        "verdict": ["是", None, None],
    }


def test_notes_further_sheets_and_formats(tmp_path):
    marks = pl.DataFrame({"row": [0, 0, 1], "column": ["pay", "pay", None], "mark": "suspect", "note": list("abc")})
    asked = Sheet("Staff", pl.DataFrame({"verdict": ["", ""]}), choices={"verdict": ["error", "normal"]})
    write_table(
        pl.DataFrame({"rate": [7, 93], "pay": [6300.5, 10.0]}),
        tmp_path / "out.xlsx",
        format="xlsx",
        appearance=Appearance("Staff", {"rate": "0%", "pay": "#,##0.00"}),
        marks=marks,
        more_sheets=[asked],
    )
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert len(read(tmp_path / "out.xlsx")) == 1
    assert read_strings(tmp_path / "out.xlsx", sheet="Staff 2").columns == ["verdict"]
    assert book.sheetnames == ["Staff", "Staff 2"]
    assert [(cell.value, cell.number_format) for cell in book["Staff"][2]] == [(0.07, "0%"), (6300.5, "#,##0.00")]
    assert [book["Staff"][cell].comment.text for cell in ("B2", "A3")] == ["a\nb", "c"]
    assert book["Staff 2"].data_validations.dataValidation[0].formula1 == '"error,normal"'
