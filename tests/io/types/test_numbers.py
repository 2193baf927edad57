import polars as pl
import pytest

from tabwash.core.errors import InputError
from tabwash.io import ReadOptions, read


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], ",", [1234.5, 12, 1e6]),
        (["1,234", "12,000"], ",", [1234, 12000]),
        (["1,23,456", "12"], ",", [123456, 12]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["1.234,5", "12", "1.000"], ";", [1234.5, 12, 1000]),
        (["1\u00a0234,5", "2\u202f000"], ";", [1234.5, 2000]),
        (["1'234.5", "7"], ";", [1234.5, 7]),
        (["1,234", "2,500"], ";", [1.234, 2.5]),
        (["1.234", "2.500"], ";", [1.234, 2.5]),
        (["1,200", "900"], "\t", [1200, 900]),
        (["1,5E-3", "2,0E2"], ";", [0.0015, 200]),
        (["１２．５", "−3", "–4", "－５"], ",", [12.5, -3, -4, -5]),
        (["(1,200.50)", "3.5-", "+2", " 7 "], ",", [-1200.5, -3.5, 2, 7]),
        (["1e3", ".5", "5."], ",", [1000, 0.5, 5]),
        (["-05", "012", "003"], ",", [-5, 12, 3]),
    ],
)
def test_spellings(column, cells, separator, expected):
    values, kind, found = column(cells, separator=separator)
    assert (values, kind, found.emptied.height) == (expected, "number", 0)


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["45%", "7.5 %", "100％"], [45, 7.5, 100], "%"),
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3, -4], "$"),
        (["1.200,50 €", "3,00 €"], [1200.5, 3], "€"),
        (["￥12", "¥7.5"], [12, 7.5], "¥"),
        (["350万", "1200万"], [350, 1200], "万"),
        (["21.5℃", "-3°C"], [21.5, -3], "°C"),
        (["89㎡", "120.5㎡"], [89, 120.5], "m2"),
    ],
)
def test_a_unit_on_every_value_is_the_columns(column, cells, expected, unit):
    values, _, found = column(cells)
    assert (values, found.units) == (expected, {"x": unit})


def test_another_unit_on_replay_is_stray(column):
    settled = column(["12kg", "13kg"])[2].settled
    values, _, found = column(["14kg", "9lb", "8lb", "15"], settled=settled)
    assert (values, found.emptied["old"].to_list()) == ([14, None, None, 15], ["9lb", "8lb"])


def test_other_columns_settle_a_mark(reading):
    assert reading("a;b\n1.200;1,5\n2.500;2,5\n").table["a"].to_list() == [1200, 2500]
    with pytest.raises(InputError, match="1,360 may have a decimal mark"):
        reading("a;b\n1,360;1,5\n900;2,5\n")
    assert reading("a;b\n1,200;1.5\n2,500;2.5\n").table["a"].to_list() == [1200, 2500]


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,200", "2,500"], "\t"), (["1.200", "900"], ";"), (["1.200 €", "900 €"], ",")]
)
def test_an_open_mark_is_asked_for(column, cells, separator):
    with pytest.raises(InputError, match=r"Line 2, column 'x'.*--decimal"):
        column(cells, separator=separator)
    assert {column(cells, separator=separator, decimal=mark)[0][0] for mark in ".,"} == {1.2, 1200}


def test_markers_and_stray_text_are_recorded_apart(column):
    cells = [
        "1.5",
        "NA",
        "?",
        "None",
        "#N/A",
        "NaN",
        "--",
        " ",
        "<0.5",
        "未检出",
        "12kg",
        "inf",
        "10²",
        "2.5",
        "3",
        "4",
    ]
    values, kind, found = column(cells)
    assert (values, kind) == ([1.5, *[None] * 12, 2.5, 3, 4], "number")
    expected = [(row, "x", cell, row > 7) for row, cell in enumerate(cells) if 0 < row < 13 and row != 7]
    assert found.emptied.rows() == expected


