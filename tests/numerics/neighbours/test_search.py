import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from tabwash.detect.neighbours.components import components
from tabwash.numerics.neighbours import Metric, ReferenceSet, Search, search


@pytest.fixture(params=["numpy", "kernel"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(search, "KERNEL_FROM", 0 if request.param == "kernel" else math.inf)


@pytest.fixture
def kernel(monkeypatch):
    monkeypatch.setattr(search, "KERNEL_FROM", 0)


def slow_sum(query, point, metric):
    steps = [abs(a - b) for a, b in zip(query, point, strict=True)]
    steps = [
        float(step > 0) if nominal else step
        for step, nominal in zip(steps, metric.nominal, strict=True)
        if step == step
    ]
    total = 0.0
    for step in steps:
        total += step * step if metric.squared else step
    return total if not metric.gaps else total / len(steps) if steps else math.nan


def slow_nearest(points, queries, k, metric):
    distances, ids = np.full((len(queries), k), np.inf), np.full((len(queries), k), -1)
    for row, query in enumerate(queries.tolist()):
        sums = [(slow_sum(query, point, metric), name) for name, point in enumerate(points.tolist())]
        for place, (total, name) in enumerate(sorted(pair for pair in sums if pair[0] == pair[0])[:k]):
            distances[row, place], ids[row, place] = math.sqrt(total) if metric.squared else total, name
    return distances, ids


@pytest.mark.parametrize("squared", [True, False])
@pytest.mark.parametrize("gaps", [True, False])
@pytest.mark.parametrize("nominal", [True, False])
def test_every_metric_equals_the_slow_twin(either_way, squared, gaps, nominal):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(4, size=(220, 2)), rng.normal(size=220).round(1) * 3])
    rows[rng.random(rows.shape) < 0.3 * gaps] = np.nan
    metric = Metric.of([nominal, False, False], squared, gaps)
    found = Search(rows[:200], metric).nearest(rows[180:], 7)
    np.testing.assert_equal(found, slow_nearest(rows[:200], rows[180:], 7, metric))


@given(
    arrays(float, st.tuples(st.integers(1, 40), st.sampled_from([1, 2, 14])), elements=st.floats(-1e60, 1e60)),
    st.integers(1, 45),
    st.booleans(),
)
def test_the_kernel_is_exact_for_any_floats(kernel, points, k, squared):
    metric = Metric.of(np.zeros(points.shape[1]), squared)
    np.testing.assert_equal(Search(points, metric).nearest(points, k), slow_nearest(points, points, k, metric))


HARD_FOR_FLOAT32 = {
    "tight clusters far apart": lambda rows, rng: rows * 1e-4 + 1e5 * rng.integers(3, size=(len(rows), 1)),
    "clusters at the edge of what products can tell": lambda rows, rng: (
        rows + 15 * rng.integers(3, size=(len(rows), 1))
    ),
    "a lattice with a tremor": lambda rows, rng: rows.round() + 1e-9 * rng.normal(size=rows.shape),
    "columns of all sizes": lambda rows, rng: rows * 10.0 ** rng.integers(-9, 9, size=rows.shape[1]),
    "tiny": lambda rows, rng: rows * 1e-60,
    "sentinels beyond float32": lambda rows, rng: np.where(rng.random(rows.shape) < 0.01, 1e50 * rows, rows),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("columns", [3, 16])
@pytest.mark.parametrize("make", HARD_FOR_FLOAT32.values(), ids=HARD_FOR_FLOAT32)
def test_rounding_never_loses_a_neighbour(kernel, make, columns):
    rng = np.random.default_rng(1)
    points = make(rng.normal(size=(2_100, columns)), rng)
    distances, ids = Search(points).nearest(points, 6)
    expected = cdist(points[::10], points)
    np.testing.assert_allclose(distances[::10], np.sort(expected)[:, :6], rtol=1e-13)
    np.testing.assert_allclose(distances[::10], np.take_along_axis(expected, ids[::10], axis=1), rtol=1e-13)


@pytest.mark.parametrize("k", [None, 4])
def test_radii_and_ties_come_in_bounded_batches(either_way, monkeypatch, k):
    monkeypatch.setattr(search, "PAIRS", 50)
    rng = np.random.default_rng(2)
    points, radii = rng.integers(5, size=(90, 2)).astype(float), rng.integers(6, size=40).astype(float)
    queries = points[:40] + np.array([0, 1])
    distances = cdist(queries, points)
    limits = radii if k is None else np.minimum(radii, np.sort(distances)[:, k - 1])
    batches = Search(points).visit(queries, lambda pairs: (pairs.each(pairs.rows), pairs.ids), k, radii, ties=True)
    assert len(batches) > 1
    found = sorted(pair for rows, ids in batches for pair in zip(rows, ids, strict=True))
    np.testing.assert_array_equal(found, np.argwhere(distances <= limits[:, None]))


def test_nothing_to_search_or_to_ask(either_way):
    assert Search(np.ones((0, 2))).nearest(np.ones((1, 2)), 2)[1].tolist() == [[-1, -1]]
    assert Search(np.ones((3, 2))).nearest(np.ones((0, 2)), 2)[1].shape == (0, 2)


@pytest.mark.parametrize("step", [0.05, 0.4, 1.0])
def test_components_equal_those_of_the_full_graph(either_way, step):
    rng = np.random.default_rng(3)
    # Knots so tight that near neighbours never leave them.
    points = rng.uniform(0, 5, (40, 2)).repeat(10, axis=0) + 0.02 * rng.normal(size=(400, 2))
    groups, expected = components(points, step), connected_components(cdist(points, points) <= step)[1]
    np.testing.assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


@pytest.mark.parametrize(
    "damage",
    [
        {"counts": np.array([1])},
        {"counts": np.array([1, 0])},
        {"nominal": np.zeros(3)},
        {"points": np.full((2, 2), np.nan)},
    ],
)
def test_a_damaged_cloud_is_refused(damage):
    cloud = ReferenceSet.of(np.eye(2))[0]
    with pytest.raises(ValueError, match="inconsistent"):
        ReferenceSet(**cloud.as_dict() | damage)
