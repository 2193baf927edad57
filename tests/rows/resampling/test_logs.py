"""`--resample` and `--flags` on what loggers really write."""

from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash
from tabwash.rows import Resample

QUARTERS = np.arange(4 * 24 * 8)
WAVE = (12 + 4 * np.sin(QUARTERS * np.pi / 48) + np.random.default_rng(0).normal(0, 0.03, len(QUARTERS))).round(2)


def log(every=15, start=datetime(2024, 6, 1), **columns):
    table = pl.DataFrame(columns, nan_to_null=True)
    return table.select(pl.Series("time", [start + timedelta(minutes=every * n) for n in range(len(table))]), pl.all())


def resampled(table, rule, **options):
    return tabwash.clean(table, resample=rule, **{"steps": [], **options}).table


def test_a_counter_that_resets_daily_gives_each_days_total_and_the_weeks():
    day = [0] * 6 + [1, 2, 3] + [3] * 6 + [4] * 9
    table = log(60, datetime(2024, 3, 4), daily_rain_mm=day * 7)
    assert resampled(table, "D")["daily_rain_mm"].to_list() == [4] * 7
    assert resampled(table, "W")["daily_rain_mm"].to_list() == [28]
    assert resampled(table, "12h")["daily_rain_mm"].to_list() == [3, 4] * 7


def test_rain_across_midnight_and_a_rain_day_from_nine_are_counted_on_their_days():
    rain = np.tile([0, 1, 0, 2, 0, 0], 24)
    rain[48:50] = 30
    for first_hour in (0, 9):
        cycle = (np.arange(len(rain)) - first_hour) // 24
        counter = pl.DataFrame({"rain": rain, "cycle": cycle}).select(pl.col("rain").cum_sum().over("cycle"))
        days = resampled(log(60, rain=counter["rain"]), "D")
        assert days["rain"].to_list() == rain.reshape(-1, 24).sum(axis=1).tolist()


def test_a_meter_takes_its_last_value_or_is_differenced_and_a_level_is_never_summed():
    use = 1 + QUARTERS * 7 % 5
    table = log(meter=np.cumsum(use) % 1000, tank_volume=WAVE)
    days = resampled(table, "D")
    assert days["meter"].to_list() == (np.cumsum(use) % 1000)[95::96].tolist()
    assert days["tank_volume"].to_list() == pytest.approx(WAVE.reshape(-1, 96).mean(axis=1))
    gained = Resample("D", {"meter": "increase"}, time="time").fit_apply(table[np.r_[0:288, 384:768]])["meter"]
    expected = use.reshape(-1, 96).sum(axis=1)
    assert gained.to_list() == [expected[0] - use[0], *expected[1:3], None, expected[4] - use[384], *expected[5:]]


@pytest.mark.parametrize("arrangement", ["appended", "sorted", "revised"])
def test_overlapping_downloads_count_once(arrangement):
    table = log(temp=WAVE, rain_mm=np.where(QUARTERS % 96 < 5, 0.2, 0))
    second = table[280:].with_columns(pl.col("temp") + (arrangement == "revised"))
    both = pl.concat([table[:400], second])
    days = resampled(both.sort("time") if arrangement == "sorted" else both, "D")
    assert days["rain_mm"].to_list() == [1.0] * 8
    assert days["temp"][3] == pytest.approx(second["temp"][8:104].mean())


