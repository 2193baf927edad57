import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import entropy

from tabwash import InputError
from tabwash.detect import SOS
from tabwash.detect.neighbours import sos_affinity
from tabwash.numerics.neighbours import search
from tests.stored.reloading import reloaded


def slow_sos(rows, new, perplexity, power):
    """From the full matrix: the fitted rows' probabilities, then the new rows'."""
    unbound = np.ones(len(rows) + len(new))
    for at, line in enumerate(cdist(rows, np.vstack([rows, new])) ** power):
        others = np.flatnonzero(np.arange(len(rows)) != at)
        beta = np.exp(brentq(lambda t, d=line[others]: entropy(softmax(-np.exp(t) * d)) - np.log(perplexity), -20, 20))
        unbound[others] *= 1 - softmax(-beta * line[others])
        for target in range(len(rows), len(unbound)):
            unbound[target] *= 1 - softmax(-beta * line[[*others, target]])[-1]
    return unbound


@pytest.fixture
def iris(case, data_dir):
    source = case("sos-iris-paper")["input"]
    return pl.read_csv(data_dir / "reference" / source["csv"]).select(source["columns"])


def test_iris_as_in_the_paper(case, iris):
    known = case("sos-iris-paper")
    scores = SOS(perplexity=10, scale=False).fit(iris).outlier_score(iris)
    np.testing.assert_allclose(scores, known["expected"]["scores"], atol=known["tolerance"], rtol=0)


def test_iris_as_in_the_authors_readme(case, iris):
    known = case("sos-iris-readme")
    expected, scores = known["expected"], SOS(perplexity=10, squared=False, scale=False).fit(iris).outlier_score(iris)
    assert np.argsort(-scores)[:10].tolist() == expected["top_rows"]
    assert scores[expected["top_rows"]] == pytest.approx(expected["top_scores"], abs=known["tolerance"]["top_scores"])
    assert (scores > 0.8).sum() == expected["n_above_0_8"]


@pytest.mark.parametrize("squared", [True, False])
def test_points_and_matrices_equal_the_slow_twin(monkeypatch, squared):
    monkeypatch.setattr(search, "KERNEL_FROM", 0)
    rows, new = np.split(np.random.default_rng(0).standard_t(2, size=(55, 3)), [50])
    rows[1] = rows[2] = rows[0]
    expected, both = slow_sos(rows, new, 4.5, 1 + squared), np.vstack([rows, new])
    for fitted, scored, metric in [(rows, both, "euclidean"), (cdist(rows, rows), cdist(both, rows), "precomputed")]:
        sos = SOS(squared=squared, metric=metric, scale=False).fit(fitted)
        np.testing.assert_allclose(sos.outlier_score(fitted), expected[:50], atol=1e-7)
        np.testing.assert_allclose(reloaded(sos).outlier_score(scored), expected, atol=1e-7)


def test_a_finding_from_a_matrix_names_the_nearest_row():
    rows = np.array([[20, 21, 19, 20, 22, 21, 20, 95]]).T
    matrix = pl.DataFrame(cdist(rows, rows), schema=list("abcdefgh"))
    (found,) = SOS(metric="precomputed").fit(matrix).detect(matrix).rows(named=True)
    assert found["row"] == 7
    assert found["reason"].startswith("its nearest row, e, is 73 away")


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [(np.ones((4, 3)), "square"), (np.triu(1 - np.eye(3)), "symmetric"), (np.eye(3) - 1, "blank or negative")],
)
def test_a_wrong_matrix_is_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        SOS(metric="precomputed").fit(matrix)


@pytest.mark.parametrize("kernel_from", [0, np.inf])
def test_only_a_table_with_too_many_pairs_in_reach_is_refused(monkeypatch, kernel_from):
    monkeypatch.setattr(search, "KERNEL_FROM", kernel_from)
    monkeypatch.setattr(sos_affinity, "MOST_PAIRS", 50_000)
    rows = np.random.default_rng(1).normal(size=(400, 30))
    assert SOS().fit(rows[:, :1]).is_outlier([[90]]).all()
    with pytest.raises(InputError, match="Fit it on a sample"):
        SOS().fit(rows)
