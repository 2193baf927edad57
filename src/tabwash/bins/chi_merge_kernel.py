"""ChiMerge (Kerber 1992) in n log n time: a tournament tree keeps the most alike neighbours on top."""

import numpy as np

from tabwash.numerics.compiled import kernel

# Statistics that are equal on paper differ by rounding. Compared on this grid, they tie, and the left wins.
TIE_GRID = 2.0**30


@kernel
def merge_intervals(counts: np.ndarray, threshold: float, most: int, floor: float, spared: float) -> np.ndarray:
    """The first row of each interval that is left. That row of `counts` (values by classes) gets its sums.

    The pair with the least chi-square is merged while that is within `threshold` or there are more than
    `most` intervals. Two neighbours that both have `spared` rows count as infinitely far apart.
    """
    n = len(counts)
    leaves = 1
    while leaves < n:
        leaves *= 2
    # A node holds the least statistic below it; leaf i is the pair of interval i and the one after it.
    tree = np.full(2 * leaves, np.inf)
    for left in range(n - 1):
        tree[leaves + left] = _chi_square(counts, left, left + 1, floor, spared)
    for node in range(leaves - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])
    before, after = np.arange(-1, n), np.arange(1, n + 1)
    alive = np.ones(n, np.bool_)
    for intervals in range(n, 1, -1):
        if tree[1] > threshold and intervals <= most:
            break
        node = 1
        while node < leaves:
            node = 2 * node + (tree[2 * node + 1] < tree[2 * node])
        left = node - leaves
        gone = after[left]
        for label in range(counts.shape[1]):
            counts[left, label] += counts[gone, label]
        alive[gone] = False
        after[left], before[after[gone]] = after[gone], left
        for changed in (gone, left, before[left]):
            if changed >= 0:
                paired = alive[changed] and after[changed] < n
                node = leaves + changed
                tree[node] = _chi_square(counts, changed, after[changed], floor, spared) if paired else np.inf
                while node > 1:
                    node //= 2
                    tree[node] = min(tree[2 * node], tree[2 * node + 1])
    return np.flatnonzero(alive)


@kernel
def _chi_square(counts: np.ndarray, left: int, right: int, floor: float, spared: float) -> float:
    left_size = right_size = statistic = 0.0
    for label in range(counts.shape[1]):
        left_size += counts[left, label]
        right_size += counts[right, label]
    if min(left_size, right_size) >= spared:
        return np.inf
    for label in range(counts.shape[1]):
        share = (counts[left, label] + counts[right, label]) / (left_size + right_size)
        if share > 0:
            for row, size in ((left, left_size), (right, right_size)):
                statistic += (counts[row, label] - share * size) ** 2 / max(share * size, floor)
    return np.rint(statistic * TIE_GRID) / TIE_GRID
