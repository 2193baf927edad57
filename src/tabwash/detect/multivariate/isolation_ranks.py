"""An isolation forest in small integers, of which a processor compares many at once."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from tabwash.detect.multivariate.isolation import IsolationTrees

# Up to so many cuts, numbers are single bytes: their table of ranks grows with the square of the cuts.
BYTE_CUTS = 20_000


class Ranked(NamedTuple):
    """A forest for the kernel, in which cuts and nodes are integers of the narrowest type that will do.

    A cut is ranked within its grove: a run of trees whose cuts in any one column that type can count.
    The root is node 0, a left child shares its parent's number, and each right child takes the next.
    """

    cuts: np.ndarray  # each column's cuts, ascending and filled up with NaN to a power of two
    starts: np.ndarray  # where each column's cuts start, and the end
    groves: np.ndarray  # each grove's first tree, and the end
    grove_ranks: np.ndarray  # (groves, cuts): the rank of a value that stops short of this cut
    splits: np.ndarray  # where each tree's splits start in the arrays below, and the end
    column: np.ndarray
    rank: np.ndarray
    node: np.ndarray
    right: np.ndarray
    path: np.ndarray  # tree after tree, by node number


def rank_forest(forest: "IsolationTrees") -> Ranked:
    split, leaf = np.flatnonzero(~np.isnan(forest.cut)), np.flatnonzero(np.isnan(forest.cut))
    splits = np.searchsorted(split, [*forest.roots, len(forest.cut)])
    split_tree, leaf_tree = (np.searchsorted(forest.roots, nodes, "right") - 1 for nodes in (split, leaf))
    column, left, most = forest.column[split], forest.child[split], np.diff(splits).max()
    narrow = np.int8 if most < 2**8 and len(split) <= BYTE_CUTS else np.int16 if most < 2**16 else np.int32

    numbers = np.zeros(len(forest.cut), dtype=np.int64)
    numbers[left + 1] = np.arange(len(split)) - splits[split_tree] + 1
    for _ in range(forest.depth):
        numbers[left] = numbers[split]
    path = np.zeros(len(split) + len(forest.roots))
    path[splits[leaf_tree] + leaf_tree + numbers[leaf]] = forest.path[leaf]

    cuts, starts, place = _ordered_cuts(forest.cut[split], column, forest.n_columns)
    groves = _groves(np.split(column, splits[1:-1]), forest.n_columns, 2 ** np.iinfo(narrow).bits - 1)
    grove = np.searchsorted(groves, split_tree, "right") - 1
    passed = np.zeros((len(groves) - 1, len(cuts)), dtype=np.int32)
    passed[grove, place + 1] = 1
    passed.cumsum(axis=1, out=passed)
    passed -= np.repeat(passed[:, starts[:-1]], np.diff(starts), axis=1)
    # From the type's least value up, since processors compare signed bytes faster.
    ranks = (passed + np.iinfo(narrow).min).astype(narrow)
    node, right = numbers[split].astype(narrow), numbers[left + 1].astype(narrow)
    return Ranked(cuts, starts, groves, ranks, splits, column, ranks[grove, place], node, right, path)


def _ordered_cuts(cuts: np.ndarray, column: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ranked's `cuts` and `starts`, and each cut's place among the former."""
    counts = np.bincount(column, minlength=width)
    starts = np.concatenate([[0], np.cumsum(2 ** np.frexp(counts)[1].astype(np.int64))])
    place = starts[column] + np.argsort(np.lexsort((cuts, column))) - (np.cumsum(counts) - counts)[column]
    ordered = np.full(starts[-1], np.nan)
    ordered[place] = cuts
    return ordered, starts, place


def _groves(cut_columns: list[np.ndarray], width: int, most: int) -> np.ndarray:
    """Given the columns that each tree cuts, the runs of trees with at `most` so many cuts in any column."""
    firsts, held = [0], np.zeros(width, dtype=np.int64)
    for tree, columns in enumerate(cut_columns):
        counts = np.bincount(columns, minlength=width)
        held = held + counts
        if held.max() > most:
            firsts.append(tree)
            held = counts
    return np.array([*firsts, len(cut_columns)])
