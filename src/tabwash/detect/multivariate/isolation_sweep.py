"""The kernel that scores many rows in an isolation forest, by showing every split to a block of rows."""

import numpy as np

from tabwash.detect.multivariate.isolation_ranks import Ranked
from tabwash.numerics.compiled import inlined_kernel, lean_kernel

# Rows that pass through one node before the next: they and their ranks share the fastest cache.
BLOCK = 1024
# The ranks of a block's rows in the split's column, the cut's rank, the node and its right child.
Split = tuple[np.ndarray, int, int, int]


@lean_kernel
def sweep(
    columns: np.ndarray, forest: Ranked, passed: np.ndarray, ranks: np.ndarray, at: np.ndarray, total: np.ndarray
) -> None:
    """Add up each row's paths. A value becomes the number of its column's cuts that it reaches.

    Each split then moves on the rows that are `at` it. With such narrow numbers and no branches, one
    instruction serves 32 rows, which outweighs showing each row ten times the nodes that it passes.
    """
    for start in range(0, len(total), BLOCK):
        sums = total[start : start + BLOCK]
        for column in range(len(columns)):
            cuts = forest.cuts[forest.starts[column] : forest.starts[column + 1]]
            _count_passed(columns[column, start : start + BLOCK], cuts, passed[column])
        for grove in range(len(forest.groves) - 1):
            for column in range(len(columns)):
                known, counts, keys = forest.grove_ranks[grove, forest.starts[column] :], passed[column], ranks[column]
                for row in range(BLOCK):
                    keys[row] = known[counts[row]]
            for tree in range(forest.groves[grove], forest.groves[grove + 1]):
                _descend(forest, tree, ranks, at)
                paths = forest.path[forest.splits[tree] + tree :]
                # Numbers past the type's greatest have wrapped around.
                mask = np.uint32(2 ** (8 * at.itemsize) - 1)
                for row in range(len(sums)):
                    sums[row] += paths[np.uint32(at[row]) & mask]


@inlined_kernel
def _count_passed(values: np.ndarray, cuts: np.ndarray, passed: np.ndarray) -> None:
    for row in range(BLOCK):
        passed[row] = 0
    step = len(cuts) // 2
    while step:
        further = cuts[step - 1 :]
        for row in range(len(values)):
            passed[row] += step * (values[row] >= further[passed[row]])
        step //= 2


@inlined_kernel
def _descend(forest: Ranked, tree: int, ranks: np.ndarray, at: np.ndarray) -> None:
    for row in range(BLOCK):
        at[row] = 0
    # Three splits share a pass. To fill the last pass a split repeats, which moves nothing.
    last = forest.splits[tree + 1] - 1
    for first in range(forest.splits[tree], last + 1, 3):
        one, two = _split(forest, ranks, first), _split(forest, ranks, min(first + 1, last))
        three = _split(forest, ranks, min(first + 2, last))
        for row in range(BLOCK):
            at[row] = _move(_move(_move(at[row], one, row), two, row), three, row)


@inlined_kernel
def _split(forest: Ranked, ranks: np.ndarray, split: int) -> Split:
    return ranks[forest.column[split]], forest.rank[split], forest.node[split], forest.right[split]


@inlined_kernel
def _move(at: int, split: Split, row: int) -> int:
    keys, rank, node, right = split
    return right if (at == node) & (keys[row] > rank) else at
