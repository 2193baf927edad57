"""A day's file against the default recipe of the sixty days before."""

import numpy as np
import pytest

import tabwash
from tabwash.detect import Faults
from tests.detect.series.faults.logs import DAY, log, places, sunshine, water

HOURS = np.arange(200 * DAY) % DAY / 4
COLUMNS = {
    "temp": water(200),
    "ph": water(200, seed=1, level=8.4, swing=0.3),
    # Flat at night, with a steep rise in the morning.
    "oxygen": (np.interp(HOURS, [0, 6, 11, 13, 21], [8.2, 8.4, 10.5, 10.6, 8.2]) + water(200, 2, 0, 0.1)).round(2),
    "power": sunshine(200),
}


def day(number=60, **changes):
    own = {name: values[number * DAY :][:DAY] for name, values in COLUMNS.items()}
    return log(number, **own | {name: change(own[name]) for name, change in changes.items()})


@pytest.fixture(scope="module")
def recipe():
    return tabwash.clean(log(**{name: values[: 60 * DAY] for name, values in COLUMNS.items()})).recipe


@pytest.fixture(scope="module")
def step():
    return Faults(time="time").fit(log(temp=COLUMNS["temp"][: 60 * DAY]))


def blamed(recipe, frame):
    return {column for *_, column, _ in places(recipe.apply(frame).findings.fill_null(-1))}


@pytest.mark.parametrize("number", [60, 61, 72, 150])
def test_a_sound_day_has_no_finding(recipe, number):
    assert blamed(recipe, day(number)) == set()


def test_the_season_may_move_the_level(recipe):
    assert blamed(recipe, day(190, temp=lambda x: x - 9, ph=lambda x: x + 0.5)) == set()


BROKEN = {
    "dead": lambda x: x * np.nan,
    "frozen": lambda x: 0 * x + x[50],
    "frozen from noon": lambda x: np.where(HOURS[:DAY] < 12, x, x[48]),
    "a step": lambda x: x + 9 * (HOURS[:DAY] >= 12),
    "Fahrenheit": lambda x: 1.8 * x + 32,
    "a thousandth": lambda x: x / 1000,
    "a code": lambda x: 7999 + x.round(1) % 1,
}


@pytest.mark.parametrize("number", [60, 100])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_fault_is_blamed_on_its_column(recipe, fault, number):
    assert blamed(recipe, day(number, temp=BROKEN[fault])) == {"temp"}


def test_an_offset_against_the_day_before(recipe):
    (found,) = recipe.apply(day(temp=lambda x: x + 2)).findings.filter(level="suspect").rows(named=True)
    assert (found["column"], found["kind"], found["row"], found["last_row"]) == ("temp", "shift", 0, DAY - 1)
    assert float(found["value"]) - float(found["expected"]) == pytest.approx(2, abs=0.2)


def test_a_day_that_is_cut_short(recipe):
    assert "cut short" in " ".join(recipe.apply(day().head(20)).findings.filter(level="error")["reason"])


@pytest.mark.parametrize("change", [lambda x: 1000 * x, lambda x: x / 1000, lambda x: 0 * x])
def test_a_series_that_rests_at_night_in_another_unit_or_dark(recipe, change):
    assert blamed(recipe, day(power=change)) == {"power"}


def test_a_day_in_fahrenheit_is_converted_and_a_flood_that_sets_in_by_degrees_is_not(step):
    (found,) = step.run(day(temp=lambda x: 1.8 * x + 32)).findings
    np.testing.assert_allclose(found.replacements, day()["temp"], atol=1e-3)
    assert not step.run(day(temp=lambda x: x + 110 * (1 - np.exp(-((np.arange(DAY) / 25) ** 3))))).findings


@pytest.mark.parametrize("number", [60, 70])
def test_a_day_with_an_offset_of_the_size_of_fahrenheit_is_not_converted(step, number):
    (found,) = step.run(day(number, temp=lambda x: x + 0.8 * x[0] + 32)).findings
    assert (found.kind, len(found.rows), found.replacements) == ("fault", DAY, None)


def test_a_spike_in_a_single_day(recipe):
    found = recipe.apply(day(temp=lambda x: x + 3 * (np.arange(DAY) == 40))).findings
    assert places(found) == [(40, 40, "temp", "spike")]
