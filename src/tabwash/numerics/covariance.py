"""Multivariate normal models: fitted by moments, by EM across gaps, or robustly by concentration steps."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from tabwash.core.records import Record, insist

# Floats in one batch of small solves: 32 MB.
BATCH_FLOATS = 4_000_000

Model = TypeVar("Model")


class Gaussian(Record):
    mean: np.ndarray
    covariance: np.ndarray

    def __post_init__(self) -> None:
        insist(self.mean.ndim == 1 and self.covariance.shape == self.mean.shape * 2, "a Gaussian's shapes")

    @cached_property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance)

    def fill(self, matrix: np.ndarray) -> np.ndarray:
        """A copy with each NaN replaced by its expectation, given the row's known cells."""
        filled = np.array(matrix)
        for rows, gaps, deviations, _ in self._gap_batches(matrix):
            filled[rows[:, None], gaps] = self.mean[gaps] + deviations
        return filled

    def refill(self, matrix: np.ndarray, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """`fill` as if a block of columns were missing too, and each row's variance left in that block."""
        hidden = np.array(matrix)
        hidden[:, block] = np.nan
        # The work grows with the cube of the gaps in a row, so a row that is mostly gaps goes by its known cells.
        bare = np.isnan(hidden).mean(axis=1) > 0.6
        filled, variance = hidden.copy(), np.zeros(len(matrix))
        filled[bare], variance[bare] = self._from_known(hidden[bare], block)
        hidden[bare] = 0
        for rows, gaps, deviations, covariance in self._gap_batches(hidden):
            filled[rows[:, None], gaps] = self.mean[gaps] + deviations
            inside = (gaps >= block.start) & (gaps < block.stop)
            variance[rows] = (np.einsum("rgg->rg", covariance) * inside).sum(axis=1)
        return filled, variance

    def _from_known(self, matrix: np.ndarray, block: slice) -> tuple[np.ndarray, np.ndarray]:
        pulls, variance = np.zeros(matrix.shape), np.full(len(matrix), np.trace(self.covariance[block, block]))
        for rows, known in _alike(~np.isnan(matrix)):
            links = self.covariance[:, block][known]
            sides = np.dstack([matrix[rows[:, None], known] - self.mean[known], links])
            solved = np.linalg.solve(self.covariance[known[:, :, None], known[:, None, :]], sides)
            pulls[rows[:, None], known] = solved[:, :, 0]
            variance[rows] -= (solved[:, :, 1:] * links).sum(axis=(1, 2))
        return np.where(np.isnan(matrix), self.mean + pulls @ self.covariance, matrix), variance

    def squared_distances(self, filled: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances from the mean. Of a row from `fill`, it is that of the known cells."""
        centred = filled - self.mean
        return np.einsum("rc,rc->r", centred @ self.precision, centred)

    def conditional(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every cell's expectation and standard deviation, given the other known cells of its row."""
        filled = np.array(matrix)
        weight = np.tile(np.diag(self.precision), (len(matrix), 1))
        for rows, gaps, deviations, covariance in self._gap_batches(matrix):
            filled[rows[:, None], gaps] = self.mean[gaps] + deviations
            # Integrating the gaps out lowers the other cells' precision by a Schur complement.
            links = self.precision[gaps]
            weight[rows] -= ((covariance @ links) * links).sum(axis=1)
            weight[rows[:, None], gaps] = 1 / np.einsum("rgg->rg", covariance)
        weight = np.maximum(weight, 1 / np.diag(self.covariance))
        return filled - (filled - self.mean) @ self.precision / weight, weight**-0.5

    def _gap_batches(self, matrix: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Rows with equally many gaps: rows, gap columns, expected deviations there, and their covariance."""
        missing = np.isnan(matrix)
        for rows, gaps in _alike(missing):
            pull = np.where(missing[rows], 0.0, matrix[rows] - self.mean) @ self.precision
            among = self.precision[gaps[:, :, None], gaps[:, None, :]]
            covariance = 1 / among if gaps.shape[1] == 1 else np.linalg.inv(among)
            deviations = -np.einsum("rgh,rh->rg", covariance, np.take_along_axis(pull, gaps, axis=1))
            yield rows, gaps, deviations, covariance


def _alike(marked: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of rows with equally many marked cells, at least one, and the columns of those cells."""
    counts = marked.sum(axis=1)
    for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
        alike = np.flatnonzero(counts == count)
        size = max(1, BATCH_FLOATS // (count * marked.shape[1]))
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            yield rows, np.nonzero(marked[rows])[1].reshape(-1, count)


def column_means(points: np.ndarray) -> np.ndarray:
    """Of the known values; 0 for a column without any."""
    return np.nansum(points, axis=0) / np.maximum((~np.isnan(points)).sum(axis=0), 1)


def unit_columns(points: np.ndarray) -> np.ndarray:
    """Centred, with gaps at the mean, and of length 1, so that the columns' products are correlations."""
    centred = np.nan_to_num(points - column_means(points), copy=False)
    return centred / (np.linalg.norm(centred, axis=0) + 1e-300)


def fit_gaussian(matrix: np.ndarray, *, rounds: int = 8, shrink: float = 1e-3) -> Gaussian:
    """Expectation-maximisation (Dempster, Laird and Rubin 1977), from roughly standardised columns.

    `shrink` pulls the correlations toward zero by that share, which keeps exact relations invertible.
    """
    missing = np.isnan(matrix)
    height, width = matrix.shape
    model = fit_moments(
        np.where(missing, column_means(matrix), matrix), 1e-12, shrink=max(shrink, 0.05 * missing.any())
    )
    for _ in range(rounds if missing.any() and height > 1 else 0):
        filled, doubt = np.array(matrix), np.zeros(width * width)
        for rows, gaps, deviations, covariance in model._gap_batches(matrix):
            filled[rows[:, None], gaps] = model.mean[gaps] + deviations
            places = gaps[:, :, None] * width + gaps[:, None, :]
            doubt += np.bincount(places.ravel(), covariance.ravel(), minlength=width * width)
        model = fit_moments(filled, 1e-12, shrink=shrink, doubt=doubt.reshape(width, width))
    return model


def fit_moments(
    points: np.ndarray,
    floors: np.ndarray | float = 0.0,
    ridge: np.ndarray | float = 0.0,
    *,
    shrink: float = 0.0,
    doubt: np.ndarray | float = 0.0,
    ddof: int = 0,
) -> Gaussian:
    """From rows without gaps. No variance falls under its floor, and the ridge is added to it.

    `shrink` pulls the covariances toward zero by that share. `doubt` is the scatter that filled cells lack.
    """
    mean = points.sum(axis=0) / max(len(points), 1)
    centred = points - mean
    covariance = (centred.T @ centred + doubt) / max(len(points) - ddof, 1)
    variances = np.maximum(np.diag(covariance), floors) + ridge
    covariance *= 1 - shrink
    np.fill_diagonal(covariance, variances)
    return Gaussian(mean, covariance)


def concentrate(
    model: Model, distances: Callable[[Model], np.ndarray], refit: Callable[[np.ndarray], Model], size: int, steps: int
) -> Model:
    """C-steps (Rousseeuw and Van Driessen 1999): refit on the so many closest rows, until they stay the same."""
    closest = None
    for _ in range(steps):
        before, closest = closest, np.sort(np.argsort(distances(model))[:size])
        if before is not None and np.array_equal(before, closest):
            break
        model = refit(closest)
    return model
