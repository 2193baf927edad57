import numpy as np
import polars as pl

from tabwash.detect import Dependency
from tests.tables import planted

ZIPS = np.arange(1200) % 40
PLACES = pl.DataFrame(
    {
        "zip": [f"Z{code}" for code in ZIPS],
        "city": [f"{'ABCDEFGHIJKLMNOPQRST'[code // 2] * 4}ville" for code in ZIPS],
        "area": [f"R{code // 4}" for code in ZIPS],
    }
)


def found_in(table):
    return sorted(Dependency().fit(table).detect(table).select("row", "column", "expected").rows())


def test_the_reason_counts_the_votes_and_the_evidence_agrees():
    table = planted(PLACES, city={0: "AAAAvile"})
    (found,) = Dependency().fit_run(table).findings
    assert found.reason == "city is 'AAAAvile', but 29 of 30 rows with zip 'Z0' say 'AAAAville'"
    assert (found.evidence.tolist(), found.actionable) == ([40, 80, 120], True)


def test_a_key_that_contradicts_the_whole_row_takes_the_blame():
    assert found_in(planted(PLACES, zip={0: "Z39"})) == [(0, "zip", None)]


def test_a_large_minority_or_a_successor_is_no_error():
    assert found_in(planted(PLACES.drop("area"), city=dict.fromkeys(range(0, 1200, 120), "Elsewhere"))) == []
    assert found_in(planted(PLACES.drop("area"), city=dict.fromkeys([1120, 1160], "Renamed"))) == []


def test_a_key_that_goes_with_everything_is_a_dummy():
    rows = list(range(0, 1200, 11))
    assert found_in(planted(PLACES, zip=dict.fromkeys(rows, "Z000"))) == [(row, "zip", None) for row in rows]


def test_an_amount_that_goes_with_one_label():
    refunds = pl.DataFrame({"status": ["returned", "sent", "sent"] * 100, "refund": [5, 0, 0, 7, 0, 0] * 50})
    refunds = refunds.with_columns(pl.col("refund") * pl.int_range(1, 301))
    assert found_in(planted(refunds, status={30: "sent"})) == [(30, "status", "returned")]


def test_sources_that_disagree_are_outvoted_but_a_customer_s_orders_are_not():
    rng = np.random.default_rng(0)
    things = np.arange(1000) % 50
    off = rng.random((2, 1000)) < 0.25
    times = things + off * rng.integers(1, 30, (2, 1000))
    flights = pl.DataFrame({"flight": things, "out": times[0], "back": times[1]}).select(
        pl.format("T{}", pl.col(name)).alias(name) for name in ("flight", "out", "back")
    )
    assert {(row, name) for row, name, _ in found_in(flights)} == {
        (row, ("out", "back")[side]) for side, row in np.argwhere(off)
    }
    orders = things * 2 + off[0]
    lines = pl.DataFrame({"customer": things, "order": orders, "courier": rng.integers(0, 30, 100)[orders]})
    assert found_in(lines.select(pl.format("T{}", pl.col(name)).alias(name) for name in lines.columns)) == []


def test_one_wrong_cell_does_not_hide_the_dependency_of_a_small_table():
    table = pl.DataFrame({"code": ["D1", "D2", "D3", "D4"] * 7, "unit": ["Sales", "Finance", "Legal", "Stores"] * 7})
    assert found_in(planted(table, unit={9: "Legal"})) == [(9, "unit", "Finance")]
