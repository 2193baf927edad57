"""What the forest and the neighbour detectors flag when left to themselves."""

from functools import partial

import numpy as np
import polars as pl
import pytest

from tabwash import detect

DETECTORS = {
    "knn": detect.KNN,
    "knn manhattan": partial(detect.KNN, metric="manhattan", method="largest"),
    "knn gower": partial(detect.KNN, metric="gower", method="median"),
    "lof": detect.LOF,
    "relative density": partial(detect.LOF, density="simple"),
    "cof": detect.COF,
    "sos": detect.SOS,
    "dbscan": detect.DBSCAN,
    "forest": detect.IsolationForest,
}
pytestmark = [
    pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


def flagged(detector, rows):
    return np.flatnonzero(detector().fit(rows).is_outlier(rows)).tolist()


def test_an_even_run_has_no_outliers_but_far_new_values_are(detector):
    fitted = detector().fit(list(range(100)))
    assert not fitted.is_outlier(list(range(100))).any()
    assert fitted.is_outlier([500]).all()
    assert fitted.is_outlier([500] * 50).all()


def test_a_gross_value_among_few_with_a_gap(detector):
    assert flagged(detector, [20, 21, 19, 20, 22, 21, 20, 95, None]) == [7]


def test_one_step_of_the_resolution_is_no_outlier(detector):
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 5.1]) == []
    assert flagged(detector, [5.0] * 30 + [5.1, 4.9, 5.1, 95]) == [33]


def test_copies_and_rounding_errors_do_not_make_their_neighbours_odd(detector):
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(200, 2)), np.full((40, 2), 0.3), 0.7 + 1e-15 * rng.normal(size=(40, 2))])
    assert [row for row in flagged(detector, rows) if np.abs(rows[row]).max() < 1.5] == []


def test_few_clean_rows_are_flagged_and_the_gross_one_is_explained(detector):
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=(400, 3)) * [1, 10, 1000] + rng.integers(2, size=(400, 1)) * [6, 0, 0]
    frame = pl.DataFrame(numbers, schema=["a", "b", "c"]).with_columns(site=pl.Series(["北", "南"] * 200))
    assert len(flagged(detector, frame)) <= 4
    frame[7, "b"] = 300.0
    worst = detector().fit(frame).detect(frame).row(0, named=True)
    assert (worst["row"], worst["reason"][:8]) == (7, "b is 300")


def test_one_label_away_from_a_tight_knot_is_no_outlier(detector):
    rng = np.random.default_rng(2)
    numbers = np.vstack([rng.normal(size=(200, 2)), 0.001 * rng.normal(size=(100, 2))])
    frame = pl.DataFrame(numbers).with_columns(plan=pl.Series(["a", "b", "c", "d"] * 50 + ["e"] * 99 + ["a"]))
    frame = frame.with_columns(pl.col("column_0") + 3 * (pl.int_range(300) >= 200))
    assert 299 not in flagged(detector, frame)
