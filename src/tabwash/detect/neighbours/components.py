"""Groups of points that are linked by short steps, found without listing every short step."""

import numpy as np

from tabwash.numerics.neighbours.search import Search

# Links per point in the first graph. More leave fewer groups to be joined by further searches.
FIRST_LINKS = 8


def components(points: np.ndarray, step: float, n_jobs: int | None = None) -> np.ndarray:
    """Each point's group, where points at most `step` apart are linked. Memory is linear at any density.

    Near neighbours give a first grouping. Any two groups then differ in some bit of their numbers, so for
    each bit, the points with it seek the nearest point without it. A round of all bits that joins nothing
    proves that no link is left.
    """
    everyone = np.arange(len(points))
    groups = _joined(everyone, everyone, everyone, _near(points, points, FIRST_LINKS, step, n_jobs))
    bit = 0
    while groups.max(initial=0) >> bit:
        has_bit = (groups >> bit) & 1 == 1
        seekers, sought = everyone[has_bit], everyone[~has_bit]
        found = _near(points[sought], points[seekers], 1, step, n_jobs)
        groups, bit = (_joined(groups, seekers, sought, found), 0) if (found >= 0).any() else (groups, bit + 1)
    return groups


def _near(points: np.ndarray, queries: np.ndarray, k: int, step: float, n_jobs: int | None) -> np.ndarray:
    return Search(points, n_jobs=n_jobs).nearest(queries, k, step)[1]


def _joined(groups: np.ndarray, seekers: np.ndarray, sought: np.ndarray, found: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph

    row, place = np.nonzero(found >= 0)
    links = (groups[seekers[row]], groups[sought[found[row, place]]])
    size = groups.max(initial=0) + 1
    graph = coo_array((np.ones(len(row), dtype=bool), links), shape=(size, size))
    return csgraph.connected_components(graph, directed=False)[1][groups]
