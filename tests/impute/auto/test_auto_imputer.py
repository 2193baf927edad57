"""The default imputer on tables."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tabwash.impute import AutoImputer
from tests.impute.tables import every, imputed, people
from tests.tables import blank

estimated = partial(imputed, fill="estimate")


def test_estimate_fills_what_it_can_predict_and_says_why_not_the_rest():
    truth = people()
    frame = blank(truth, height=every(10), size=every(10, start=1), luck=every(10, start=2))
    effect = AutoImputer("estimate").fit(frame).run(frame)
    assert effect.frame.schema == truth.schema
    assert (effect.frame["height"] - truth["height"]).filter(every(10)).abs().mean() < 3.2
    assert (effect.frame["size"] != truth["size"]).sum() <= 5
    assert effect.reasons["height"].startswith("estimated from weight")
    [(column, cells, reason)] = effect.gaps_left
    assert (column, cells) == ("luck", 30)
    assert "no fill clearly beat the median" in reason


def test_noise_is_never_taken_for_a_pattern():
    """Many columns on few rows, and a model that saw its own test cells, would make it seem so."""
    rng = np.random.default_rng(1)
    noise = np.where(rng.random((70, 24)) < 0.05, np.nan, rng.normal(size=(70, 24)))
    frame = pl.DataFrame(noise).fill_nan(None)
    assert_frame_equal(estimated(frame)[0], frame)
    grouped = blank(pl.DataFrame({"shop": ["a", "b", "c"] * 100, "x": rng.normal(size=300)}), x=every(10))
    assert_frame_equal(estimated(grouped)[0], grouped)


def test_a_curve_that_no_line_fits_is_learned():
    x = np.random.default_rng(0).uniform(-3, 3, 300)
    truth = pl.DataFrame({"x": x, "y": np.cos(2 * x)})
    filled, _ = estimated(blank(truth, y=every(10)))
    assert (filled["y"] - truth["y"]).abs().max() < 0.25


def test_a_gross_error_spoils_neither_fills_nor_verdict():
    truth = people()
    spoiled = truth.with_columns(truth["weight"].scatter(7, 65_000.0), truth["height"].scatter(9, 17_000))
    filled, left = estimated(blank(spoiled, weight=every(10)))
    assert not left
    assert (filled["weight"] - truth["weight"]).filter(every(10)).abs().mean() < 3.5


def test_columns_that_go_missing_together_are_tested_together():
    rng = np.random.default_rng(0)
    level = rng.normal(size=300)
    twins = pl.DataFrame({"left": level + rng.normal(0, 0.1, 300), "right": level + rng.normal(0, 0.1, 300)})
    together = blank(twins, left=every(10), right=every(10))
    # The mean absolute value of a standard normal variable is 0.8.
    assert AutoImputer().fit(together).errors()["error"].to_list() == pytest.approx([0.8, 0.8], rel=0.2)
    assert_frame_equal(estimated(together)[0], together)
    apart = AutoImputer().fit(blank(twins, left=every(10), right=every(10, start=1)))
    assert apart.errors()["error"].to_list() == pytest.approx([0.8 * 0.1 * 2**0.5] * 2, rel=0.2)


def test_a_row_with_nothing_to_go_on_is_left():
    frame = blank(people().drop("size"), weight=every(10), height=np.arange(300) == 20)
    filled, left = estimated(frame)
    assert filled["weight"].is_null().arg_true().to_list() == [20]
    assert ("weight", 1, "the row has no usable height, which the fill needs") in left


def test_new_data_is_filled_in_columns_that_were_complete():
    imputer = AutoImputer("estimate").fit(people())
    error, baseline = imputer.errors().filter(column="weight").select("error", "baseline").row(0)
    assert (error, baseline) == pytest.approx((0.8 * 3, 0.8 * 10.4), rel=0.15)
    truth = people(seed=1)
    filled = imputer.transform(blank(truth, weight=every(2), luck=every(2)))
    assert (filled["weight"] - truth["weight"]).filter(every(2)).abs().mean() == pytest.approx(error, rel=0.25)
    assert filled.null_count().row(0) == (0, 0, 0, 150)


def test_the_target_and_the_threads_change_nothing():
    frame = blank(people(), weight=every(7), size=every(9))
    alone = AutoImputer(n_jobs=1).fit_transform(frame)
    assert_frame_equal(AutoImputer(n_jobs=3).fit_transform(frame, people()["weight"]), alone)


def orders():
    rng = np.random.default_rng(0)
    price, units, fee = rng.uniform(1, 50, 300).round(2), rng.integers(1, 40, 300), rng.integers(0, 90, 300)
    city, rare = rng.integers(0, 12, 300), np.where(every(47, start=3), 7, 0)
    return pl.DataFrame(
        {
            "price": price,
            "units": units,
            "cost": (price * units).round(2),
            "fee": fee,
            "rare": rare,
            "tip": (tip := rng.integers(0, 30, 300)),
            "paid": fee + tip + rare,
            "celsius": (celsius := rng.normal(15, 9, 300).round(1)),
            "fahrenheit": (celsius * 1.8 + 32).round(2),
            "city": [f"city {code}" for code in city],
            "province": [f"province {code % 5}" for code in city],
        }
    )


@pytest.mark.parametrize("fill", ["all", "estimate", "safe"])
def test_exact_functions_come_out_exact(fill):
    truth = orders()
    truth = truth.with_columns(truth["paid"].scatter(7, 5_000), truth["cost"].scatter(17, 0.5))
    names = ["cost", "units", "tip", "paid", "fahrenheit", "province"]
    frame = blank(truth, **{name: every(10, start=start) for start, name in enumerate(names)})
    effect = AutoImputer(fill).fit(frame).run(frame)
    assert_frame_equal(effect.frame, truth, check_exact=True)
    reasons = {column: reason for _, column, reason in effect.cell_reasons}
    assert reasons["paid"].startswith("exactly fee + rare + tip")
    assert reasons["units"].startswith("exactly cost / price")
    assert reasons["fahrenheit"].startswith("exactly 1.8 × celsius + 32")


def test_a_mostly_missing_column_is_left():
    _, left = estimated(blank(people(), weight=every(3)))
    assert left == [("weight", 100, "33.3% of the column is missing, more than 30%")]


@pytest.mark.parametrize(
    ("where", "wording"),
    [
        (pl.col("luck") == 0, "luck is 0"),
        (pl.col("height") <= 158, "height is 158 or less"),
        (pl.col("job") == "none", "job is none"),
    ],
)
def test_blanks_that_another_column_explains_are_left(where, wording):
    truth = people().with_columns(pl.col("luck") * ~pl.Series(every(25)), job=np.where(every(15), "none", "some"))
    explained = truth.select(where).to_series().to_numpy()
    lost = np.isin(np.arange(300), np.flatnonzero(~explained & (truth["height"] > 165).to_numpy())[:5])
    filled, left = estimated(blank(truth, weight=explained | lost))
    assert left == [("weight", explained.sum(), f"it does not apply: it is blank where {wording}")]
    assert filled["weight"].is_null().to_list() == explained.tolist()


def mixtures(absent):
    """Parts in per cent, some of them absent where a mask says, beside an unrelated column."""
    rng = np.random.default_rng(0)
    parts = rng.gamma([20, 5, 5, 2], size=(300, 4)) * ~absent
    parts = (100 * parts / parts.sum(axis=1, keepdims=True)).round(1)
    return pl.DataFrame(parts, schema=list("abcd")).with_columns(age=rng.integers(1, 60, 300))


@pytest.mark.parametrize("whole", ["100", "total"])
def test_blanks_that_mean_none_are_left_or_become_zero(whole):
    absent = (np.random.default_rng(1).random((300, 4)) < 0.15) & [False, True, True, True]
    truth = mixtures(absent)
    if whole == "total":
        truth = truth.with_columns(pl.col(*"abcd") * pl.col("age")).with_columns(total=pl.sum_horizontal(*"abcd"))
    frame = blank(truth, **dict(zip("abcd", absent.T, strict=True)))
    filled, left = estimated(frame)
    assert_frame_equal(filled, frame)
    assert {reason for _, _, reason in left} == {
        f"a blank means none or not detected: the row's parts already add up to {whole}"
    }
    assert_frame_equal(AutoImputer().fit_transform(frame), truth, abs_tol=0.11)


def test_parts_that_are_truly_missing_are_filled():
    truth = mixtures(np.zeros(4, dtype=bool))
    filled, _ = estimated(blank(truth, b=every(10), d=every(10, start=1)))
    assert_frame_equal(filled, truth, abs_tol=0.35)


def test_a_column_without_values_passes_through():
    imputer = AutoImputer().fit(np.array([[1, np.nan], [2, np.nan]]))
    assert imputer.transform(np.array([[3, 7]])).tolist() == [[3, 7]]
    assert imputer.run(np.array([[3, np.nan]])).gaps_left == [("x1", 1, "the column had no values to learn from")]


def test_a_handful_of_values_vouches_for_nothing():
    _, left = estimated(pl.DataFrame({"x": [20, 21, 19, 20, 22, 21, 20, 95, None]}))
    assert left == [("x", 1, "too few values are known to test a fill")]


def test_pandas_dtypes_and_grids_are_kept():
    truth = people().to_pandas()
    frame = pd.DataFrame(
        {
            "grams": (truth["weight"] * 40).round().astype("Int64") * 25,
            "tall": (truth["height"] > 170).astype("boolean"),
            "size": truth["size"].astype("category"),
            "stars": np.select([truth["height"] > 175, truth["height"] > 165], [10, 5], 1).astype("float32"),
        }
    )
    filled = AutoImputer().fit_transform(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1))
    assert filled.dtypes.equals(frame.dtypes)
    assert filled.notna().all(axis=None)
    assert (filled["grams"] % 25 == 0).all()
    assert set(filled["stars"]) == {1, 5, 10}


def test_a_wide_table_finds_each_columns_relative():
    rng = np.random.default_rng(0)
    truth = np.tile(rng.normal(size=(200, 50)), 2) + rng.normal(0, 0.1, (200, 100))
    hidden = (rng.random(truth.shape) < 0.05) & (np.arange(100) % 25 == 3)
    filled = AutoImputer("estimate").fit_transform(np.where(hidden, np.nan, truth))
    assert np.nanmean(np.abs(filled - truth)[hidden]) < 0.3
    assert np.isnan(filled).sum() <= 0.2 * hidden.sum()


@settings(max_examples=20)
@given(st.lists(st.tuples(*[st.none() | st.integers(-50, 50)] * 2), min_size=1, max_size=40), st.booleans())
def test_all_fills_every_gap_and_touches_nothing_else(rows, in_time):
    frame = pl.DataFrame(rows, schema={"a": pl.Int64, "b": pl.Int64}, orient="row").with_row_index("t")
    filled = AutoImputer(columns=["a", "b"], time="t" if in_time else None).fit_transform(frame)
    assert filled.schema == frame.schema
    for before, after in zip(frame, filled, strict=True):
        assert after.filter(before.is_not_null()).equals(before.drop_nulls())
        assert after.count() == (len(rows) if before.count() else 0)


def test_published_tables_come_to_no_harm(data_dir):
    files = data_dir / "files"
    telco = pl.read_csv(files / "telco_churn.csv", null_values=" ", infer_schema_length=None)
    assert estimated(telco)[1] == [("TotalCharges", 11, "it does not apply: it is blank where tenure is 0")]

    glass = pl.read_excel(files / "cumcm2022c_glass.xlsx", sheet_id=2)
    filled, left = estimated(glass)
    assert_frame_equal(filled, glass)
    assert all("not detected" in reason for _, _, reason in left)

    ames = pl.read_csv(files / "ames_train.csv", null_values="NA", infer_schema_length=None)
    filled, _ = estimated(ames.select(pl.col("^(Lot|Garage|Pool).*$"), "YearBuilt", "Neighborhood"))
    assert filled.select("PoolQC", "GarageYrBlt", "GarageType").null_count().row(0) == (1453, 81, 81)
    # Frontages are filled, except for the few estates far larger than any other lot.
    assert not filled.filter(pl.col("LotArea") < 100_000)["LotFrontage"].has_nulls()


def test_a_category_with_many_labels_predicts_too():
    rng = np.random.default_rng(0)
    district = np.arange(900) // 9
    truth = pl.DataFrame({"district": [f"d{code}" for code in district], "rent": rng.normal(50, 9, 100)[district]})
    truth = truth.with_columns(pl.col("rent") + rng.normal(size=900))
    filled, left = estimated(blank(truth, rent=every(10, 900)))
    assert not left
    assert (filled["rent"] - truth["rent"]).filter(every(10, 900)).abs().mean() < 1.3


def test_an_exact_formula_does_not_vouch_for_rows_that_it_cannot_solve():
    a, b = np.random.default_rng(0).integers(0, 99, (2, 300))
    frame = pl.DataFrame({"a": a, "b": b, "sum": a + b})
    filled, _ = estimated(blank(frame, a=every(10), sum=np.arange(300) == 20))
    assert filled["a"].is_null().arg_true().to_list() == [20]
    assert filled.drop_nulls().equals(frame.filter(np.arange(300) != 20))
