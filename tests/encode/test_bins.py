import polars as pl

import tabwash

AGES = pl.DataFrame({"age": [10.0, 20.0, 80.0, 90.0], "rooms": [1, 2, 2, 3]})


def test_one_hot_takes_the_bins_of_an_earlier_step():
    table = tabwash.clean(AGES, steps=["bins.equal_width bins=2 columns=age", "encode.one_hot"]).table
    assert table.columns == ["age_0", "age_1", "age_other", "rooms"]
    assert table["age_1"].to_list() == [0, 0, 1, 1]


def test_one_hot_takes_numbered_classes_that_are_named():
    table = tabwash.clean(AGES, steps=["encode.one_hot columns=rooms"]).table
    assert table["rooms_2"].to_list() == [0, 1, 1, 0]
