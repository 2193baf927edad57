"""The default row score. Five unlike views rank the rows; a flag needs a gap between a row and the rest."""

from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.detect.bases.attribution import CANDIDATES
from tabwash.detect.bases.fences import gap_fence
from tabwash.detect.multivariate.isolation import IsolationTrees
from tabwash.detect.multivariate.row_scaler import CoreGaussians, RowScaler, fit_blocks, fit_core, fit_shape
from tabwash.detect.multivariate.screening import Screen, fit_screen
from tabwash.detect.multivariate.subsample_distance import kth_nearest, mean_nearest
from tabwash.numerics import robust
from tabwash.numerics.microaggregation import stand_ins

# Anchors in a draw, each the mean of five like rows. More see finer structure, and hide groups of outliers.
DRAWS, DRAWN = 32, 8
# The weights of the forest, the draws and the three Gaussians.
VIEW_WEIGHTS = np.array([0.2, 0.4, 0.1, 0.1, 0.2])
# How far the oddest view prevails over the others: 0 is their mean, and much more their maximum.
PREVAILING = 1.5
# A flagged row whose views pool to this scores about 2. It places rows among other detectors' findings.
FLAGGED_POOL = 3.0
# Each column is seen twice: by its logarithm, which starts at this quantile of its sizes, and by its range,
# which counts as this many deviations.
LOG_FROM, RANGE_DEVIATIONS = 0.1, 5.0
# Where over this share of a column ties, its range counts as no more deviations than this, or every house with
# a pool would lead.
TIED_SHARE, TIED_DEVIATIONS = 0.9, 4.0
# In a column of many values, a zero is a state of its own and often stands for a gap. Where under this share
# of rows have it, it lies this many deviations from every other value.
ZERO_SHARE, ZERO_DEVIATIONS, MANY_VALUES = 0.4, 4.5, 12
# The second Gaussian is fitted on this share of the rows, the calmest of a first pass, with this ridge.
CALM_SHARE, CALM_RIDGE = 0.9, 0.001
# The oddest rows of that pass show which columns matter. Fewer point more sharply, and more by chance.
ODDEST_SHARE = 0.03
# A row is isolated when its third nearest of 256 anchors is far: a group of over 1% or so is company enough.
COMPANIONS, COMPANY = 256, 3
# For each kind of evidence, the spreads past the usual at which a flag can start. All exceed one step of a resolution.
LEAST_EXCESS, FEW_ROWS, SHRUNK = np.array([1.5, 3.0, 3.5]), 15, 4.0
# And the largest share of rows that it flags. Scattered rows may be many; a far group over 5% is a population.
LARGEST_SHARES = (1.0, 0.05, 0.05)
# The least spread of a view. Where nearly all rows score alike, a small difference stays small.
LEAST_VIEW_SPREADS = np.array([0.01, 0.05, 0.05, 0.05, 0.05])


class Rows(NamedTuple):
    # In the columns' own units, with NaN for gaps.
    numbers: np.ndarray
    # For the categories: an indicator for each label, and how rare each row's labels are.
    indicators: np.ndarray
    rarities: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(part[rows] for part in self))


class TwoScales(Record):
    """Each number by its logarithm, which tells sizes apart, and by its place in the range, which tells edges."""

    knees: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    # The columns in which a zero is a state.
    zeros: np.ndarray
    robust_spreads: np.ndarray

    def compressed(self, numbers: np.ndarray) -> np.ndarray:
        """Robust deviations with both tails drawn in, in which mild departures of many columns can add up."""
        return np.arcsinh((numbers - self.centres[len(self.knees) :]) / self.robust_spreads)

    def states(self, rows: Rows) -> np.ndarray:
        return np.hstack([ZERO_DEVIATIONS * (rows.numbers[:, self.zeros] == 0), rows.indicators])

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return (np.hstack([np.arcsinh(numbers / self.knees), numbers]) - self.centres) / self.spreads


class Views(Record):
    scales: TwoScales
    forest: IsolationTrees
    weights: np.ndarray
    draws: np.ndarray
    calm: CoreGaussians
    mild: CoreGaussians

    def measure(self, rows: Rows, distances: np.ndarray, isolation: np.ndarray | None = None) -> np.ndarray:
        """(rows, 5), from rows without gaps, their Mahalanobis distances and the forest's scores, if known."""
        twice = self.scales.forward(rows.numbers)
        if isolation is None:
            isolation = self.forest.score(np.hstack([twice, rows.rarities]), may_compile=False)
        nearest = mean_nearest(twice * self.weights[: twice.shape[1]], self.scales.states(rows), self.draws)
        calm, mild = self.calm.judge(twice)[0], self.mild.judge(self.scales.compressed(rows.numbers))[0]
        return np.column_stack([isolation, *np.log(0.1 + np.array([nearest, distances, calm, mild]))])


