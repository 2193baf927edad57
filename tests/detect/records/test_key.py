import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.detect import Key

LINES = pl.DataFrame({"order": ["A", "A", "B", "A", None], "line": [1, 2, 1, 2, 3], "kg": [5, 6, 7, 8, 9]})


@pytest.mark.parametrize("key", ["order,line", "order， line", [["order", "line"]]])
def test_a_declared_key_has_no_repeat_and_no_blank(key):
    found = Key(key).fit(LINES).detect(LINES)
    assert found.select("row", "level").rows() == [(3, "error"), (4, "error")]


def test_a_repeat_can_be_dropped_but_is_not_lost_to_replace():
    options = {"key": "order,line", "steps": [], "fill": "none"}
    assert tabwash.clean(LINES, outliers="drop", **options).table.equals(LINES.head(3))
    assert tabwash.clean(LINES, outliers="replace", **options).table.equals(LINES)
    with pytest.raises(tabwash.InputError, match="Did you mean 'order'"):
        tabwash.clean(LINES, key="ordre")


def test_a_record_entered_twice_is_one_finding(staff):
    again = pl.concat([staff, staff[5].with_columns(工号=pl.lit("0241")), staff[6]])
    (found,) = Key().fit_run(again).findings
    assert (found.rows.tolist(), found.kind, found.evidence.tolist()) == ([240], "duplicate", [5])


def test_repeats_that_are_to_be_expected_are_not_reported():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "row_id": range(3000),
            "order_id": np.cumsum(rng.random(3000) < 0.85),
            "customer_id": np.where(returns := rng.random(3000) < 0.15, rng.integers(1, 9, 3000), np.cumsum(~returns)),
            "code": [f"C{number:06}" for number in rng.integers(0, 10**6, 3000)],
        }
    )
    assert table["code"].n_unique() < 2999
    assert Key().fit(table).detect(table).is_empty()
    answers = pl.DataFrame({"row_id": range(300), **{name: rng.integers(0, 4, 300) for name in "abcdef"}})
    assert Key().fit(answers).detect(answers).is_empty()


def test_two_like_sales_of_one_day_are_no_double_entry():
    rng = np.random.default_rng(0)
    product, units = rng.integers(0, 25, 500), rng.geometric(0.35, 500)
    price = rng.lognormal(3, 1, 25).round(2)[product]
    sales = pl.DataFrame({"day": rng.integers(0, 100, 500), "product": product, "price": price, "net": price * units})
    assert sales.is_duplicated().any()
    sales = sales.with_columns(vat=0.2 * pl.col("net"), units=units).with_row_index("invoice_id")
    assert Key().fit(sales).detect(sales).is_empty()
