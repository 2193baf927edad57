"""Distances from every row to a few hundred anchors (Sugiyama and Borgwardt 2013)."""

import numpy as np

from tabwash.core.records import insist

# Pairs of a row and an anchor that are held at once, and so stay in the cache.
PAIRS = 65_536
# Coordinates are clipped here, so that sums of them and of their squares stay finite in float32.
FARTHEST = 1e15


def mean_nearest(numbers: np.ndarray, states: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The Manhattan distance to each draw's nearest anchor, averaged over (draws, anchors, columns).

    The columns are the numbers and then the states, each of which takes at most two values beside 0.
    """
    width = numbers.shape[1]
    insist(draws.ndim == 3 and draws.shape[2] == width + states.shape[1], "the anchors")
    anchors = draws.reshape(-1, draws.shape[2]).T.astype(np.float32, order="C")
    marks, costs = _state_costs(states, anchors[width:])
    columns = np.clip(numbers.T, -FARTHEST, FARTHEST).astype(np.float32, order="C")
    nearest, size = np.empty(len(numbers)), PAIRS // anchors.shape[1]
    for start in range(0, len(numbers), size):
        part = columns[:, start : start + size]
        sums, gaps = np.zeros((2, anchors.shape[1], part.shape[1]), dtype=np.float32)
        for at, values in zip(anchors[:width, :, None], part, strict=True):
            sums += np.abs(np.subtract(at, values, out=gaps), out=gaps)
        total = sums + costs.T @ marks[start : start + size].T if states.shape[1] else sums
        nearest[start : start + size] = total.reshape(*draws.shape[:2], -1).min(axis=1).mean(axis=0, dtype=np.float64)
    return nearest


def _state_costs(states: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two factors whose product is the distance, which is far quicker than a pass for each label."""
    high = states.max(axis=0, initial=0)
    between = (states > 0) & (states < high)
    mixed = np.flatnonzero(between.any(axis=0))
    levels = np.append(high, (states[:, mixed] * between[:, mixed]).max(axis=0, initial=0))
    anchors = anchors.astype(np.float64)
    theirs = np.vstack([anchors, anchors[mixed]])
    marks = np.hstack([states == high, between[:, mixed], np.ones((len(states), 1))])
    return marks, np.vstack([np.abs(levels[:, None] - theirs) - np.abs(theirs), np.abs(anchors).sum(axis=0)])


def kth_nearest(points: np.ndarray, anchors: np.ndarray, k: int) -> np.ndarray:
    """The Euclidean distance to the k-th nearest anchor. A gap adds nothing to it."""
    insist(anchors.shape[1:] == points.shape[1:] and 1 <= k <= len(anchors), "the anchors")
    known, anchors = ~np.isnan(points), np.clip(anchors, -FARTHEST, FARTHEST)
    points = np.where(known, np.clip(points, -FARTHEST, FARTHEST), 0)
    rows, terms = np.hstack([points, known]), np.hstack([-2 * anchors, anchors * anchors]).T
    squares, size = np.einsum("rc,rc->r", points, points), PAIRS // len(anchors)
    for start in range(0, len(points), size):
        pairs = rows[start : start + size] @ terms
        pairs.partition(k - 1, axis=1)
        squares[start : start + size] += pairs[:, k - 1]
    return np.sqrt(np.maximum(squares, 0))
