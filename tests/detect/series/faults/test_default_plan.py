"""What `tabwash.clean` makes of everyday logs."""

import numpy as np
import polars as pl
import pytest

import tabwash
from tests.detect.series.faults.logs import DAY, log, places, sunshine, water

RNG, STEPS = np.random.default_rng(0), np.arange(30 * DAY)


def test_an_action_reaches_all_of_a_fault_and_none_of_the_weather():
    values = water() + 25 * np.exp(-(((STEPS - 2200) / 40) ** 2))
    values[1000:1150] = np.random.default_rng(1).normal(45, 0.5, 150)
    result = tabwash.clean(log(temp=values.round(2)), outliers="blank")
    assert result.table["temp"].is_null().arg_true().to_list() == list(range(1000, 1150))
    assert places(result.findings) == [(1000, 1149, "temp", "fault")]
    assert result.findings.filter(kind="event")["row"].item() == pytest.approx(2150, abs=40)


SHOWERS = np.where(STEPS % 230 < 6, RNG.exponential(0.4, len(STEPS)), 0).round(1)
SOUND = {
    "a meter that stands still at night": log(total_Wh=41_919_016 + (sunshine(14) / 4).round().cumsum()),
    "a meter on a day of broken cloud": log(
        total_Wh=(sunshine() * np.where(STEPS // DAY == 9, RNG.uniform(0, 3, len(STEPS)), 1)).round().cumsum()
    ),
    "one day of sunshine": log(GHI=sunshine(1)),
    "a wind from the north": log(WD_deg=RNG.normal(340, 9, 1440).round(1) % 360, temp=water(15)),
    "a heavy shower": log(temp=water(), Rain_mm=np.where(STEPS == 1801, 9.4, SHOWERS)),
    "a pump and its setpoint": log(temp=water(), pump_on=STEPS // 50 % 2, setpoint=16 + 5 * (STEPS % DAY > 30)),
}


@pytest.mark.parametrize("sort", SOUND)
def test_sound_logs(sort):
    assert places(tabwash.clean(SOUND[sort]).findings) == []


@pytest.mark.parametrize("length", [14, 100])
def test_freezes_in_a_series_that_rests_at_night(length):
    power, starts = sunshine(20), [330, 810, 1290]
    for start in starts:
        power[start : start + length] = power[start]
    assert places(tabwash.clean(log(power=power)).findings) == [
        (at, at + length - 1, "power", "stuck") for at in starts
    ]


def test_a_ledger_has_no_spikes_events_or_absent_stamps():
    rng = np.random.default_rng(1)
    days = np.datetime64("2024-01-01") + np.sort(rng.choice(np.r_[:100, 130:300], 900))
    ledger = pl.DataFrame(
        {"date": days, "customer": rng.choice(list("ABCDEFG"), 900), "amount": rng.lognormal(4, 1, 900).round(2)}
    )
    assert set(tabwash.clean(ledger).findings["kind"]) <= {"value", "row"}


def test_jena_shows_its_frozen_wind_and_no_rain_or_veering(data_dir):
    found = places(tabwash.clean(data_dir / "files" / "jena_mpi_roof_2024.csv", fill="none").findings)
    assert [(column, kind) for *_, column, kind in found if column in ("wd (deg)", "rain (mm)", "raining (s)")] == [
        ("wd (deg)", "stuck")
    ]


@pytest.mark.parametrize(("signal", "factor"), [(sunshine, 1000), (sunshine, 0.001), (water, 1000), (water, 0.001)])
def test_a_change_of_unit_is_one_finding_and_replace_converts_it(signal, factor):
    right = signal()
    result = tabwash.clean(log(x=right * np.where(STEPS < 20 * DAY, 1, factor)), outliers="replace")
    assert places(result.findings) == [(20 * DAY, 30 * DAY - 1, "x", "fault")]
    np.testing.assert_allclose(result.table["x"], right, atol=1e-3)


@pytest.mark.parametrize("code", [7999, 0])
def test_a_loggers_code_is_blanked_in_every_stretch_that_holds_it(code):
    is_code = np.isin(STEPS // 150, [2, 10, 14])
    cleaned = tabwash.clean(log(temp=np.where(is_code, code, water())), outliers="blank").table
    assert cleaned["temp"].is_null().to_list() == is_code.tolist()


def test_a_stretch_of_a_code_is_one_finding_that_says_how_to_declare_it():
    found = tabwash.clean(log(temp=np.where(STEPS // 150 == 5, 7999, water()))).findings
    assert places(found) == [(750, 899, "temp", "fault")]
    assert "--missing 'temp=7999'" in found["reason"][0]


def test_a_meter_that_stops_counting_and_a_small_offset_in_noise():
    rng = np.random.default_rng(1)
    gains = rng.uniform(0.2, 0.5, len(STEPS)) * (STEPS // 400 != 3)
    frame = log(energy_kWh=(1000 + gains.cumsum()).round(2), flow=(water(swing=1) + rng.normal(0, 0.3, len(STEPS))))
    found = tabwash.clean(frame.with_columns(pl.col("flow") + 2 * (STEPS >= 2000))).findings
    assert places(found.filter(pl.col("kind") != "spike")) == [
        (1200, 1599, "energy_kWh", "stuck"),
        (2000, 2047, "flow", "shift"),
    ]
