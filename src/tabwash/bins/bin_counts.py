"""A column's bins with their counts, and each bin's weight of evidence for a class."""

import numpy as np

from tabwash.core.records import Record, insist


class Bins(Record):
    """The last entry of `rows` and `totals` is the bin for gaps, so that its code, -1, finds it."""

    cuts: np.ndarray
    rows: np.ndarray
    # (bins, classes) counts; for an amount, the count and the sum; without a target, no columns.
    totals: np.ndarray

    def __post_init__(self) -> None:
        size = len(self.cuts) + 2
        insist(self.cuts.ndim == 1 and self.rows.shape == self.totals.shape[:-1] == (size,), "the bins' shapes")

    def evidence(self) -> tuple[np.ndarray, np.ndarray]:
        """Weight of evidence and information value by bin and class, each class against the rest.

        The weight is ln(the bin's share of the class / its share of the rest). Where a bin lacks one of the two,
        both get half a row, which keeps it finite. An empty bin is no evidence.
        """
        inside = self.totals
        rest = inside.sum(axis=1, keepdims=True) - inside
        half = 0.5 * ((inside == 0) | (rest == 0))
        shares = [(part + half) / np.maximum(part.sum(axis=0), 1) for part in (inside, rest)]
        weights = np.where(
            (inside + rest > 0) & inside.any(axis=0) & rest.any(axis=0), np.log(shares[0] / shares[1]), 0
        )
        return weights, (shares[0] - shares[1]) * weights
