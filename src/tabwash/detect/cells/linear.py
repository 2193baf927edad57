"""Each cell predicted from its row by a Gaussian, with the cells that do not fit hidden one at a time.

The idea of judging cells rather than rows is from Rousseeuw and Van den Bossche (2018), "Detecting deviating
data cells". Hiding only the worst cell of a row per round keeps its neighbours from sharing the blame.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.detect.cells.robust_scaler import FEWEST_CASES
from tabwash.numerics import robust
from tabwash.numerics.covariance import Gaussian, fit_gaussian, fit_moments
from tabwash.numerics.robust import winsorized_sigma

# The most cells hidden in one row. A row with more wrong is an odd row rather than a few odd cells.
MOST_HIDDEN = 4
# Cells beyond this many deviations do not shape the model. Lower resists more errors and learns less of the tails.
TRUSTED = 3.5
# Under this many rows per column, a row is judged by a model fitted without it.
AMPLE_ROWS = 30
FOLDS = 6
SHRINKAGES = (1e-4, 3e-3, 0.03, 0.15, 0.5, 1.0)
# The share of one step of the resolution below which no error scale goes.
GRAIN = 0.35


class Guess(NamedTuple):
    """(rows, judged columns), but `filled` has the hints too."""

    expected: np.ndarray
    deviation: np.ndarray
    hidden: np.ndarray
    filled: np.ndarray


class RowModel(Record):
    """The leading columns are judged. Any others are hints, such as a category's codes."""

    folds: list[Gaussian]
    # (2, judged): the real errors over the Gaussian's, away from the column's usual value and at it.
    widening: np.ndarray
    grain: np.ndarray
    # Added to a cell's squared deviation when choosing which of a row's cells to blame.
    leaning: np.ndarray

    def __post_init__(self) -> None:
        insist(len({fold.mean.shape for fold in self.folds}) == 1, "the folds' shapes")
        insist(self.widening.shape == (2, *self.grain.shape) == (2, *self.leaning.shape), "the row model's shapes")

    @cached_property
    def complete_variance(self) -> np.ndarray:
        """Each column's variance given a row without gaps."""
        return np.max([1 / np.diag(fold.precision) for fold in self.folds], axis=0)

    def guess(self, points: np.ndarray, at_usual: np.ndarray, limit: np.ndarray | float) -> Guess:
        """Hide each row's worst cell while any is beyond the limit, and predict all cells from those left."""
        width, fold = len(self.grain), _fold_of(points, len(self.folds))
        left, hidden = np.array(points), np.zeros(at_usual.shape, dtype=bool)
        expected, deviation = self._conditional(left, fold)
        rows: np.ndarray = np.arange(len(points))
        for turn in range(MOST_HIDDEN):
            part = rows if turn else slice(None)
            error, spread = np.abs(left[part, :width] - expected[part, :width]), deviation[part, :width]
            beyond = error > limit * self.scale(spread, at_usual[part])
            doubted = np.flatnonzero(beyond.any(axis=1))
            if not len(doubted):
                break
            blame = np.where(beyond[doubted], (error[doubted] / spread[doubted]) ** 2 + self.leaning, -np.inf)
            rows, worst = rows[doubted], blame.argmax(axis=1)
            left[rows, worst], hidden[rows, worst] = np.nan, True
            expected[rows], deviation[rows] = self._conditional(left[rows], fold[rows])
        return Guess(expected[:, :width], deviation[:, :width], hidden, np.where(np.isnan(left), expected, left))

    def sizes(self, points: np.ndarray, at_usual: np.ndarray) -> np.ndarray:
        """Each cell's error in scales, with none hidden. Rows without gaps share one matrix product."""
        width, gaussian = len(self.grain), self.folds[0]
        weights = np.diag(gaussian.precision)[:width]
        scale = self.scale(weights**-0.5, at_usual if at_usual.any() else at_usual[:1])
        sizes = np.abs((gaussian.precision[:width] / weights[:, None]) @ (points - gaussian.mean).T).T
        rows = np.flatnonzero(np.isnan(sizes[:, 0])) if len(self.folds) == 1 else np.arange(len(points))
        sizes /= scale
        expected, deviation = self._conditional(part := points[rows], _fold_of(part, len(self.folds)))
        sizes[rows] = np.abs(part - expected)[:, :width] / self.scale(deviation[:, :width], at_usual[rows])
        return sizes

    def scale(self, deviation: np.ndarray, at_usual: np.ndarray) -> np.ndarray:
        return np.maximum(deviation * np.where(at_usual, self.widening[1], self.widening[0]), GRAIN * self.grain)

    def _conditional(self, points: np.ndarray, fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.folds) == 1:
            return self.folds[0].conditional(points)
        expected, deviation = np.empty((2, *points.shape))
        for number in np.unique(fold):
            rows = fold == number
            expected[rows], deviation[rows] = self.folds[number].conditional(points[rows])
        return expected, deviation


