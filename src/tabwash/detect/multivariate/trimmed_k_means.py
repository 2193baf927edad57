"""k-means that far points do not disturb, and the choice of k."""

import numpy as np
from scipy.spatial.distance import cdist

from tabwash.core.progress import track
from tabwash.detect.bases.fences import upper_fence

# Runs from different seeds, and the most rounds in each. More of either finds a better optimum, slowly.
STARTS, ROUNDS = 3, 50
# Rounds of setting far points and tiny clusters aside. Each one refits.
TRIMMINGS = 4
# Rows whose mutual distances give the silhouette, to about 0.01.
SILHOUETTE_ROWS = 600
# Under this silhouette no structure is found (Kaufman and Rousseeuw 1990), and one cluster will do.
LEAST_SILHOUETTE = 0.25


def nearest_centre(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, and its distance from that centre."""
    # About the centres' mean, so that large offsets cost no precision.
    origin = centres.mean(axis=0)
    shifted = centres - origin
    labels = ((shifted**2).sum(axis=1) - 2 * (points - origin) @ shifted.T).argmin(axis=1)
    offsets = points - centres[labels]
    return labels, np.sqrt(np.einsum("rc,rc->r", offsets, offsets))


def k_means(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The best centres of several runs of Lloyd's algorithm; fewer than k if fewer points differ."""
    runs = [_lloyd(points, _seeds(points, k, rng)) for _ in range(STARTS if k > 1 else 1)]
    return min(runs, key=lambda centres: (nearest_centre(points, centres)[1] ** 2).sum())


def trimmed_k_means(
    points: np.ndarray, k: int, least_distance: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Centres fitted without the far points and the clusters too small to count, and the points that did count."""
    # A fifth of an even share, and never over 5% of the rows: anything larger is a real cluster.
    least_size = max(2, len(points) / max(5 * k, 20))
    kept = np.ones(len(points), dtype=bool)
    centres = k_means(points, k, rng)
    for _ in range(TRIMMINGS):
        labels, distances = nearest_centre(points, centres)
        real = np.bincount(labels[kept], minlength=len(centres)) >= least_size
        if not real.any():
            break
        distances = distances if real.all() else nearest_centre(points, centres[real])[1]
        near = kept & (distances <= upper_fence(distances, least=least_distance))
        if near.sum() == kept.sum():
            break
        kept = near
        centres = _lloyd(points[kept], centres) if real.all() else k_means(points[kept], k, rng)
    return centres, kept


def k_curve(points: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of k, the mean silhouette (Rousseeuw 1987) and the share of the squared error that is left."""
    sample = points[rng.permutation(len(points))[:SILHOUETTE_ROWS]]
    between, total = cdist(sample, sample), ((points - points.mean(axis=0)) ** 2).sum()
    curve = [(1, 0.0, 1.0)]
    for k in track(range(2, min(most, len(points) // 2) + 1), "Choosing k"):
        centres = k_means(points, k, rng)
        if len(centres) < k:
            break
        error = (nearest_centre(points, centres)[1] ** 2).sum()
        curve.append((k, silhouette(between, nearest_centre(sample, centres)[0]), error / total))
    return np.array(curve)


def best_k(curve: np.ndarray) -> int:
    k, score, _ = curve[curve[:, 1].argmax()]
    return int(k) if score >= LEAST_SILHOUETTE else 1


def silhouette(between: np.ndarray, labels: np.ndarray) -> float:
    members = labels[:, None] == np.unique(labels)
    if members.shape[1] < 2:
        return 0.0
    sums, sizes = between @ members, members.sum(axis=0)
    company = members @ sizes - 1
    own, other = sums[members] / np.maximum(company, 1), np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.where(company > 0, (other - own) / np.maximum(own, other), 0).mean())


def _seeds(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    seeds = [points[rng.integers(len(points))]]
    squares = cdist(seeds, points, "sqeuclidean")[0]
    while len(seeds) < k and squares.any():
        tried = points[rng.choice(len(points), 2 + int(np.log(k)), p=squares / squares.sum())]
        after = np.minimum(squares, cdist(tried, points, "sqeuclidean"))
        best = after.sum(axis=1).argmin()
        seeds.append(tried[best])
        squares = after[best]
    return np.array(seeds)


def _lloyd(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    for _ in range(ROUNDS):
        members = np.unique(labels := nearest_centre(points, centres)[0])[:, None] == labels
        before, centres = centres, members @ points / members.sum(axis=1, keepdims=True)
        if np.array_equal(before, centres):
            break
    return centres
