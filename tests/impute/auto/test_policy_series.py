"""Short gaps under safe, and what a counter, a state and the night ask of any policy."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tabwash.core.marks import Marks
from tabwash.core.quantity import Quantity
from tabwash.impute import AutoImputer
from tests.impute.tables import HOUR, ROWS, imputed, log, quarters, walk
from tests.tables import blank


def gaps(*lengths):
    mask = np.zeros(ROWS, dtype=bool)
    for place, length in enumerate(lengths):
        mask[50 + 70 * place :][:length] = True
    return mask


def left(frame, fill="safe", marks=None, **params):
    return imputed(frame, fill, marks=marks, time="time", **params)[0]["x"].is_null().to_numpy()


@pytest.mark.parametrize(
    ("table", "max_gap", "longest"),
    [(log, None, 3), (quarters, None, 8), (quarters, 1, 1), (quarters, "4", 4), (log, "9h", 9), (quarters, 0, 0)],
)
def test_safe_bridges_three_steps_or_two_hours_or_what_is_asked(table, max_gap, longest):
    lengths = [1, 3, 4, 8, 9, 10]
    stay = gaps(*(length * (length > longest) for length in lengths))
    assert (left(blank(table(x=walk(0)), gaps(*lengths), "x"), max_gap=max_gap) == stay).all()


def test_absent_rows_count_toward_a_gaps_length():
    frame = blank(log(x=walk(0)), HOUR == 50, "x").filter(~np.isin(HOUR, [51, 52, 53]))
    assert left(frame).sum() == 1


def test_a_longest_gap_that_was_asked_for_binds_every_policy():
    assert (left(blank(log(x=walk(0)), gaps(2, 6), "x"), "all", max_gap=5) == gaps(0, 6)).all()


@pytest.mark.parametrize(("max_gap", "complaint"), [("soon", "such as 6, 90min"), ("2h", "Give it in steps")])
def test_a_longest_gap_that_cannot_be_meant_is_refused(max_gap, complaint):
    with pytest.raises(ValueError, match=complaint):
        AutoImputer("safe", time="t", max_gap=max_gap).fit(pl.DataFrame({"t": HOUR, "x": walk(0)}))


def test_a_column_that_was_complete_gets_the_straight_line_tomorrow():
    tomorrow = blank(log(x=walk(1)), gaps(1, 3), "x")
    filled, _ = imputed(tomorrow, fitted_on=log(x=3 * walk(0) + walk(1)), time="time")
    assert_frame_equal(filled, tomorrow.with_columns(pl.col("x").interpolate()))


def test_safe_does_better_than_the_line_where_another_sensor_shows_the_way():
    truth = log(x=walk(0), twin=walk(0) + 0.1 * walk(1))
    frame = blank(truth, HOUR % 20 == 5, "x")
    ours, line = imputed(frame, time="time")[0]["x"], frame["x"].interpolate()
    assert (ours - truth["x"]).abs().sum() < 0.3 * (line - truth["x"]).abs().sum()


def test_dated_records_are_no_series():
    area = np.random.default_rng(0).uniform(30, 200, ROWS)
    frame = blank(log(area=area, x=3 * area + walk(0) % 5), HOUR % 10 == 3, "x")
    assert left(frame).sum() == ROWS // 10
    assert not left(frame, "estimate").any()


def test_a_reading_that_is_written_only_when_there_is_one_has_no_gaps():
    frame = blank(log(x=walk(0)), np.sin(HOUR / 5) + np.random.default_rng(0).random(ROWS) < 0.8, "x")
    assert (left(frame) == frame["x"].is_null().to_numpy()).all()


def test_a_direction_keeps_its_grid():
    truth = log(Windrichtung=(30 * walk(0)).round(-1) % 360)
    filled, _ = imputed(blank(truth, HOUR % 20 == 5, "Windrichtung"), time="time")
    assert (filled["Windrichtung"].fill_null(1) % 10 == 0).all()


def test_a_slower_sensor_has_no_gaps():
    assert left(blank(log(x=walk(0), y=walk(1)), HOUR % 2 == 1, "x")).sum() == ROWS // 2


@pytest.mark.parametrize("fill", ["safe", "estimate"])
def test_readings_beyond_a_sensors_range_are_not_bridged(fill):
    x = np.sin(HOUR * np.pi / 12) * (10 + np.random.default_rng(0).random(ROWS))
    frame = blank(log(x=x), x > 10.5, "x")
    assert (left(frame, fill) == (x > 10.5)).all()


def test_a_gap_between_flagged_readings_is_left_or_filled_from_the_sound_ones():
    x = 11 + np.sin(HOUR / 9)
    x[[98, 99, 102, 103]] = 0
    frame, marks = blank(log(x=x), np.isin(HOUR, [100, 101]), "x"), Marks(bad={"x": np.array([98, 99, 102, 103])})
    assert left(frame, "safe", marks, max_gap=20).sum() == left(frame, "estimate", marks).sum() == 2
    filled, _ = imputed(frame, "all", marks=marks, time="time")
    assert filled["x"][100:102].to_list() == pytest.approx(11 + np.sin(HOUR[100:102] / 9), abs=0.2)


@pytest.mark.parametrize("sort", ["amount", "state"])
def test_safe_bridges_no_amount_and_no_state(sort):
    assert left(blank(log(x=walk(0)), gaps(1), "x"), marks=Marks({"x": Quantity(sort)})).sum() == 1


def test_a_state_takes_no_value_between_its_readings():
    frame = blank(log(x=np.array([16, 21, 18, 24])[HOUR // 30 % 4]), np.isin(HOUR % 120, range(27, 34)), "x")
    filled, _ = imputed(frame, "all", marks=Marks({"x": Quantity("state")}), time="time")
    assert set(filled["x"].filter(frame["x"].is_null())) == {16, 21}


@pytest.mark.parametrize("fill", ["estimate", "all"])
def test_a_counter_never_falls(fill):
    rng = np.random.default_rng(0)
    meter = (rng.exponential(1, ROWS) * (rng.random(ROWS) < 0.2)).round(3).cumsum().round(3)
    frame = blank(log(x=meter), (HOUR % 60 > 47) | (HOUR < 3), "x")
    filled, _ = imputed(frame, fill, marks=Marks({"x": Quantity("counter")}), time="time")
    assert filled["x"].count() > frame["x"].count()
    assert filled["x"].drop_nulls().is_sorted()


def test_a_daily_counter_falls_only_at_midnight():
    frame = blank(log(x=(HOUR % 24 + 1.0) * (1 + HOUR // 24 % 3)), (HOUR >= 84) & (HOUR <= 96), "x")
    marks = Marks({"x": Quantity("counter", resets="daily")})
    filled, _ = imputed(frame, "all", marks=marks, time="time")
    assert ((filled["x"].diff() < 0).arg_true() % 24 == 0).all()
    assert left(frame, marks=marks, max_gap=20).sum() == 13


def sunshine():
    clouds = np.random.default_rng(0).uniform(0.3, 1, ROWS)
    return (np.maximum(np.sin((HOUR % 24 - 6) * np.pi / 12), 0) * 900 * clouds).round(1)


@pytest.mark.parametrize("rows", [slice(None), slice(96, 120)], ids=["with other nights", "one day"])
def test_night_stays_zero(rows):
    frame = blank(log(x=sunshine()), (HOUR >= 110) & (HOUR < 200), "x")
    imputer = AutoImputer(time="time").fit(frame)
    assert imputer.quantities_["x"].nightly_zero
    filled = imputer.transform(frame[rows])
    assert (filled["x"].filter(sunshine()[rows] == 0) == 0).all()
    assert filled["x"].filter(frame[rows]["x"].is_null()).max() > 100


def test_a_solar_meter_stands_still_at_night():
    frame = blank(log(x=sunshine().cumsum().round(1)), (HOUR >= 110) & (HOUR < 140), "x")
    filled, _ = imputed(frame, "all", marks=Marks({"x": Quantity("counter", nightly_zero=True)}), time="time")
    rises = filled["x"].diff().fill_null(0)
    assert rises.min() == rises.filter(sunshine() == 0).max() == 0


def test_safe_makes_up_no_closing_price():
    table = blank(log(x=walk(0)), gaps(1, 2), "x")
    assert left(table, marks=Marks(quantities={"x": Quantity(statistic="last")})).sum() == 3


def test_in_a_long_table_safe_bridges_only_the_labels_of_plain_measurements():
    wide = log(temp=walk(0), rain=np.abs(walk(1)), wind_dir=walk(2) % 360)
    long = blank(wide, gaps(1, 2), "temp", "rain", "wind_dir").unpivot(index="time", variable_name="parameter")
    filled = imputed(long, time="time", by="parameter")[0]
    assert filled.filter(pl.col("value").is_null())["parameter"].to_list() == 3 * ["rain"] + 3 * ["wind_dir"]
