import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.detect import AutoCells


def payments(rows=40):
    """Small payments, a salary and the rent."""
    amounts = -np.random.default_rng(0).lognormal(3, 0.8, rows).round(2)
    amounts[[5, 7]] = 3200, -1150
    return amounts


def suspects(frame):
    return AutoCells().fit(frame).detect(frame).select("row", "column").rows()


@pytest.mark.parametrize("name", ["amount", "x"])
def test_a_salary_is_neither_suspect_nor_replaced(name):
    statement = pl.DataFrame({name: payments(80)})
    result = tabwash.clean(statement, outliers="replace")
    assert result.table.equals(statement) and set(result.findings["level"]) == {"unusual"}
    assert sorted(result.findings["row"][:2]) == [5, 7]


def test_a_date_among_amounts_and_a_slip_among_even_ones_are_suspect():
    assert suspects(pl.DataFrame({"amount": np.append(payments(), -20240301)})) == [(40, "amount")]
    even = np.random.default_rng(0).uniform(100, 500, 200).round(2)
    assert suspects(pl.DataFrame({"amount": np.append(even, 25_000)})) == [(200, "amount")]


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_a_running_balance_vouches_for_a_rare_amount_and_mends_a_slip(order):
    rng = np.random.default_rng(0)
    received = np.where(np.arange(100) % 4, 0, rng.integers(50, 70, 100))
    issued = np.where(received, 0, rng.integers(15, 25, 100))
    received[48] = 4321
    right = pl.DataFrame({"a": received, "b": issued, "c": 500 + np.cumsum(received - issued)})[::order]
    assert suspects(right) == [] != suspects(right.drop("c"))
    wrong = right.clone()
    wrong[30, "b"] *= 10
    assert tabwash.clean(wrong, outliers="replace").table.equals(right)


def test_a_copy_of_a_column_of_mostly_zeros_is_no_balance():
    sizes = np.where(np.arange(400) % 5, 0, np.random.default_rng(0).uniform(50, 70, 400).round(1))
    sizes[200] = 6000
    assert {row for row, _ in suspects(pl.DataFrame({"a": sizes, "b": sizes}))} == {200}


@pytest.mark.parametrize("spread", [0.4, 0.8])
def test_a_hundred_times_the_like_of_it_is_suspect_among_expenses(spread):
    rng = np.random.default_rng(0)
    sorts = rng.integers(0, 4, 400)
    usual = np.array([5, 25, 160, 420])[sorts]
    amounts, row = (usual * rng.lognormal(0, spread, 400)).round(2), int(np.argmax(sorts == 1))
    amounts[row] = 2580
    expenses = pl.DataFrame({"sort": np.array(["coffee", "taxi", "hotel", "flight"])[sorts], "amount": amounts})
    assert suspects(expenses) == [(row, "amount")]


def test_a_hundred_times_the_usual_price_is_suspect_despite_a_few_refunds():
    prices = np.random.default_rng(0).lognormal(3.7, 0.8, 400).round(2)
    prices[::100] *= -1
    prices[7] = 4250
    assert (7, "price") in suspects(pl.DataFrame({"price": prices}))
