import numpy as np
import polars as pl
import pytest

from tabwash import detect

DETECTORS = [detect.AutoCells, detect.AutoRows, detect.Mahalanobis, detect.KNN, detect.Grubbs]


def northerly(rows=400):
    rng = np.random.default_rng(0)
    wind = rng.normal(345, 8, rows).clip(325, 365).round()
    wind[:2] = 1, 160
    return pl.DataFrame({"Windrichtung": wind % 360, "temp": rng.uniform(5, 12, rows).round(1)})


@pytest.mark.parametrize("detector", DETECTORS)
def test_one_degree_is_near_north_and_a_southerly_is_far(detector):
    assert detector().fit(northerly()).detect(northerly())["row"].to_list() == [1]


def test_replace_keeps_a_true_one_degree_and_writes_a_direction():
    mended = detect.Outliers(action="replace").fit_transform(northerly())["Windrichtung"]
    assert mended[0] == 1 and mended[1] == pytest.approx(345, abs=5)


@pytest.mark.parametrize("detector", DETECTORS[:2])
def test_two_vanes_agree_all_round_the_circle(detector):
    rng = np.random.default_rng(0)
    low = rng.uniform(0, 360, 1500).round()
    high = (low + rng.normal(10, 4, 1500)).round()
    high[9] += 120
    vanes = pl.DataFrame({"wind_direction_10m": low, "wind_direction_50m": high % 360})
    assert detector().fit(vanes).detect(vanes)["row"].to_list() == [9]
