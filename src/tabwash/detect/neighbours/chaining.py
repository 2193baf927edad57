"""Chains through a row's neighbours (Tang, Chen, Fu and Cheung, PAKDD 2002)."""

import numpy as np

from tabwash.numerics.neighbours import Nearest

# Floats in the neighbours' offsets or products at one time: 2 MB stays in the cache.
BATCH_FLOATS = 250_000


def chain(queries: np.ndarray, points: np.ndarray, near: Nearest) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the cost and the id of each link as its neighbours join it, nearest to the set first."""
    k = near.ids.shape[1]
    size = max(1, BATCH_FLOATS // (k * max(k, points.shape[1])))
    parts = (Nearest(*(field[start : start + size] for field in near)) for start in range(0, len(near.rows), size))
    costs, ids = zip(*(_prim(queries, points, part) for part in parts), strict=True)
    return np.concatenate(costs), np.concatenate(ids)


def average_chaining_distance(costs: np.ndarray) -> np.ndarray:
    """The links' weighted mean, in which the first counts k times as much as the last."""
    k = costs.shape[1]
    return (costs * np.arange(k, 0, -1)).sum(axis=1) * (2 / (k * (k + 1)))


def _prim(queries: np.ndarray, points: np.ndarray, near: Nearest) -> tuple[np.ndarray, np.ndarray]:
    rows, k = near.ids.shape
    gaps = np.square(near.distances)
    between = _between(points.take(near.ids, axis=0) - queries[near.rows, None], gaps).reshape(-1, k)
    first, joined = np.arange(rows) * k, np.zeros((rows, k))
    costs, order = np.empty((k, rows)), np.empty((k, rows), dtype=np.intp)
    for link in range(k):
        order[link] = chosen = first + gaps.argmin(axis=1)
        costs[link] = gaps.take(chosen)
        joined.put(chosen, np.inf)
        np.minimum(gaps, between.take(chosen, axis=0), out=gaps)
        np.maximum(gaps, joined, out=gaps)
    ids = near.ids.take(order)
    # A copy joins right after its twin, at a cost that rounding must not lift from zero.
    costs[1:][ids[1:] == ids[:-1]] = 0.0
    return np.sqrt(costs.T), ids.T


def _between(offsets: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Squared distances among each query's neighbours as one product: (a, |a|^2, 1) . (-2b, 1, |b|^2)."""
    rows, k, columns = offsets.shape
    left, right = np.empty((rows, k, columns + 2)), np.empty((rows, columns + 2, k))
    left[:, :, :-2], left[:, :, -2], left[:, :, -1] = offsets, squares, 1.0
    right[:, :-2], right[:, -2], right[:, -1] = -2 * offsets.swapaxes(1, 2), 1.0, squares
    return left @ right
