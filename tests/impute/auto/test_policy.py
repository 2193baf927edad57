"""What safe fills in a table, what estimate adds, and what neither does."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tabwash.core.marks import Marks
from tabwash.core.quantity import Quantity
from tabwash.impute import AutoImputer
from tests.impute.tables import every, imputed, people, sales
from tests.tables import blank

BOTH = pytest.mark.parametrize("fill", ["safe", "estimate"])
ROW = np.arange(300)


def run(*arguments, **params):
    """The filled table, and the reasons for what was left."""
    filled, gaps_left = imputed(*arguments, **params)
    return filled, " | ".join(left.reason for left in gaps_left)


def places(cities, seed=0):
    city = np.random.default_rng(seed).permutation(ROW % cities)
    return pl.DataFrame({"city": [f"city {n}" for n in city], "province": [f"province {n % 4}" for n in city]})


def test_safe_leaves_what_can_only_be_guessed_and_names_the_option():
    frame = blank(people(), size=every(10), weight=every(10, start=1))
    filled, why = run(frame)
    assert_frame_equal(filled, frame)
    assert "--fill estimate" in why
    assert not any(run(frame, "estimate")[0].null_count().row(0))


@BOTH
def test_a_formula_fills_only_from_cells_that_the_row_has(fill):
    truth = sales()
    filled, why = run(blank(truth, total=every(10), quantity=ROW == 20), fill)
    assert_frame_equal(filled, blank(truth, total=ROW == 20, quantity=ROW == 20))
    assert "the row lacks what would give it exactly" in why


@pytest.mark.parametrize(("usual", "odd"), [(0, 10), (None, 10), ("retail", "staff")])
def test_a_formula_fills_no_row_that_is_like_its_exceptions(usual, odd):
    discounted = every(40)
    truth = sales().with_columns(
        pl.col("total") * np.where(discounted, 0.9, 1), deal=pl.Series([odd if one else usual for one in discounted])
    )
    frame = blank(truth, total=np.isin(ROW, [40, 41]))
    filled, why = run(frame)
    assert filled["total"][40:42].to_list() == [None, truth["total"][41]]
    assert "may not hold with the row's deal" in why
    assert run(frame[40:42], fitted_on=frame)[0]["total"].to_list() == [None, truth["total"][41]]


def test_a_formula_fills_nothing_beyond_its_cap():
    pay = np.random.default_rng(0).permutation(4000 + 20 * ROW)
    truth = pl.DataFrame({"pay": pay, "pension": np.minimum(pay, 9830) * 0.08})
    capped, plain = pay == 9900, pay == 5000
    filled, why = run(blank(truth, pension=capped | plain, pay=pay == 9940))
    assert_frame_equal(filled, blank(truth, pension=capped, pay=pay == 9940))
    assert "may not hold with the row's pay" in why


def test_a_part_that_its_rows_lack_is_not_taken_for_none():
    rng = np.random.default_rng(0)
    parts = {"base": rng.integers(40, 150, 300), "bonus": rng.integers(10, 40, 300)}
    parts["overtime"] = rng.integers(1, 20, 300) * every(3)
    truth = pl.DataFrame({**parts, "gross": sum(parts.values())})
    filled, _ = run(blank(truth, overtime=~every(3), bonus=every(90)))
    assert filled["bonus"].equals(truth["bonus"]) and filled["overtime"].null_count() == 200


def test_all_keeps_a_row_true_to_its_formula():
    filled, _ = run(blank(sales(), total=every(10), quantity=every(20), price=every(30)), "all")
    assert (filled["total"] == filled["quantity"] * filled["price"]).all()


def test_a_formula_that_gives_no_whole_number_of_items_fills_nothing():
    truth = sales()
    frame = blank(truth.with_columns(truth["total"].scatter(10, truth["price"][10] * 2.4)), quantity=every(10))
    assert run(frame)[0]["quantity"].is_null().arg_true().to_list() == [10]


@BOTH
def test_a_formula_that_no_longer_holds_fills_nothing(fill):
    tomorrow = blank(sales(1).with_columns(pl.col("total") * 1.2), total=every(10))
    filled, why = run(tomorrow, fill, fitted_on=sales())
    assert_frame_equal(filled, tomorrow)
    assert "do not obey" in why


@BOTH
def test_a_rate_that_few_rows_have_is_not_given_to_the_rest(fill):
    frame = blank(sales().with_columns(rebate=pl.col("total") / 10).drop("quantity"), rebate=~every(4))
    assert_frame_equal(run(frame, fill)[0], frame)


def test_a_tax_that_exports_lack_is_not_computed_for_a_rare_country():
    country = np.select([every(12), ROW == 7], ["US", "CN"], "DE")
    frame = sales().select("total", tax=(pl.col("total") * 0.19).round(3), country=pl.Series(country))
    filled, _ = run(blank(frame, tax=(country != "DE") | (ROW == 5)))
    assert_frame_equal(filled, blank(frame, tax=country != "DE"))


def test_some_formula_goes_through_any_few_repeated_rows():
    kinds = np.random.default_rng(0).integers(10, 500, (4, 4))
    frame = blank(pl.DataFrame(kinds[ROW % 4], schema=list("abcd")), d=every(7))
    assert_frame_equal(run(frame)[0], frame)


@BOTH
def test_nothing_leans_on_a_flagged_cell(fill):
    flagged = Marks(suspect={"price": np.array([10]), "height": np.array([10])})
    assert run(blank(sales(), total=every(10)), fill, marks=flagged)[0]["total"].is_null().arg_true().to_list() == [10]
    assert run(blank(people(), weight=every(10)), fill, marks=flagged)[0]["weight"][10] is None


@pytest.mark.parametrize("cities", [12, 100])
def test_a_code_list_gives_a_label_whose_key_was_seen_with_it(cities):
    truth = places(cities)
    truth = truth.with_columns(truth["city"].scatter(0, "nowhere"))
    hidden = every(30)
    filled, why = run(blank(truth, province=hidden))
    assert_frame_equal(filled, blank(truth, province=ROW == 0))
    assert why == "no one value goes with the row's city"


def test_common_pairs_serve_a_single_row_and_rare_ones_only_their_own_table():
    row = pl.DataFrame({"city": ["city 5"], "province": [None]}, schema=places(2).schema)
    assert run(row, fitted_on=places(12))[0]["province"][0] == "province 1"
    assert run(row, fitted_on=places(100))[0]["province"][0] is None
    tomorrow = places(100, seed=1).with_columns(pl.col("city", "province") + "b")
    assert_frame_equal(run(blank(tomorrow, province=every(60)), fitted_on=places(100))[0], tomorrow)


def test_an_id_is_a_key_and_is_never_filled():
    truth = places(100).select("province", customer_id=pl.col("city").str.slice(5).cast(int) + 7000)
    filled, why = run(blank(truth, province=every(60), customer_id=ROW == 7))
    assert_frame_equal(filled, blank(truth, customer_id=ROW == 7))
    assert "never filled" in why


def test_a_list_with_many_exceptions_is_no_code_list():
    frame = places(5).with_columns(
        province=pl.when(pl.Series(every(12, start=1))).then(pl.lit("x")).otherwise("province")
    )
    frame = blank(frame, province=every(10))
    assert_frame_equal(run(frame)[0], frame)


def test_a_flagged_label_does_not_spread():
    truth = places(12).with_columns(pl.col("province").replace("province 0", "UNKNOWN"))
    frame, unknown = blank(truth, province=every(10)), (truth["province"] == "UNKNOWN").to_numpy()
    filled, _ = run(frame, marks=Marks(suspect={"province": np.flatnonzero(unknown)}))
    assert_frame_equal(filled, blank(truth, province=every(10) & unknown))


def test_a_number_is_looked_up_only_as_an_estimate():
    truth = places(12).with_columns(people=pl.col("city").str.slice(5).cast(int) ** 3 % 17 + 40)
    frame = blank(truth, people=every(10))
    assert_frame_equal(run(frame)[0], frame)
    assert_frame_equal(run(frame, "estimate")[0], truth)


@BOTH
def test_a_total_on_an_orders_first_line_is_not_repeated(fill):
    # So few orders have a second line that the total is the line's amount in nearly all rows.
    later = np.isin(ROW, [11, 52, 93, 134, 175, 216])
    lines = sales().with_columns(order=pl.Series([f"#{n}" for n in np.cumsum(~later)]))
    frame = blank(lines.with_columns(pl.col("total").sum().over("order")), total=later)
    filled, why = run(frame, fill)
    assert_frame_equal(filled, frame)
    assert why == "it is stated once for each order"


def test_blanks_are_not_estimated_from_each_other():
    rng = np.random.default_rng(0)
    budget = rng.uniform(5, 100, 300)
    gross = budget * rng.uniform(1, 3, 300)
    films = pl.DataFrame({"budget": budget, "gross": gross, "adjusted": gross * rng.uniform(1, 1.2, 300)})
    frame = blank(films, gross=every(25), adjusted=every(25))
    assert_frame_equal(run(frame, "estimate")[0], frame)


def test_an_unseen_label_predicts_nothing():
    truth = places(12).with_columns(rent=pl.col("city").str.slice(5).cast(int) + np.random.default_rng(0).random(300))
    frame = blank(truth.with_columns(truth["city"].scatter(0, "Andorra")).drop("province"), rent=every(10))
    filled, why = run(frame, "estimate")
    assert filled["rent"].is_null().arg_true().to_list() == [0]
    assert "no usable city" in why


@pytest.mark.parametrize("gone", [every(1), ~every(3)])
def test_a_column_that_is_mostly_blank_tomorrow_is_filled_only_by_all(gone):
    tomorrow = blank(people(seed=1), weight=gone)
    assert_frame_equal(run(tomorrow, "estimate", fitted_on=people())[0], tomorrow)
    assert not run(tomorrow, "all", fitted_on=people())[0]["weight"].has_nulls()


@pytest.mark.parametrize("fill", ["safe", "estimate", "all"])
def test_no_policy_fills_a_code_or_a_blank_that_is_no_gap(fill):
    frame = blank(sales(), total=every(10), quantity=every(10, start=1))
    marks = Marks({"quantity": Quantity("code")}, unfillable={"merged": {"total": np.array([20])}})
    filled, _ = run(frame, fill, marks=marks)
    assert_frame_equal(filled, blank(sales(), total=ROW == 20, quantity=every(10, start=1)))


def test_without_the_table_a_row_is_estimated_as_it_is_alone():
    rent = pl.col("city").str.slice(5).cast(int) % 7 + np.random.default_rng(0).random(300)
    frame = blank(
        pl.concat([people(), places(60)], how="horizontal").with_columns(rent=rent),
        rent=every(10),
        weight=every(10),
        province=every(10),
    )
    imputer = AutoImputer("estimate", within_table=False).fit(frame)
    assert_frame_equal(
        pl.concat(imputer.transform(frame[row]) for row in (0, 10, 20)), imputer.transform(frame)[0:21:10]
    )


def test_safe_fits_no_estimator_to_a_table_and_says_so_if_asked_for_one():
    frame = blank(people(), weight=every(10))
    imputer = AutoImputer("safe").fit(frame)
    assert imputer.errors()["tested"].sum() == 0
    with pytest.raises(ValueError, match="Fit it again with --fill estimate"):
        imputer.set_params(fill="estimate").transform(frame)


@settings(max_examples=15)
@given(st.sets(st.tuples(st.integers(0, 299), st.integers(0, 8)), max_size=150))
def test_whatever_safe_writes_into_a_table_is_what_was_hidden(hidden):
    truth = pl.concat([sales(), places(30), people()], how="horizontal")
    masks = {name: np.isin(ROW, [row for row, at in hidden if at == place]) for place, name in enumerate(truth.columns)}
    for filled, true in zip(run(blank(truth, **masks))[0], truth, strict=True):
        assert (filled == true).all()


def test_of_several_formulas_the_exact_one_fills_and_the_others_stand_in():
    net = np.random.default_rng(0).lognormal(5, 1.2, 300).round(2)
    truth = pl.DataFrame({"net": net, "tax": (0.19 * net).round(2), "gross": (net + (0.19 * net).round(2)).round(2)})
    table = blank(truth, every(10, start=1), "tax", "gross", net=every(5))
    assert_frame_equal(run(table)[0], truth, rel_tol=0, abs_tol=1e-9)


def test_all_looks_a_label_up_by_an_id_as_safe_does():
    truth = pl.DataFrame({"postcode": [f"P{row % 30}" for row in ROW], "town": [f"town {row % 15}" for row in ROW]})
    table = blank(truth, town=every(7))
    assert_frame_equal(run(table, "all", columns="town", keys="postcode")[0], truth)
