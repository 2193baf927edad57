"""Isolation forests on plain arrays (Liu, Ting and Zhou, "Isolation Forest", ICDM 2008).

Few rows are scored in NumPy and many by a kernel. Both take the same turns and add in the same order, so their
scores are equal to the last bit.
"""

import math
from functools import cached_property

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.records import Record, insist
from tabwash.detect.multivariate.isolation_growth import expected_path, grow
from tabwash.detect.multivariate.isolation_ranks import Ranked, rank_forest
from tabwash.detect.multivariate.isolation_sweep import BLOCK, sweep
from tabwash.numerics.compiled import aligned

# Rows times trees from which loading the kernel (about a second) repays itself.
KERNEL_FROM = 1_000_000
# Cells of sampled rows that grow together: more saves Python calls and costs memory.
GROWING_CELLS = 4_000_000
# The kernel shows every node to all rows. That beats NumPy's walk up to so many nodes per level of a tree.
SWEPT_NODES = 500


class IsolationTrees(Record):
    """A forest as one list of nodes, tree after tree, each with parents before children.

    A row at a node moves to `child`, or to `child + 1` if its `column` is at least `cut`. A leaf has the
    cut NaN and is its own child, so rows stay there.
    """

    roots: np.ndarray
    column: np.ndarray
    cut: np.ndarray
    child: np.ndarray
    path: np.ndarray
    depth: int
    sample_size: int
    n_columns: int

    def __post_init__(self) -> None:
        nodes = np.arange(len(self.cut))
        insist(
            self.column.shape == self.cut.shape == self.child.shape == self.path.shape == nodes.shape
            and self.cut.dtype == self.path.dtype == np.float64
            and self.roots.dtype == self.column.dtype == self.child.dtype == np.uint32
            and self.roots.ndim == 1
            and self.roots[:1].tolist() == [0]
            and self._sizes.min() > 0
            and 0 <= self.depth < len(nodes)
            and self.column.max() < self.n_columns,
            "the isolation forest's arrays",
        )
        ends = np.repeat(self.roots + self._sizes, self._sizes)
        linked = np.where(np.isnan(self.cut), self.child == nodes, (nodes < self.child) & (self.child < ends - 1))
        insist(linked.all(), "the isolation forest's nodes")

    @property
    def _sizes(self) -> np.ndarray:
        return np.diff(self.roots.astype(np.int64), append=len(self.cut))

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        rng: np.random.Generator,
        *,
        n_trees: int = 100,
        sample_size: int = 256,
        max_depth: int | None = None,
        column_share: float = 1.0,
        bootstrap: bool = False,
    ) -> "IsolationTrees":
        """Grow trees on rows without gaps. The depth limit defaults to log2 of the sample size."""
        n_rows, n_columns = values.shape
        size = min(sample_size, n_rows)
        limit = math.ceil(math.log2(max(size, 2))) if max_depth is None else max_depth
        width = max(1, int(column_share * n_columns))
        batch = max(1, GROWING_CELLS // (size * width))
        levels: list[tuple[np.ndarray, ...]] = []
        depth = 0
        for done in range(0, n_trees, batch):
            trees = np.arange(done, min(done + batch, n_trees))
            rows = np.stack([rng.choice(n_rows, size, replace=bootstrap) for _ in trees])
            columns = rng.permuted(np.tile(np.arange(n_columns), (len(trees), 1)), axis=1)[:, :width]
            grown = list(grow(values, rows, columns, limit, sum(len(level[0]) for level in levels), rng))
            levels += [(trees[tree], *fields) for tree, *fields in grown]
            depth = max(depth, len(grown) - 1)
        tree, column, cut, child, path = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        order = np.argsort(tree, kind="stable")
        starts, child = np.searchsorted(tree[order], np.arange(n_trees)), np.argsort(order)[child]
        roots, column, child = (index.astype(np.uint32) for index in (starts, column[order], child[order]))
        return cls(roots, column, cut[order], child, path[order], depth, size, n_columns)

    def score(self, values: np.ndarray, may_compile: bool = True) -> np.ndarray:
        """2 ** (-mean path / c(sample size)) for rows without gaps: near 1 is odd, 0.5 and less ordinary."""
        if values.shape[1] != self.n_columns:
            raise InputError(f"The forest was grown on {self.n_columns} columns, not {values.shape[1]}.")
        small = len(values) * len(self.roots) < KERNEL_FROM or self._sizes.mean() > SWEPT_NODES * self.depth
        paths = self._paths_compiled(values) if may_compile and not small else self._paths_numpy(values)
        usual = float(expected_path(np.array(self.sample_size)))
        return np.exp2(-paths / (len(self.roots) * usual)) if usual else np.full(len(values), 0.5)

    def _paths_numpy(self, values: np.ndarray) -> np.ndarray:
        column, child = self.column.astype(np.intp), self.child.astype(np.intp)
        total = np.empty(len(values))
        for start in range(0, len(values), BLOCK // 8):
            block = np.ascontiguousarray(values[start : start + BLOCK // 8], dtype=np.float64)
            row = np.arange(len(block)) * self.n_columns
            node = np.repeat(self.roots.astype(np.intp)[:, None], len(block), axis=1)
            for _ in range(self.depth):
                # The nodes were checked on loading, so `wrap` only spares the bounds checks.
                cells = block.take(row + column.take(node, mode="wrap"), mode="wrap")
                node = child.take(node, mode="wrap") + (cells >= self.cut.take(node, mode="wrap"))
            total[start : start + len(block)] = self.path[node].cumsum(axis=0)[-1]  # in the kernel's order
        return total

    def _paths_compiled(self, values: np.ndarray) -> np.ndarray:
        total, forest, shape = np.zeros(len(values)), self._ranked, (self.n_columns, BLOCK)
        columns = np.require(values.T, np.float64, ["C", "W"])
        ranks, at = aligned(shape, forest.rank.dtype), aligned((BLOCK,), forest.rank.dtype)
        sweep(columns, forest, aligned(shape, np.uint32), ranks, at, total)
        return total

    @cached_property
    def _ranked(self) -> Ranked:
        return rank_forest(self)
