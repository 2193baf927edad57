import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabwash
from tabwash.base.actions import act
from tabwash.core.findings import problems_of
from tabwash.core.marks import MarkedFrame, Marks
from tabwash.detect import AutoCells, AutoRows
from tests.tables import flagged


def found(frame):
    findings = AutoCells().fit(frame).detect(frame)
    return {(row, column): reason for row, column, reason in findings.select("row", "column", "reason").rows()}


def related(rng, rows, columns):
    return 50 + 5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))


@pytest.mark.parametrize("order", [("height", "weight"), ("weight", "height")])
def test_two_harmless_values_that_do_not_fit_together(order):
    rng = np.random.default_rng(0)
    height = rng.normal(170, 8, 200).round()
    weight = (height - 105 + rng.normal(0, 2, 200)).round()
    people = pl.DataFrame({"height": [*height, 182], "weight": [*weight, 53]}).select(order)
    assert found(people) == {(200, "weight"): "weight is 53; about 77 is expected at height 182"}


def test_wrong_cells_alone_are_blamed_among_gaps():
    rng = np.random.default_rng(0)
    values = related(rng, 500, 8)
    values[20:][rng.random((480, 8)) < 0.1] = np.nan
    values[[3, 3, 9], [1, 5, 7]] += [15, -40, 12]
    assert set(found(values)) == {(3, "x1"), (3, "x5"), (9, "x7")}


def test_a_slipped_decimal_point_is_named_and_put_back():
    values = related(np.random.default_rng(0), 200, 3).round(1)
    values[7] = [51.0, 523.0, 52.0]
    frame = pl.DataFrame(values, schema=["a", "b", "c"])
    (finding,) = AutoCells().fit_run(frame).findings
    assert finding.reason.endswith("52.3 would fit, so the decimal point may have slipped")
    assert act(frame, [finding], "replace").frame["b"][7] == 52.3


def test_one_in_twelve_in_the_wrong_unit_do_not_vouch_for_each_other():
    values = related(np.random.default_rng(0), 600, 3)
    values[::12, 0] *= 10
    assert set(found(values)) == {(row, "x0") for row in range(0, 600, 12)}


CLEAN = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "skewed to the left": lambda rng, shape: 100 - rng.gamma(3, 3, shape),
    "profits and losses": lambda rng, shape: rng.lognormal(0, 2, shape) * rng.choice([-1, 1], shape),
    "mostly zero": lambda rng, shape: (rng.random(shape) < 0.1) * rng.lognormal(3, 1, shape).round(1),
    "small counts": lambda rng, shape: rng.poisson(0.3, shape),
    "rare flags": lambda rng, shape: (rng.random(shape) < 0.02).astype(int),
}


@pytest.mark.parametrize("shape", CLEAN)
def test_a_columns_shape_is_no_error_but_a_gross_value_in_it_is(shape):
    values = CLEAN[shape](np.random.default_rng(0), (2000, 4))
    values[5, 2] = 1000 * values.max()
    findings = found(values)
    assert (5, "x2") in findings
    assert len(findings) < values.size / 1000


def test_a_kind_of_row_that_recurs_exactly_is_no_error():
    values = related(np.random.default_rng(0), 1000, 3).round(1)
    values[:60] = [50, 65, 50]
    assert found(values) == {}


def test_a_curved_relation():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(-3, 3, 800), 0.1)
    y = np.append(x[:-1] ** 2 + rng.normal(0, 0.1, 800), 6)
    assert set(found(pl.DataFrame({"x": x, "y": y}))) == {(800, "y")}


def test_a_label_predicts_a_number():
    rng = np.random.default_rng(0)
    products = rng.integers(0, 50, 1000)
    prices = rng.lognormal(3, 1, 50).round(2)[products]
    prices[5] *= 2
    (reason,) = found(pl.DataFrame({"product": [f"p{one}" for one in products], "price": prices})).values()
    assert reason.startswith(f"price is {prices[5]:g};") and reason.endswith(f"at product p{products[5]}")


@pytest.mark.parametrize("shape", [(8, 3), (30, 60), (900, 60)])
def test_short_and_wide_tables(shape):
    values = related(np.random.default_rng(0), *shape)
    values[2, 1] += 80
    assert set(found(values)) == {(2, "x1")}


