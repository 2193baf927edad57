from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tabwash
from tabwash.sensors import Drift

START, ROWS = datetime(2024, 6, 1), np.arange(96 * 30)
TIMES = [START + timedelta(minutes=15 * int(row)) for row in ROWS]
TRUTH = 400 + 20 * np.sin(ROWS * np.pi / 48) + np.random.default_rng(0).normal(0, 0.3, len(ROWS))
# Each visit takes four readings.
AT = [1000, 2000]
VISITS = [[f"{TIMES[row]:%Y-%m-%d %H:%M}", f"{TIMES[row + 3]:%Y-%m-%d %H:%M}"] for row in AT]
DURING = np.isin(ROWS, np.add.outer(AT, range(4)))
FOULING = np.interp(ROWS, [0, 1000, 1003, 2000, 2003], [0, -30, 0, -18, 0])
MISPLACED = 25.0 * ((ROWS > 1000) & (ROWS < 2000))


def log(error, name="cond"):
    return pl.DataFrame({"time": TIMES, name: np.where(DURING, 3, TRUTH + error).round(1)})


def worst(table, name="cond"):
    assert table[name].is_null().to_list() == DURING.tolist()
    return (table[name] - TRUTH).abs().max()


@pytest.mark.parametrize("error", [FOULING, MISPLACED], ids=["drift", "offset"])
def test_the_jumps_at_the_visits_give_the_error_between_them(error):
    assert worst(Drift(VISITS, time="time").fit_transform(log(error))) < 1


def test_a_spike_beside_a_visit_is_not_taken_for_the_jump():
    corrected = Drift(VISITS, time="time").fit_transform(log(FOULING + 90 * (ROWS == 999)))
    assert (corrected["cond"] - TRUTH).abs().filter(ROWS != 999).max() < 1


def test_a_sound_sensor_only_loses_the_readings_of_the_visits():
    corrected = Drift(VISITS, time="time").fit_transform(log(0))
    assert corrected.filter(~DURING).equals(log(0).filter(~DURING)) and corrected["cond"].null_count() == 8


def test_a_probe_left_on_the_bank_after_a_visit_does_not_bend_the_record():
    table = log(np.where((ROWS > 1000) & (ROWS < 1050), 3 - TRUTH, 0))
    away = DURING | ((ROWS > 1000) & (ROWS < 1050))
    corrected = Drift(VISITS, time="time").fit_transform(table)
    assert corrected.filter(~away).equals(table.filter(~away)) and corrected["cond"].null_count() == away.sum()


def test_a_log_with_one_time_for_each_visit_and_names_without_their_unit():
    visits = [{"when": TIMES[row + 1], "sensor": "Cond"} for row in AT]
    assert worst(Drift(visits, time="time").fit_transform(log(FOULING, "cond (µS/cm)")), "cond (µS/cm)") < 1


@pytest.mark.parametrize(
    "names", [("校准前", "校准后"), ("修正前", "修正后"), ("换膜前读数", "换膜后读数"), ("cond_before", "cond_after")]
)
def test_the_readings_before_and_after_are_known_as_a_pair(names):
    others = {"当前电压": 12.1, "最后电压": 3.3}
    visits = [{"start": VISITS[0][0], "end": VISITS[0][1], **others, **dict(zip(names, (400, 407), strict=True))}]
    assert Drift(visits, time="time").fit(log(0)).learned()["error before"].item() == -7
    alone = [{"start": VISITS[0][0], "end": VISITS[0][1], **others}]
    assert Drift(alone, time="time").fit(log(0)).learned()["error before"].item() == 0


def test_each_move_of_a_gauge_can_be_taken_for_an_offset():
    moved = log(10 * (ROWS > 1000) + 15 * (ROWS > 2000))
    assert worst(Drift(VISITS, correct="offset", time="time").fit_transform(moved)) < 1


