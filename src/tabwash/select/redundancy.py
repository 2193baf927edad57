"""How nearly one column is a copy of another, and which of two copies to keep."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import special

from tabwash.numerics import robust
from tabwash.numerics.association import Variable, associate
from tabwash.numerics.correlation import correlation_blocks, ranks

# Scores are compared to this many decimals: beyond them, rounding depends on the columns' order.
DIGITS = 9
# A stand-in must be known in this share of the other column's known rows.
COVER = 0.95
# The difference between two copies predicts the target when chance would give as much this rarely.
DIFFERENCE_ALPHA = 0.001
# Correlations are taken for so many columns at a time, so memory does not grow with the square of the width.
BLOCK_COLUMNS = 256


def correlation(matrix: np.ndarray, measure: str) -> Iterator[np.ndarray]:
    """For each column, its correlation with those that can stand for it, else 0. `both` takes the weaker of two."""
    inputs = [] if measure == "spearman" else [matrix]
    inputs += [] if measure == "pearson" else [np.column_stack([ranks(column) for column in matrix.T])]
    for blocks in zip(*(correlation_blocks(values, BLOCK_COLUMNS) for values in inputs), strict=True):
        (first, rows), last = blocks[0], blocks[-1][0]
        r = np.nan_to_num(np.where(np.abs(first) <= np.abs(last), first, last))
        yield from np.where((rows >= COVER * rows.max(axis=1, keepdims=True)) & (rows > 2), r, 0.0)


def shared_information(variables: Sequence[Variable], least: float) -> np.ndarray:
    """Mutual information over the larger entropy, gaps as a label. Pairs that cannot reach `least` are left 0."""
    codes = [np.nan_to_num(one.values + 1).astype(np.int64) for one in variables]
    entropies = [_entropy(one) for one in codes]
    shared = np.eye(len(codes))
    # Columns in which most labels occur once determine each other by accident.
    grouping = [place for place, one in enumerate(codes) if 2 * one.max() <= len(one)]
    for i, j in combinations(grouping, 2):
        smaller, larger = sorted((entropies[i], entropies[j]))
        if smaller > 0 and smaller >= least * larger - 1e-9:
            joint = _entropy(codes[i] * (codes[j].max() + 1) + codes[j])
            shared[i, j] = shared[j, i] = (smaller + larger - joint) / larger
    return shared


def precedence(variable: Variable, likeness_to_all: float, target: Variable | None) -> tuple[float, ...]:
    """A key that puts first the copy to keep. It depends on the values alone, not on the column's name or place."""
    known = robust.known(variable.values)
    relation = np.nan_to_num(abs(associate("pearson", variable, target).statistic)) if target else 0.0
    scores = np.round([-relation, likeness_to_all], DIGITS - 3)
    # The mean comes before the hash so that of a flag and its opposite, the one stays that marks fewer rows.
    content = int(robust.row_hashes(np.column_stack([variable.values, np.arange(len(variable.values))])).sum())
    return -len(known), *scores, -len(np.unique(known)), float(np.abs(known).mean()) if len(known) else 0.0, content


def difference_matters(copy: Variable, original: Variable, target: Variable) -> bool:
    """Whether the part of a number column that the other does not explain is related to the target."""
    if copy.is_category:
        return False
    known = ~np.isnan(copy.values + original.values + target.values)
    if known.sum() < 10 or np.ptp(original.values[known]) == 0:
        return False
    base = original.values[known] - original.values[known].mean()

    def rest(values: np.ndarray) -> np.ndarray:
        return values - values.mean() - base * (base @ values) / (base @ base)

    difference, outcome = rest(copy.values[known]), target.take(known)
    if difference.std() <= 1e-6 * copy.values[known].std():
        return False
    outcome = outcome if outcome.is_category else Variable(rest(outcome.values))
    return bool(associate("pearson", Variable(difference), outcome).p_value < DIFFERENCE_ALPHA)


def _entropy(codes: np.ndarray) -> float:
    return float(special.entr(np.unique(codes, return_counts=True)[1] / len(codes)).sum())
