"""Stochastic outlier selection (Janssens, Huszár, Postma and van den Herik, TiCC TR 2012-001).

Each row binds to the others with probabilities that fall off as exp(-beta * dissimilarity). A row is an
outlier if none binds to it. Pairs stream by in batches, and each row looks only as far as its own beta lets
it see, so memory is linear while the result is that of the full matrix.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.records import Record, insist
from tabwash.core.sampling import stride
from tabwash.numerics.compiled import in_chunks
from tabwash.numerics.neighbours import Pairs, ReferenceSet, Search
from tabwash.numerics.neighbours.search import PAIRS

# Affinities under exp(-CUT_OFF) of a row's largest are dropped. More costs time and changes the ninth digit.
CUT_OFF = 23.0
# Where ties alone exceed the perplexity, beta would be infinite. This much parts all but rounding errors.
SHARPEST = 1e7
# How close each row's entropy must come to that of the perplexity. Closer takes more rounds.
ENTROPY_TOLERANCE = 1e-8
# In log beta, and rounds enough to cross any range of scales.
LONGEST_STEP = 3.0
MOST_ROUNDS = 200
# Pairs that take some minutes. With many columns each row sees most others, and no cut-off helps.
MOST_PAIRS = 4e9
# Rows whose pairs are counted, to estimate that number.
PROBED_ROWS = 200
# Logarithms are added as whole multiples of this, so that their order changes nothing.
QUANTUM = 2.0**-42


class Rows(Protocol):
    """The fitted rows, as far as their distances go."""

    @property
    def counts(self) -> np.ndarray: ...

    def visit(self, use: Callable[[Pairs], Any], k: int | None, radius: np.ndarray | float) -> None:
        """Each fitted row with its k nearest targets, or with all within its radius."""

    def twins(self) -> np.ndarray:
        """For each target, the fitted row that it equals, or -1."""


class PointRows:
    def __init__(self, cloud: ReferenceSet, targets: np.ndarray, n_jobs: int | None) -> None:
        self.counts, self.cloud, self.targets, self.n_jobs = cloud.counts, cloud, targets, n_jobs

    def visit(self, use: Callable[[Pairs], Any], k: int | None, radius: np.ndarray | float) -> None:
        own = self.targets is self.cloud.points
        search = self.cloud.search(self.n_jobs) if own else Search(self.targets, n_jobs=self.n_jobs)
        search.visit(self.cloud.points, use, k, radius)

    def twins(self) -> np.ndarray:
        return self.cloud.search(self.n_jobs).nearest(self.targets, 1, radius=0.0)[1][:, 0]


class MatrixRows:
    """From a matrix with a line for each target and a column for each fitted row."""

    def __init__(self, matrix: np.ndarray, n_jobs: int | None) -> None:
        self.counts, self.matrix, self.n_jobs = np.ones(matrix.shape[1], dtype=int), matrix, n_jobs

    def visit(self, use: Callable[[Pairs], Any], k: int | None, radius: np.ndarray | float) -> None:
        def batch(start: int, stop: int) -> None:
            lines, limits = self.matrix.T[start:stop], np.broadcast_to(radius, len(self.counts))[start:stop]
            if k is not None and k < lines.shape[1]:
                limits = np.partition(lines, k - 1, axis=1)[:, k - 1]
            near = lines <= limits[:, None]
            use(Pairs(np.arange(start, stop), near.sum(axis=1), near.nonzero()[1], lines[near]))

        in_chunks(batch, len(self.counts), PAIRS // (len(self.matrix) + 1) + 1, self.n_jobs)

    def twins(self) -> np.ndarray:
        return np.where(self.matrix.min(axis=1) == 0, self.matrix.argmin(axis=1), -1)


class Affinities(Record):
    """Row j binds to a dissimilarity d with the probability exp(-beta[j] * (d - nearest[j]) - log_total[j])."""

    power: int  # dissimilarity is distance to this power
    beta: np.ndarray
    nearest: np.ndarray
    log_total: np.ndarray
    reach: np.ndarray  # the distance at which the cut-off falls

    def __post_init__(self) -> None:
        shapes = {field.shape for field in (self.beta, self.nearest, self.log_total, self.reach)}
        insist(self.power in (1, 2) and len(shapes) == self.beta.ndim == 1, "the binding probabilities")

    @classmethod
    def fit(cls, rows: Rows, perplexity: float, power: int, grain: float) -> tuple["Affinities", np.ndarray]:
        """The bindings, and each fitted row's outlier probability. The targets must be the fitted rows.

        A row whose copies alone exceed the perplexity binds over the distance `grain`.
        """
        size = len(rows.counts)
        model = cls(power, np.full(size, np.nan), np.zeros(size), np.zeros(size), np.full(size, np.inf))
        unbound, themselves = _Product(size), np.arange(size)

        def calibrate(pairs: Pairs) -> None:
            model._calibrate(pairs, rows.counts, perplexity, grain)

        def calibrate_and_bind(pairs: Pairs) -> None:
            calibrate(pairs)
            pairs = pairs.only(pairs.distances <= pairs.each(model.reach[pairs.rows]))
            unbound.multiply(pairs.ids, model._log_unbound(pairs, rows.counts, themselves))

        # Further neighbours can only raise beta, so the nearest few bound how far a row must look.
        rows.visit(calibrate, math.ceil(4 * perplexity) + 4, np.inf)
        _refuse_if_endless(rows, model.reach)
        rows.visit(calibrate_and_bind, None, model.reach.copy())
        return model, unbound.value()

    def probabilities(self, rows: Rows) -> np.ndarray:
        """For each target, the probability that no fitted row binds to it."""
        insist(self.beta.shape == rows.counts.shape, "the binding probabilities")
        twins = rows.twins()
        unbound = _Product(len(twins))

        def bind(pairs: Pairs) -> None:
            unbound.multiply(pairs.ids, self._log_unbound(pairs, rows.counts, twins))

        rows.visit(bind, None, self.reach)
        return unbound.value()

    def _calibrate(self, pairs: Pairs, counts: np.ndarray, perplexity: float, grain: float) -> None:
        rows = pairs.rows
        weights = counts[pairs.ids] - (pairs.ids == pairs.each(rows)).astype(np.float64)
        excess = pairs.distances**self.power
        nearest = pairs.reduce(np.where(weights > 0, excess, np.inf), np.minimum)
        excess = np.maximum(excess - pairs.each(nearest), 0)
        piled = pairs.reduce(weights * (pairs.distances == 0)) >= perplexity
        finest = np.maximum(nearest, grain**self.power / SHARPEST**2)
        most = np.where(piled, grain**-self.power, SHARPEST / finest)
        with np.errstate(divide="ignore"):
            start = np.where(np.isnan(self.beta[rows]), 3 * pairs.sizes / pairs.reduce(excess), self.beta[rows])
        beta, total = _solve(pairs._replace(distances=excess), weights, np.log(perplexity), start, most)
        self.beta[rows], self.nearest[rows], self.log_total[rows] = beta, nearest, np.log(total)
        self.reach[rows] = np.minimum((nearest + CUT_OFF / beta) ** (1 / self.power), self.reach[rows])

    def _log_unbound(self, pairs: Pairs, counts: np.ndarray, twins: np.ndarray) -> np.ndarray:
        """For each pair, the log of the probability that no copy of the fitted row binds to the target."""
        rows, twin = pairs.rows, twins[pairs.ids]
        odds = (pairs.each(self.nearest[rows]) - pairs.distances**self.power) * pairs.each(self.beta[rows])
        odds = np.exp(np.minimum(odds - pairs.each(self.log_total[rows]), CUT_OFF))
        # A fitted row is in the total already, and a new one joins it.
        binds = np.minimum(odds / (1 + (twin < 0) * odds), 1 - QUANTUM)
        return np.log1p(-binds) * (pairs.each(counts[rows]) - (twin == pairs.each(rows)))


def _refuse_if_endless(rows: Rows, reach: np.ndarray) -> None:
    if len(reach) ** 2 <= MOST_PAIRS:
        return
    every, found = stride(len(reach), PROBED_ROWS), list[int]()
    # Nothing lies within a radius of NaN.
    radii = np.where(np.arange(len(reach)) % every, np.nan, reach)
    rows.visit(lambda pairs: found.append(len(pairs.ids)), None, radii)
    if (pairs := sum(found) * every) > MOST_PAIRS:
        raise InputError(
            f"SOS would have to weigh about {pairs:.0e} pairs of these {len(reach):,} rows; its limit is "
            f"{MOST_PAIRS:.0e}. Fit it on a sample or on fewer columns, or use detect.lof or detect.knn."
        )


def _solve(
    pairs: Pairs, weights: np.ndarray, entropy: float, start: np.ndarray, most: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's beta, up to `most`, that gives this entropy, and its total affinity.

    Newton's method on log beta, with a bisection wherever it leaves the bracket. Settled rows drop out.
    """
    beta, total = np.minimum(start, most), np.empty(len(start))
    low, high = np.zeros(len(start)), np.full(len(start), np.inf)
    pairs = pairs._replace(rows=np.arange(len(start)))
    for _ in range(MOST_ROUNDS):
        rows, tried = pairs.rows, beta[pairs.rows]
        exponents = np.minimum(pairs.distances * pairs.each(tried), 10 * CUT_OFF)
        terms = np.exp(-exponents) * weights
        total[rows] = sums = pairs.reduce(terms)
        terms *= exponents
        mean = pairs.reduce(terms) / sums
        variance = pairs.reduce(terms * exponents) / sums - mean**2
        surplus = np.log(sums) + mean - entropy
        going = (np.abs(surplus) > ENTROPY_TOLERANCE) & ((surplus < 0) | (tried < most[rows]))
        if not going.any():
            break
        low[rows], high[rows] = np.where(surplus > 0, tried, low[rows]), np.where(surplus > 0, high[rows], tried)
        guess = tried * np.exp(np.clip(surplus / np.maximum(variance, 1e-12), -LONGEST_STEP, LONGEST_STEP))
        guess = np.where(guess <= low[rows], np.sqrt(low[rows]) * np.sqrt(tried), guess)
        guess = np.where(guess >= high[rows], np.sqrt(high[rows]) * np.sqrt(tried), guess)
        beta[rows[going]] = np.minimum(guess, most[rows])[going]
        if pairs.sizes @ going < len(weights) / 2:
            pairs, weights = pairs.of(going), weights[pairs.each(going)]
    return beta, total


class _Product:
    """Products of probabilities, by target, to which threads may add factors in any order."""

    def __init__(self, size: int) -> None:
        self._quanta, self._lock = np.zeros(size), threading.Lock()

    def multiply(self, targets: np.ndarray, logarithms: np.ndarray) -> None:
        quanta = np.rint(logarithms / QUANTUM)
        with self._lock:
            np.add.at(self._quanta, targets, quanta)

    def value(self) -> np.ndarray:
        return np.exp(self._quanta * QUANTUM)
