import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.core.counters import accumulated, increments
from tabwash.core.quantity import Quantity
from tabwash.profile import declarations, survey
from tests.tables import moments

RNG = np.random.default_rng(0)
STEPS = np.arange(24 * 70)
HOUR = STEPS % 24
WAVE = (12 + 4 * np.sin(STEPS / 24 * math.tau) + RNG.normal(0, 0.1, len(STEPS))).round(2)
SHOWERS = np.convolve(RNG.random(len(STEPS)) < 0.03, np.ones(4), "same") * RNG.integers(1, 9, len(STEPS)) * 0.2
USE = RNG.integers(1, 90, len(STEPS))
SUN = (800 * np.sin((HOUR - 6) / 12 * np.pi)).clip(0) * RNG.uniform(0.5, 1, len(STEPS))

NAMES = {
    "amount": "rain (mm)|raining (s)|Precip_Tot|daily sales|unitsSold|energy_kWh|降水量/mm|销量|"
    "销售额（万元）|Niederschlag|kWh|Stückzahl",
    "measurement": "T (degC)|rain (mm/h)|rain_mm_h|rain_rate|unit price|brain_weight|wind speed|wd_std|平均销量|"
    "降雨概率|风速|Windgeschwindigkeit|YrSold",
    "direction": "wd (deg)|WindDir|wind_direction|heading|风向|10分钟平均风向|Windrichtung|WD10m",
    "counter": "cumulative rain|累计销量|Zählerstand",
    "level": "tank volume|库存数量|Füllstand|water_level_cm",
    "code": "status|状态|weather type|Fehlercode",
    "state": "setpoint|Sollwert",
}


def log(**columns):
    return pl.DataFrame({"time": moments(STEPS, start="2024-01-01"), **columns})


def measured(name, values, **options):
    return survey(log(**{name: values}), **options).quantities[name]


def restarting(amounts, at):
    return pl.DataFrame({"x": amounts, "cycle": np.cumsum(at)}).select(pl.col("x").cum_sum().over("cycle")).to_series()


