import numpy as np
import polars as pl
import pytest

from tabwash.detect import COF
from tabwash.detect.neighbours.chaining import average_chaining_distance, chain
from tabwash.numerics.neighbours import Nearest, Search


def slow_link(row, others, k):
    """The average chaining distance, and the neighbours."""
    neighbours = np.argsort(np.linalg.norm(others - row, axis=1))[:k]
    joined, waiting, total = [row], list(others[neighbours]), 0
    for weight in range(k, 0, -1):
        cost, at = min((np.linalg.norm(a - b), at) for a in joined for at, b in enumerate(waiting))
        joined.append(waiting.pop(at))
        total += cost * 2 * weight / (k * (k + 1))
    return total, neighbours


def test_the_teaching_examples_chain(case):
    known = case("small-cof-path")
    start, others = np.split(np.array(known["input"]["X"]), [1])
    costs = chain(start, others, Nearest(np.arange(1), *Search(others).nearest(start, 5)))[0]
    assert costs[0] == pytest.approx(known["expected"]["edge_costs"], abs=known["tolerance"])
    expected = known["expected"]["average_chaining_distance"]
    assert average_chaining_distance(costs)[0] == pytest.approx(expected, abs=known["tolerance"])


def test_equals_elki(case, data_dir):
    known = case("cof-prim-elki")
    rows = pl.read_csv(data_dir / "reference" / known["input"]["csv"])
    scores = COF(k=5, scale=False).fit(rows).outlier_score(rows)
    np.testing.assert_allclose(scores, known["expected"]["cof"], atol=known["tolerance"], rtol=0)


def test_new_rows_equal_the_slow_twin():
    rows, new = np.split(np.random.default_rng(0).standard_t(2, size=(50, 3)) + 1e6, [40])
    links = np.array([slow_link(row, np.delete(rows, at, axis=0), 6)[0] for at, row in enumerate(rows)])
    expected = [link / links[neighbours].mean() for link, neighbours in (slow_link(row, rows, 6) for row in new)]
    np.testing.assert_allclose(COF(k=6, scale=False).fit(rows).outlier_score(new), expected, rtol=1e-10)
