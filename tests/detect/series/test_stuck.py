import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.detect import Stuck


def noisy(size=200, seed=0):
    return np.random.default_rng(seed).normal(20, 1, size).round(1)


def spans(values, fitted=None, **options):
    step = Stuck(**options).fit((values if fitted is None else fitted)[:, None])
    return sorted(step.detect(values[:, None])["row", "last_row"].rows())


def test_sixty_equal_readings_are_one_event_that_an_action_may_touch():
    values = noisy()
    values[70:130] = 20.4
    (found,) = Stuck().fit(values[:, None]).run(values[:, None]).findings
    assert (found.kind, found.value, found.actionable) == ("stuck", "20.4", True)
    assert found.rows.tolist() == list(range(70, 130))


def test_jitter_gaps_and_a_glitch_do_not_end_a_freeze():
    rng = np.random.default_rng(0)
    values = rng.normal(4, 1, 1000).round(2)
    values[300:500] = rng.choice([4.12, 4.13], 200)
    values[[320, 321, 450]], values[400] = np.nan, 9
    assert spans(values) == [(300, 499)]


def test_a_sensor_that_drops_dead_or_freezes_at_its_highest():
    dead, pegged = noisy(), np.linspace(10, 20, 200) + noisy() / 10
    dead[150:], pegged[150:] = 0, pegged[:150].max() + 0.03
    assert spans(dead) == spans(pegged) == [(150, 199)]


STEPS = np.arange(2000)
WEATHER = np.convolve(np.random.default_rng(1).normal(size=2099), np.hanning(100), "valid") / 6
REAL = {
    "dry spells": np.maximum(WEATHER - 1, 0).round(1),
    "saturation": np.minimum(90 + 12 * WEATHER, 100).round(1),
    "nights": (np.maximum(np.sin(STEPS / 23), 0) * 40 * noisy(2000)).round(),
    "a flag": (WEATHER > 0) * 1.0,
    "a set point": np.repeat(noisy(40), 50),
    "a machine that stops": np.where(WEATHER > 0, noisy(2000), 0),
    "a slow, coarse thermometer": (20 + 3 * np.sin(STEPS / 200)).round(1),
    "a constant": np.full(2000, 3.0),
}


@pytest.mark.parametrize("kind", REAL)
def test_flat_runs_that_are_real(kind):
    assert spans(REAL[kind]) == []


def test_a_new_file_that_is_frozen_throughout():
    assert spans(np.full(50, 20.4), fitted=noisy()) == [(0, 49)]


def test_limits_can_be_given():
    values = np.array([1, 5, 3, 4.0, 4.2, 4.1, 4.0, 7, 2, 6])
    assert spans(values) == spans(values, min_length=4, tolerance=0) == []
    assert spans(values, min_length=4, tolerance=0.2) == [(3, 6)]


@given(st.integers(0, 1000), st.integers(10, 140))
def test_stations_are_judged_apart_whatever_the_row_order(seed, start):
    values = np.concatenate([noisy(200, seed), noisy(190, seed + 1)])
    values[start : start + 50] = 20.45
    log = pl.DataFrame({"time": np.arange(390) % 200, "station": ["a"] * 200 + ["b"] * 190, "v": values})
    log = log.sample(fraction=1, shuffle=True, seed=seed)
    step = Stuck(time="time", by="station").fit(log)
    assert sorted(log.filter(step.is_outlier(log))["station", "time"].rows()) == [("a", start + i) for i in range(50)]
    renamed = log.with_columns(pl.col("station").replace("a", "new"))
    assert (step.is_outlier(renamed) == step.is_outlier(log)).all()


def test_jena_has_one_event_for_each_wind_column_and_no_other(data_dir):
    log = pl.read_csv(
        io.StringIO((data_dir / "files" / "jena_mpi_roof_2024.csv").read_text("latin-1")), infer_schema_length=None
    )
    log = log.with_columns(pl.col("Date Time").str.to_datetime("%d.%m.%Y %H:%M:%S"))
    found = Stuck(time="Date Time").fit(log).detect(log)
    assert sorted(found["column"]) == ["max. wv (m/s)", "wd (deg)", "wv (m/s)"]
    assert found.filter(column="wv (m/s)")["row", "last_row"].rows() == [(2979, 4445)]


def test_a_seized_anemometer_is_stuck_though_the_wind_often_drops():
    wind = np.random.default_rng(0).normal(1.5, 1, 1500).clip(0).round(1)
    sound = pl.DataFrame({"wind": wind.copy()})
    wind[600:750], wind[[599, 750]] = 0, 0.8
    seized = pl.DataFrame({"wind": wind})
    assert Stuck().fit(sound).detect(sound).is_empty()
    assert Stuck().fit(seized).detect(seized)["row", "last_row"].rows() == [(600, 749)]
