import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from benchmarks.fusion import FAILURES, SENSORS, simulate
from tabwash.core.errors import InputError
from tabwash.sensors import Calibrate, KalmanFusion, WaveletFusion
from tests.tables import moments


def error(values, truth):
    return np.sqrt(np.mean((np.asarray(values) - truth) ** 2))


def walk_and_readings(sigmas, rows=600):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.3, rows).cumsum()
    return truth, truth[:, None] + rng.normal(size=(rows, len(sigmas))) * sigmas


@pytest.mark.parametrize("name", ["kalman-nile", "kalman-nile-gaps"])
def test_one_sensor_matches_statsmodels(case, data_dir, name):
    known = case(name)
    flow = pl.read_csv(data_dir / "reference" / known["input"]["csv"]).select("flow").to_numpy().astype(float)
    flow[known["input"]["rows_set_missing"]] = np.nan
    _, level, variance = KalmanFusion(15099, drift=1469.1, bridge=True).fit_transform(flow).T
    assert level == pytest.approx(known["expected"]["filtered_level"], abs=known["tolerance"])
    assert variance == pytest.approx(known["expected"]["filtered_variance"], abs=known["tolerance"])


def test_the_variances_of_one_sensor_match_r(case, data_dir):
    known = case("kalman-nile-mle")
    flow = pl.read_csv(data_dir / "reference" / known["input"]["csv"]).select("flow")
    found = KalmanFusion().fit(flow).learned().select("noise", "drift").row(0)
    assert found == pytest.approx(tuple(known["expected"].values()), abs=known["tolerance"])


def test_variances_of_4_and_16_fuse_to_3_point_2():
    log = pl.DataFrame({"a": [30, 10, None], "b": [32, 15, 7]})
    step = KalmanFusion({"b": 16, "a": 4}, drift=np.inf).fit(log)
    np.testing.assert_allclose(step.transform(log)[:, 2:], [[30.4, 3.2], [11, 3.2], [7, 16]])
    np.testing.assert_allclose(step.weights(log), [[0.8, 0.2], [0.8, 0.2], [0, 1]])


def test_the_textbook_form_equals_one_update_per_reading():
    noise, (_, readings) = [1, 4, 0.5], walk_and_readings([1, 2, 0.7], 50)
    readings[5:9], readings[20:30, 1] = np.nan, np.nan
    level, variance, expected = 0.0, 1e9, []
    for row in readings:
        variance += 0.1
        for reading, own in zip(row, noise, strict=True):
            if not np.isnan(reading):
                gain = variance / (variance + own)
                level, variance = level + gain * (reading - level), (1 - gain) * variance
        expected.append((level, variance))
    fused = KalmanFusion(noise, drift=0.1, robust=False, bridge=True).fit_transform(readings)
    np.testing.assert_allclose(fused[:, 3:], expected, atol=1e-6)


@pytest.mark.parametrize("sigmas", [[0.5, 1], [0.5, 1, 2], [0.5, 0.7, 1, 1, 1, 1, 1, 2, 2]])
def test_each_sensors_noise_is_estimated(sigmas):
    found = KalmanFusion(drift=0.09).fit(walk_and_readings(sigmas, 3000)[1]).learned()["noise"]
    assert np.sqrt(found.to_numpy()) == pytest.approx(sigmas, rel=0.15)


@pytest.mark.parametrize("failure", FAILURES)
def test_three_biased_sensors_of_which_one_fails(failure):
    log, truth = simulate(failure, seed=1, rows=800)
    rivals = [error(log[name], truth) for name in SENSORS] + [error(log.select(SENSORS).mean_horizontal(), truth)]
    effect = KalmanFusion(columns=SENSORS).fit(log).run(log)
    assert error(effect.frame["fused"], truth) < np.nanmin(rivals)
    failed = [(found.column, found.rows[0] >= 400) for found in effect.findings]
    assert failed == ([] if failure in ("none", "falls silent") else [("b", True)])


def test_after_calibration_the_band_holds_the_truth():
    log, truth = simulate("drifts", seed=0)
    fused = KalmanFusion(columns=SENSORS).fit_transform(Calibrate("reference").fit_transform(log))
    inside = (fused["fused"] - truth).abs() < 1.96 * fused["fused_variance"].sqrt()
    assert 0.9 < inside.mean() < 0.99


@pytest.mark.parametrize("failure", ["freezes", "turns noisy"])
def test_of_two_sensors_the_one_that_misbehaves_loses_its_weight(failure):
    truth, readings = walk_and_readings([0.5, 0.5])
    readings[300:, 1] = FAILURES[failure](readings[300:, 1], np.random.default_rng(1))
    assert error(KalmanFusion().fit_transform(readings)[310:, 2], truth[310:]) < 0.5


def test_a_leap_of_all_sensors_is_followed_and_a_spike_of_one_is_not():
    truth, readings = walk_and_readings([1, 1, 1])
    step = KalmanFusion().fit(readings)
    readings[100, 0] += 50
    readings[200:] += 50
    fused = step.transform(readings)[:, 3]
    assert fused[[100, 200]] == pytest.approx(truth[[100, 200]] + [0, 50], abs=1.5)


def test_only_the_smoother_uses_later_readings():
    truth, readings = walk_and_readings([1, 1, 2])
    step = KalmanFusion().fit(readings)
    np.testing.assert_allclose(step.transform(readings[:250]), step.transform(readings)[:250])
    smoothed = KalmanFusion(smooth=True).fit_transform(readings)
    assert error(smoothed[:, 3], truth) < 0.9 * error(step.transform(readings)[:, 3], truth)


