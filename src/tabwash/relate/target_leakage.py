"""Whether a column all but equals the target: the same numbers, in any unit, or the same classes by other names."""

import numpy as np

from tabwash.core.messages import msg
from tabwash.numerics.association import Variable, associate
from tabwash.numerics.cuts import class_counts, entropy_cuts

# In fewer rows, columns agree by chance.
LEAST_ROWS = 20
# Honest predictors seldom reach this correlation, and a copy with a few slips does.
NEAR_CORRELATION = 0.99
# The share of a blind guess's errors that a copy avoids. A measurement gets to choose its cuts, so it must do better.
NEAR_BY_LABELS = 0.9
NEAR_BY_CUTS = 0.97


def likeness(column: Variable, target: np.ndarray, classes: int) -> str | None:
    """How the column gives the target away, in words, or None. The target has no gaps."""
    if len(target) < LEAST_ROWS or target.min() == target.max():
        return None
    if classes:
        return _like_classes(column, target.astype(np.intp), classes)
    known = ~np.isnan(column.values)
    if known.sum() < max(LEAST_ROWS, len(target) / 2):
        return None
    column, target = column.take(known), target[known]
    if column.is_category:
        found = associate("pearson", column, Variable(target))
        # Many labels fit any target; this is the share explained beyond that.
        explained = 1 - (1 - found.statistic**2) * (found.rows - 1) / max(found.rows - 1 - found.df, 1)
        fits = explained >= NEAR_CORRELATION**2 and 2 * found.df < found.rows
        return msg("its labels explain {explained:.1%} of the target's variance", explained=explained) if fits else None
    differ = column.values != target
    if differ.sum() < (1 - NEAR_BY_LABELS) * (len(target) - np.unique(target, return_counts=True)[1].max()):
        return msg("it has the target's value in {value:.1%} of rows", value=1 - differ.mean())
    for score, name in (("pearson", msg("correlation")), ("spearman", msg("rank correlation"))):
        if abs(r := associate(score, column, Variable(target)).statistic) >= NEAR_CORRELATION:  # type: ignore[arg-type]
            return msg("its {measure} with the target is {r:.4f}", measure=name, r=r)
    return None


def _like_classes(column: Variable, target: np.ndarray, classes: int) -> str | None:
    """By Goodman and Kruskal's lambda (1954). A gap is a level: a date of leaving is known only for leavers."""
    gaps = np.isnan(column.values)
    blind_errors = len(target) - np.bincount(target).max()
    if blind_errors < LEAST_ROWS / 4:
        return None
    distinct, counts = class_counts(column.values[~gaps], target[~gaps], classes)
    at_gaps = np.bincount(target[gaps], minlength=classes)
    by_cuts = not column.is_category and len(distinct) > classes + 1
    if by_cuts:
        starts = np.searchsorted(distinct, entropy_cuts(distinct, counts, classes, 0.0, 1, mdl=False))
        counts = np.add.reduceat(counts, [0, *starts])
    counts = np.vstack([counts, at_gaps])
    # A level of one row cannot be wrong, so it earns nothing.
    errors = np.where(counts.sum(axis=1) > 1, counts.sum(axis=1) - counts.max(axis=1), counts.sum(axis=1)).sum()
    if errors > (1 - (NEAR_BY_CUTS if by_cuts else NEAR_BY_LABELS)) * blind_errors:
        return None
    return msg("it alone tells the target's class in {value:.1%} of rows", value=1 - errors / len(target))