def test_different_readings_at_one_stamp_all_count():
    rain = np.where(QUARTERS % 7 < 4, 0.2, 0)
    coarse = log(temp=WAVE, rain_mm=rain).with_columns(pl.col("time").dt.truncate("1h"))
    assert resampled(coarse, "M")["rain_mm"].sum() == pytest.approx(rain.sum())
    autumn = log(15, datetime(2024, 10, 26), rain_mm=[0.2] * 200).with_columns(
        pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin").dt.replace_time_zone(None)
    )
    assert resampled(autumn, "M")["rain_mm"].sum() == pytest.approx(40)
    sales = pl.DataFrame({"day": [date(2024, 1, 1 + n // 6) for n in range(60)], "sales": [5, 5, 9, 1, 7, 3] * 10})
    assert resampled(sales, "D")["sales"].to_list() == [30] * 10


def test_a_row_with_a_date_but_no_clock_counts_for_its_day():
    clocks = [time(9, 10), None, time(17, 45), time(9), time(12), time(17), None, time(9), time(12)]
    table = pl.DataFrame({"date": [date(2024, 3, 13 + n // 3) for n in range(9)], "time": clocks, "sales": 10})
    assert resampled(table, "D")["sales"].to_list() == [30, 30, 30]
    assert resampled(table, "1h")["sales"].sum() == 70


@pytest.mark.parametrize("fill", ["safe", "all"])
def test_absent_rows_are_filled_like_blanks(fill):
    is_gap = np.isin(QUARTERS, [*range(100, 102), *range(400, 440)])
    options = {"fill": fill, "flags": True}
    absent = resampled(log(temp=WAVE).filter(~is_gap), "15min", **options)
    blank = resampled(log(temp=np.where(is_gap, np.nan, WAVE)), "15min", **options)
    assert_frame_equal(absent, blank, abs_tol=0.02)
    assert absent["temp_flag"][[99, 100, 420]].to_list() == ["good", "filled", "filled" if fill == "all" else "missing"]


def test_a_finer_grid_holds_states_and_bridges_no_gap_that_the_policy_left():
    table = log(60, temp=np.where(QUARTERS == 5, np.nan, WAVE), setpoint=np.where(QUARTERS % 24 < 8, 16, 21))
    halves = resampled(table, "30min", flags=True)
    assert set(halves["setpoint"]) == {16, 21}
    assert halves["temp_flag"][6:13].to_list() == ["good", "filled", "good", "missing", "missing", "missing", "good"]
    assert resampled(table, "30min", fill="none")["temp"].count() == len(QUARTERS) - 1


def damaged():
    ph = WAVE / 2
    ph[[40, 80, 200, 201, 202, 203]] = 15.5, np.nan, *[np.nan] * 4
    return log(ph=ph, rain_mm=np.where(QUARTERS == 90, np.nan, 0.0))


def test_each_value_has_its_flag_also_on_replay(tmp_path):
    result = tabwash.clean(damaged(), flags=True, max_gap=2)
    assert result.table.columns == ["time", "ph", "ph_flag", "rain_mm", "rain_mm_flag"]
    assert result.table["ph_flag"][[10, 40, 80, 201]].to_list() == ["good", "bad", "filled", "missing"]
    result.save(tmp_path / "out")
    assert tabwash.load(tmp_path / "out" / "fitted.zip").apply(damaged()).table.equals(result.table)


def test_a_period_is_as_bad_as_its_worst_reading_and_gives_its_share_of_good_ones():
    options = {"range": {"ph": (0, 14)}, "flags": True, "max_gap": 2}
    hours = resampled(damaged().filter(QUARTERS != 301), "1h", **options)
    assert hours.select("ph_flag", "ph_good_share")[[2, 10, 20, 50, 75]].rows() == [
        *[("good", 1), ("bad", 0.75), ("filled", 0.75), ("missing", 0), ("filled", 0.75)]
    ]
    assert hours.select("rain_mm", "rain_mm_flag").row(22) == (0, "suspect")
    blanked = resampled(damaged(), "1h", **options, outliers="blank")
    assert blanked.select("ph_flag", "ph_good_share").row(10) == ("good", 0.75)


def test_days_are_local_across_a_change_of_clocks(tmp_path):
    hours = pl.datetime_range(datetime(2024, 10, 26), datetime(2024, 10, 28, 23), "1h", time_zone="CET", eager=True)
    (tmp_path / "meter.csv").write_text("time,energy_kWh\n" + "".join(f"{hour.isoformat()},1\n" for hour in hours))
    assert resampled(tmp_path / "meter.csv", "D")["energy_kWh"].to_list() == [24, 25, 24]


def test_the_target_gets_its_aggregate_too():
    assert resampled(log(temp=WAVE, sales=QUARTERS % 2), "D", target="sales")["sales"].to_list() == [48] * 8


def test_every_cell_of_a_doubted_code_is_suspect():
    table = pl.DataFrame({"glucose": [*range(80, 160, 2), 0, 0, 0]})
    flags = tabwash.clean(table, steps="detect.duplicates", flags=True).table["glucose_flag"]
    assert flags.to_list() == ["good"] * 40 + ["suspect"] * 3


def test_a_daily_counter_in_a_long_table_keeps_what_it_gains_as_it_resets():
    rng, hours = np.random.default_rng(0), 24 * 28
    energy = rng.integers(1, 9, hours)
    times = np.datetime64("2024-01-01", "us") + np.arange(hours) * np.timedelta64(1, "h")
    # Some days end lower than the next one begins, so that only the clock shows their reset.
    energy[24 * 9 : 24 * 10] = [1, *[0] * 23]
    wide = {
        "time": times,
        "daily_yield_kWh": energy.reshape(-1, 24).cumsum(axis=1).ravel(),
        "temp": rng.normal(20, 1, hours),
    }
    long = pl.DataFrame(wide).unpivot(index="time", variable_name="parameter")
    weeks = tabwash.clean(long, resample="W").table.filter(parameter="daily_yield_kWh")["value"]
    assert weeks.to_list() == tabwash.clean(pl.DataFrame(wide), resample="W").table["daily_yield_kWh"].to_list()
    assert weeks[1:].to_list() == energy.reshape(4, -1).sum(axis=1)[1:].tolist()


def test_a_labels_mean_among_whole_sums_keeps_its_decimals_and_its_column_must_exist():
    table = pl.DataFrame(
        {"t": [0, 1, 2, 3] * 2, "of": ["rain"] * 4 + ["temp"] * 4, "value": [1, 2, 3, 4, 10, 11, 11, 11]}
    )
    options = {"aggregates": "sum", "time": "t", "by": "of"}
    assert Resample(4, by_label={"value": {"temp": "mean"}}, **options).fit_apply(table)["value"].to_list() == [
        10,
        10.75,
    ]
    with pytest.raises(tabwash.InputError, match="valeu"):
        Resample(4, by_label={"valeu": {"temp": "mean"}}, **options).fit_apply(table)
