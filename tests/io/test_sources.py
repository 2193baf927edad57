"""Encodings, containers, limits and options."""

import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tabwash.core.errors import InputError
from tabwash.io import ReadOptions, limits, read, write_table

CHINESE = "城市,销量,备注\n北京,1,天气晴朗\n上海,2,数据已经核对\n"
TRADITIONAL = "城市,銷量,備註\n臺北,1,天氣晴朗\n高雄,2,資料已經核對\n"
GERMAN = "Stadt,Größe,Bemerkung\nKöln,1,schön\nMünchen,2,größer\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [(CHINESE, "gbk"), (CHINESE, "utf-8-sig"), (CHINESE, "utf-16"), (TRADITIONAL, "big5"), (GERMAN, "latin-1")],
)
def test_encodings(reading, content, encoding):
    assert reading(content, saved_as=encoding).table.equals(pl.read_csv(content.encode()))


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("性别,年龄,收入\n男,30,5000\n女,28,6200\n", "gbk"),
        ("性別,年齡,收入\n男,30～35,5000\n女,28,6200\n", "cp950"),
        ("Höhe,Größe\n2046,1099\n", "cp1252"),
        ("Город,Цена\nМосква,1\nКазань,2\n", "cp1251"),
        ("都市,価格\n東京,1\nさいたま,2\n", "cp932"),
        ("city,n\n" + "Bonn,1\n" * 50_000 + "Köln,2\n", "cp1252"),
        ("city,n\n" + "Bonn,1\n" * 50_000 + "Köln,2\n", "utf-8"),
    ],
    ids=lambda value: value[:8],
)
def test_short_or_late_text_under_an_english_locale(reading, monkeypatch, content, encoding):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")
    assert reading(content, saved_as=encoding).table.equals(pl.read_csv(content.encode()))


def test_the_systems_own_code_page_needs_no_evidence(reading, monkeypatch):
    monkeypatch.setenv("LC_ALL", "ru_RU.UTF-8")
    assert reading("Год,n\n1,2\n", saved_as="cp1251").table.columns == ["Год", "n"]


def test_an_encoding_can_be_named(reading):
    with pytest.raises(InputError, match="--encoding utf-16le"):
        reading(GERMAN, saved_as="utf-16le")
    assert reading(GERMAN, saved_as="utf-16le", encoding="utf-16le").table["Stadt"][0] == "Köln"
    assert reading(GERMAN, saved_as="cp850", encoding="cp850").table["Stadt"][0] == "Köln"
    with pytest.raises(InputError, match="Line 1 is not valid utf-8"):
        reading(GERMAN, saved_as="latin-1", encoding="utf-8")


def test_the_content_tells_the_format(reading):
    assert reading("a\tb\n1\t2\n", name="export.xls").format == "csv"
    assert reading(gzip.compress(GERMAN.encode()), name="data.csv.gz").table.shape == (2, 3)
    assert reading(parquet_bytes(), name="part[0]").format == "parquet"


def parquet_bytes():
    stream = io.BytesIO()
    pl.DataFrame({"a": [1, 2]}).write_parquet(stream)
    return stream.getvalue()


