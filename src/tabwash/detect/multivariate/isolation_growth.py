"""Growing isolation trees: all of them together, a level at a time, in NumPy."""

from collections.abc import Iterator

import numpy as np


def expected_path(size: np.ndarray) -> np.ndarray:
    """c(m): the mean depth at which a tree on m rows isolates one. c(1) = 0 and c(2) = 1."""
    rest = np.maximum(size - 1, 1)
    return np.where(size > 2, 2 * (np.log(rest) + np.euler_gamma) - 2 * rest / (rest + 1), size == 2)


def grow(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, limit: int, first: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield each level's tree, column, cut, child and path. `rows` and `columns` hold one line per tree."""
    tree = np.arange(len(rows))
    sizes = np.full(len(rows), rows.shape[1])
    rows = rows.ravel()  # kept in order of node
    for depth in range(limit + 1):
        column, low, high = _varying_column(values, rows, sizes, (sizes > 1) & (depth < limit), columns, tree, rng)
        split = low < high
        share = rng.random(len(sizes))
        # The clip keeps a row on each side even where low and high are neighbouring floats.
        cut = np.clip(low * (1 - share) + high * share, np.nextafter(low, np.inf), high)
        left = 2 * (np.cumsum(split) - 1)
        child = first + np.where(split, len(sizes) + left, np.arange(len(sizes)))
        yield tree, column, np.where(split, cut, np.nan), child, depth + expected_path(sizes)
        if not split.any():
            return
        first += len(sizes)
        rows = rows[np.repeat(split, sizes)]
        node = np.repeat(np.flatnonzero(split), sizes[split])
        below = left[node] + (values[rows, column[node]] >= cut[node])
        rows, sizes, tree = (rows[np.argsort(below, kind="stable")], np.bincount(below), np.repeat(tree[split], 2))


def _varying_column(
    values: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    pending: np.ndarray,
    columns: np.ndarray,
    tree: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pending node, a random column that varies in it, with its least and greatest value.

    One draw nearly always does. Where it is constant, more are drawn, and at last every column is tried.
    """
    column, low, high = np.zeros(len(sizes), dtype=np.intp), np.zeros(len(sizes)), np.zeros(len(sizes))
    width, draws = columns.shape[1], 1
    while (nodes := np.flatnonzero(pending)).size:
        if draws < width:
            tried = columns[tree[nodes, None], rng.integers(width, size=(len(nodes), draws))]
        else:
            tried = rng.permuted(columns[tree[nodes]], axis=1)
        cells = values[rows[np.repeat(pending, sizes), None], np.repeat(tried, sizes[nodes], axis=0)]
        starts = np.cumsum(sizes[nodes]) - sizes[nodes]
        least, greatest = np.minimum.reduceat(cells, starts), np.maximum.reduceat(cells, starts)
        chosen = np.arange(len(nodes)), (least < greatest).argmax(axis=1)
        column[nodes], low[nodes], high[nodes] = tried[chosen], least[chosen], greatest[chosen]
        pending = pending & (low == high) & (draws < width)
        draws *= 8
    return column, low, high
