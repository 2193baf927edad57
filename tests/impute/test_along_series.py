"""Carry and Interpolate."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BarycentricInterpolator

from tabwash.impute import Carry, Interpolate
from tests.impute.tables import fill

METHODS = ["linear", "nearest", "cubic", "pchip", "polynomial", "lagrange", "random"]
_ = None


@pytest.mark.parametrize("method", METHODS)
def test_long_gaps_ends_and_other_stations_are_respected(method):
    assert fill(Interpolate(method, limit=2), [10, _, _, _, _, 60]) == [10, _, _, _, _, 60]
    assert fill(Interpolate(method), [1, 2, _, _]) == [1, 2, _, _]
    assert fill(Interpolate(method, by="station"), [10, _, 90, 92], station=list("AABB")) == [10, _, 90, 92]
    assert fill(Interpolate(method, by="station"), [_, _, 90, 92], station=list("AABB")) == [_, _, 90, 92]
    assert fill(Interpolate(method, extrapolate=True), [_, 5, _]) == [5, 5, 5]


def test_each_gap_left_has_its_reason():
    frame = pl.DataFrame({"x": [1, _, 3, _, _, _, 7, _, _, _], "station": list("AAAAAAAABB")})
    effect = Interpolate(limit=2, by="station").fit(frame).run(frame)
    assert effect.frame["x"].to_list() == [1, 2, 3, _, _, _, 7, _, _, _]
    assert [(cells, reason) for _name, cells, reason in effect.gaps_left] == [
        (2, "there is no reading in its series, or the row has no time"),
        (1, "at the start or end of a series, with a reading on one side only"),
        (3, "longer than the limit of 2 rows"),
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("linear", "index"), ("nearest",) * 2, ("cubic", "cubicspline"), ("pchip",) * 2]
)
def test_curves_equal_pandas_on_uneven_steps(ours, theirs):
    rng = np.random.default_rng(0)
    series = pd.Series(rng.normal(size=40), index=rng.exponential(size=40).cumsum()).mask(np.arange(40) % 7 > 4)
    frame = pd.DataFrame({"t": series.index, "x": series.to_numpy()}).sample(frac=1, random_state=0)
    filled = Interpolate(ours, clip=False, time="t").fit_transform(frame).sort_index()
    np.testing.assert_allclose(filled["x"], series.interpolate(theirs))


@pytest.mark.parametrize("imputer", [Interpolate("polynomial", degree=3), Interpolate("lagrange", k=6)])
def test_polynomials_are_exact_on_real_time_stamps(imputer):
    hours = np.array([0, 1, 2, 4, 5, 8, 9, 10, 13, 14, 15, 17.0])
    times = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=hour) for hour in hours]
    values = np.where(np.isin(hours, [1, 8, 9]), np.nan, hours**3 - hours**2)
    assert fill(imputer.set_params(time="t"), values, t=times) == pytest.approx(hours**3 - hours**2, abs=1e-6)


def test_a_polynomial_goes_through_the_readings_around_the_gap():
    expected = BarycentricInterpolator([1, 2, 4, 5], [7, 1, 4, 2])(3)
    assert fill(Interpolate("polynomial", degree=3), [-9, 7, 1, _, 4, 2, 9])[3] == pytest.approx(expected)


def test_lagrange_gives_the_textbook_values_and_by_default_no_negative_sales(case, data_dir):
    known = case("lagrange-catering-k6")
    sales = pl.read_csv(data_dir / "reference" / known["input"]["csv"], try_parse_dates=True)
    sales = sales.with_columns(pl.when(pl.col("sales").is_between(400, 5000)).then("sales"))
    rows, expected = known["expected"]["rows"], known["expected"]["values"]
    textbook = Interpolate("lagrange", k=6, reuse=True, clip=False, extrapolate=True)
    assert textbook.fit_transform(sales)["sales"][rows].to_list() == pytest.approx(expected, abs=1e-6)
    plain = Interpolate("lagrange", k=6, clip=False).fit_transform(sales)["sales"]
    assert plain[rows].to_list() == pytest.approx([None, expected[1], 4624.085281, *expected[3:]], abs=1e-6)
    assert Interpolate("lagrange", time="date").fit_transform(sales)["sales"].min() >= 400


def test_random_draws_from_the_nearby_readings_and_repeats():
    values = [1, 2, 3, *[_] * 50, 4, 5, 6]
    drawn = fill(Interpolate("random", k=2), values)
    assert set(drawn[3:53]) == {2, 3, 4, 5}
    assert drawn == fill(Interpolate("random", k=2), values) != fill(Interpolate("random", random_state=1), values)


@given(
    st.lists(st.tuples(st.integers(0, 15), st.none() | st.floats(-1e6, 1e6)), min_size=1, max_size=20),
    st.sampled_from(METHODS),
)
def test_fills_stay_in_range_even_where_stamps_repeat(rows, method):
    frame = pl.DataFrame(rows, schema={"t": pl.Int64, "x": pl.Float64}, orient="row")
    effect = Interpolate(method, time="t").fit(frame).run(frame)
    assert (effect.frame["x"].min(), effect.frame["x"].max()) == (frame["x"].min(), frame["x"].max())
    assert effect.frame["x"].null_count() == sum(left.cells for left in effect.gaps_left)


@given(st.lists(st.none() | st.sampled_from(["on", "off"]), min_size=1, max_size=12))
def test_carry_equals_polars(labels):
    column = pl.Series(labels, dtype=pl.String)
    forward, backward = (column.fill_null(strategy=way) for way in ("forward", "backward"))
    assert fill(Carry(), column) == forward.to_list()
    assert fill(Carry("backward"), column) == backward.to_list()
    assert fill(Carry("both"), column) == forward.fill_null(backward).to_list()


def test_carry_fills_a_gap_whole_or_not_at_all_in_time_order():
    assert fill(Carry(limit=2), [10, _, _, _, _, 60, _, _]) == [10, _, _, _, _, 60, 60, 60]
    assert fill(Carry(time="t"), [3, _, 1], t=[30, 20, 10]) == [3, 1, 1]
    assert fill(Carry(by="station"), [10, _, _, 92], station=list("ABAB")) == [10, _, 10, 92]


def test_a_direction_goes_the_short_way_round():
    frame = pl.DataFrame({"wind direction": [200, 340, _, _, _, 20, 120]})
    assert Interpolate().fit_transform(frame).to_series().to_list() == [200, 340, 350, 0, 10, 20, 120]
