"""An offset for each of many groups, shrunk toward zero the fewer rows it has: a random effect."""

import numpy as np

from tabwash.core.records import Record, insist

# Rows of zero offset that each group is given besides its own; the best of these is chosen.
PRIORS = (0.1, 0.5, 2.0, 8.0)


class GroupOffsets(Record):
    # The column whose codes are the groups.
    column: str
    offsets: np.ndarray

    def __post_init__(self) -> None:
        insist(self.offsets.ndim == 1, "the groups' offsets")

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """Zero for a gap or a new group."""
        listed = codes < len(self.offsets)
        return np.append(self.offsets, 0)[np.where(listed, codes, -1).astype(np.intp)]


def fit_offsets(column: str, codes: np.ndarray, groups: int, errors: np.ndarray) -> tuple[GroupOffsets, np.ndarray]:
    """The offsets, and each row's from the other rows of its group."""
    listed = codes < groups
    group = np.where(listed, codes, groups).astype(np.intp)
    sums, counts = np.bincount(group, errors, groups + 1), np.bincount(group, minlength=groups + 1)
    held_out = {prior: listed * (sums[group] - errors) / (counts[group] - 1 + prior) for prior in PRIORS}
    prior = min(PRIORS, key=lambda prior: np.sum((errors - held_out[prior]) ** 2))
    return GroupOffsets(column, (sums / (counts + prior))[:groups]), held_out[prior]


def variance_ratio(sizes: np.ndarray, sums: np.ndarray, centred: np.ndarray) -> float:
    """The variance within groups over that between them: the rows of zero offset that each group deserves.

    By a one-way analysis of variance, from the groups' sizes and sums. Infinite if the groups do not differ.
    """
    rows, groups = len(centred), np.count_nonzero(sizes)
    if not 1 < groups < rows:
        return np.inf
    explained = (sums**2 / np.maximum(sizes, 1)).sum()
    within = max(centred @ centred - explained, 0) / (rows - groups)
    between = (explained - sums.sum() ** 2 / rows - (groups - 1) * within) / (rows - (sizes**2).sum() / rows)
    return float(within / between) if between > 0 else np.inf