def test_rows_beyond_the_sample_and_a_column_of_nearly_all_gaps():
    values = related(np.random.default_rng(0), 60_000, 3)
    values[np.arange(60_000) % 1000 > 0, 2] = np.nan
    values[[59_000, 59_999], [2, 0]] = 5000
    assert {(59_000, "x2"), (59_999, "x0")} <= set(findings := found(values))
    assert len(findings) < 2 + 120_000 / 10_000


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_largest_floats():
    values = related(np.random.default_rng(0), 100, 2)
    values[[0, 1], [0, 1]] = 1e300, -1.7e308
    assert set(found(values)) == {(0, "x0"), (1, "x1")}


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([25, 300]))
def test_a_row_is_judged_the_same_in_any_batch(seed, rows):
    rng = np.random.default_rng(seed)
    values = (related(rng, rows, 4) + rng.standard_t(1.5, (rows, 4))).round()
    values[rng.random(values.shape) < 0.1] = np.nan
    fitted = AutoCells().fit(values)
    scores = fitted.outlier_score(values)
    for row in np.argsort(-scores)[:5]:
        assert fitted.outlier_score(values[[row]])[0] == pytest.approx(scores[row], rel=1e-6)


def sales(rows=1500):
    """Eighty products, known by an id, of which the last is rare and ten times as dear as any other."""
    rng = np.random.default_rng(0)
    product = np.append(rng.integers(0, 79, rows - 8), [79] * 8)
    price = np.append(rng.lognormal(7, 0.5, 79), 40_000)[product] * rng.normal(1, 0.01, rows)
    return pl.DataFrame({"product_id": 6_000 + product, "amount": rng.integers(1, 6, rows), "price": price.round(2)})


def test_a_price_is_judged_within_its_product():
    frame = sales()
    frame[5, "price"] *= 1.4
    (finding,) = AutoCells().fit_run(frame).findings
    product = frame["product_id"][5]
    assert finding.rows.tolist() == [5] and finding.reason.endswith(f"at product_id {product}")
    assert frame["product_id"][finding.evidence].to_list() == [product] * 3


def test_a_dear_product_is_no_finding_today_nor_alone_in_tomorrows_file():
    result = tabwash.clean(sales().with_columns(day=np.datetime64("2024-01-01") + np.arange(1500) // 20))
    assert flagged(result.findings).is_empty()
    assert AutoCells().fit(sales()).detect(sales().tail(1)).is_empty()


def test_a_common_zero_is_no_suspect_however_much_the_row_suggests():
    values = related(np.random.default_rng(0), 1000, 3)
    values[::25, 0] = 0
    assert found(values) == {}


def test_slips_and_a_repeated_value_are_one_problem_each():
    values = related(np.random.default_rng(0), 600, 3).round(1)
    values[[5, 50, 99], 0] *= 100
    values[[7, 70, 170, 270], 1] = 555
    problems = problems_of(AutoCells().fit_run(values).findings)
    assert {problem.headline: len(problem.findings) for problem in problems} == {
        "x0 seems 100 times too large: a decimal point or a unit": 3,
        "x1 is 555 where that does not fit": 4,
    }


@pytest.mark.parametrize("detector", [AutoCells, AutoRows])
def test_a_cell_known_to_be_wrong_is_not_flagged_again(detector):
    frame = pl.DataFrame(related(np.random.default_rng(0), 300, 3), schema=["a", "b", "c"])
    frame[4, "a"] = 900
    assert detector().fit(frame).detect(frame)["row"][0] == 4
    effect = detector().fit_run(MarkedFrame(frame, Marks(bad={"a": np.array([4])})))
    assert effect.frame.equals(frame) and 4 not in [one.rows[0] for one in effect.findings]


@pytest.mark.parametrize("rows", [6, 12, 25])
def test_few_clean_rows_give_hardly_a_finding(rows):
    rng = np.random.default_rng(0)
    assert sum(len(found(related(rng, rows, 3))) for _ in range(10)) <= 2


def test_a_rare_standard_size_is_no_error_but_a_slipped_one_is():
    ounces = np.repeat([12.0, 16, 24, 32, 160], [1500, 800, 20, 6, 1])
    assert set(found(pl.DataFrame({"ounces": ounces}))) == {(2326, "ounces")}
