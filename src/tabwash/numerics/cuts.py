"""Where to cut a column into bins. Values have no gaps; a value equal to a cut goes to the bin above."""

import heapq

import numpy as np
from scipy.special import xlogy

# The k-means programme holds a square of this side. More places for a cut are slower, and hardly better.
K_MEANS_PLACES = 1000
# The most rounds of Lloyd's algorithm that mend what pooling the values cost.
POLISHING_ROUNDS = 100


def midpoints(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The cuts just below the sorted distinct values at `starts`."""
    below, above = values[starts - 1], values[starts]
    middle = below / 2 + above / 2
    return np.where(middle > below, middle, above)  # Neighbouring floats have nothing between them.


def class_counts(values: np.ndarray, labels: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and how often each class has each."""
    distinct, position = np.unique(values, return_inverse=True)
    counts = np.bincount(position * n_classes + labels, minlength=len(distinct) * n_classes)
    return distinct, counts.reshape(-1, n_classes)


def equal_frequency_cuts(values: np.ndarray, bins: int) -> np.ndarray:
    """At most `bins` bins of like size. A value that would fill a bin by itself gets one."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= bins:
        return midpoints(distinct, np.arange(1, len(distinct)))
    edges = {0, len(distinct)}
    heavy = np.flatnonzero(counts * bins >= len(values))
    for tie in heavy[np.argsort(-counts[heavy], kind="stable")]:
        if len(wider := edges | {tie, tie + 1}) <= bins + 1:
            edges = wider
    bounds = np.array(sorted(edges))
    before = np.concatenate([[0], np.cumsum(counts)])
    sizes, room = np.diff(before[bounds]), np.diff(bounds)
    shares = np.ones(len(sizes), dtype=int)
    for _ in range(bins - len(sizes)):  # Each further bin goes to the stretch whose bins are fullest.
        shares[np.argmax(np.where(shares < room, sizes / shares, 0))] += 1
    starts = []
    for start, end, share in zip(bounds[:-1], bounds[1:], shares, strict=True):
        for left in range(share, 0, -1):
            starts.append(start)
            goal = before[start] + (before[end] - before[start]) / left
            above = np.searchsorted(before, goal)
            nearest = above - (goal - before[above - 1] < before[above] - goal)
            start = min(max(nearest, start + 1), end - left + 1)
    return midpoints(distinct, np.array(starts[1:], dtype=int))


def k_means_cuts(values: np.ndarray, bins: int) -> np.ndarray:
    """Halfway between the centres of the clusters with the least sum of squares."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= bins:
        return midpoints(distinct, np.arange(1, len(distinct)))
    centre, unit = np.median(distinct), np.ptp(distinct)
    z = (distinct - centre) / unit
    sizes, sums = (np.concatenate([[0], np.cumsum(part)]) for part in (counts, counts * z))
    places = np.arange(len(z) + 1)
    if len(z) > K_MEANS_PLACES:  # Half by rank for the dense parts, half by value for the tails.
        even = np.linspace(0, 1, K_MEANS_PLACES // 2)
        places = np.union1d((even * len(z)).astype(int), np.searchsorted(z, z[0] + even[:-1]))
    # The sum of squares is a constant less sum ** 2 / size over the clusters. worth[i, j] spans places i to j.
    span_sizes, span_sums = (part[places] - part[places][:, None] for part in (sizes, sums))
    worth = np.where(span_sizes > 0, span_sums**2 / np.maximum(span_sizes, 1), -np.inf)
    best, choices = worth[0], []
    for _ in range(bins - 1):
        totals = best[:, None] + worth
        best = totals.max(axis=0)
        choices.append(totals.argmax(axis=0))
    path = [len(places) - 1]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    bounds = places[[0, *path[::-1]]]
    for _ in range(POLISHING_ROUNDS):  # Lloyd's rounds, which leave an exact solution as it is.
        means = np.diff(sums[bounds]) / np.diff(sizes[bounds])
        cuts = (means[:-1] + means[1:]) / 2
        moved = np.unique([0, *np.searchsorted(z, cuts), len(z)])
        if len(moved) < len(bounds) or (moved == bounds).all():
            break
        bounds = moved
    return np.array([float(f"{cut:.15g}") for cut in centre + unit * cuts])


def entropy_cuts(
    distinct: np.ndarray, counts: np.ndarray, most_bins: int, least_gain: float, least_size: int, mdl: bool
) -> np.ndarray:
    """Split top-down, the split that removes most entropy first. `least_gain` is in bits per row split."""
    before = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)]).T.copy()
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, end: int) -> None:
        whole = before[:, [end]] - before[:, [start]]
        left = before[:, start + 1 : end] - before[:, [start]]
        size, left_sizes = whole.sum(), left.sum(axis=0)
        saved = _bits(whole) - _bits(left) - _bits(whole - left)
        saved[np.minimum(left_sizes, size - left_sizes) < least_size] = -np.inf
        noise = 1e-12 * size
        if not len(saved) or saved.max() <= noise:
            return
        best = int(np.argmax(saved >= saved.max() - noise))
        price = _description_length(left[:, [best]], whole - left[:, [best]]) if mdl else 0.0
        if saved[best] > price and saved[best] >= least_gain * size:
            heapq.heappush(waiting, (-saved[best], start, start + 1 + best, end))

    starts: list[int] = []
    consider(0, len(distinct))
    while waiting and len(starts) + 1 < most_bins:
        _, start, split, end = heapq.heappop(waiting)
        starts.append(split)
        consider(start, split)
        consider(split, end)
    return midpoints(distinct, np.array(sorted(starts), dtype=int))


def _bits(counts: np.ndarray) -> np.ndarray:
    """Size times entropy, for each column of class counts."""
    sizes = counts.sum(axis=0)
    return (xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=0)) / np.log(2)


def _description_length(left: np.ndarray, right: np.ndarray) -> float:
    """The bits that a split must save to pay for itself (Fayyad and Irani 1993, theorem 3)."""
    parts = np.hstack([left + right, left, right])
    classes, sizes = np.count_nonzero(parts, axis=0), parts.sum(axis=0)
    whole, below, above = classes * _bits(parts) / sizes
    return float(np.log2(sizes[0] - 1) + np.log2(3.0 ** classes[0] - 2) - (whole - below - above))
