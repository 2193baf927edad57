"""Gaps filled from the nearest rows, compared on the columns that both have (Troyanskaya et al. 2001)."""

from typing import NamedTuple

import numpy as np

from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.pairs import Pairs
from tabwash.numerics.neighbours.search import Search

# Rows fetched beyond twice the donors needed, since some lack the column. Too few means a second search.
SPARE = 6
# The same for a single donor that must have every missing column.
SPARE_FOR_ONE = 24


class Rows(NamedTuple):
    """Values with NaN for gaps and codes for labels, and the same rows as the metric takes them."""

    values: np.ndarray
    points: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.values[rows], self.points[rows])


class Donors:
    def __init__(self, rows: Rows, labelled: np.ndarray, metric: Metric, n_jobs: int | None) -> None:
        self.values, self.points = rows
        self.labelled, self.metric, self.n_jobs = labelled, metric, n_jobs
        self.known = np.ascontiguousarray(~np.isnan(self.values).T)

    def wanted(self, values: np.ndarray) -> np.ndarray:
        """The gaps for which there is a donor."""
        return np.isnan(values) & self.known.any(axis=1)

    def average(self, queries: Rows, k: int, weighted: bool) -> np.ndarray:
        """Each gap's mean, or vote, of the k nearest rows that have its column. NaN where none compares."""
        fills, wanted = np.full(queries.values.shape, np.nan), self.wanted(queries.values)
        k = min(k, len(self.points))
        width = 2 * k + SPARE

        def use(pairs: Pairs) -> None:
            distances, ids = pairs.table(pairs.distances, width, np.inf), pairs.table(pairs.ids, width, -1)
            for column in np.flatnonzero(wanted[pairs.rows].any(axis=0)).tolist():
                has = self.known[column][ids] & (ids >= 0)
                enough = (has.sum(axis=1) >= k) | (pairs.sizes < width) | (width >= len(self.points))
                lines = np.flatnonzero(wanted[pairs.rows, column] & enough)
                first = lines[:, None], np.argsort(~has[lines], axis=1, kind="stable")[:, :k]
                near = np.where(has[first], distances[first], np.inf)
                fills[pairs.rows[lines], column] = self._combine(column, near, ids[first], weighted)
                wanted[pairs.rows[lines], column] = False

        Search(self.points, self.metric, self.n_jobs).visit(queries.points, use, width)
        for column in np.flatnonzero(wanted.any(axis=0)).tolist():
            rows = wanted[:, column]
            near, ids = self._nearest_among(np.flatnonzero(self.known[column]), queries.points[rows], k)
            fills[rows, column] = self._combine(column, near, ids, weighted)
        return fills

    def closest(self, queries: Rows) -> np.ndarray:
        """For each query, the nearest row that has all its missing columns; -1 if none compares."""
        donors, wanted = np.full(len(queries.values), -1), self.wanted(queries.values)
        has, needs = np.packbits(self.known.T, axis=1), np.packbits(wanted, axis=1)

        def use(pairs: Pairs) -> None:
            covers = ~(needs[pairs.each(pairs.rows)] & ~has[pairs.ids]).any(axis=1)
            pairs = pairs.only(covers)
            donors[pairs.rows[pairs.sizes > 0]] = pairs.ids[pairs.starts[pairs.sizes > 0]]

        Search(self.points, self.metric, self.n_jobs).visit(queries.points, use, SPARE_FOR_ONE)
        patterns: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(donors < 0).tolist():
            patterns.setdefault(needs[row].tobytes(), []).append(row)
        by_column = np.packbits(self.known, axis=1)
        for rows in patterns.values():
            covering = np.unpackbits(np.bitwise_and.reduce(by_column[wanted[rows[0]]]), count=len(self.points))
            if covering.any():
                donors[rows] = self._nearest_among(np.flatnonzero(covering), queries.points[rows], 1)[1][:, 0]
        return donors

    def typical(self) -> np.ndarray:
        """Each column's mean or commonest label; NaN where it has no values."""
        typical = np.full(len(self.known), np.nan)
        for column in np.flatnonzero(self.known.any(axis=1)):
            values = self.values[self.known[column], column]
            typical[column] = np.bincount(values.astype(int)).argmax() if self.labelled[column] else values.mean()
        return typical

    def _nearest_among(self, rows: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        distances, ids = Search(self.points[rows], self.metric, self.n_jobs).nearest(queries, k)
        return distances, np.where(ids < 0, -1, rows[ids])

    @np.errstate(divide="ignore", invalid="ignore")
    def _combine(self, column: int, distances: np.ndarray, ids: np.ndarray, weighted: bool) -> np.ndarray:
        """From lines of donors, nearest first. An infinite distance marks a donor that is not there."""
        present = distances < np.inf
        values, weights = np.where(present, self.values[ids, column], 0.0), present * 1.0
        if weighted:
            weights = np.where(distances[:, :1] == 0, distances == 0, 1 / distances)
        if self.labelled[column]:
            votes = np.column_stack([(weights * (values == own[:, None])).sum(axis=1) for own in values.T])
            fills = values[np.arange(len(values)), votes.argmax(axis=1)]
        else:
            # Taken from the nearest donor's value, so that equal donors give exactly theirs.
            fills = values[:, 0] + (weights * (values - values[:, :1])).sum(axis=1) / weights.sum(axis=1)
        return np.where(present[:, 0], fills, np.nan)
