"""Distances from every row to a few hundred rows drawn at random. A gap adds nothing to a distance.

NumPy serves few rows and a kernel many. Both add the same float32 terms in the same order, so they agree exactly.
"""

import numpy as np

from tabwash.core.records import insist
from tabwash.numerics.compiled import kernel

# Rows times anchors times columns from which loading the kernel (about a second) repays itself.
KERNEL_FROM = 150_000_000
# Rows that go through the kernel side by side, and pairs that NumPy holds at once.
LANES, PAIRS = 256, 100_000
# Coordinates are clipped here, so that the sum of their squares stays finite in float32.
FARTHEST = 1e15


def mean_nearest(points: np.ndarray, draws: np.ndarray, compiled: bool = False) -> np.ndarray:
    """The Manhattan distance to each draw's nearest anchor, averaged over (draws, anchors, columns)."""
    return _nearest(points, draws, 1, False, compiled).mean(axis=0, dtype=np.float64)


def kth_nearest(points: np.ndarray, anchors: np.ndarray, k: int, compiled: bool = False) -> np.ndarray:
    """The Euclidean distance to the k-th nearest anchor."""
    return np.sqrt(_nearest(points, anchors[None], k, True, compiled)[0], dtype=np.float64)


def _nearest(points: np.ndarray, draws: np.ndarray, k: int, squared: bool, compiled: bool) -> np.ndarray:
    insist(draws.ndim == 3 and draws.shape[2:] == points.shape[1:] and 1 <= k <= draws.shape[1], "the anchors")
    columns, draws = (np.clip(a, -FARTHEST, FARTHEST).astype(np.float32, order="C") for a in (points.T, draws))
    nearest = np.empty((len(draws), len(points)), dtype=np.float32)
    find = _find if compiled or len(points) * draws.size >= KERNEL_FROM else _find_numpy
    find(columns, draws, k, squared, nearest)
    return nearest


def _find_numpy(columns: np.ndarray, draws: np.ndarray, k: int, squared: bool, nearest: np.ndarray) -> None:
    size = max(1, PAIRS // (draws.shape[0] * draws.shape[1]))
    for start in range(0, nearest.shape[1], size):
        part = columns[:, start : start + size]
        sums = np.zeros((*draws.shape[:2], part.shape[1]), dtype=np.float32)
        for position, values in enumerate(part):
            gaps = draws[:, :, position, None] - values
            gaps[:, :, np.isnan(values)] = 0
            sums += np.square(gaps, out=gaps) if squared else np.abs(gaps, out=gaps)
        nearest[:, start : start + size] = sums.min(axis=1) if k == 1 else np.partition(sums, k - 1, axis=1)[:, k - 1]


@kernel
def _find(columns: np.ndarray, draws: np.ndarray, k: int, squared: bool, nearest: np.ndarray) -> None:
    width, height = columns.shape
    block, known = np.zeros((width, LANES), dtype=np.float32), np.zeros((width, LANES), dtype=np.float32)
    sums, least = np.empty(LANES, dtype=np.float32), np.empty((k, LANES), dtype=np.float32)
    for start in range(0, height, LANES):
        size = min(LANES, height - start)
        for column in range(width):
            for lane in range(size):
                value = columns[column, start + lane]
                block[column, lane], known[column, lane] = (value, 1) if value == value else (np.float32(0), 0)
        for draw in range(len(draws)):
            least[:] = np.inf
            for anchor in draws[draw]:
                sums[:] = 0
                for column in range(width):
                    at, values, weights = anchor[column], block[column], known[column]
                    for lane in range(LANES):
                        gap = (at - values[lane]) * weights[lane]
                        sums[lane] += gap * gap if squared else abs(gap)
                # An insertion without branches: each rank keeps the lesser and passes the greater on.
                for kept in least:
                    for lane in range(LANES):
                        kept[lane], sums[lane] = min(kept[lane], sums[lane]), max(kept[lane], sums[lane])
            for lane in range(size):
                nearest[draw, start + lane] = least[k - 1, lane]
