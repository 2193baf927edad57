import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.neighbors import LocalOutlierFactor

from tabwash.detect import LOF
from tabwash.detect.neighbours import local_density


def slow_lof(rows, k, simple=False):
    distances = cdist(rows, rows) + np.diag(np.full(len(rows), np.inf))
    k_distances = np.sort(distances)[:, k - 1]
    near = distances <= k_distances[:, None]
    reach = distances if simple else np.maximum(distances, k_distances)
    densities = 1 / np.mean(reach, axis=1, where=near)
    return near @ densities / near.sum(axis=1) / densities


@pytest.mark.parametrize("name", ["small-lof", "lof-ties-elki"])
@pytest.mark.parametrize("scale", [False, True])
def test_known_answers(case, name, scale):
    known = case(name)
    rows, expected = known["input"]["X"], known["expected"]
    lof = LOF(k=known["parameters"]["k"], scale=scale).fit(rows)
    np.testing.assert_allclose(lof.outlier_score(rows), expected["lof"], atol=known["tolerance"], rtol=0)
    if "outlier_rows" in expected:
        assert lof.detect(rows)["row"].to_list() == expected["outlier_rows"]


def test_equals_scikit_learn_without_ties():
    rows, new = np.split(np.random.default_rng(0).standard_t(3, size=(2_100, 4)), [2_000])
    ours, theirs = LOF(k=20, scale=False).fit(rows), LocalOutlierFactor(20, novelty=True).fit(rows)
    np.testing.assert_allclose(ours.score_samples(rows), theirs.negative_outlier_factor_, rtol=1e-8)
    np.testing.assert_allclose(ours.score_samples(new), theirs.score_samples(new), rtol=1e-8)


@pytest.mark.parametrize("kept_ties", [0, 4])
def test_ties_and_copies_equal_the_slow_twin(monkeypatch, kept_ties):
    monkeypatch.setattr(local_density, "KEPT_TIES", kept_ties)
    rows = np.random.default_rng(1).integers(8, size=(90, 2))
    np.testing.assert_allclose(LOF(k=6, scale=False).fit(rows).outlier_score(rows), slow_lof(rows, 6))
    rows = np.unique(rows, axis=0)
    simple = LOF(k=6, density="simple", scale=False).fit(rows)
    np.testing.assert_allclose(simple.outlier_score(rows), slow_lof(rows, 6, simple=True))


@given(arrays(int, (30, 2), elements=st.integers(0, 4)), st.sampled_from(["reachability", "simple"]))
def test_row_order_plays_no_part_and_copies_keep_the_factor_small(rows, density):
    forwards, backwards = (LOF(k=4, density=density).fit(X / 10).outlier_score(rows / 10) for X in (rows, rows[::-1]))
    np.testing.assert_allclose(forwards, backwards)
    assert forwards.max() < 100
