"""A row's density against its neighbours' (Breunig, Kriegel, Ng and Sander, "LOF", SIGMOD 2000)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.neighbours import Pairs, ReferenceSet
from tabwash.numerics.neighbours.reference_set import Neighbourhoods

# Neighbourhoods are kept between passes unless ties have swollen them to this many times k.
KEPT_TIES = 4
# Rows this share of a grain apart are copies but for rounding.
ROUNDING = 1e-9

# From queries' and points' positions to the least distance at which each point is taken to have its neighbours.
LayerGap = Callable[[np.ndarray, np.ndarray], np.ndarray | float]


class LocalDensities(Record):
    """For each point of a cloud. The simple form takes plain distances where LOF takes reachability."""

    k: int
    simple: bool
    # LOF: the least distance at which the point is reached. Simple: the distance at which its copies count.
    floors: np.ndarray
    # The mean distance to the neighbourhood, which is the inverse of the density.
    distances: np.ndarray

    def __post_init__(self) -> None:
        insist(self.k > 0 and self.floors.shape == self.distances.shape, "the local densities")

    @classmethod
    def fit(
        cls, cloud: ReferenceSet, k: int, simple: bool, grain: float, gap: LayerGap, n_jobs: int | None
    ) -> tuple["LocalDensities", np.ndarray]:
        """The densities, and the factors of the cloud's own points."""
        k_distances = np.empty(len(cloud.points))

        def first_pass(pairs: Pairs) -> Neighbourhoods | np.ndarray:
            near = cloud.neighbourhoods(pairs, k)
            k_distances[pairs.rows] = near.k_distances
            return near if len(pairs.ids) <= KEPT_TIES * (k + 1) * len(pairs.rows) else pairs.rows

        batches = cloud.search(n_jobs).visit(cloud.points, first_pass, k + 1, ties=True)
        kept = [batch for batch in batches if isinstance(batch, Neighbourhoods)]
        swollen = np.concatenate([np.zeros(0, int), *(batch for batch in batches if isinstance(batch, np.ndarray))])

        def per_point(how: Callable[[Neighbourhoods], np.ndarray]) -> np.ndarray:
            values = np.empty(len(cloud.points))
            values[swollen] = _per_query(cloud, cloud.points[swollen], swollen, k, how, n_jobs)
            for near in kept:
                values[near.pairs.rows] = how(near)
            return values

        blurred = k_distances < ROUNDING * grain
        if simple:
            floors = cloud.measure_piles(cloud.counts > 1, k, lambda near: near.distances.mean(axis=1), grain, n_jobs)
        else:
            piles = cloud.measure_piles(cloud.counts > k, k, lambda near: near.distances[:, -1], grain, n_jobs)
            floors = np.maximum(k_distances, piles)
        floors[blurred] = np.maximum(floors[blurred], grain)
        model = cls(k, simple, floors, np.empty(len(floors)))
        model.distances[:] = per_point(model._mean_distance)
        return model, per_point(partial(model._factor, gap))

    def factors(self, cloud: ReferenceSet, queries: np.ndarray, gap: LayerGap, n_jobs: int | None) -> np.ndarray:
        insist(self.k < cloud.rows and self.floors.shape == cloud.counts.shape, "the local densities")
        return _per_query(cloud, queries, np.arange(len(queries)), self.k, partial(self._factor, gap), n_jobs)

    def _mean_distance(self, near: Neighbourhoods) -> np.ndarray:
        distances, floors = near.pairs.distances, self.floors[near.pairs.ids]
        if self.simple:
            floors = np.where(distances <= ROUNDING * floors, floors, 0.0)
        return near.mean(np.maximum(distances, floors))

    def _factor(self, gap: LayerGap, near: Neighbourhoods) -> np.ndarray:
        pairs = near.pairs
        sparseness = np.maximum(self.distances[pairs.ids], gap(pairs.each(pairs.rows), pairs.ids))
        return near.mean(1 / sparseness) * self._mean_distance(near)


def _per_query(
    cloud: ReferenceSet,
    queries: np.ndarray,
    names: np.ndarray,
    k: int,
    how: Callable[[Neighbourhoods], np.ndarray],
    n_jobs: int | None,
) -> np.ndarray:
    values = np.empty(len(queries))

    def use(pairs: Pairs) -> None:
        values[pairs.rows] = how(cloud.neighbourhoods(pairs._replace(rows=names[pairs.rows]), k))

    cloud.search(n_jobs).visit(queries, use, k + 1, ties=True)
    return values
