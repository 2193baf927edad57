import math

import numpy as np
import pytest

from tabwash.detect.multivariate import isolation
from tabwash.detect.multivariate.isolation import IsolationTrees


def c(size):
    return 0 if size < 2 else 1 if size == 2 else 2 * (math.log(size - 1) + 0.5772156649015329) - 2 * (size - 1) / size


def descend(forest, node, row):
    depth = 0
    while not math.isnan(forest.cut[node]):
        node, depth = forest.child[node] + (row[forest.column[node]] >= forest.cut[node]), depth + 1
    return node, depth


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return np.column_stack([rng.normal(size=50), rng.integers(-1, 2, size=50), np.zeros(50)])


@pytest.mark.parametrize("kernel_from", [0, math.inf])
@pytest.mark.parametrize("options", [{}, {"max_depth": 2}, {"max_depth": 60}, {"column_share": 0.4}])
def test_scores_equal_the_slow_twin(rows, monkeypatch, kernel_from, options):
    monkeypatch.setattr(isolation, "KERNEL_FROM", kernel_from)
    forest = IsolationTrees.fit(rows, np.random.default_rng(1), n_trees=7, **options)
    on_cuts = np.repeat(forest.cut[~np.isnan(forest.cut)][:30, None], 3, axis=1)
    queries = np.vstack([rows, on_cuts, [[-0.0, 1e300, -1e300]]])
    paths = np.zeros(len(queries))
    for root in forest.roots:
        # Each tree has seen all 50 rows, so its leaves' sizes can be counted.
        leaves = [descend(forest, root, row)[0] for row in rows]
        paths += [depth + c(leaves.count(leaf)) for leaf, depth in (descend(forest, root, row) for row in queries)]
    np.testing.assert_allclose(forest.score(queries), 2 ** (-paths / 7 / c(50)), rtol=1e-13)


def test_a_row_scores_the_same_in_any_batch():
    rows = np.random.default_rng(2).normal(size=(10_500, 4))
    forest = IsolationTrees.fit(rows, np.random.default_rng(3), bootstrap=True)
    np.testing.assert_array_equal(forest.score(rows)[::50], forest.score(rows[::50]))


@pytest.mark.parametrize(
    ("width", "size", "depth", "n_trees"),
    [
        pytest.param(1, 256, 200, 5, id="255 cuts in one column fill a byte"),
        pytest.param(1, 257, 200, 5, id="256 cuts pass it"),
        pytest.param(3, 256, None, 100, id="many trees share ranks"),
        pytest.param(2, 256, None, 400, id="too many cuts for bytes"),
        pytest.param(1, 40_000, 200, 2, id="two bytes wrap around"),
        pytest.param(1, 66_000, 200, 1, id="two bytes are too few"),
    ],
)
def test_the_kernel_equals_the_plain_walk_at_every_size_of_number(monkeypatch, width, size, depth, n_trees):
    monkeypatch.setattr(isolation, "KERNEL_FROM", 0)
    monkeypatch.setattr(isolation, "SWEPT_NODES", 10**9)
    rows = np.random.default_rng(7).normal(size=(max(size, 1100), width))
    forest = IsolationTrees.fit(rows, np.random.default_rng(8), n_trees=n_trees, sample_size=size, max_depth=depth)
    on_cuts = np.repeat(forest.cut[~np.isnan(forest.cut)][-300:, None], width, axis=1)
    queries = np.vstack([rows[:1100], on_cuts, np.full((2, width), 1e300) * [[1], [-1]]])
    np.testing.assert_array_equal(forest.score(queries), forest.score(queries, may_compile=False))


def test_trees_keep_to_their_depth_and_columns():
    rows = np.random.default_rng(4).normal(size=(300, 10))
    forest = IsolationTrees.fit(rows, np.random.default_rng(5), n_trees=5, sample_size=64, column_share=0.2)
    assert forest.depth == 6
    for columns in np.split(np.where(np.isnan(forest.cut), -1, forest.column.astype(int)), forest.roots[1:]):
        assert len(set(columns) - {-1}) == 2


@pytest.mark.parametrize("field", ["roots", "column", "child"])
@pytest.mark.parametrize("value", [lambda forest: forest.roots[1] - 1, lambda forest: 2**32 - 1])
def test_indices_that_leave_their_tree_are_refused(rows, field, value):
    forest = IsolationTrees.fit(rows, np.random.default_rng(6), n_trees=2)
    damaged = getattr(forest, field).copy()
    damaged[0] = value(forest)
    with pytest.raises(ValueError, match="inconsistent"):
        IsolationTrees(**forest.as_dict() | {field: damaged})