def zip_bytes(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "a,b")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (np.random.default_rng(0).bytes(3000), "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "binary"),
        (b"\0" * 500, "binary"),
        (b"<html><table></table></html>", "web page"),
        (b'[{"a": 1, "b": 2},', "cut short"),
        (b'{"data": [{"a": 1}]}', "records under 'data'"),
        (zip_bytes("data.csv"), "zip archive"),
        (zip_bytes("xl/workbook.xml"), "damaged"),
        (zip_bytes("xl/workbook.xml")[:40], "truncated"),
        (b"\xd0\xcf\x11\xe0" + b"\x01" * 600, "damaged"),
        (parquet_bytes()[:-9], "truncated"),
        (gzip.compress(GERMAN.encode())[:-9], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused(reading, content, message):
    with pytest.raises(InputError, match=message):
        reading(content)


def test_absent_files_and_folders(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: There is no such file"):
        read(tmp_path / "none.csv")
    with pytest.raises(InputError, match="folder"):
        read(tmp_path)
    with pytest.raises(InputError, match="no rows"):
        read(pl.DataFrame({"a": []}))


def test_limits(reading, monkeypatch):
    with pytest.raises(InputError, match="20,001 columns; the limit is 20,000"):
        reading("1," * limits.MOST_COLUMNS + "1\n")
    for quote in ("", '"'):
        with pytest.raises(InputError, match="Line 3 has a cell of more than 1,000,000"):
            reading(f"a,b\n1,x\n2,{quote}{'x' * (limits.MOST_CELL_CHARACTERS + 1)}\n")
    monkeypatch.setattr(limits, "memory_bytes", lambda: 1000)
    for content in (GERMAN.encode() * 9, gzip.compress(b"1\n" * 1000)):
        with pytest.raises(InputError, match=r"too large for memory.*--cluster local"):
            reading(content)


@pytest.mark.parametrize(
    "options",
    [
        *({"encoding": name} for name in ("klingon", "zlib", "")),
        *({"separator": mark} for mark in ("ab", '"', "", 3)),
        *({"header": line} for line in (-1, "1", True)),
        *({"kinds": kinds} for kinds in ({"a": "float"}, ["a"], {"a": 1})),
        *({"time": names} for names in ([1], ["a", "a"], 3)),
        *({"dates": "ydm"}, {"decimal": ";"}, {"verbatim": "yes"}, {"target": ["a"]}),
    ],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(InputError):
        ReadOptions(**options)


def test_options_as_people_type_them():
    assert ReadOptions(separator="tab", time="day", sheet=2) == ReadOptions(separator="\t", time=["day"], sheet="2")


def test_reading_imports_nothing_heavy(tmp_path):
    script = """
import sys, polars as pl
from tabwash import io
for format in io.FORMATS:
    io.write_table(pl.DataFrame({"day": ["2024-01-01"], "a": [1.5]}), "table", format=format)
    io.describe(io.read("table")[0])
print(sorted({"sklearn", "scipy", "numba", "pandas"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "[]"


def test_a_gzip_bomb_is_refused_after_its_first_block(reading):
    member = gzip.compress(b"1,2\n" * 2**20)
    tracemalloc.start()
    with pytest.raises(InputError, match="the limit is 200 times"):
        reading(member * 900)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**27


def test_json_lines(reading):
    found = reading(
        '{"id": 12345678901234567890, "at": {"zip": "01067", "kg": 2.50}, "tags": [1.10, "a"], "ok": true}\n\n'
        '{"at": null, "id": 7, "day": "2024-03-13"}\n'
    )
    assert found.table.to_dict(as_series=False) == {
        "id": ["12345678901234567890", "7"],
        "at.zip": ["01067", None],
        "at.kg": [2.5, None],
        "tags": ['[1.10, "a"]', None],
        "ok": ["true", None],
        "day": [None, date(2024, 3, 13)],
    }
    assert found.lines.tolist() == [1, 3]
    for content in ('[\n {"a": 1},\n {"a": 2}\n]\n', '// made today\r{"a": 1},\r{"a": 2},'):
        assert (reading(content).table["a"].to_list(), reading(content).lines.tolist()) == ([1, 2], [2, 3])
    with pytest.raises(InputError, match="Line 2 starts no whole JSON object"):
        reading('{"a": 1}\n{"a": ')


def test_parquet_from_pandas(tmp_path):
    stamps = pd.to_datetime(["2024-03-01T00:00+05:30", "2024-03-01T01:00+05:30"])
    columns = {"at": stamps, "month": pd.period_range("2024-01", periods=2, freq="M"), "bin": pd.interval_range(0, 2)}
    given = pd.DataFrame(columns, index=pd.Index(np.array([9, 5])))
    given.to_parquet(tmp_path / "in.parquet", index=True)
    (found,) = read(tmp_path / "in.parquet")
    assert found.profile.kinds["__index_level_0__"] == "id"
    assert found.table["at"][1].isoformat() == "2024-03-01T01:00:00+05:30"
    write_table(found.table, tmp_path / "out.parquet", format="parquet", appearance=found.appearance)
    assert found.table.select("month", "bin").row(0) == ("2024-01", "(0, 1]")
    assert pd.read_parquet(tmp_path / "out.parquet")[["month", "bin"]].equals(given[["month", "bin"]])


@pytest.mark.parametrize("group_size", [1, 10])
def test_a_parquet_files_categories_keep_their_order(tmp_path, group_size):
    sizes = pd.Categorical(["L", "S", None, "M"], ["S", "M", "L", "XL"], ordered=True)
    pd.DataFrame({"size": sizes}).to_parquet(tmp_path / "in.parquet", row_group_size=group_size)
    write_table(read(tmp_path / "in.parquet")[0].table, tmp_path / "out.parquet", format="parquet")
    written = pl.read_parquet(tmp_path / "out.parquet")["size"]
    assert (written.dtype, written.to_list()) == (pl.Enum(["S", "M", "L", "XL"]), ["L", "S", None, "M"])


@pytest.mark.parametrize("record", [r'{"a": "hi \ud83d"}', r'{"a\ud83d": "hi"}'])
def test_half_a_character_in_json_is_refused_by_its_line(reading, record):
    with pytest.raises(InputError, match="Line 2 has half of a character"):
        reading(f'{{"a": "hello"}}\n{record}\n', name="data.jsonl")
