import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabwash
from tabwash.text import Extract, suggestions

LISTINGS = pl.DataFrame(
    {
        "薪资": ["10k-20k", "16k-26k", "13k-23k"],
        "户型": ["2室1厅"] * 3,
        "年份": ["2018年建", "1999年建", "2013年建"],
        "单价": ["单价32532元/平米", "单价41454元/平米", "单价8435元/平米"],
        "地址": ["长安街1号", "Room 12", "1Fam"],
    }
)


@pytest.mark.parametrize(
    ("suffixes", "cells"),
    [
        ("low high", {"15-25K·13薪": (15e3, 25e3), "8千-1.2万": (8e3, 12e3), "5000-1万": (5e3, 1e4),
                      "$50,000 - $74,999": (5e4, 74999), "-10~-2℃": (-10, -2),
                      "30k以上": (3e4, None), "1年以下": (None, 1), "面议": (None, None)}),
        ("室 厅 卫", {"2室1厅": (2, 1, None), "3室2厅1卫": (3, 2, 1), "１室１卫": (1, None, 1)}),
        ("number", {"单价12,000元/平米": (12000,), "1.1万元/平米": (11000,), "暂无": (None,)}),
        ("number unit", {"3 days": (3, "days"), "5kg": (5, "kg"), "3千米": (3, "千米"), "at -1,5 C": (-1.5, "C")}),
        ("室 厅", {"两室一厅": (2, 1), "3室2厅": (3, 2), "一室": (1, None)}),
        ("low high", {"三到五万": (3e4, 5e4), "8千5-1万2": (8500, 12e3), "一万五至两万": (15e3, 2e4),
                      "十万以上": (1e5, None), "两三万": (None, None), "几十万": (None, None)}),
        ("number", {"二〇一八年": (2018,), "一百零五年": (105,), "壹万贰仟年": (12e3,), "三点五年": (3.5,),
                    "一般": (None,), "周三": (None,), "五金": (None,), "一次性5年": (5,)}),
        ("1 2", {"1920x1080": (1920, 1080), "120/80": (120, 80)}),
        ("low high", {"$800K-$1M": (8e5, 1e6), "$1 to $5 million": (1e6, 5e6), "$10+ billion": (1e10, None)}),
        ("number", {"1.2M": (1.2e6,), "500K": (5e5,)}),
        ("number", {"100M": (100,), "200M": (200,)}),
        ("number", {".5 km": (0.5,), "1.234,50 km": (1234.5,), "1.234 km": (1.234,)}),
    ],
)  # fmt: skip
def test_numbers_are_taken_out_by_their_wording(suffixes, cells):
    made = Extract(columns="c").fit_transform(pl.DataFrame({"c": list(cells)}))
    assert made.columns == ["c", *(f"c_{suffix}" for suffix in suffixes.split())]
    assert made.rows() == [(label, *numbers) for label, numbers in cells.items()]


def numeral(number):
    """Place by place, as on a cheque: a run of zeros is one 零."""
    digits = str(number)
    places = ["", "十", "百", "千"] * 2
    said = "".join(
        ("零一二三四五六七八九"[int(digit)] + places[at] * (digit != "0")) + "万" * (at == 4)
        for at, digit in zip(reversed(range(len(digits))), digits, strict=True)
    )
    return re.sub("零+", "零", re.sub("零+(万|$)", r"\1", said))


@settings(max_examples=15)
@given(st.lists(st.text("00123456789", min_size=1, max_size=8).map(int).filter(bool), min_size=20, max_size=40))
def test_chinese_numerals_are_the_numbers_that_they_spell(numbers):
    table = pl.DataFrame({"c": [f"{numeral(number)}元" for number in numbers]})
    assert Extract(columns="c").fit_transform(table)["c_number"].to_list() == numbers


def test_a_pattern_gives_a_column_for_each_group_and_keeps_codes_as_text():
    table = pl.DataFrame({"c": ["007/12k", "none", None]})
    made = Extract(r"(?P<agent>\d+)/(\w+)").fit_transform(table)
    assert made.to_dict(as_series=False) == {
        "c": ["007/12k", "none", None],
        "c_agent": ["007", None, None],
        "c_2": [12e3, None, None],
    }
    with pytest.raises(tabwash.InputError, match="unclosed group"):
        Extract("(a").fit(table)


def test_what_is_suggested_runs_is_logged_and_can_be_undone(tmp_path):
    steps = [one.step for one in suggestions(LISTINGS)]
    assert steps == [f"text.extract columns={name}" for name in ("薪资", "户型", "年份", "单价")]
    result = tabwash.clean(LISTINGS, steps=steps, fill="none")
    assert result.table.row(2)[5:] == (13000, 23000, 2, 1, 2013, 8435)
    assert tabwash.clean(LISTINGS, steps=["text.extract"], fill="none").table.equals(result.table)
    assert tabwash.undo(result.table, result.changes).equals(LISTINGS)
    tomorrow = result.recipe.apply(LISTINGS.head(1).with_columns(薪资=pl.lit("面议")))
    assert tomorrow.table["薪资_low"].to_list() == [None]
    assert any("Nothing could be taken out of 1 cell of 薪资" in note for note in tomorrow.summary["assumptions"])


def test_a_number_too_long_for_a_float_stays_text():
    numbers = ["110101199003071231", "110101199003071232"]
    table = pl.DataFrame({"note": [f"#{number}" for number in numbers]})
    assert Extract(columns=["note"], pattern=r"#(?<id>\d+)").fit_transform(table)["note_id"].to_list() == numbers