@pytest.mark.parametrize("sort", NAMES)
def test_names_tell_where_values_cannot(sort):
    names = NAMES[sort].split("|")
    found = survey(pl.DataFrame({name: [10, 350, 20] for name in names})).quantities
    assert {name: found[name].sort for name in names} == dict.fromkeys(names, sort)


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("x", WAVE, "measurement"),
        ("x", np.cumsum(USE), "counter, resets never"),
        ("x", np.where(STEPS == 900, 0, 5000 + np.cumsum(USE)), "counter, resets never"),
        ("x", np.cumsum(USE) % 2**14, "counter, resets never, rollover 16384"),
        ("x", np.cumsum(USE) % 10**4, "counter, resets never, rollover 10000"),
        ("x", restarting(USE, HOUR == 0), "counter, resets daily"),
        ("x", restarting(USE, np.isin(STEPS, [744, 1440])), "counter, resets monthly"),
        ("x", restarting(USE, STEPS == 500), "counter, resets irregularly"),
        ("rain", restarting(SHOWERS, HOUR == 9), "counter, resets daily, limits 0:"),
        ("yield", np.cumsum(SUN).round(), "counter, resets never, nightly zero"),
        ("rain", SHOWERS, "amount, limits 0:"),
        ("gauge (mm)", SHOWERS, "amount"),
        ("bike counter", USE, "amount"),
        ("volume", USE, "amount"),
        ("volume", 900 + WAVE, "level"),
        ("price", np.cumsum(USE), "measurement"),
        ("flow_total_m3", np.cumsum(USE), "counter, resets never"),
        ("total_power", WAVE, "measurement"),
        ("disk usage", 900 + WAVE, "level"),
        ("temp_alarm", (HOUR > 22) * 1, "state"),
        ("index", USE, "measurement"),
        ("x", STEPS * 0.5, "measurement"),
        ("x", SUN.round(1) - 1.5 * (SUN == 0), "measurement, nightly zero"),
        ("x", (HOUR > 7) * 1, "state"),
        ("x", np.where(HOUR > 7, 21, 16), "state"),
        ("x", (WAVE / 4).round(), "measurement"),
        ("x", np.full(len(STEPS), 3.5), "measurement"),
        ("x", RNG.normal(0, 25, len(STEPS)).round(1) % 360, "direction"),
        ("x", RNG.uniform(0, 360, len(STEPS)), "measurement"),
        ("yaw (rad)", WAVE / 9, "direction radians"),
        ("wind dir", USE % 8, "code"),
        ("max. wv (m/s)", WAVE, "measurement, max"),
        ("soil_pH", WAVE / 2, "measurement, limits 0:14"),
        ("pH (mV)", WAVE / 2, "measurement"),
        ("ph_temp", WAVE / 2, "measurement"),
        ("RH", WAVE * 5, "measurement, limits 0:100"),
        ("RH", WAVE * 50, "measurement"),
        ("Luftfeuchte [%]", WAVE * 5, "measurement, limits 0:100"),
        ("growth (%)", WAVE, "measurement"),
        ("EC (µS/cm)", WAVE, "measurement, limits 0:"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_tell_first(name, values, words):
    assert declarations.pinned(measured(name, values)).rpartition(", resolution")[0] == words


def test_a_unit_row_and_the_resolution_are_kept():
    found = measured("a", WAVE, units={"a": "degC"})
    assert (found.unit, found.low, found.resolution) == ("degC", -273.15, 0.01)


def test_impossible_values_are_errors_unless_the_kind_is_overridden():
    table = log(pH=np.where(STEPS == 5, 15.5, WAVE / 2))
    errors = tabwash.clean(table, fill="none").findings.filter(level="error")
    assert errors.select("row", "column").rows() == [(5, "pH")]
    assert tabwash.clean(table, fill="none", kinds="pH=measurement").findings.filter(level="error").is_empty()


def test_what_is_pinned_holds_for_a_file_that_cannot_show_it():
    profile = survey(log(a=restarting(USE, HOUR == 0), b=SUN, c=np.cumsum(USE) % 2**14, pH=WAVE / 2))
    again = survey(log(a=1, b=2, c=3, pH=99)[:2], quantities=profile.pinned)
    assert (again.quantities, again.is_log) == (profile.quantities, True)


def test_a_declared_counter_still_has_its_resets_found():
    assert measured("price", restarting(USE, HOUR == 0), quantities={"price": "counter"}).resets == "daily"


@pytest.mark.parametrize("words", ["counter, resets hourly", "level radians", "measurement, limits 9:1"])
def test_a_wrong_declaration_is_refused_with_the_choices(words):
    with pytest.raises(tabwash.InputError, match="Write one of measurement, direction"):
        tabwash.clean(log(x=WAVE), kinds={"x": words})


@given(st.lists(st.integers(0, 400), min_size=2, max_size=40))
def test_differencing_undoes_a_roll_over(amounts):
    total, register = np.cumsum(amounts, dtype=float), Quantity("counter", rollover=1000)
    assert increments(total % 1000, register)[1:].tolist() == amounts[1:]
    assert accumulated(total % 1000, register).tolist() == total.tolist()


@pytest.mark.parametrize(
    ("columns", "is_log"),
    [
        ({"x": WAVE, "message": [f"m{step}" for step in STEPS]}, True),
        ({"x": USE}, True),
        ({"x": USE, "weekday": (STEPS % 7).astype(str), "RECORD": STEPS}, True),
        ({"x": USE, "product": [f"p{number}" for number in USE[::-1]]}, False),
    ],
)
def test_a_log_or_a_ledger(columns, is_log):
    assert survey(log(**columns)).is_log == is_log


def test_a_ledger_has_no_series_unless_it_is_declared_a_log():
    days = np.sort(np.random.default_rng(1).integers(19_000, 19_400, 600)).astype("M8[D]")
    table = pl.DataFrame({"date": days, "location": [f"City {n % 60}" for n in USE[:600]], "laid_off": USE[600:1200]})
    assert (survey(table).is_log, survey(table).by) == (False, [])
    assert survey(table, quantities={"date": "log"}).by == ["location"]
    assert survey(pl.concat([log(x=USE)] * 2)).is_log


def test_a_short_file_of_a_counter_is_not_taken_for_amounts():
    day = log(daily_rain=(STEPS > 9) * 1.5, energy_kWh=5000 + np.cumsum(USE) / 100, sales=1 + STEPS // 3)[:12]
    found = survey(day).quantities.values()
    assert [(one.sort, one.resets) for one in found] == [
        ("counter", "daily"),
        ("counter", "never"),
        ("amount", "never"),
    ]


def test_a_running_balance_does_not_make_a_statement_a_log():
    rng = np.random.default_rng(1)
    days = np.sort(rng.integers(0, 200, 400)).astype("M8[D]")
    assert not survey(pl.DataFrame({"date": days, "Saldo": 5000 + rng.normal(0, 200, 400).cumsum()})).is_log


@pytest.mark.parametrize(
    ("name", "top", "level"), [("size", 199, "unusual"), ("price", 1999, "unusual"), ("size", 1999, "suspect")]
)
def test_a_top_price_is_no_code(name, top, level):
    assert [one.level for one in survey(pl.DataFrame({name: [*range(5, 90, 7), top] * 4})).doubts] == [level]


def test_parts_of_the_date_are_codes_and_make_no_log():
    times = pl.Series(np.sort(np.random.default_rng(1).integers(0, 20 * 86_400_000, 500)).astype("M8[ms]"))
    parts = {"d": times.dt.day(), "h": times.dt.hour(), "month": 1}
    profile = survey(pl.DataFrame({"time": times, "minutes": USE[:500], "gain": 1}).with_columns(**parts))
    assert not profile.is_log
    assert [name for name, one in profile.quantities.items() if one.sort == "code"] == list(parts)


def test_a_count_that_is_mostly_zero_is_not_the_hour_of_a_date():
    days = np.arange(150).astype("M8[D]")
    assert (
        survey(pl.DataFrame({"date": days, "day off": np.r_[1:7, np.zeros(144)]})).quantities["day off"].sort != "code"
    )


def test_orders_with_a_second_date_are_a_ledger_however_regular():
    days = (10 * np.arange(30)).astype("M8[D]")
    assert not survey(pl.DataFrame({"date": days, "shipped": days + USE[:30] % 5, "price": USE[:30]})).is_log


def test_zeros_in_long_runs_mean_off_and_single_ones_may_be_a_code():
    for is_zero, level in ((STEPS % 100 < 30, "unusual"), (STEPS % 100 == 0, "suspect")):
        assert [one.level for one in survey(log(flow=np.where(is_zero, 0, 100 + WAVE))).doubts] == [level]


@pytest.mark.parametrize(
    ("held", "sort"), [([38, 45, 40, 45, 38, 42], "state"), ([38, 40, 42, 44, 42, 40], "measurement")]
)
def test_a_rate_that_leaps_between_few_values_is_set_and_one_that_creeps_is_measured(held, sort):
    table = pl.DataFrame({"t": range(300), "泵频率(Hz)": np.repeat(held, 50)})
    assert survey(table, time=["t"]).quantities["泵频率(Hz)"].sort == sort
