"""Categories as hints: each label becomes a few numbers that sum up the rows that carry it."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.detect.cells.robust_scaler import FEWEST_CASES
from tabwash.numerics import robust

# More of either explains a little more, and slows every row.
MOST_CATEGORIES = 4
MOST_DIRECTIONS = 4
# The variance, in standardised columns and beyond chance, that a direction must explain.
LEAST_EXPLAINED = 0.04


class CategoryEmbedding(Record):
    # The category's position among those offered.
    source: int
    # (labels + 2, directions). The last two rows, for a new label and for a gap, may be NaN like a rare label's.
    places: np.ndarray

    def __post_init__(self) -> None:
        insist(self.places.ndim == 2 and self.source >= 0, "a hint's shape")


def fit_hints(points: np.ndarray, codes: list[np.ndarray], sizes: list[int]) -> list[CategoryEmbedding]:
    """The most telling categories. Codes run from -1, a gap, to the number of labels, any other label."""
    left = np.clip(np.nan_to_num(points), -3, 3)
    left -= left.mean(axis=0)
    hints = []
    gains = dict.fromkeys(range(len(codes)), np.inf)
    for _ in range(min(MOST_CATEGORIES, len(points) // 30)):
        gains = {source: _explained(left, codes[source], sizes[source])[0] for source in gains}
        gains = {source: gain for source, gain in gains.items() if gain > LEAST_EXPLAINED}
        if not gains:
            break
        source = max(gains, key=gains.__getitem__)
        del gains[source]
        left -= np.nan_to_num(_explained(left, codes[source], sizes[source])[1][codes[source]])
        means = _median_rows(points, codes[source], sizes[source])
        by_row = np.clip(np.nan_to_num(means[codes[source]]), -6, 6)
        variances, directions = np.linalg.eigh(by_row.T @ by_row / len(by_row))
        count = int(np.clip((variances > LEAST_EXPLAINED / 4).sum(), 1, MOST_DIRECTIONS))
        hints.append(CategoryEmbedding(source, means @ directions[:, -count:] / np.sqrt(variances[-count:] + 1e-9)))
    return hints


def _median_rows(points: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    slots, middles = codes % (size + 2), np.full((size + 2, points.shape[1]), np.nan)
    for slot in np.flatnonzero(np.bincount(slots) >= FEWEST_CASES):
        if slot != size:
            middles[slot] = np.nan_to_num(robust.medians(points[slots == slot].T))
    return middles


def _explained(points: np.ndarray, codes: np.ndarray, size: int) -> tuple[float, np.ndarray]:
    """The variance between labels beyond chance, and each label's mean row."""
    slots = codes % (size + 2)
    counts = np.bincount(slots, minlength=size + 2)
    sums = np.column_stack([np.bincount(slots, column, minlength=size + 2) for column in points.T])
    known = counts >= FEWEST_CASES
    known[size] = False
    means = np.where(known[:, None], sums / np.maximum(counts, 1)[:, None], np.nan)
    between = np.nansum(means * sums) - 1.5 * known.sum() * (points * points).mean(axis=0).sum()
    return float(between / len(points)), means
