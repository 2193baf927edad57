from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.errors import InputError
from tabwash.rows import Resample

# The 27 rules as people have typed them for years, and as pandas 3 spells them.
OLD = "B C D W M SM BM CBM MS SMS BMS CBMS Q BQ QS BQS A BA AS BAS BH H T S L U N"
NEW = "B C D W ME SME BME CBME MS SMS BMS CBMS QE BQE QS BQS YE BYE YS BYS bh h min s ms us ns"
SPELLINGS = dict(zip(OLD.split(), NEW.split(), strict=True))
START = datetime(2024, 1, 1)


def scattered(rule, zone=None, size=150):
    """Readings at random times over some dozens of periods, a third of them exactly on a midnight or a turn."""
    rng = np.random.default_rng(0)
    offset = pd.tseries.frequencies.to_offset(rule)
    fixed = isinstance(offset, pd.offsets.Tick)
    span = 60 * offset.nanos if fixed else pd.Timedelta(days=1100).value
    times = pd.Timestamp("2021-03-27 13:00").as_unit("ns") + pd.to_timedelta(rng.integers(0, span, size), "ns")
    times = times.where(np.arange(size) % 3 > 0, times.floor(rule if fixed else "D"))
    index = times.tz_localize("UTC").tz_convert(zone) if zone else times
    return pd.DataFrame({"x": rng.normal(size=size).round(3)}, index=index.sort_values())


def minutes(*offsets, **columns):
    return pl.DataFrame({"time": [START + timedelta(minutes=offset) for offset in offsets], **columns})


def assert_like_pandas(frame, ours, theirs, **sides):
    expected = frame.resample(theirs, **sides).mean()
    # pandas sometimes adds an empty period before the first reading or after the last.
    expected = expected.loc[expected.first_valid_index() : expected.last_valid_index()]
    pd.testing.assert_frame_equal(Resample(ours, **sides).fit_apply(frame), expected, check_freq=False)


@pytest.mark.parametrize(("old", "new"), [pair for pair in SPELLINGS.items() if pair[0] != "BH"])
def test_every_rule_agrees_with_pandas(old, new):
    assert len(SPELLINGS) == 27
    frame = scattered(new)
    assert_like_pandas(frame, old, new)
    assert_like_pandas(frame, new, new, closed="right", label="left")
    assert_like_pandas(frame, f"3{old}", f"3{new}")
    assert_like_pandas(frame, f"2{new}", f"2{new}", closed="left", label="right")


@pytest.mark.parametrize("rule", ["W-WED", "QE-NOV", "QS-FEB", "YE-JUN", "BYS-APR", "1h30min", "1.5h", "7min"])
def test_anchors_and_mixed_durations_agree_with_pandas(rule):
    assert_like_pandas(scattered(rule), rule, rule)