def fit_row_model(points: np.ndarray, at_usual: np.ndarray, grain: np.ndarray, leaning: np.ndarray) -> RowModel:
    height, width = at_usual.shape
    count = FOLDS if height < AMPLE_ROWS * points.shape[1] else 1
    fold = _fold_of(points, count)
    noise = np.pad(grain**2 / 12, (0, points.shape[1] - width)) + 1e-6
    trusted = np.where(np.abs(points) > TRUSTED + 1, np.nan, points)
    for last in (False, False, True):
        folds = _fit_folds(trusted, fold, count, noise, width)
        model = RowModel(folds, np.ones((2, width)), grain, leaning)
        expected, deviation = model._conditional(trusted, fold)
        errors = np.abs(points - expected)[:, :width] / deviation[:, :width]
        model = RowModel(folds, _widening(errors, at_usual), grain, leaning)
        if not last:
            trusted = np.array(points)
            trusted[:, :width][model.guess(points, at_usual, TRUSTED).hidden] = np.nan
    return model


def _fold_of(points: np.ndarray, count: int) -> np.ndarray:
    if count == 1:
        return np.zeros(len(points), dtype=np.intp)
    return (robust.row_hashes(np.round(points, 6)) % np.uint64(count)).astype(np.intp)


def _fit_folds(points: np.ndarray, fold: np.ndarray, count: int, noise: np.ndarray, judged: int) -> list[Gaussian]:
    """A Gaussian without each fold, with the shrinkage that predicts the left-out rows best."""
    height, width = points.shape
    whole = fit_gaussian(points, rounds=3, shrink=SHRINKAGES[0] if count == 1 else min(0.1 * width / height, 0.5))
    whole = Gaussian(whole.mean, whole.covariance + np.diag(noise))
    if count == 1:
        return [whole]
    filled = whole.fill(points) - whole.mean
    # Filled gaps vary less than real values; this is the variance that they lack.
    doubt = np.isnan(points).mean(axis=0) / np.diag(whole.precision) + noise
    rests = [fit_moments(filled[fold != n] if (fold != n).sum() > 1 else filled, ridge=doubt) for n in range(count)]
    means, covariances = np.array([rest.mean for rest in rests]), np.array([rest.covariance for rest in rests])

    def shrunk(share: float) -> np.ndarray:
        return covariances * (1 - share + share * np.eye(len(doubt)))

    def loss(share: float) -> float:
        precision = np.linalg.inv(shrunk(share))
        weights = precision / np.einsum("fjj->fj", precision)[:, None, :]
        errors = np.concatenate([(filled[fold == n] - means[n]) @ weights[n] for n in range(count)])
        return float(np.log(np.abs(errors[:, :judged]).mean(axis=0) + 1e-9).sum())

    best = shrunk(min(SHRINKAGES, key=loss))
    return [Gaussian(whole.mean + mean, covariance) for mean, covariance in zip(means, best, strict=True)]


def _widening(errors: np.ndarray, at_usual: np.ndarray) -> np.ndarray:
    kinds = np.array([np.where(at_usual, np.nan, errors).T, np.where(at_usual, errors, np.nan).T])
    enough = (~np.isnan(kinds)).sum(axis=2) >= FEWEST_CASES
    return np.maximum(np.where(enough, winsorized_sigma(kinds), np.maximum(winsorized_sigma(errors.T), 1)), 0.05)
