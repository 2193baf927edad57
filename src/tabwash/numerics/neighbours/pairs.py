"""Queries with their neighbours, of which each may have any number."""

from typing import NamedTuple

import numpy as np

# Distances this close, relatively, are equal but for rounding: 0.3 - 0.2 against 0.2 - 0.1.
TIE = 1e-9


class Pairs(NamedTuple):
    """`sizes[i]` consecutive entries of `ids` and `distances` belong to the query `rows[i]`."""

    rows: np.ndarray
    sizes: np.ndarray
    ids: np.ndarray
    distances: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def places(self) -> np.ndarray:
        """Each pair's position among those of its query."""
        return np.arange(len(self.ids)) - self.each(self.starts)

    @property
    def matches(self) -> np.ndarray:
        """Marks each query's first pair at distance zero, if it has one."""
        zero = self.distances == 0
        at = np.flatnonzero(zero)
        query = np.searchsorted(self.starts, at, side="right")
        zero[at[1:][query[1:] == query[:-1]]] = False
        return zero

    def each(self, per_row: np.ndarray) -> np.ndarray:
        """One value per query, repeated for its pairs."""
        return np.repeat(per_row, self.sizes)

    def reduce(self, per_pair: np.ndarray, how: np.ufunc = np.add) -> np.ndarray:
        """One value per query; 0 for a query without pairs."""
        result = np.zeros(len(self.rows))
        some = self.sizes > 0
        result[some] = how.reduceat(per_pair, self.starts[some])
        return result

    def only(self, kept: np.ndarray) -> "Pairs":
        """The same queries with the marked pairs."""
        return Pairs(self.rows, self.reduce(kept).astype(np.intp), self.ids[kept], self.distances[kept])

    def of(self, queries: np.ndarray) -> "Pairs":
        """The marked queries with all their pairs."""
        kept = self.each(queries)
        return Pairs(self.rows[queries], self.sizes[queries], self.ids[kept], self.distances[kept])

    def table(self, per_pair: np.ndarray, width: int, absent: float) -> np.ndarray:
        """One line per query, filled up with `absent`. No query may have more pairs than `width`."""
        if len(per_pair) == len(self.rows) * width:
            return per_pair.reshape(len(self.rows), width)
        lines = np.full((len(self.rows), width), absent, dtype=per_pair.dtype)
        lines[np.arange(width) < self.sizes[:, None]] = per_pair
        return lines
