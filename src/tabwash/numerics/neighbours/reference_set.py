"""Fitted rows as neighbours: each distinct row once, with its count, so that duplicates cost nothing.

A query skips one exact match. A fitted row is thus never its own neighbour, alone or in any batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.pairs import TIE, Pairs
from tabwash.numerics.neighbours.search import Search
from tabwash.numerics.robust import LARGEST, bounded, row_hashes


class Nearest(NamedTuple):
    """For the queries `rows`, lines of exactly k neighbours, nearest first. A repeated row's id repeats."""

    rows: np.ndarray
    distances: np.ndarray
    ids: np.ndarray


class Neighbourhoods(NamedTuple):
    """All points within each query's k-distance, and how many rows each stands for."""

    pairs: Pairs
    weights: np.ndarray
    k_distances: np.ndarray

    def mean(self, per_pair: np.ndarray) -> np.ndarray:
        return self.pairs.reduce(self.weights * per_pair) / self.pairs.reduce(self.weights)


class ReferenceSet(Record):
    points: np.ndarray
    counts: np.ndarray
    nominal: np.ndarray
    squared: bool

    def __post_init__(self) -> None:
        shaped = self.points.ndim == 2 and (*self.counts.shape, *self.nominal.shape) == self.points.shape
        insist(shaped and self.points.size and self.points.dtype == np.float64, "the shape of the fitted rows")
        insist(self.points.min() >= -LARGEST and self.points.max() <= LARGEST, "the fitted rows' values")
        insist(self.counts.dtype.kind == "i" and self.counts.min() > 0, "the fitted rows' counts")

    @classmethod
    def of(cls, points: np.ndarray, metric: Metric | None = None) -> tuple["ReferenceSet", np.ndarray]:
        """The set, whose order does not depend on the rows' order, and each row's id in it."""
        metric = metric or Metric.of(np.zeros(points.shape[1]))
        points = bounded(points, "C")
        order = np.argsort(points[:, 0])
        new = np.diff(points[order, 0], prepend=-np.inf) > 0
        if not new.all():
            order = np.argsort(row_hashes(points))
        points = points.take(order, axis=0)
        if not new.all():
            new[1:] = (points[1:] != points[:-1]).any(axis=1)
            points = points[new]
        ids = np.empty_like(order)
        ids[order] = np.cumsum(new) - 1
        return cls(points, np.bincount(ids), metric.nominal, metric.squared), ids

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    def search(self, n_jobs: int | None) -> Search:
        """The search is kept, and with it the tree, which is never saved."""
        search = vars(self).get("_search")
        if search is None or search.n_jobs != n_jobs:
            search = vars(self)["_search"] = Search(self.points, Metric.of(self.nominal, self.squared), n_jobs)
        return search

    def weights(self, pairs: Pairs) -> np.ndarray:
        """The rows that each pair stands for, the query itself apart."""
        return self.counts[pairs.ids] - pairs.matches

    def measure(
        self,
        queries: np.ndarray,
        k: int,
        how: Callable[[Nearest], np.ndarray],
        n_jobs: int | None,
        skip_copies: bool = False,
    ) -> np.ndarray:
        """One value per query from its k nearest rows, of which there must be enough."""
        insist(0 < k < self.rows, "the number of neighbours")
        values, width, distinct = np.empty(len(queries)), min(k + 1, len(self.points)), self.counts.max() == 1

        def use(pairs: Pairs) -> None:
            distances, ids = pairs.distances.reshape(-1, width), pairs.ids.reshape(-1, width)
            matched = distances[:, 0] == 0
            if distinct and matched.all():
                distances, ids = distances[:, 1:], ids[:, 1:]
            else:
                weights = self.counts[ids]
                weights[matched, 0] = 0 if skip_copies else weights[matched, 0] - 1
                taken = np.diff(np.minimum(weights.cumsum(axis=1), k), axis=1, prepend=0).ravel()
                distances, ids = distances.repeat(taken).reshape(-1, k), ids.repeat(taken).reshape(-1, k)
            values[pairs.rows] = how(Nearest(pairs.rows, distances, ids))

        self.search(n_jobs).visit(queries, use, k + 1)
        return values

    def measure_piles(
        self, piled: np.ndarray, k: int, how: Callable[[Nearest], np.ndarray], grain: float, n_jobs: int | None
    ) -> np.ndarray:
        """A length to stand in for the zero between copies, for the marked points; 0 for the others.

        It is measured on the k nearest different rows. Where there are too few of those it is the grain,
        and so it is at the least for a row with k copies.
        """
        lengths = np.zeros(len(self.points))
        measurable = piled & (self.rows - self.counts >= k)
        if measurable.any():
            lengths[measurable] = self.measure(self.points[measurable], k, how, n_jobs, skip_copies=True)
        return np.where(piled & (~measurable | (self.counts > k)), np.maximum(lengths, grain), lengths)

    def neighbourhoods(self, pairs: Pairs, k: int) -> Neighbourhoods:
        """From a search for k + 1 points and their ties."""
        weights = self.weights(pairs)
        total = np.cumsum(weights)
        before = (total - weights)[pairs.starts]
        k_distances = pairs.distances[np.searchsorted(total, before + k)]
        weights[pairs.distances > pairs.each(k_distances * (1 + TIE))] = 0
        return Neighbourhoods(pairs, weights, k_distances)

    def __getstate__(self) -> dict[str, object]:
        return self.as_dict()
