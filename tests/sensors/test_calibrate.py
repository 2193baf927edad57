import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.core.errors import InputError
from tabwash.sensors import Calibrate


def bank(gains, offsets, noise=0.1, rows=2000):
    rng = np.random.default_rng(0)
    truth = 20 + 5 * np.sin(np.arange(rows) / 30)
    readings = truth[:, None] * gains + offsets + rng.normal(0, noise, (rows, len(gains)))
    return pl.DataFrame(readings, schema=list("abcd")[: len(gains)]), truth


def lines(step):
    return step.learned().select("gain", "offset").to_numpy()


def test_a_sparse_reference_gives_gain_and_offset_despite_spikes_and_a_failure():
    log, truth = bank([1.1, 0.9, 1], [-2, 3, 1], noise=0.05)
    row = pl.int_range(pl.len())
    log = log.with_columns(
        pl.col("a") + 40 * (row % 400 == 0),
        pl.col("c") + (row - 900).clip(0) / 100,
        lab=pl.when(row % 50 == 0).then(pl.Series(truth)),
    )
    step = Calibrate("lab").fit(log)
    assert lines(step)[:, 0] == pytest.approx([1.1, 0.9, 1], abs=0.01)
    assert step.transform(log.drop("lab"))["b"].to_numpy() == pytest.approx(truth, abs=0.3)


def test_without_a_reference_noisy_sensors_meet_at_their_mean():
    log, truth = bank([1.1, 0.95, 0.95], [1, -2, 1], noise=1.5)
    step = Calibrate().fit(log)
    assert lines(step)[:, 0] == pytest.approx([1.1, 0.95, 0.95], abs=0.03)
    assert step.transform(log).mean().row(0) == pytest.approx([truth.mean()] * 3, abs=0.1)


@pytest.mark.parametrize("odd", [(1.8, 32), (1, 273.15)])
def test_a_sensor_in_another_unit_is_brought_to_that_of_the_rest(odd):
    log, _ = bank([odd[0], 1, 1], [odd[1], 0, 0])
    assert lines(Calibrate().fit(log)) == pytest.approx(np.array([odd, (1, 0), (1, 0)]), abs=0.05)


def test_a_certified_sensor_is_the_standard_for_the_rest():
    log, _ = bank([2, 1.1], [5, -1])
    assert lines(Calibrate(gain={"a": 2}, offset={"a": 5}).fit(log))[1] == pytest.approx([1.1, -1], abs=0.05)


def test_a_steady_quantity_shows_offsets_only():
    log, _ = bank([0, 0, 0], [20.2, 19, 20.8])
    assert lines(Calibrate().fit(log)) == pytest.approx(np.array([(1, 0.2), (1, -1), (1, 0.8)]), abs=0.02)


def test_a_column_of_another_quantity_is_left_alone():
    log = bank([1, 1], [1, -1])[0].with_columns(pressure=1000 + pl.Series(np.cos(np.arange(2000) / 7)))
    effect = Calibrate().fit(log).run(log)
    assert effect.frame["pressure"].equals(log["pressure"]) and "left pressure uncorrected" in effect.notes[0]


def test_known_lines_and_resolutions_are_applied():
    log = pl.DataFrame({"a": [3.0, 5.34], "b": [1.24, 1.38]})
    assert Calibrate(gain=[2, 1], offset=[1, 0], resolution=[0.1, 0.25]).fit_transform(log).rows() == [
        (1, 1.25),
        (2.2, 1.5),
    ]
    assert Calibrate(gain=1, offset=0, resolution="coarsest").fit_transform(log.with_columns(a=3.1))["b"].to_list() == [
        1.2,
        1.4,
    ]
    with pytest.raises(InputError, match="cannot be 0"):
        Calibrate(gain=0).fit(log)


def test_each_site_has_its_own_line():
    log = pl.DataFrame({"site": list("AAABBB"), "x": [1, 3, 5, 10, 13, 16], "lab": [0, 1, 2] * 2})
    assert Calibrate("lab", by="site").fit_transform(log)["x"].to_list() == pytest.approx([0, 1, 2] * 2)


@pytest.mark.parametrize("noise", [0.1, 4, 9])
def test_one_sensor_is_calibrated_as_well_as_by_least_squares_and_says_how_well(noise):
    log, truth = bank([0.8], [3], noise)
    step = Calibrate("ref").fit(log.with_columns(ref=truth)[:1000])
    probe, rest = log["a"].to_numpy(), slice(1000, None)
    peer = np.polyval(np.polyfit(probe[:1000], truth[:1000], 1), probe[rest])
    ours, theirs = (
        np.sqrt(np.mean((guess - truth[rest]) ** 2)) for guess in (step.transform(log[rest])["a"].to_numpy(), peer)
    )
    assert ours <= theirs * (1 + 1e-9)
    pairs, r_squared, error = step.learned().select("n", "R²", "held-out error").row(0)
    assert (pairs, r_squared) == (1000, pytest.approx(np.corrcoef(probe[:1000], truth[:1000])[0, 1] ** 2))
    assert error == pytest.approx(theirs, rel=0.1)


def test_one_sensor_that_fails_is_calibrated_on_its_sound_part():
    log, truth = bank([1.1], [-2])
    log = log.with_columns(pl.when(pl.int_range(pl.len()) < 1400).then("a").otherwise(0), ref=truth)
    assert lines(Calibrate("ref").fit(log))[0] == pytest.approx([1.1, -2], abs=0.05)


def test_a_recipe_replays_without_its_reference(tmp_path):
    log, truth = bank([1.1], [-2], rows=300)
    result = tabwash.clean(log.with_columns(ref=truth), steps="sensors.calibrate reference=ref", flags=True)
    assert any("300 pairs with ref: R² 0.999" in note for note in result.summary["assumptions"])
    replayed = result.recipe.apply(log)
    assert replayed.table.columns == ["a", "a_flag"] and replayed.table["a"].equals(result.table["a"])
    assert replayed.findings.is_empty()
    replayed.save(tmp_path / "out")
    assert set(pl.read_csv(tmp_path / "out/changes.csv")["column"]) == {"a", "a_flag"}


def test_a_curved_response_is_not_taken_for_a_failure():
    reading = np.random.default_rng(0).lognormal(0, 0.6, 1000)
    corrected = Calibrate("ref").fit_transform(pl.DataFrame({"a": reading, "ref": reading**2}))["a"]
    assert corrected.to_numpy() == pytest.approx(np.polyval(np.polyfit(reading, reading**2, 1), reading))
