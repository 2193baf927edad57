import polars as pl
import pytest

import tabwash
from tabwash.text import Map

PEOPLE = pl.DataFrame({"sex": ["男", "M", "?", None], "size": ["M", "L", "S", "M"], "floor": [1, 2, 13, 1]})


def test_a_mapping_is_logged_undone_and_replayed(tmp_path):
    result = tabwash.clean(PEOPLE, steps=["text.map columns=sex mapping={M=男, ?=''}"], fill="none")
    assert result.table["sex"].to_list() == ["男", "男", None, None]
    assert result.changes.select("row", "old", "new").rows() == [(1, "M", "男"), (2, "?", None)]
    assert tabwash.undo(result.table, result.changes).equals(PEOPLE)
    result.save(tmp_path)
    assert tabwash.load(tmp_path / "fitted.zip").apply(PEOPLE).table.equals(result.table)
    assert tabwash.clean(PEOPLE, recipe=tmp_path / "recipe.toml").table.equals(result.table)


def test_labels_can_be_swapped_and_numbers_stay_numbers():
    mapped = Map({"size": {"M": "L", "L": "M"}, "floor": {13: 14}}).fit_transform(PEOPLE)
    assert mapped.equals(PEOPLE.with_columns(size=pl.Series(["L", "M", "S", "L"]), floor=pl.Series([1, 2, 14, 1])))


def test_a_categorical_column_stays_one():
    sizes = PEOPLE.select(pl.col("size").cast(pl.Categorical))
    mapped = Map({"S": "small"}).fit_transform(sizes)["size"]
    assert (mapped.dtype, mapped.to_list()) == (pl.Categorical, ["M", "L", "small", "M"])


def test_the_two_forms_do_not_mix():
    with pytest.raises(tabwash.InputError, match="mixture"):
        Map({"size": {"M": "L"}, "S": "M"}).fit(PEOPLE)