def test_several_kinds_of_stray_text_among_whole_numbers(column):
    cells = [*map(str, range(20, 27)), "12kg", "13kg", "broken"]
    assert column(cells)[:2] == ([*range(20, 27), None, None, None], "number")


def test_a_column_mostly_below_detection_is_numbers(column):
    assert column(["<0.01"] * 8 + ["0.05", "0.07"])[:2] == ([None] * 8 + [0.05, 0.07], "number")


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "EU", "None", "NA"],
        ["NA", "NA"],
        ["0", "1", "2", "3+"] * 5,
        ["101", "102", "12B", "14C", *map(str, range(200, 230))],
        ["2", "4", "more"] * 3,
        ["<5", "7", ">10"] * 3,
        ["1st", "2nd", "3rd"],
        ["18-25", "26-35", "18-25"],
        ["2010-11", "2011-12", "2012-13"],
        ["1.2.3", "1.10.0", "2.0.1"],
        ["192.168.1.1", "10.0.0.1"],
        ["12kg", "300g", "4lb"],
        [" a", "b ", "a"],
        ["True", "False"],
        ["45:12", "51:30"],
    ],
)
def test_labels_are_kept_as_written(column, cells):
    values, kind, found = column(cells)
    assert (values, found.emptied.height) == (cells, 0)
    assert kind not in ("number", "time")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["007", "010"]),
        ("x", ["20240001", "20240003"]),
        ("x", ["9007199254740993", "9007199254740995"]),
        ("x", ["123456789012345678901234567890", "5"]),
        ("x", ["110101199003071234", "11010119900307123X", "110101199003071236"]),
        ("x", ["+8613800138000", "+8613800138001"]),
        ("zip", ["10115", "NA", "80331"]),
        ("ICD code", ["250.00", "401.10"]),
        ("order_id", ["20240101", "20240102"]),
        ("学号", ["1", "2"]),
    ],
)
def test_ids_pass_through_exactly(column, name, cells):
    values, kind, _ = column(cells, name)
    assert ([str(value) for value in values], kind) == (cells, "id")


def test_an_unnamed_index_is_an_id(reading):
    assert reading(",a\n0,5.5\n1,6.5\n").profile.kinds == {"1": "id", "a": "number"}


def test_the_target_is_not_touched(column):
    cells = ["1.5", "<0.5", "2.5", "3.5"]
    assert column(cells, target="x")[0] == cells
    assert column(["1", "-999", "2"], target="x")[0] == [1, -999, 2]


def test_a_frames_types_stay_and_its_text_is_typed():
    frame = pl.DataFrame(
        {
            "single": pl.Series([1.5, float("nan"), float("inf")], dtype=pl.Float32),
            "text": ["1", "NA", "3"],
            "user_id": ["1", "2", "3"],
            "label": pl.Series(["1", "2", "1"], dtype=pl.Categorical),
            "nested": [[1], [2], [3]],
        }
    )
    (found,) = read(frame)
    assert found.table.dtypes == [pl.Float32, pl.Int64, pl.String, pl.Categorical, pl.List(pl.Int64)]
    assert found.table["single"].to_list() == [1.5, None, None]
    assert found.emptied.rows() == [(1, "text", "NA", False), (2, "single", "inf", True)]
    assert read(frame, ReadOptions(kinds={"label": "number"}))[0].table["label"].to_list() == [1, 2, 1]


def test_any_number_of_cells_in_another_metric_unit_is_converted(column):
    grams = range(1001, 2201)
    values, *_ = column([*(f"{1 + row % 90 / 10:.1f} kg" for row in range(20_000)), *(f"{one} g" for one in grams)])
    assert values[20_000:] == [one / 1000 for one in grams]


@pytest.mark.parametrize(("unit", "other", "expected"), [("MB", "Mb", None), ("GB", "Gb", None), ("lb", "LB", 120)])
def test_bits_are_not_taken_for_bytes(column, unit, other, expected):
    values, *_ = column([*(f"{100 + row} {unit}" for row in range(60)), f"120 {other}"])
    assert values[-2:] == [159, expected]
