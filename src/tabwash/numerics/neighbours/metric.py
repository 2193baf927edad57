"""What "near" means: a sum over columns of differences, plain or squared."""

from typing import NamedTuple

import numpy as np


class Metric(NamedTuple):
    nominal: np.ndarray  # per column: it holds whole-number codes, and any difference counts as 1
    squared: bool  # Euclidean if true, else Manhattan
    gaps: bool  # the mean over the columns that both rows have, instead of the sum

    @classmethod
    def of(cls, nominal: np.ndarray, squared: bool = True, gaps: bool = False) -> "Metric":
        """The fields in the one set of types that the kernel is compiled for."""
        return cls(np.array(nominal, dtype=bool), bool(squared), bool(gaps))

    @property
    def plain(self) -> bool:
        return self.squared and not self.gaps and not self.nominal.any()

    def between(self, queries: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The sum for each query and point, before any square root; NaN where they cannot be compared."""
        total = np.zeros((len(queries), len(points)))
        shared = np.zeros(total.shape if self.gaps else 0)
        for nominal, query, point in zip(self.nominal, queries.T, np.ascontiguousarray(points.T), strict=True):
            term = query[:, None] - point
            if nominal:
                term = np.sign(term)
            term = np.square(term, out=term) if self.squared else np.abs(term, out=term)
            if self.gaps:
                shared += term == term
                term = np.fmax(term, 0.0, out=term)
            total += term
        with np.errstate(invalid="ignore"):
            return total / shared if self.gaps else total

    def to_sum(self, distance: np.ndarray) -> np.ndarray:
        return np.square(distance) if self.squared else distance

    def to_distance(self, total: np.ndarray) -> np.ndarray:
        return np.sqrt(total, out=total) if self.squared else total
