"""The kernel that scores many rows in an isolation forest, by showing every split to a block of rows."""

from typing import NamedTuple

import numpy as np

from tabwash.numerics.compiled import inlined_kernel, lean_kernel

# Rows that pass through one node before the next: they and their ranks share the fastest cache.
BLOCK = 1024
# The ranks of a block's rows in the split's column, the cut's rank, the node and its child.
Split = tuple[np.ndarray, int, int, int]


class Ranked(NamedTuple):
    """A forest for the kernel, in which cuts are small integers and so are nodes, counted within their tree."""

    cuts: np.ndarray  # each column's cuts, ascending and filled up with NaN to one under a power of two
    starts: np.ndarray  # where each column's cuts start, and the end
    splits: np.ndarray  # where each tree's splits start in the arrays below, and the end
    column: np.ndarray
    rank: np.ndarray
    node: np.ndarray
    child: np.ndarray


@lean_kernel
def sweep(
    columns: np.ndarray,
    forest: Ranked,
    roots: np.ndarray,
    path: np.ndarray,
    ranks: np.ndarray,
    at: np.ndarray,
    passed: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add up each row's paths. A value becomes the number of its column's cuts that it reaches.

    Each split then moves on the rows that are `at` it. With such narrow numbers and no branches, one
    instruction serves 16 rows, which outweighs showing each row ten times the nodes that it passes.
    """
    for start in range(0, len(total), BLOCK):
        sums = total[start : start + BLOCK]
        for column in range(len(columns)):
            values, cuts = columns[column, start:], forest.cuts[forest.starts[column] : forest.starts[column + 1]]
            for row in range(BLOCK):
                passed[row] = 0
            step = (len(cuts) + 1) // 2
            while step:
                further = cuts[step - 1 :]
                for row in range(len(sums)):
                    passed[row] += step * (values[row] >= further[passed[row]])
                step //= 2
            for row in range(BLOCK):
                ranks[column, row] = passed[row]
        for tree in range(len(roots)):
            for row in range(BLOCK):
                at[row] = 0
            # Three splits share a pass. To fill the last pass a split repeats, which moves nothing.
            last = forest.splits[tree + 1] - 1
            for first in range(forest.splits[tree], last + 1, 3):
                one, two = _split(forest, ranks, first), _split(forest, ranks, min(first + 1, last))
                three = _split(forest, ranks, min(first + 2, last))
                for row in range(BLOCK):
                    at[row] = _move(_move(_move(at[row], one, row), two, row), three, row)
            paths = path[roots[tree] :]
            for row in range(len(sums)):
                sums[row] += paths[np.uint32(at[row])]


@inlined_kernel
def _split(forest: Ranked, ranks: np.ndarray, split: int) -> Split:
    return ranks[forest.column[split]], forest.rank[split], forest.node[split], forest.child[split]


@inlined_kernel
def _move(at: int, split: Split, row: int) -> int:
    keys, rank, node, child = split
    moved = keys.dtype.type(child + (keys[row] > rank))
    return moved if at == node else at
