"""Microaggregation (Domingo-Ferrer and Mateo-Sanz 2002): averages of a few like rows, to be stored in their place."""

import numpy as np

# The fewest rows behind an average that a default fitted file holds.
GROUP_ROWS = 5


def partition(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint groups of five or a few more near points, by a k-d tree: the rows in order, and each group's start."""
    count = max(len(points) // GROUP_ROWS, 1)
    edges, order, nodes = np.arange(count + 1) * len(points) // count, np.arange(len(points)), np.array([0, count])
    points = np.clip(points, -1e9, 1e9).astype(np.float32)
    while points.size and len(nodes) <= count:
        starts, sizes, placed = edges[nodes[:-1]], np.diff(edges[nodes]), points[order]
        scatter = np.add.reduceat(placed * placed, starts) - np.add.reduceat(placed, starts) ** 2 / sizes[:, None]
        node = np.repeat(np.arange(len(sizes)), sizes)
        keys = placed[np.arange(len(order)), scatter.argmax(axis=1)[node]].astype(np.float64)
        order = order[np.argsort(node * (np.ptp(keys) + 1) + keys, kind="stable")]
        nodes = np.union1d(nodes, (nodes[:-1] + nodes[1:]) // 2)
    return order, edges[:-1]


def group_means(points: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(points[order], starts) / np.diff(starts, append=len(order))[:, None]


def stand_ins(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of these rows, the mean of five near points. The groups are disjoint, so none can be solved for.

    A row gathers its nearest free points, as in MDAV, unless an earlier group's mean is nearer than theirs.
    """
    if len(points) < GROUP_ROWS:
        return np.tile(points.mean(axis=0), (len(rows), 1))
    points, taken = np.clip(points, -1e15, 1e15), np.zeros(len(points))
    squares = (points * points).sum(axis=1) - 2 * points[rows] @ points.T
    means, count, chosen = np.empty((len(rows), points.shape[1])), 0, []
    for row, apart in zip(rows, squares, strict=True):
        group = np.argpartition(apart + taken, GROUP_ROWS - 1)[:GROUP_ROWS]
        means[count] = np.inf if taken[group].any() else points[group].sum(axis=0) / GROUP_ROWS
        chosen.append(int(((means[: count + 1] - points[row]) ** 2).sum(axis=1).argmin()))
        if chosen[-1] == count:
            taken[group], count = np.inf, count + 1
    return means[chosen]


def averaged_by_rank(values: np.ndarray) -> np.ndarray:
    """Individual ranking: each value replaced by the trimmed mean of the five or so that stand beside it in order."""
    if len(values) < GROUP_ROWS:
        return np.full(len(values), values.mean())
    count, order = len(values) // GROUP_ROWS, np.argsort(values)
    edges, ordered = np.arange(count + 1) * len(values) // count, values[order]
    inner = np.ones(len(values), dtype=bool)
    inner[edges[:-1]] = inner[edges[1:] - 1] = False
    means, result = np.add.reduceat(ordered * inner, edges[:-1]) / (np.diff(edges) - 2), np.empty(len(values))
    result[order] = np.repeat(means, np.diff(edges))
    return result
