import numpy as np
import polars as pl
import pytest

from tabwash.base.actions import act, to_act_on
from tabwash.core.findings import problems_of
from tabwash.detect import AutoCells

RNG = np.random.default_rng(0)
A, B, C = RNG.lognormal(5, 0.5, (3, 300)).round(1)
COUNT = RNG.integers(1, 20, 300)
RARE = np.where(np.arange(300) % 60 == 0, 25.0, 0)


def formulas(frame):
    return AutoCells().fit(frame).learned().filter(check="formula")["against"].to_list()


@pytest.mark.parametrize(
    ("columns", "written"),
    [
        ({"a": A, "b": B, "c": C, "total": A + B + C}, "total = a + b + c"),
        ({"total": A + B, "a": A, "b": B}, "total = a + b"),
        ({"a": A, "rare": RARE, "b": B, "total": A + B + RARE}, "total = a + rare + b"),
        ({"cost": A, "sales": B, "profit": B - A}, "profit = sales - cost"),
        ({"a": A / 10, "b": B / 10, "rest": 100 - (A + B) / 10}, "rest = 100 - a - b"),
        ({"a": COUNT, "b": COUNT[::-1] // 2, "marks": COUNT + COUNT[::-1] // 2}, "marks = a + b"),
        ({"count": COUNT, "price": A, "amount": COUNT * A}, "amount = count × price"),
        ({"cm": A, "kg": B, "bmi": 1e4 * B / A**2}, "bmi = 10000 × kg / cm²"),
    ],
)
def test_formulas_are_found_and_their_rounding_is_no_error(columns, written):
    frame = pl.DataFrame({name: values.round(2) for name, values in columns.items()})
    assert formulas(frame) == [written]
    assert not AutoCells().fit(frame).detect(frame)["reason"].str.contains("in other rows").any()


def test_shares_of_another_column_hide_no_sum_and_add_no_formula():
    base = 100 * A.round()
    payslips = pl.DataFrame({"base": base, "bonus": 10 * B, "pension": 0.08 * base, "housing": 0.12 * base})
    assert "net = base + bonus - pension - housing" in formulas(payslips.with_columns(net=0.8 * base + 10 * B))
    net = (COUNT * A).round(2)
    invoices = pl.DataFrame({"count": COUNT, "price": A, "net": net, "tax": (0.2 * net).round(2)})
    written = formulas(invoices.with_columns(gross=(pl.col("net") + pl.col("tax")).round(2)))
    assert written == ["net = count × price", "tax = 0.2 × count × price", "gross = net + tax"]


def test_close_relations_and_coarse_columns_are_no_formulas():
    rng = np.random.default_rng(1)
    assert formulas(pl.DataFrame({"a": A, "b": B, "near": (A + B + rng.normal(0, 1, 300)).round(1)})) == []
    assert formulas(pl.DataFrame(rng.integers(0, 2, (300, 6)))) == []


def test_the_wrong_member_is_blamed_once_and_restored_exactly():
    right = pl.DataFrame({"count": COUNT, "price": A, "amount": (COUNT * A).round(1), "freight": B})
    right = right.with_columns(total=(pl.col("amount") + pl.col("freight")).round(1))
    wrong = right.clone()
    wrong[3, "price"] *= 10
    wrong[4, "amount"] += 31.7
    wrong[5, "total"] += 9
    wrong[6, "count"] += 3
    findings = AutoCells().fit_run(wrong).findings
    blamed = sorted((found.rows[0], found.column) for found in findings)
    assert blamed == [(3, "price"), (4, "amount"), (5, "total"), (6, "count")]
    assert act(wrong, findings, "replace").frame.equals(right)


def test_a_result_does_not_vouch_for_a_wrong_input():
    price = np.append(A[:-1], 90_000)
    frame = pl.DataFrame({"count": COUNT, "price": price, "amount": (COUNT * price).round(1)})
    assert AutoCells().fit(frame).detect(frame).select("row", "column").rows() == [(299, "price")]


def test_a_result_is_checked_despite_a_wrong_sign_a_zero_or_a_gap():
    frame = pl.DataFrame({"count": COUNT, "price": A, "amount": (COUNT * A).round(1)})
    frame[0, "amount"] *= -1
    frame[1, "amount"] = 0
    frame[2, "count"], frame[2, "amount"] = 0, 0
    frame[3, "price"], frame[3, "amount"] = None, 1e7
    found = AutoCells().fit(frame).detect(frame).select("row", "column").rows()
    assert sorted(found) == [(0, "amount"), (1, "amount"), (3, "amount")]


def orders():
    """Paid, refunded, partly refunded, and unpaid with both parts at zero."""
    rng = np.random.default_rng(0)
    total = rng.choice([21.0, 38, 47, 64, 96, 102, 160, 199, 238], 2000)
    state = rng.choice(4, 2000, p=[0.66, 0.17, 0.02, 0.15])
    refund = np.select([state == 1, state == 2], [total, rng.choice([5.0, 10, 20], 2000)])
    return pl.DataFrame({"total": total, "paid": np.where(state == 3, 0, total - refund), "refund": refund})


def test_balanced_and_unpaid_orders_are_no_findings_but_an_unbalanced_one_is():
    frame = orders()
    assert formulas(frame) == ["total = paid + refund"]
    assert AutoCells().fit(frame).detect(frame).is_empty()
    wrong = frame.extend(pl.DataFrame({"total": [96.0], "paid": [69.0], "refund": [0.0]}))
    findings = AutoCells().fit_run(wrong).findings
    total, paid, refund = act(wrong, findings, "replace").frame.row(2000)
    assert [found.rows.tolist() for found in findings] == [[2000]] and total == paid + refund


def test_replace_never_unbalances_a_row():
    frame = pl.DataFrame({"a": np.append(A[:-1], 900_000), "b": B}).with_columns(total=pl.col("a") + pl.col("b"))
    findings = AutoCells().fit_run(frame).findings
    assert [(found.rows[0], found.column) for found in findings] == [(299, "a")]
    assert to_act_on(findings) == []


def test_breaches_of_one_formula_are_one_problem_beside_rows_that_obey():
    total = (A + B).round(1)
    total[[10, 20, 30]] += [0.7, 1.1, 0.9]
    frame = pl.DataFrame({"a": A, "b": B, "total": total})
    (problem,) = problems_of(AutoCells().fit_run(frame).findings)
    assert problem.headline == "total breaks total = a + b, which the other rows obey"
    evidence = {row for found in problem.findings for row in found.evidence}
    assert evidence and evidence.isdisjoint([10, 20, 30])