def test_sites_keep_apart_and_the_variance_grows_with_elapsed_time():
    log = pl.DataFrame({"t": [0, 0, 1, 1, 2, 12], "site": list("ABABAA"), "x": [1, 90, 1, 90, None, None]})
    fused = KalmanFusion(2, drift=1, bridge=True, time="t", by="site").fit_transform(log)
    assert fused["fused"].to_list() == [1, 90, 1, 90, 1, 1]
    assert fused["fused_variance"].to_list() == pytest.approx([2, 2, 1.2, 1.2, 2.2, 12.2])


@pytest.mark.parametrize("fusion", [KalmanFusion, WaveletFusion])
def test_the_report_gets_a_band_and_weights(fusion):
    readings = walk_and_readings([1, 2], 200)[1]
    series, weights, over_time = fusion([1, 4]).fit(readings).exhibits(readings)
    assert list(series.lines) == ["x0", "x1", "fused"] and (series.band[0] < series.lines["fused"]).all()
    assert weights.bars == pytest.approx({"x0": 0.8, "x1": 0.2}, abs=0.02) and len(over_time.lines) == 2


def test_a_dead_sensor_and_a_column_of_another_quantity_are_left_out():
    probes = walk_and_readings([0.2, 0.2], 300)[1]
    readings = np.column_stack([probes, 1000 + np.sin(np.arange(300) / 5), np.zeros(300)])
    effect = KalmanFusion().fit(readings).run(readings)
    np.testing.assert_allclose(effect.frame["fused"], KalmanFusion().fit_transform(probes)[:, 2])
    assert "left out x2 and x3" in effect.notes[-1]
    with pytest.raises(InputError, match="x0 and x1 do not read the same quantity"):
        KalmanFusion().fit(readings[:, 1:3])


def test_a_very_noisy_sensor_is_still_one_of_the_bank():
    assert KalmanFusion().fit(walk_and_readings([0.3, 10])[1]).learned()["weight"].min() > 0


@pytest.mark.parametrize("details", ["mean", "max", "median"])
def test_wavelet_fusion_beats_its_rivals_when_a_sensor_fails(details):
    log, truth = simulate("jumps", seed=1)
    best = min(error(log[name], truth) for name in SENSORS)
    assert error(WaveletFusion(details=details, columns=SENSORS).fit_transform(log)["fused"], truth) < best


def test_the_strongest_details_keep_a_peak_that_a_slow_sensor_blurs():
    sharp = 8 * np.eye(64)[30]
    readings = np.column_stack([sharp, np.convolve(sharp, np.ones(9) / 9, "same")])
    assert WaveletFusion(1, denoise=False, robust=False).fit_transform(readings)[30, 2] == pytest.approx(
        (8 + 8 / 9) / 2
    )
    assert WaveletFusion(1, details="max", denoise=False).fit_transform(readings)[30, 2] > 7


@given(st.lists(st.tuples(*[st.none() | st.integers(-50, 50)] * 3), min_size=1, max_size=12))
def test_the_fused_value_stays_among_the_readings(rows):
    readings = np.array([(0, 0, 0), *rows], dtype=float)
    fused, variance = KalmanFusion().fit_transform(readings)[:, 3:].T
    assert not np.isnan(fused[~np.isnan(readings).all(axis=1)]).any()
    assert not (fused < np.nanmin(readings) - 1e-9).any()
    assert not (fused > np.nanmax(readings) + 1e-9).any() and not (variance < 0).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": [1]}, "1 value for 2 sensors"),
        ({"noise": {"x0": 1}}, "lacks x1"),
        ({"noise": -1}, "at least 0"),
        ({"name": "x0"}, "another `name`"),
    ],
)
def test_bad_requests_get_a_clear_error(options, message):
    with pytest.raises(InputError, match=message):
        KalmanFusion(**options).fit_transform([[1, 2]])


def test_a_failed_sensor_stays_out_when_its_witnesses_fall_silent():
    truth, readings = walk_and_readings([0.5, 0.5, 0.5])
    readings[300:, 2] += 30
    readings[400:, 0] = readings[500:505, 1] = np.nan
    errors = np.abs(KalmanFusion().fit_transform(readings)[:, 3] - truth)
    assert np.nanmax(errors) < 2.5 and np.isnan(errors).sum() == 5


@pytest.mark.parametrize("fusion", [KalmanFusion(), KalmanFusion(smooth=True), WaveletFusion()], ids=repr)
def test_there_is_no_value_where_no_sensor_has_one(fusion):
    rng = np.random.default_rng(0)
    readings = rng.normal(size=(200, 1)).cumsum(axis=0) + rng.normal(0, 0.3, (200, 3))
    readings[80:140] = readings[150, :2] = np.nan
    assert np.argwhere(np.isnan(fusion.fit_transform(readings)[:, 3:]).all(axis=1)).ravel().tolist() == [
        *range(80, 140)
    ]


def test_a_variance_that_has_settled_is_no_frozen_sensor():
    table = pl.DataFrame(walk_and_readings([0.3, 0.3, 0.3])[1], schema=list("abc"))
    table = table.with_columns(time=moments(np.arange(600)))
    result = tabwash.clean(table, steps="sensors.kalman_fusion", flags=True, outliers="blank")
    assert not result.table["fused_variance"].has_nulls() and "fused_variance" not in result.findings["column"]
