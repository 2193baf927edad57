import datetime

import numpy as np
import polars as pl
import pytest

from tabwash.detect import AutoCells


def log(values, times=None, name="x"):
    return pl.DataFrame({"t": np.arange(len(values)) if times is None else times, name: np.round(values, 3)})


def spikes(frame, new=None, **options):
    findings = AutoCells(time="t", **options).fit(frame).run(frame if new is None else new).findings
    assert all(found.kind == "spike" for found in findings)
    return sorted(row for found in findings for row in found.rows.tolist())


def wave(size=400, seed=0):
    return 20 + 5 * np.sin(np.arange(size) / 20) + np.random.default_rng(seed).normal(0, 0.1, size)


def days(count):
    return pl.date_range(datetime.date(2024, 1, 1), datetime.date(2030, 1, 1), eager=True)[:count]


def test_peaks_within_the_range_are_spikes_but_a_step_is_not():
    values = wave()
    expected = values[95]
    values[[0, 95, 200, 201, 399]] += [4, 3, -6, -6, 4]
    values[300:] += 10
    assert spikes(log(values)) == [0, 95, 200, 201, 399]
    findings = AutoCells(time="t").fit(log(values)).detect(log(values))
    assert findings.filter(row=200)["last_row"].item() == 201
    assert float(findings.filter(row=95)["expected"].item()) == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(100.0),
        1.05 ** np.arange(100),
        np.arange(200) % 17 * 1.79,
        np.arange(200) // 20 % 2 * 100.0,
        wave(5000),
    ],
    ids=["ramp", "growth", "sawtooth", "square", "wave"],
)
def test_regular_shapes_have_no_spikes(values):
    assert spikes(log(values)) == []


def test_a_spike_within_a_weekly_season_with_a_day_absent():
    values = np.tile([100, 102, 98, 105, 130, 160, 150], 6) + np.random.default_rng(0).normal(0, 2, 42)
    values[23] += 45
    assert spikes(log(values, days(42)).filter(pl.int_range(42) != 10)) == [22]


def test_a_peak_that_comes_every_night_is_no_spike():
    hours = np.datetime64("2024-01-01", "ms") + np.arange(1440) * np.timedelta64(10, "m")
    values = wave(1440)
    values[12::144] += 8
    values[800] += 8
    assert spikes(log(values, hours)) == [800]


@pytest.mark.parametrize("clock", ["irregular", "trading days", "10 Hz"])
def test_any_clock_newest_first(clock):
    times = {
        "irregular": np.cumsum(np.random.default_rng(0).uniform(0.2, 3, 400)),
        "trading days": days(560).filter(days(560).dt.weekday() < 6),
        "10 Hz": np.datetime64("2024-01-01", "ms") + np.arange(400) * np.timedelta64(100, "ms"),
    }[clock]
    values = wave()
    values[99] -= 4
    assert spikes(log(values, times).reverse()) == [300]


def test_a_lone_reading_between_two_long_pauses_may_differ():
    values, times = wave(), np.arange(400.0)
    values[200] += 3
    assert spikes(log(values, times + 100 * (times >= 200) + 100 * (times > 200))) == []


def test_many_short_series_of_different_sizes():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.lognormal(4, 1, 200), 6) * rng.normal(1, 0.03, 1200)
    values[[8, 101, 600]] *= 2
    frame = log(values, np.tile(np.arange(6), 200)).with_columns(shop=(pl.int_range(1200) // 6).cast(pl.String))
    assert spikes(frame, by="shop") == [8, 101, 600]


@pytest.mark.parametrize(
    ("new", "rows"),
    [([21], []), ([210], [0]), ([21, 210], [1]), ([21, 24, 21.1], [1]), ([30, 30.1, 30, 30.2], []), ([np.nan] * 3, [])],
)
def test_a_short_new_file(new, rows):
    assert spikes(log(wave()), log(np.array(new, dtype=float))) == rows


def test_showers_are_no_spikes_but_a_cloudburst_beyond_them_is():
    rng, rain = np.random.default_rng(0), np.zeros(3000)
    for start in range(20, 2900, 70):
        length = rng.integers(1, 8)
        rain[start : start + length] = rng.exponential(1, length).round(1)
    rain[2950] = 80
    assert spikes(log(rain)) == [2950]


def test_a_direction_may_pass_north():
    values = np.random.default_rng(0).normal(340, 10, 500) % 360
    values[250] = 170
    assert spikes(log(values, name="wind direction")) == [250]


def test_a_peak_that_a_related_sensor_shares_is_excused():
    rng = np.random.default_rng(0)
    gusts = rng.normal(0, 0.3, 600)
    gusts[100] = 4
    frame = log(wave(600) + gusts).with_columns(y=2 * (wave(600, seed=1) + gusts))
    frame[400, "x"] += 4
    assert spikes(frame) == [400]


def test_dated_rows_that_are_no_series_are_judged_by_their_row():
    rng = np.random.default_rng(0)
    height = rng.normal(170, 8, 300)
    frame = log(height, days(300)).with_columns(weight=height - 105 + rng.normal(0, 2, 300))
    frame[7, "x"], frame[7, "weight"] = 182, 53
    assert AutoCells(time="t").fit(frame).detect(frame).select("row", "column", "kind").rows() == [
        (7, "weight", "value")
    ]