@pytest.mark.parametrize("rule", ["h", "5h", "D", "W", "MS", "ME"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kolkata"])
def test_time_zones_agree_with_pandas(rule, zone):
    assert_like_pandas(scattered(rule, zone), rule, rule)


@pytest.mark.parametrize("how", ["sum", "first", "last", "min", "max", "median", "count"])
def test_aggregates_agree_with_pandas(how):
    frame = scattered("h")
    frame.iloc[1:-1:7] = np.nan
    expected = frame.resample("h").agg(how, **({"min_count": 1} if how == "sum" else {}))
    pd.testing.assert_frame_equal(Resample("h", how).fit_apply(frame), expected, check_freq=False)


def test_business_hours_run_from_nine_to_five_on_working_days():
    friday, monday = datetime(2024, 1, 5), datetime(2024, 1, 8)
    times = [
        friday.replace(hour=15, minute=30),
        friday.replace(hour=16),
        friday.replace(hour=20),
        monday.replace(hour=9),
    ]
    for rule in ("BH", "bh"):
        result = Resample(rule, "sum", time="t").fit_apply(pl.DataFrame({"t": times, "x": [1, 2, 4, 8]}))
        assert result.rows() == [(friday.replace(hour=15), 1), (friday.replace(hour=16), 6), (times[-1], 8)]


def test_custom_business_days_agree_with_pandas():
    days = {"weekmask": "Sun Mon Tue Wed Thu", "holidays": ["2021-05-03", "2021-06-01"]}
    frame = scattered("D")
    for rule, offset in (("C", pd.offsets.CDay(**days)), ("CBMS", pd.offsets.CBMonthBegin(**days))):
        expected = frame.resample(offset).mean()
        pd.testing.assert_frame_equal(Resample(rule, **days).fit_apply(frame), expected, check_freq=False)


def test_days_have_23_and_25_hours_when_the_clocks_change():
    hours = pd.date_range("2024-03-30", "2024-10-28 23:00", freq="h", tz="Europe/Berlin")
    days = Resample("D", "count", coverage=True).fit_apply(pd.DataFrame({"x": 1.0}, index=hours))
    assert days["x"][["2024-03-30", "2024-03-31", "2024-10-27"]].tolist() == [24, 23, 25]
    assert (days["coverage"] == 1).all()


def test_a_day_that_has_no_midnight_starts_at_one():
    hours = pd.date_range("2018-11-03", periods=71, freq="h", tz="America/Sao_Paulo")
    days = Resample("D", "count").fit_apply(pd.DataFrame({"x": 1.0}, index=hours))
    assert list(zip(days.index.hour, days["x"], strict=True)) == [(0, 24), (1, 23), (0, 24)]


@pytest.mark.parametrize("options", [{"fill": "linear"}, {"fill": "auto"}, {"aggregates": "instant"}])
def test_uneven_readings_are_interpolated_by_elapsed_time(options):
    result = Resample("30min", time="time", **options).fit_apply(minutes(0, 10, 100, x=[0, 10, 100]))
    assert result["x"].to_list() == pytest.approx([0, 30, 60, 90])


@pytest.mark.parametrize("fill", ["none", "auto", "linear", "forward"])
def test_a_day_without_readings_has_no_sum(fill):
    log = pl.DataFrame({"day": [date(2024, 1, 1), date(2024, 1, 3)], "x": [3, 4]})
    result = Resample("D", "sum", fill=fill, time="day").fit_apply(log)
    assert result.rows() == [(date(2024, 1, 1), 3), (date(2024, 1, 2), None), (date(2024, 1, 3), 4)]


def test_directions_average_on_the_circle():
    log = minutes(0, 1, 60, 61, 120, 121, wind_dir=[340, 20, 350, 330, 90, 270], yaw=[170, -150, -10, -30, 1, 1])
    result = Resample("h", time="time").fit_apply(log)
    assert result["wind_dir"].to_list() == [0, 340, None]
    assert result["yaw"].to_list() == [-170, -20, 1]


def test_on_the_way_up_each_kind_of_column_is_filled_in_its_own_way():
    log = minutes(0, 60, 120, 600, t=[0, 6, 8, 1], 风向=[350, 10, 30, 90], rain=[1, 2, 3, 4], sky=list("abcd"))
    result = Resample("30min", fill="auto", time="time").fit_apply(log).drop("time")
    assert result.rows()[:4] == [(0, 350, 1, "a"), (3, 0, None, "a"), (6, 10, 2, "b"), (7, 20, None, "b")]
    assert result.rows()[5:] == [(None,) * 4] * 15 + [(1, 90, 4, "d")]


@pytest.mark.parametrize(("fill", "method"), [("forward", "ffill"), ("backward", "bfill"), ("nearest", "nearest")])
def test_fills_agree_with_pandas(fill, method):
    frame = pd.DataFrame({"x": [1.0, 5, 2, 7]}, index=pd.date_range(START, periods=4, freq="h"))
    expected = getattr(frame.resample("15min"), method)()
    pd.testing.assert_frame_equal(Resample("15min", fill=fill).fit_apply(frame), expected, check_freq=False)


def test_on_the_way_down_only_an_explicit_fill_touches_empty_periods():
    log = minutes(0, 10, 60, 70, 180, 190, 240, x=[1, 3, 3, 5, 7, 9, 9])
    assert Resample("h", fill="auto", time="time").fit_apply(log)["x"].to_list() == [2, 4, None, 8, 9]
    assert Resample("h", fill="linear", time="time").fit_apply(log)["x"].to_list() == [2, 4, 6, 8, 9]


def test_coverage_counts_the_expected_readings():
    log = minutes(0, 15, 30, 45, 60, 75, 180, 195, 210, 225, rain=[1] * 10)
    effect = Resample("h", coverage=True, time="time").fit(log).run(log)
    assert effect.frame["coverage"].to_list() == [1, 0.5, 0, 1]
    assert "In 1 period the sum of rain rests on fewer readings" in effect.notes[-1]
    assert Resample("h", min_coverage=0.75, time="time").fit_apply(log)["rain"].to_list() == [4, None, None, 4]


def test_stations_keep_apart_and_rows_without_a_time_are_reported():
    log = minutes(70, 0, 65, 130, 5, site=list("ABABA"), x=[1, 2, 3, 4, 5], sky=["b", "c", "a", None, "d"])
    log = pl.concat([log, pl.DataFrame({"site": ["A"], "x": [99]})], how="diagonal")
    effect = Resample("h", time="time", by="site").fit(log).run(log)
    rows = [(moment.hour, *rest) for moment, *rest in effect.frame.rows()]
    assert rows == [(0, "A", 5, "d"), (1, "A", 2, "a"), (0, "B", 2, "c"), (1, "B", None, None), (2, "B", 4, None)]
    assert effect.notes[:2] == [
        "Resampling takes the mode of sky: these are categories.",
        "Resampling left out 1 row without a time.",
    ]


def test_a_time_in_several_columns_stays_in_them():
    log = pl.DataFrame({"y": 2024, "m": 2, "d": [28, 28, 29], "h": [22, 23, 0], "x": [1, 3, 5]})
    parts = ["y", "m", "d", "h"]
    assert Resample("D", time=parts).fit_apply(log).rows() == [(2024, 2, 28, 0, 2), (2024, 2, 29, 0, 5)]
    assert Resample("30min", time=parts).fit_apply(log)["time"][1] == datetime(2024, 2, 28, 22, 30)
    log = pl.DataFrame({"day": date(2024, 1, 1), "clock": [time(7, 10), time(7, 50)], "x": [1, 3]})
    assert Resample("h", time=["day", "clock"]).fit_apply(log).rows() == [(date(2024, 1, 1), time(7), 2)]


def test_a_plain_number_is_a_rule_for_plain_times_and_for_rows():
    log = pl.DataFrame({"t": [0.1, 0.2, 0.3, 0.35], "x": [1, 2, 3, 5]})
    assert Resample("0.1", time="t").fit_apply(log).rows() == [(0.1, 1), (0.2, 2), (0.3, 4)]
    assert Resample(2).fit_apply(log.select("x")).rows() == [(1.5,), (4,)]
    log = log.with_columns(t=pl.Series([timedelta(seconds=s) for s in (0, 59, 60, 61)]))
    assert Resample("min", time="t").fit_apply(log).rows() == [(timedelta(0), 1.5), (timedelta(minutes=1), 4)]


def test_replay_keeps_the_fitted_grid():
    step = Resample("7D", time="time").fit(minutes(0, x=[1]))
    assert step.apply(minutes(9 * 1440, x=[1]))["time"].to_list() == [datetime(2024, 1, 8)]


def test_an_absurd_grid_is_refused_with_its_size():
    with pytest.raises(InputError, match="would make 31,622,400,000,000,001 rows out of 2"):
        Resample("ns", time="time").fit(minutes(0, 366 * 1440, x=[1, 2]))
    with pytest.raises(InputError, match="would make 61 rows"):
        Resample("min", max_rows=60, time="time").fit(minutes(0, 60, x=[1, 2]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "5m"}, "minutes or months"),
        ({"rule": "fortnight"}, "no resampling rule"),
        ({"rule": "0h"}, "from 1 ns"),
        ({"rule": "W-JAN"}, "MON, TUE"),
        ({"rule": 10}, "needs a unit"),
        ({"time": None}, "needs a time column"),
        ({"time": "x"}, "plain number"),
        ({"aggregates": {"sky": "mean"}}, "holds no numbers"),
        ({"aggregates": {"xx": "mean"}}, "no column 'xx'"),
        ({"aggregates": {"x": "average"}}, "one of mean, sum"),
        ({"rule": "C", "holidays": ["soon"]}, "holidays like"),
    ],
)
def test_bad_requests_get_a_clear_error(options, message):
    with pytest.raises(InputError, match=message):
        Resample(**{"time": "time", **options}).fit(minutes(0, 1, x=[1, 2], sky=["a", "b"]))