class Ensemble(Record):
    shape: RowScaler
    core: CoreGaussians
    views: Views
    view_middles: np.ndarray
    view_spreads: np.ndarray
    companions: np.ndarray
    # For each kind of evidence: the usual amount, and that past which a row is flagged.
    usual: np.ndarray
    fences: np.ndarray
    screen: Screen | None = None

    def __post_init__(self) -> None:
        insist(self.view_middles.shape == self.view_spreads.shape == VIEW_WEIGHTS.shape, "the ensemble's views")
        insist(self.usual.shape == self.fences.shape == (3,) and (self.usual < self.fences).all(), "the fences")

    def score(self, rows: Rows) -> np.ndarray:
        """Between 0 and 1 by the views' ranking, and above 1 past a fence."""
        shaped = self.shape.forward(rows.numbers)
        distances, filled = self.core.judge(shaped)
        if self.screen is None:
            return self._score_fully(rows, shaped, distances, filled)
        facts = _facts(rows, shaped, distances)
        estimates, doubtful = self.screen.estimate(filled, facts)
        scores = _ranking(estimates)
        if len(at := np.flatnonzero(doubtful | (facts[:2] > self.fences[1:, None]).any(axis=0))):
            scores[at] = self._score_fully(rows.take(at), shaped[at], distances[at], filled[at])
        return scores

    def hinges_on_one(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each row is within all fences once one of its numbers is hidden, of the few that fit least."""
        shaped, within = self.shape.forward(numbers), np.zeros(len(numbers), dtype=bool)
        misfits = np.nan_to_num(np.abs(shaped) + np.abs(shaped - self.core.expected(shaped)))
        for worst in np.argsort(-misfits, axis=1)[:, :CANDIDATES].T:
            rest = np.where(np.arange(shaped.shape[1]) == worst[:, None], np.nan, shaped)
            within |= (_evidence(rest, self.core.judge(rest)[0], self.companions) <= self.fences[:, None]).all(axis=0)
        return within

    def _score_fully(self, rows: Rows, shaped: np.ndarray, distances: np.ndarray, filled: np.ndarray) -> np.ndarray:
        measures = self.views.measure(_completed(rows, filled, self.shape), distances)
        return self.combine(measures, _evidence(shaped, distances, self.companions))

    def combine(self, measures: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        pooled = _pool(measures, self.view_middles, self.view_spreads)
        excess = ((evidence - self.usual[:, None]) / (self.fences - self.usual)[:, None]).max(axis=0)
        # Among flagged rows too the views rank better than the excess, which only tips the scale.
        past = 1 + np.exp(pooled - FLAGGED_POOL) * np.maximum(excess, 1) ** 0.2
        return np.where(excess > 1, past, _ranking(pooled))


def fit_ensemble(
    rows: Rows, resolutions: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[Ensemble, np.ndarray]:
    """Also gives the rows' scores. In scoring, about that share of all rows will get a full look."""
    height = len(rows.numbers)
    shape, steps = fit_shape(rows.numbers, resolutions)
    shaped = shape.forward(rows.numbers)
    core = fit_core(shaped, np.where(shape.tied, 1, steps**2) / 4)
    distances, filled = core.judge(shaped)
    views, measures = _fit_views(_completed(rows, filled, shape), distances, rng)
    middles, spreads = _standards(measures)
    companions = stand_ins(filled, rng.permutation(height)[:COMPANIONS])
    evidence = _evidence(shaped, distances, companions)
    # The spreads of a few rows are uncertain, so a gap among them must be wider.
    leasts = LEAST_EXCESS * (1 + FEW_ROWS / height)
    # The means that stand for a few rows lie well inside their cloud, and further from its edge.
    leasts[0] += SHRUNK / height**0.5
    # Where many columns move as one, an ordinary step along them is a long way in all.
    bulk = np.clip(companions, -3, 3)
    leasts[0] *= max(1, np.linalg.norm(bulk - bulk.mean(axis=0), 2) / len(bulk) ** 0.5 / 2) if bulk.size else 1
    fences = np.array([gap_fence(*rule) for rule in zip(evidence, leasts, LARGEST_SHARES, strict=True)])
    usual = np.quantile(evidence, 0.5, axis=1, method="lower")
    screen = None
    if share < 1:
        screen = fit_screen(filled, _facts(rows, shaped, distances), _pool(measures, middles, spreads), share)
    ensemble = Ensemble(shape, core, views, middles, spreads, companions, usual, fences, screen)
    return ensemble, ensemble.combine(measures, evidence)


def _ranking(pooled: np.ndarray) -> np.ndarray:
    return 0.5 + np.arctan(pooled) / np.pi


def _evidence(shaped: np.ndarray, distances: np.ndarray, companions: np.ndarray) -> np.ndarray:
    """(3, rows): the distance to other rows, the Mahalanobis distance, and the farthest single value."""
    isolation = kth_nearest(shaped, companions, min(COMPANY, len(companions) - 1))
    return np.array([isolation, distances, np.fmax.reduce(np.abs(shaped), axis=1, initial=0)])


def _facts(rows: Rows, shaped: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For the screen: the last two kinds of evidence, the sum of all departures, and the rarity of the labels."""
    sizes = np.fmax(np.abs(shaped), 0)
    return np.array([distances, sizes.max(axis=1, initial=0), sizes.sum(axis=1), rows.rarities.sum(axis=1)])


def _completed(rows: Rows, filled: np.ndarray, shape: RowScaler) -> Rows:
    """With the gaps as they were filled in the standardised rows."""
    gappy, numbers = np.flatnonzero(np.isnan(rows.numbers).any(axis=1)), np.array(rows.numbers)
    numbers[gappy] = np.where(np.isnan(numbers[gappy]), shape.inverse(filled[gappy]), numbers[gappy])
    return rows._replace(numbers=numbers)


def _fit_views(rows: Rows, distances: np.ndarray, rng: np.random.Generator) -> tuple[Views, np.ndarray]:
    """Also gives the rows' measures."""
    scales = _fit_scales(rows.numbers)
    twice = scales.forward(rows.numbers)
    forest = IsolationTrees.fit(np.hstack([twice, rows.rarities]), rng)
    points = np.hstack([twice, scales.states(rows)])
    draws = stand_ins(points, rng.integers(len(points), size=DRAWS * DRAWN)).reshape(DRAWS, DRAWN, -1)
    compressed = scales.compressed(rows.numbers)
    mild = fit_core(compressed, _floors(compressed))
    unweighted = Views(scales, forest, np.ones(points.shape[1]), draws, CoreGaussians([]), mild)
    first = unweighted.measure(rows, distances)
    order = np.argsort(_pool(first, *_standards(first)), kind="stable")
    oddest = order[-max(10, int(ODDEST_SHARE * len(order))) :]
    calm = fit_blocks(twice[order[: int(CALM_SHARE * len(order))]], _floors(twice), CALM_RIDGE)
    deviations = np.abs(twice - np.median(twice, axis=0)) + 0.05
    weights = np.ones(points.shape[1])
    graded = np.flatnonzero(~_two_valued(twice))
    weights[graded] = np.sqrt(deviations[oddest].mean(axis=0) / deviations.mean(axis=0))[graded]
    views = Views(scales, forest, weights, (draws * weights).astype(np.float32), calm, mild)
    return views, views.measure(rows, distances, isolation=first[:, 0])


def _fit_scales(numbers: np.ndarray) -> TwoScales:
    knees = np.array([np.quantile(sizes[sizes > 0], LOG_FROM) if sizes.any() else 1.0 for sizes in np.abs(numbers.T)])
    logs = np.arcsinh(numbers / knees)
    spreads = np.concatenate([logs.std(axis=0), np.ptp(numbers, axis=0) / RANGE_DEVIATIONS])
    both = np.hstack([logs, numbers])
    rare = _mostly_tied(both)
    spreads = np.where(rare, np.maximum(spreads, np.ptp(both, axis=0) / TIED_DEVIATIONS), spreads)
    # A yes-or-no column counts as a category does, however rare its yes.
    spreads = np.where(_two_valued(both), np.ptp(both, axis=0) * 2**0.5, spreads)
    zeros = np.array([0 < (v == 0).mean() < ZERO_SHARE and len(np.unique(v)) > MANY_VALUES for v in numbers.T], bool)
    robust_spreads = np.array([robust.spread(values, 0.0) for values in numbers.T])
    return TwoScales(knees, np.median(both, axis=0), np.where(spreads > 0, spreads, 1.0), zeros, robust_spreads)


def _floors(points: np.ndarray) -> np.ndarray:
    """Least variances. A trimmed fit may lose every yes of a yes-or-no column, or all but the ties of another."""
    least = np.where(_mostly_tied(points), 1 / TIED_DEVIATIONS, 0)
    return (np.ptp(points, axis=0) * np.where(_two_valued(points), 0.5, least)) ** 2


def _mostly_tied(points: np.ndarray) -> np.ndarray:
    return (points == np.median(points, axis=0)).mean(axis=0) > TIED_SHARE


def _two_valued(points: np.ndarray) -> np.ndarray:
    return ((points == points.min(axis=0)) | (points == points.max(axis=0))).all(axis=0)


def _pool(views: np.ndarray, middles: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """A soft maximum of the standardised views, each compressed so that none can drown the others."""
    return np.log(np.exp(PREVAILING * np.arcsinh((views - middles) / spreads)) @ VIEW_WEIGHTS) / PREVAILING


def _standards(views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    middles = np.median(views, axis=0)
    return middles, np.maximum(np.abs(views - middles).mean(axis=0), LEAST_VIEW_SPREADS)
