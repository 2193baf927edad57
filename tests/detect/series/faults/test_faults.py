import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.detect import Faults
from tests.detect.series.faults.logs import DAY, log, places, sunshine, water
from tests.tables import moments

STEPS = np.arange(30 * DAY)


def findings(frame, **options):
    return Faults(time="time", **options).fit_run(frame).findings


def spans(frame, **options):
    return places(Faults(time="time", **options).fit(frame).detect(frame))


@given(st.integers(0, 100), st.integers(20, 2500), st.integers(4, 300), st.sampled_from([45, -30, 7999]))
def test_a_far_stretch_is_a_fault_from_its_first_reading_to_its_last(seed, start, length, level):
    values = water(seed=seed)
    values[start : start + length] = level + np.random.default_rng(seed).normal(0, 0.5, length)
    assert spans(log(x=values).reverse()) == [(2880 - start - length, 2879 - start, "x", "fault")]


@pytest.mark.parametrize(("start", "stop"), [(0, 200), (2600, 2880)])
def test_a_fault_at_either_end(start, stop):
    values = water()
    values[start:stop] = 7999
    assert spans(log(x=values)) == [(start, stop - 1, "x", "fault")]


def test_a_fault_that_comes_and_goes_is_one_and_a_slow_probe_is_caught_on_its_way():
    bouts, lagging = water(), water()
    bouts[[*range(1000, 1040), *range(1050, 1100), *range(1120, 1200)]] = 0
    lagging += 30 * np.convolve(STEPS // 200 == 5, 0.5 ** np.arange(1, 9))[: len(STEPS)]
    assert spans(log(x=bouts)) == [(1000, 1199, "x", "fault")]
    ((first, last, _, kind),) = spans(log(x=lagging))
    assert (first, last, kind) == (1000, pytest.approx(1203, abs=2), "fault")


SINCE = np.maximum(STEPS - 1000, 0)
REAL = {
    "a flood": water() + 40 * (1 - np.exp(-SINCE / 3)) * np.exp(-SINCE / 60),
    "a flash flood": water() + 40 * (SINCE > 0) * np.exp(-SINCE / 20),
    "an epidemic": water() + 1e4 / (1 + np.exp(-(STEPS - 2000).clip(-999) / 4)) * water(seed=1, level=1, swing=0.5),
    "a heat wave": water() + 25 * np.exp(-(((STEPS - 1500) / 100) ** 2)),
    "a pump that runs each morning": water(swing=0.5) + 50 * (STEPS % DAY // 8 == 3),
    "a plant that stops at weekends": water(level=80) * (STEPS // DAY % 7 < 5),
    "sunshine": sunshine(),
    "showers": np.where(STEPS % 700 < 9, water(), 0),
    "saturated air": np.minimum(water(level=95, swing=20), 100),
    "a coarse thermometer": water().round(),
    "a random walk": np.random.default_rng(0).normal(size=len(STEPS)).cumsum(),
}


@pytest.mark.parametrize("sort", REAL)
def test_what_is_real_is_no_fault(sort):
    assert spans(log(x=REAL[sort])) == []


def test_a_flood_that_ends_in_a_pause_of_the_log_is_no_fault():
    frame = log(x=water() + 25 * np.exp(-(((STEPS - 1500) / 100) ** 2)))
    assert spans(frame.filter((STEPS < 1500) | (STEPS > 1900))) == []


def test_an_offset_within_the_range_is_found_where_it_begins_and_is_left_alone():
    (found,) = findings(log(x=water() + 1.5 * (STEPS >= 1234)))
    assert (found.rows.tolist(), found.kind, found.actionable) == ([1234], "shift", False)
    assert float(found.value) - float(found.expected) == pytest.approx(1.5, abs=0.5)
    assert "2024-06-13 20:30" in found.reason


def test_an_offset_that_is_undone_is_one_stretch():
    (found,) = findings(log(x=water() + 1.5 * (STEPS // 100 == 7)))
    assert (found.kind, found.actionable, found.rows.tolist()) == ("event", False, list(range(700, 800)))
    assert found.replacements == pytest.approx(water()[700:800], abs=0.2)


def test_a_jump_that_related_sensors_or_other_stations_share_is_only_unusual():
    front = 2 * (STEPS >= 1234)
    a, b = water() + front + 2 * (STEPS >= 2000), water(seed=1) + front
    assert spans(log(a=a, b=b)) == [(2000, 2000, "a", "shift")]
    assert {found.column for found in findings(log(a=a, b=b)) if found.level == "unusual"} == {"a", "b"}
    stations = pl.concat([log(x=a).with_columns(site=pl.lit("north")), log(x=b).with_columns(site=pl.lit("south"))])
    (found,) = [found for found in findings(stations, by="site") if found.level == "suspect"]
    assert found.reason.startswith("x of north jumps")


@pytest.mark.parametrize(
    ("factor", "offset", "said"), [(1.8, 32, "°F"), (1000, 0, "1000 times"), (3.6, 0, "3.6 times")]
)
@pytest.mark.parametrize(("start", "stop"), [(1000, 1300), (1700, 2880)])
def test_another_unit_is_named_and_converted(factor, offset, said, start, stop):
    right = water()
    values = right.copy()
    values[start:stop] = factor * right[start:stop] + offset
    (found,) = findings(log(x=values))
    assert (found.kind, found.rows.tolist()) == ("fault", list(range(start, stop)))
    assert said in found.reason
    np.testing.assert_allclose(found.replacements, right[start:stop], atol=1e-3)


def test_a_dry_creeks_flood_is_no_other_unit():
    flow = sunshine() * (1 + 3000 * (SINCE > 0) * np.exp(-SINCE / 100))
    assert all(found.kind != "fault" for found in findings(log(x=flow)))


def test_an_offset_is_not_taken_for_a_unit_that_happens_to_fit():
    values = water()
    values[1700:] += 2.6 * values[1700]
    assert all(found.replacements is None for found in findings(log(x=values)))


@pytest.mark.parametrize(("start", "stop"), [(1000, 1040), (1000, 1288), (1700, 2880)])
def test_an_offset_that_lands_where_fahrenheit_would_is_a_fault_without_a_proposal(start, stop):
    values = water()
    values[start:stop] += 0.8 * values[start] + 32
    (found,) = findings(log(x=values))
    assert (found.kind, found.rows.tolist(), found.replacements) == ("fault", list(range(start, stop)), None)


def test_clipping_is_one_problem_that_no_action_touches():
    values = water()
    found = findings(log(x=np.minimum(values, 13.8)))
    flagged = np.concatenate([one.rows for one in found])
    assert {(one.kind, one.cause.key, one.actionable) for one in found} == {("clipped", "13.8", False)}
    assert (values[flagged] >= 13.8).all()
    assert len(flagged) > 0.95 * (values >= 13.8).sum()


def test_a_counter_may_rest_and_reset_but_not_fall():
    total = (5000 + sunshine().cumsum() / 1000).round(2)
    assert spans(log(energy_kWh=total)) == spans(log(energy_kWh=sunshine().reshape(-1, DAY).cumsum(1).ravel())) == []
    total[500], total[1000:1030] = 9e6, 0
    total[2060:] -= 5
    total[2500:] += 9000
    assert [(first, last, kind) for first, last, _, kind in spans(log(energy_kWh=total))] == [
        (500, 500, "fault"),
        (1000, 1029, "fault"),
        (2060, 2060, "shift"),
        (2500, 2500, "shift"),
    ]


@pytest.mark.parametrize("signal", [sunshine, water])
@pytest.mark.parametrize(("steps", "said"), [(4, "1 hour later"), (-8, "2 hours earlier")])
def test_a_clock_that_was_changed(signal, steps, said):
    values = signal()
    values[15 * DAY :] = np.roll(values, steps)[15 * DAY :]
    (found,) = [found for found in findings(log(x=values)) if found.kind == "clock"]
    assert (found.column, found.rows.tolist()) == ("time", [15 * DAY])
    assert said in found.reason


def test_one_cycle_that_moves_while_another_keeps_time_is_no_change_of_the_clock():
    moved = sunshine()
    moved[15 * DAY :] = np.roll(moved, 4)[15 * DAY :]
    assert spans(log(load=moved, sun=sunshine(seed=1))) == []


def test_a_jump_away_from_zero_is_no_other_unit():
    values = np.abs(water(level=1.5))
    at = 1500 + int(values[1500:1600].argmin())
    values[at] = 0.15
    values[at + 1 :] += 1.35
    assert all(found.kind != "fault" for found in findings(log(x=values)))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 10_000))
def test_any_jumble_of_series_is_judged_without_an_error(seed):
    rng = np.random.default_rng(seed)

    def jumble(first_day):
        size = rng.choice([1, 40, 700])
        values = water(8, seed)[:size].round(rng.integers(3)) * rng.choice([0, 1, 1e-9, 1e90])
        for start, length in rng.integers(0, size, (4, 2)):
            values[start : start + length // 3] = rng.choice([np.nan, 0, 45, -1e300])
        frame = log(first_day, x=values, energy_kWh=np.abs(values).clip(max=9).cumsum())
        frame = frame.with_columns(site=rng.choice(list("aaaaaaabc"), size) if rng.random() < 0.5 else pl.lit("a"))
        return frame[np.sort(rng.integers(0, size, size))] if rng.random() < 0.3 else frame

    fitted, new = jumble(0), jumble(int(rng.choice([0, 7, 8, -50])))
    step = Faults(time="time", by="site").fit(fitted)
    for frame in (fitted, new):
        effect = step.run(frame)
        assert np.isfinite(effect.scores).all()
        assert all(frame[found.column][found.rows].null_count() == 0 for found in effect.findings)


@pytest.mark.parametrize("days", [3, 30])
def test_a_pump_that_stops_every_few_hours_is_no_fault_however_short_the_log(days):
    steps = np.arange(days * 1440)
    flow = (steps // 170 % 3 > 0) * np.random.default_rng(0).normal(120, 2, len(steps)).round(1)
    assert spans(pl.DataFrame({"time": moments(steps, "m"), "flow": flow})) == []


def test_a_stage_of_a_programme_is_no_fault():
    steps = np.arange(5600)
    bar = np.where(steps // 260 % 5 == 3, 4, 1) + np.random.default_rng(0).normal(0, 0.02, len(steps))
    assert spans(pl.DataFrame({"time": moments(5 * steps, "s"), "bar": bar.round(2)})) == []


def test_a_unit_that_changes_at_noon_spares_the_morning():
    start, stop = 18 * DAY + DAY // 2, 22 * DAY + DAY // 2
    for factor in (1000, 0.001):
        power = sunshine()
        power[start:stop] *= factor
        assert spans(log(power=power)) == [(start, stop - 1, "power", "fault")]


def test_a_hot_process_in_fahrenheit_is_converted_as_such():
    right = water(level=80, swing=1)
    (found,) = findings(log(x=np.where(STEPS >= 2000, right * 1.8 + 32, right).round(3)))
    assert found.replacements == pytest.approx(right[2000:], abs=0.001)


def test_clipping_is_found_where_each_step_is_a_single_digit():
    values = np.interp(np.arange(0, 10 * DAY, 0.2), STEPS, water(swing=12)).round(1)
    limit = np.quantile(values, 0.85, method="lower")
    assert spans(log(x=values)) == []
    assert {kind for *_, kind in spans(log(x=np.minimum(values, limit)))} == {"clipped"}


def test_an_offset_that_leaves_the_range_covers_its_readings_and_proposes_them_without_it():
    right = water()
    (found,) = findings(log(x=right + 5 * (STEPS >= 2000)))
    assert (found.kind, found.actionable, found.rows.tolist()) == ("shift", False, list(range(2000, 2880)))
    assert found.replacements == pytest.approx(right[2000:], abs=0.2)
