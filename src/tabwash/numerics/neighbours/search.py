"""The one exact neighbour search. Small jobs compare all pairs in NumPy; large ones walk a tree."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from tabwash.core.progress import track
from tabwash.core.records import insist
from tabwash.numerics.compiled import in_chunks, thread_count
from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.order import LEAF, nearby_order
from tabwash.numerics.neighbours.pairs import TIE, Pairs
from tabwash.numerics.neighbours.tree import Tree, build, pack, roughen

Result = TypeVar("Result")

# Pairs times columns from which loading the kernel (about a second) repays itself.
KERNEL_FROM = 30_000_000
# Choosing among a pair's distances costs NumPy about as much as this many columns.
CHOOSING = 8
# Pairs held at once: more saves Python calls, and fewer stay in the cache.
PAIRS = 100_000
# Queries in one thread's turn, and turns of each thread between reports of progress.
TURN = 64 * LEAF
TURNS = 16


class Search:
    """Finds the points nearest to queries. A query's answer never depends on the other queries.

    >>> Search(np.array([[0.0], [1.0], [5.0]])).nearest(np.array([[4.0]]), k=2)
    (array([[1., 3.]]), array([[2, 1]]))
    """

    def __init__(self, points: np.ndarray, metric: Metric | None = None, n_jobs: int | None = None) -> None:
        self.points = np.ascontiguousarray(points, dtype=np.float64)
        self.metric = Metric.of(np.zeros(points.shape[1])) if metric is None else metric
        self.n_jobs = n_jobs
        self._given = points
        self._tree: Tree | None = None

    def nearest(self, queries: np.ndarray, k: int, radius: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """Distances and ids of each query's k nearest points, nearest first and ties by id.

        Where fewer than k lie within the radius, the rest have the distance inf and the id -1.
        """
        distances, ids = np.empty((len(queries), k)), np.empty((len(queries), k), dtype=np.intp)

        def write(pairs: Pairs) -> None:
            distances[pairs.rows] = pairs.table(pairs.distances, k, np.inf)
            ids[pairs.rows] = pairs.table(pairs.ids, k, -1)

        if k:
            self.visit(queries, write, k, radius)
        return distances, ids

    def visit(
        self,
        queries: np.ndarray,
        use: Callable[[Pairs], Result],
        k: int | None,
        radius: np.ndarray | float = np.inf,
        ties: bool = False,
    ) -> list[Result]:
        """Hand the queries' neighbours to `use`, in batches of bounded size, on threads and in no set order.

        They are the k nearest within each query's radius, sorted as by `nearest`, and with `ties` also any
        as near as the k-th. With k None they are all within the radius, unsorted.
        """
        insist(self.points.shape[1:] == queries.shape[1:] == self.metric.nominal.shape, "the searched columns")
        insist(k is None or k > 0, "the number of neighbours")
        limits = np.broadcast_to(self.metric.to_sum(np.asarray(radius, dtype=np.float64)), len(queries))
        tie = float(self.metric.to_sum(np.array(1 + TIE))) if ties else 0.0
        work = len(queries) * len(self.points) * (queries.shape[1] + CHOOSING)
        find = self._visit_compiled if work >= KERNEL_FROM and self.points.size and work else self._visit_numpy
        return find(queries, use, int(min(k or 0, len(self.points))), limits, tie)

    def _visit_numpy(
        self, queries: np.ndarray, use: Callable[[Pairs], Result], k: int, limits: np.ndarray, tie: float
    ) -> list[Result]:
        def batch(start: int, stop: int) -> Result:
            sums, limit = self.metric.between(queries[start:stop], self.points), limits[start:stop]
            if k:
                limit = np.fmin(np.partition(sums, k - 1, axis=1)[:, k - 1] * max(tie, 1), limit)
            row, ids = np.nonzero(sums <= limit[:, None])
            if k:
                ids = ids[np.lexsort((sums[row, ids], row))]
            sizes = np.bincount(row, minlength=stop - start)
            pairs = Pairs(np.arange(start, stop), sizes, ids, self.metric.to_distance(sums[row, ids]))
            return use(pairs.only(pairs.places < k) if k and not tie else pairs)

        return in_chunks(batch, len(queries), max(1, PAIRS // max(1, len(self.points))), n_jobs=1)

    def _visit_compiled(
        self, queries: np.ndarray, use: Callable[[Pairs], Result], k: int, limits: np.ndarray, tie: float
    ) -> list[Result]:
        from tabwash.numerics.neighbours import kernels

        tree = self._tree = self._tree or build(self.points, self.metric)
        if queries is self.points or queries is self._given:
            queries, order = self.points, tree.ids
        else:
            queries = np.ascontiguousarray(queries, dtype=np.float64)
            order = nearby_order(roughen(queries, tree.centre, tree.scale))

        def turn(rows: np.ndarray) -> list[Result]:
            packets = pack(tree, self.metric, queries.take(rows, axis=0), limits[rows])
            scratch, sizes = kernels.new_scratch(tree, k), np.empty(len(rows), dtype=np.int64)
            results, first, room = [], 0, PAIRS
            while first < len(rows):
                out = Pairs(rows, sizes, np.empty(room, dtype=np.int64), np.empty(room))
                done = slice(first, kernels.search(tree, self.metric, packets, first, tie, scratch, out))
                if used := slice(sizes[done].sum()) if done.stop > first else None:
                    distances = self.metric.to_distance(out.distances[used])
                    results.append(use(Pairs(rows[done], sizes[done], out.ids[used], distances)))
                first, room = done.stop, room if used else 4 * room
            return results

        def wave(rows: np.ndarray) -> list[list[Result]]:
            return in_chunks(lambda start, stop: turn(rows[start:stop]), len(rows), TURN, self.n_jobs)

        size = TURN * TURNS * thread_count(self.n_jobs)
        waves = track([order[start : start + size] for start in range(0, len(order), size)], "Finding neighbours")
        return [result for rows in waves for results in wave(rows) for result in results]
