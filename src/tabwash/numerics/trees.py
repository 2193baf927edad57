"""scikit-learn's trees as plain arrays, which predict the same under every later version."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.compiled import in_chunks, kernel

# Rows times trees below which NumPy is done before the compiled walk has loaded.
NUMPY_WALKS = 1_000_000
# Rows in one thread's turn.
CHUNK_ROWS = 4096


class Trees(Record):
    """All nodes of all trees, one after the other. A leaf is its own child on both sides."""

    width: int
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    # (nodes, 2): the child for values up to the threshold, and the one for values above.
    children: np.ndarray
    gap_goes_right: np.ndarray
    # (nodes, outputs): a regression's prediction, or the share of each class.
    value: np.ndarray

    def __post_init__(self) -> None:
        size = len(self.feature)
        per_node = (self.feature, self.threshold, self.gap_goes_right)
        insist(all(part.shape == (size,) for part in per_node) and self.roots.ndim == 1, "the trees' shapes")
        insist(self.children.shape == (size, 2) and self.value.shape[:-1] == (size,), "the trees' shapes")
        insist(all(part.dtype == np.int32 for part in (self.roots, self.feature, self.children)), "tree types")
        own = np.arange(size)[:, None]
        descends = (self.children == own).all(axis=1) | ((self.children > own) & (self.children < size)).all(axis=1)
        insist(descends.all() and ((self.roots >= 0) & (self.roots < size)).all(), "the trees' nodes")
        insist(((self.feature >= 0) & (self.feature < self.width)).all(), "the trees' columns")

    def leaves(self, matrix: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """(rows, trees): the node where each row ends in each tree."""
        insist(matrix.ndim == 2 and matrix.shape[1] == self.width, "the trees' input")
        # scikit-learn chose the thresholds on float32 values.
        points = np.ascontiguousarray(np.clip(matrix, -3e38, 3e38), dtype=np.float32)
        nodes = np.tile(self.roots, (len(points), 1))
        walk = _walk_together if nodes.size <= NUMPY_WALKS else _walk
        parts = (self.feature, self.threshold, self.children, self.gap_goes_right)
        in_chunks(lambda a, b: walk(points[a:b], nodes[a:b], *parts), len(points), CHUNK_ROWS, n_jobs)
        return nodes

    def predict(self, matrix: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """(rows, outputs): the mean over the trees."""
        total = np.zeros((len(matrix), self.value.shape[1]))
        for leaves in self.leaves(matrix, n_jobs).T:
            total += self.value[leaves]
        return total / len(self.roots)


def export_trees(estimators: Sequence[Any], value: np.ndarray | None = None) -> Trees:
    """From fitted trees, such as a forest's `estimators_`. `value` takes the place of the nodes' own values."""
    trees = [estimator.tree_ for estimator in estimators]
    if value is None:
        value = np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees])
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    children = []
    for root, tree in zip(roots, trees, strict=False):
        pair = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pair < 0, np.arange(tree.node_count)[:, None], pair))
    return Trees(
        width=int(trees[0].n_features),
        roots=roots[:-1].astype(np.int32),
        feature=np.concatenate([np.maximum(tree.feature, 0) for tree in trees]).astype(np.int32),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        children=np.concatenate(children).astype(np.int32),
        gap_goes_right=np.concatenate([tree.missing_go_to_left == 0 for tree in trees]),
        value=value,
    )


def _walk_together(
    points: np.ndarray,
    nodes: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    gap_goes_right: np.ndarray,
) -> None:
    flat, cells, branches = nodes.reshape(-1), points.reshape(-1), children.reshape(-1)
    gappy = np.isnan(cells).any()
    walking, at = np.arange(flat.size), flat.astype(np.intp)
    starts = walking // nodes.shape[1] * points.shape[1]
    while len(walking):
        # Sorting out the walks that have ended costs more than a step, and a leaf leads to itself.
        for _ in range(4):
            above = at
            values = cells.take(starts + feature.take(at))
            right = values > threshold.take(at)
            if gappy:
                right |= np.isnan(values) & gap_goes_right.take(at)
            at = branches.take(2 * at + right).astype(np.intp)
        flat[walking] = at
        going = np.flatnonzero(at != above)
        walking, at, starts = walking.take(going), at.take(going), starts.take(going)


@kernel
def _walk(
    points: np.ndarray,
    nodes: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    gap_goes_right: np.ndarray,
) -> None:
    # Eight rows descend together, so that their memory loads overlap.
    for tree in range(nodes.shape[1]):
        for start in range(0, len(points), 8):
            moved = True
            while moved:
                moved = False
                for row in range(start, min(start + 8, len(points))):
                    at = nodes[row, tree]
                    value = points[row, feature[at]]
                    right = (value > threshold[at]) | ((value != value) & gap_goes_right[at])
                    below = children[at, np.intp(right)]
                    nodes[row, tree] = below
                    moved |= below != at