def test_a_reference_shows_drift_and_offset_at_once():
    error = np.interp(ROWS, [0, 1000, 1003, 2000, 2003], [0, -30, 12, -18, 5])
    visits = [
        {"start": a, "end": b, "reference": TRUTH[row + 1 : row + 3].mean()}
        for (a, b), row in zip(VISITS, AT, strict=True)
    ]
    assert worst(Drift(visits, time="time").fit_transform(log(error))) < 1


def test_a_field_sheet_names_site_and_sensor_and_is_not_needed_again(tmp_path):
    sheet = tmp_path / "visits.csv"
    sheet.write_text(
        "site;date;arrived;left;sensor;before;after;notes\n"
        "up;11.06.2024;10:00;10:45;Cond;370;400;wiped\nup;21.06.2024;20:00;20:45;Cond;382;400;wiped\n"
    )
    up = log(FOULING).with_columns(site=pl.lit("up"), temp=TRUTH.round(1))
    table = pl.concat([up, up.with_columns(site=pl.lit("down"))])
    result = tabwash.clean(table, steps=[Drift(str(sheet))])
    assert worst(result.table.filter(site="up")) < 0.11
    assert result.table["temp"].equals(table["temp"]) and result.table[len(up) :].equals(table[len(up) :])
    assert result.changes.filter(action="missing")["row"].to_list() == np.flatnonzero(DURING).tolist()
    result.save(tmp_path / "out")
    sheet.unlink()
    assert tabwash.load(tmp_path / "out" / "fitted.zip").apply(table).table.equals(result.table)


def test_a_soiled_pyranometer_is_scaled_and_its_nights_stay_zero():
    sun = (800 * np.sin((ROWS % 96 - 24) * np.pi / 48)).clip(0).round(1)
    soiled = pd.DataFrame({"GHI": (sun * np.where(ROWS < 1000, 0.8 ** (ROWS / 1000), 1)).round(1)}, index=TIMES)
    visits = pd.DataFrame({"time": [TIMES[1000]], "before": [560], "after": [700]})
    corrected = Drift(visits).fit_transform(soiled)["GHI"]
    assert (corrected - sun).abs().max() < 0.2 and (corrected[sun == 0] == 0).all()


def test_a_date_alone_blanks_its_day_and_settling_blanks_more():
    assert Drift(["2024-06-05"], time="time").fit_transform(log(0))["cond"].null_count() == 96
    assert Drift(VISITS, settle="30min", time="time").fit_transform(log(0))["cond"].null_count() == 12


@pytest.mark.parametrize(
    ("visits", "message"),
    [
        (None, "needs `log`"),
        ([VISITS[0], VISITS[1][::-1]], "line 2: the visit ends before it starts"),
        ([{"start": VISITS[0][0], "sensor": "ph"}], "line 1: the table has no column 'ph'"),
        ([{"start": VISITS[0][0], "jump": 3}], "not of which sensor"),
        ([{"who": "Li"}], "no column of dates"),
    ],
)
def test_a_log_that_cannot_be_used_says_why(visits, message):
    with pytest.raises(tabwash.InputError, match=message):
        Drift(visits, time="time").fit(log(0).with_columns(temp=1.5))


@pytest.mark.parametrize(
    ("visit", "readings"), [(("02:00", "02:30"), 4), (("23:50", "00:10"), 3), (("21:00", "21:10"), 2)]
)
def test_visits_follow_a_log_of_clock_times_through_midnight(visit, readings):
    clocks = [(START + timedelta(hours=20, minutes=10 * row)).time() for row in range(60)]
    table = pl.DataFrame({"time": clocks, "cond": TRUTH[:60]})
    assert (
        Drift([list(map(time.fromisoformat, visit))], time="time").fit_transform(table)["cond"].null_count() == readings
    )


def test_the_time_to_settle_is_in_the_units_of_the_logs_time():
    table = pl.DataFrame({"time": ROWS[:100], "cond": TRUTH[:100]})
    for settle in (2, "2"):
        assert Drift([[50, 52]], settle=settle, time="time").fit_transform(table)["cond"].null_count() == 5
    with pytest.raises(tabwash.InputError, match="plain numbers"):
        Drift([[50, 52]], settle="30min", time="time").fit(table)
