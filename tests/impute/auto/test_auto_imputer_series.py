"""The default imputer with a time column."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tabwash.impute import AutoImputer
from tests.impute.tables import HOUR, ROWS, log, walk
from tests.tables import blank


def errors(truth, frame, filled, name):
    """The mean error of the fills, and of linear interpolation."""
    line = frame.select(pl.col(name).interpolate_by("time")).to_series()
    return [(guess - truth[name]).filter(frame[name].is_null()).abs().mean() for guess in (filled[name], line)]


def test_another_sensor_bridges_long_blocks_despite_drift():
    truth = log(a=walk(0), b=2 * walk(0) + 0.1 * walk(1))
    frame = blank(truth, HOUR % 150 >= 130, "b")
    imputer = AutoImputer("estimate", time="time")
    filled = imputer.fit_transform(frame)
    ours, line = errors(truth, frame, filled, "b")
    assert not filled["b"].has_nulls()
    assert ours < 0.15 * line
    assert imputer.errors().filter(column="b")["error"].item() == pytest.approx(ours, rel=0.5)


def test_the_daily_cycle_bridges_an_outage_of_all_sensors_with_rows_absent():
    day = 10 * np.sin(HOUR * np.pi / 12) ** 3
    truth = log(a=day + 0.2 * walk(0), b=-day + 0.2 * walk(1)).filter(HOUR % 97 != 5)
    frame = blank(truth, np.arange(truth.height) % 150 >= 135, "a", "b")
    ours, line = errors(truth, frame, AutoImputer("estimate", time="time").fit_transform(frame), "a")
    assert ours < 0.2 * line


def test_uneven_steps_go_by_the_clock_and_row_order_does_not_matter():
    seconds = np.random.default_rng(0).exponential(10, ROWS).cumsum()
    truth = pl.DataFrame({"time": seconds, "x": np.sin(seconds / 300)})
    frame = blank(truth, HOUR % 9 == 4, "x")
    filled = AutoImputer(time="time").fit_transform(frame)
    ours, line = errors(truth, frame, filled, "x")
    assert ours < 1.05 * line
    shuffled = AutoImputer(time="time").fit_transform(frame.sample(fraction=1, shuffle=True, seed=0))
    assert_frame_equal(shuffled.sort("time"), filled)


def test_ends_and_overlong_gaps_are_left_whole():
    # Each reading shares its noise with the next eleven, and says nothing of those beyond.
    truth = log(x=walk(0, ROWS + 12)[12:] - walk(0))
    short, long, ends = np.isin(HOUR, [50, 90, 91]), (HOUR >= 300) & (HOUR < 380), (HOUR < 2) | (HOUR > ROWS - 4)
    frame = blank(truth, short | long | ends, "x")
    effect = AutoImputer("estimate", time="time").fit(frame).run(frame)
    assert effect.frame["x"].is_null().to_list() == (long | ends).tolist()
    assert [(cells, reason.split(" ")[0]) for _, cells, reason in effect.gaps_left] == [(5, "at"), (80, "longer")]
    assert not AutoImputer(time="time").fit_transform(frame)["x"].has_nulls()


def test_a_gap_is_never_bridged_to_another_station():
    frame = pl.DataFrame({"station": list("AABB"), "time": [1, 2, 1, 2], "x": [10, None, 90, 92]})
    assert AutoImputer("estimate", time="time", by="station").fit_transform(frame)["x"][1] is None
    assert AutoImputer(time="time", by="station").fit_transform(frame)["x"][1] == 10


def test_a_station_without_values_and_a_row_without_a_time():
    stations = [log(x=walk(seed) + 50 * seed)[:200].with_columns(station=pl.lit(f"s{seed}")) for seed in range(4)]
    row = np.arange(800)
    frame = blank(blank(pl.concat(stations), (row >= 600) | (row % 200 == 77), "x"), row == 77, "time")
    effect = AutoImputer("estimate", time="time", by="station").fit(frame).run(frame)
    assert effect.gaps_left == [("x", 201, "there is no reading in its series, or the row has no time")]
    assert not AutoImputer(time="time", by="station").fit_transform(frame)["x"].has_nulls()


def test_a_meter_that_has_run_on_is_not_held_to_yesterdays_range():
    meter = np.random.default_rng(0).integers(5, 15, 2 * ROWS).cumsum()
    imputer = AutoImputer("estimate", time="time").fit(log(meter=meter[:ROWS]))
    tomorrow = log(meter=meter[ROWS:] + 100_000)
    filled = imputer.transform(blank(tomorrow, HOUR % 50 == 25, "meter"))
    assert filled["meter"].dtype == pl.Int64
    assert (filled["meter"] - tomorrow["meter"]).abs().fill_null(99).max() <= 8


def test_directions_are_filled_across_north():
    truth = log(wind=((25 * np.sin(HOUR / 7) + walk(0) / 5) % 360).round())
    filled = AutoImputer("estimate", time="time").fit_transform(blank(truth, HOUR % 5 == 2, "wind"))
    assert ((filled["wind"] - truth["wind"] + 180 + 360) % 360 - 180).abs().fill_null(99).max() < 5


def test_a_dry_spell_stays_dry_and_a_state_persists():
    rng = np.random.default_rng(0)
    rain = np.where(HOUR % 110 < 12, rng.gamma(2, 1, ROWS), 0).round(3)
    truth = log(rain=rain, valve=np.array(["open", "shut", "half"])[HOUR // 37 % 3], level=walk(0))
    hidden = np.isin(HOUR % 110, [40, 60, 61]) & (HOUR % 37 > 2) & (HOUR % 37 < 34)
    assert_frame_equal(AutoImputer(time="time").fit_transform(blank(truth, hidden, "rain", "valve")), truth)


def test_dated_rows_that_are_no_series_are_filled_from_the_row():
    rng = np.random.default_rng(0)
    area = rng.uniform(30, 200, ROWS)
    truth = log(area=area, price=area * 3 + rng.normal(0, 5, ROWS)).with_columns(pl.col("time").dt.date())
    filled = AutoImputer(time="time").fit_transform(blank(truth, HOUR % 10 == 3, "price"))
    assert (filled["price"] - truth["price"]).filter(HOUR % 10 == 3).abs().mean() < 1.5 * 0.8 * 5


def test_air_quality_is_filled_without_a_negative_concentration(data_dir):
    raw = pl.read_csv(data_dir / "files/AirQualityUCI.csv", separator=";", decimal_comma=True, infer_schema_length=None)
    frame = raw.drop_nulls("Date").select(
        pl.concat_str("Date", "Time", separator=" ").str.to_datetime("%d/%m/%Y %H.%M.%S").alias("time"),
        pl.col("^.*GT.$", "PT08.S2(NMHC)").replace(-200, None),
    )
    filled = AutoImputer(time="time").fit_transform(frame)
    assert sum(filled.null_count().row(0)) == 0
    assert filled.min().equals(frame.min())
    assert filled.max().equals(frame.max())
    # The last 8,126 hours follow the other sensors, where interpolation would repeat one value.
    assert filled.tail(8000).select(pl.corr("NMHC(GT)", "C6H6(GT)")).item() > 0.7


def test_a_cycle_that_is_not_the_calendars_is_found():
    truth = pl.DataFrame({"time": HOUR, "x": HOUR % 17 + 0.2 * walk(0)})
    frame = blank(truth, HOUR % 150 >= 135, "x")
    ours, line = errors(truth, frame, AutoImputer(time="time").fit_transform(frame), "x")
    assert ours < 0.2 * line


def test_an_overflow_code_does_not_spread():
    truth = log(a=walk(0), b=np.where(HOUR == 100, 9.9e37, walk(0) + 0.1 * walk(1)))
    frame = blank(truth, HOUR % 10 == 4, "b")
    ours, line = errors(truth, frame, AutoImputer(time="time").fit_transform(frame), "b")
    assert ours < 0.4 * line


def test_series_of_one_row_report_an_honest_error():
    noise = blank(log(x=np.random.default_rng(0).normal(size=ROWS), station=HOUR), HOUR % 10 == 4, "x")
    error, baseline = AutoImputer(time="time", by="station").fit(noise).errors().select("error", "baseline").row(0)
    assert error > 0.97 * baseline


def test_a_series_is_filled_the_same_alone_or_among_others():
    def station(seed, shift=0):
        x = (walk(seed) + 5 * np.sin(HOUR * np.pi / 12)).round(2) + shift
        return blank(log(x=x), HOUR % 12 == 0, "x").filter(HOUR % 41 != 7).with_columns(station=pl.lit(seed))

    imputer = AutoImputer(time="time", by="station").fit(station(0))
    stations = [station(1, shift=-500), station(2), station(3, shift=40)]
    assert_frame_equal(imputer.transform(pl.concat(stations)), pl.concat(map(imputer.transform, stations)))
