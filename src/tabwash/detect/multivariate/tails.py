"""Empirical tail probabilities of each column."""

import numpy as np

from tabwash.core.records import Record, insist


class Tails(Record):
    # (rows, columns), each column sorted.
    ordered: np.ndarray
    # Each column's longer side: -1, 0 or 1.
    skew: np.ndarray

    def __post_init__(self) -> None:
        insist(self.ordered.ndim == 2 and self.skew.shape == self.ordered.shape[1:], "the tails' shapes")

    def surprise(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """-log of the share of fitted values at or below, and at or above, each cell; half a row at least."""
        height = len(self.ordered)
        low, high = np.empty(matrix.shape, order="F"), np.empty(matrix.shape, order="F")
        for position, ordered in enumerate(self.ordered.T):
            ordered = np.ascontiguousarray(ordered)
            low[:, position] = np.searchsorted(ordered, matrix[:, position], side="right")
            high[:, position] = height - np.searchsorted(ordered, matrix[:, position], side="left")
        return -np.log(np.maximum(low, 0.5) / height), -np.log(np.maximum(high, 0.5) / height)


def fit_tails(matrix: np.ndarray) -> Tails:
    centred = matrix - matrix.mean(axis=0)
    return Tails(np.sort(matrix, axis=0), np.sign((centred * centred * centred).sum(axis=0)))
