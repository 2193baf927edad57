import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.text import Trim


def trimmed(*labels, **options):
    return Trim(**options).fit_transform(pl.DataFrame({"label": labels}))["label"].to_list()


def test_spaces_and_width_are_tidied_but_chinese_punctuation_stays():
    labels = (" a\u00a0 b\u200b ", "ＡＢ－１２", "北京，上海（南）", "m²", "one\ntwo", "\u3000")
    assert trimmed(*labels) == ["a b", "AB-12", "北京，上海（南）", "m²", "one\ntwo", None]
    assert trimmed(" Ａ  b", spaces=False, width=False, case="upper") == ["Ａ  B"]


def test_a_recipe_trims_ids_too_and_can_be_undone():
    table = pl.DataFrame({"order_id": [f"A{row}" for row in range(30)] + ["A30 "], "kg": range(31)})
    result = tabwash.clean(table, steps=["text.trim"], fill="none")
    assert result.changes.select("row", "old", "new").rows() == [(30, "A30 ", "A30")]
    assert tabwash.undo(result.table, result.changes).equals(table)


@given(st.lists(st.text(" \t\u3000\u200baＡ１北\n", max_size=6), min_size=1, max_size=8))
def test_trimming_twice_changes_nothing_more(labels):
    once = trimmed("x", *labels)
    assert trimmed(*once) == once
