import numpy as np
import polars as pl
import pytest

from tabwash.impute import Statistic
from tests.impute.tables import fill


@pytest.mark.parametrize(("strategy", "expected"), [("mean", 4.5), ("median", 2.5), ("mode", 1)])
def test_each_statistic(strategy, expected):
    assert fill(Statistic(strategy), [1, 1, 4, 12, None])[-1] == expected


def test_auto_goes_by_kind_and_skew():
    assert fill(Statistic(), [1.0, 2.0, 4.0, 5.0, 6.0, None])[-1] == 3.6
    assert fill(Statistic(), [1, 2, 3, 4, 100, None])[-1] == 3
    assert fill(Statistic(), [0, 0, 0, 1, 1, None])[-1] == 0
    assert fill(Statistic("mean"), ["b", "NA", "NA", None])[-1] == "NA"


def test_a_group_without_values_or_a_new_one_takes_the_whole_columns():
    frame = pl.DataFrame({"x": [1, 3, None, 20, None, None], "shop": list("aaabbc")})
    imputer = Statistic("mean", by="shop").fit(frame)
    assert imputer.transform(frame)["x"].to_list() == [1, 3, 2, 20, 20, 8]
    assert imputer.transform(frame[2:3].with_columns(shop=pl.lit("new")))["x"].to_list() == [8]


def test_a_column_without_values_is_kept_and_explained():
    empty = np.array([[1, np.nan], [2, np.nan]])
    imputer = Statistic().fit(empty)
    assert imputer.transform(np.array([[3, 7]])).tolist() == [[3, 7]]
    assert imputer.run(empty).gaps_left == [("x1", 2, "the column has no values to learn from")]