@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.integers(-99, 99)), min_size=1, max_size=30),
    st.sampled_from(["5h", "BH", "B", "3D", "2W", "SM", "BM", "QS", "A"]),
    st.sampled_from(["left", "right"]),
)
def test_no_amount_is_lost_or_counted_twice(readings, rule, closed):
    offsets, amounts = zip(*readings, strict=True)
    result = Resample(rule, "sum", closed=closed, fill="auto", time="time").fit_apply(minutes(*offsets, x=amounts))
    assert result["x"].sum() == sum(amounts)
    assert result["time"].is_sorted() and result["time"].is_unique().all()


def test_jena_keeps_its_rain_and_its_north_wind(data_dir):
    log = pd.read_csv(data_dir / "files" / "jena_mpi_roof_2024.csv", encoding="latin-1")
    log = log.set_index(pd.to_datetime(log.pop("Date Time"), format="%d.%m.%Y %H:%M:%S"))
    hourly = Resample("1h").fit_apply(log)
    assert hourly["rain (mm)"].sum() == pytest.approx(268.9)
    assert hourly["max. wv (m/s)"].equals(log["max. wv (m/s)"].resample("h").max())
    vectors = np.exp(1j * np.radians(log["wd (deg)"])).groupby(log.index.floor("h")).sum()
    assert np.abs(np.exp(1j * np.radians(hourly["wd (deg)"])) - vectors / np.abs(vectors)).max() < 1e-9
    northerly = ((log["wd (deg)"] > 315) | (log["wd (deg)"] < 45)).resample("h").min()
    assert northerly.sum() > 100 and not hourly["wd (deg)"][northerly].between(45, 315).any()
