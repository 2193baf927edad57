"""Cellwise outlier detection in a block of related columns: each cell against the rest of its row."""

from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record
from tabwash.detect.cells.category_embedding import CategoryEmbedding, fit_hints
from tabwash.detect.cells.linear import Guess, RowModel, fit_row_model
from tabwash.detect.cells.local_residuals import ResidualNeighbours, consensus, fit_neighbours
from tabwash.detect.cells.robust_scaler import FEWEST_CASES, RobustPowerScaler, fit_axes
from tabwash.detect.cells.scoring import mended_values, tail_lengths, weigh

# Cells beyond this many linear deviations get a second look among similar rows. Lower is slower.
SCREEN = 3.0
# So do more cells of a column whose errors similar rows cut to this share, up to about so many cells in all.
CURVED, SECOND_LOOKS = 0.6, 40_000
# The error scale lies this far from the whole column's toward that of the similar rows, which is noisier.
LOCAL_WEIGHT = 0.7
# Similar rows that are calmer than the whole column by no more than this factor are so by chance.
CHANCE_CALM = 1.2
# The least error scale, in steps of the resolution: a count that is two off is not flagged.
LEAST_STEPS = 0.5
# The share of a column's variance that another must account for to be named in a reason.
WITNESS_SHARE = 0.08


class Hints(NamedTuple):
    """What is known of some rows beyond their values."""

    # By column, the median of each row's peers; and by category, each row's code.
    medians: dict[int, np.ndarray]
    codes: dict[int, np.ndarray]


class Doubts(NamedTuple):
    """Some cells of one column, with values in the column's own units."""

    rows: np.ndarray
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    # The value with its decimal point moved, where that fits; otherwise NaN.
    mended: np.ndarray
    # Robust deviations from the middle of the whole column.
    extremity: np.ndarray
    # (cells, 2): the columns that say most about the expected value, or -1.
    witnesses: np.ndarray


class CellwiseModel(Record):
    axes: RobustPowerScaler
    # The columns whose peers' medians are hints.
    peers: list[int]
    hints: list[CategoryEmbedding]
    model: RowModel
    neighbours: ResidualNeighbours
    tails: np.ndarray
    # A lower screen for each column that similar rows predict far better than a line does; otherwise infinite.
    screens: np.ndarray
    # Divides each column's scores: a large table has more extremes by chance, and a tiny one has uncertain scales.
    caution: np.ndarray

    def screen(self, values: np.ndarray, hints: Hints, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """Every cell's score by the linear model alone, and the rows for which `judge` may say more."""
        sizes = self.model.sizes(_points(self.axes, self.hints, values, hints), values == self.axes.usual)
        limits = np.minimum(SCREEN * np.maximum(self.caution, 1), np.minimum(self.screens, threshold * self.caution))
        rows = np.flatnonzero((sizes > 0.999 * limits).any(axis=1))
        sizes /= self.caution
        return np.minimum(sizes, SCREEN, out=sizes), rows

    def judge(self, values: np.ndarray, hints: Hints, threshold: float) -> tuple[np.ndarray, list[Doubts]]:
        """Every cell's score, and for each column the cells above the threshold.

        Witnesses count the block's columns, then its peers, then its categories.
        """
        points, at_usual = _points(self.axes, self.hints, values, hints), values == self.axes.usual
        guess = self.model.guess(points, at_usual, SCREEN * np.maximum(self.caution, 1))
        sizes = np.abs(points[:, : values.shape[1]] - guess.expected) / self.model.scale(guess.deviation, at_usual)
        chosen = guess.hidden
        if np.isfinite(self.screens).any():
            chosen = chosen | ((sizes > self.screens) & ~chosen.any(axis=1, keepdims=True))
        scores, looks = np.minimum(sizes / self.caution, SCREEN), []
        for column in range(values.shape[1]):
            rows = np.flatnonzero(chosen[:, column] | (scores[:, column] > threshold))
            part = Guess(*(facts[rows] for facts in guess))
            expected, scale = self._among_similar(column, values[rows], points[rows, column], part)
            score, middle, mended = weigh(
                self._columns[column], values[rows, column], expected, scale, self.tails[:, column]
            )
            score /= self.caution[column]
            # Where many rows have none of an amount, any row may.
            score[at_usual[rows, column] & (self.axes.usual[column] == 0)] = 0
            # Several cells that are about as far off make an odd row, in which none is likely to be the error.
            company = np.where(part.hidden, sizes[rows] / (sizes[rows, column, None] + 1e-9), 0).clip(max=1).sum(axis=1)
            scores[rows, column] = np.where(chosen[rows, column], score / company.clip(1) ** 0.5, scores[rows, column])
            looks.append((rows, expected, middle, mended))
        _keep_worst(scores, np.flatnonzero((chosen != guess.hidden).any(axis=1)))
        doubts = []
        for column, look in enumerate(looks):
            rows, expected, middle, mended = (facts[scores[look[0], column] > threshold] for facts in look)
            reach = np.abs(points[rows, column] - expected) * threshold / scores[rows, column]
            low, high = (self._in_units(column, expected + side * reach) for side in (-1, 1))
            witnesses = self._witnesses(column, np.isnan(points[rows]), guess.hidden[rows])
            doubts.append(Doubts(rows, middle, low, high, mended, np.abs(points[rows, column]), witnesses))
        return scores, doubts

    def surprise(self, values: np.ndarray, hints: Hints) -> np.ndarray:
        """Twice the negative log density of each row, up to a constant."""
        points = _points(self.axes, self.hints, values, hints)
        slopes = np.nan_to_num(self.axes.forward(values + 1e-3 * self.axes.spread) - points[:, : values.shape[1]])
        stretch = np.log(np.maximum(slopes, 1e-12)).sum(axis=1)
        gaussian = self.model.folds[0]
        return gaussian.squared_distances(gaussian.fill(points)) - 2 * stretch

    def _among_similar(
        self, column: int, values: np.ndarray, points: np.ndarray, guess: Guess
    ) -> tuple[np.ndarray, np.ndarray]:
        """The linear expectation and error scale, corrected by the errors that they make in similar rows."""
        at_usual = values == self.axes.usual
        expected, scale = guess.expected[:, column].copy(), self.model.scale(guess.deviation, at_usual)[:, column]
        for kind in np.unique(at_usual[:, column]):
            part = at_usual[:, column] == kind
            own = points[part] - expected[part]
            near = self.neighbours.errors_near(column, kind, guess.filled[part], expected[part], own)
            if near.shape[1] >= FEWEST_CASES:
                shift, local = consensus(near, own)
                expected[part] += shift
                ratio = np.maximum(local / scale[part], 0.02)
                scale[part] *= np.maximum(ratio, np.minimum(CHANCE_CALM * ratio, 1)) ** LOCAL_WEIGHT
        least = LEAST_STEPS * self._columns[column].grain(expected[:, None])[:, 0] + 1e-9
        # Similar rows are mostly complete, so they do not show the doubt that this row's gaps add.
        added = np.sqrt(np.maximum(guess.deviation[:, column] ** 2 - self.model.complete_variance[column], 0))
        least = np.maximum(least, added * np.minimum(self.model.widening[at_usual[:, column].astype(int), column], 1))
        return expected, np.maximum(scale, np.maximum(least, self.axes.rare[column]))

    @cached_property
    def _columns(self) -> list[RobustPowerScaler]:
        return [self.axes.take([column]) for column in range(len(self.axes.unit))]

    @cached_property
    def _starts(self) -> np.ndarray:
        """Where each column and hint begins in a point."""
        sizes = [1] * (len(self.axes.unit) + len(self.peers)) + [hint.places.shape[1] for hint in self.hints]
        return np.cumsum([0, *sizes[:-1]])

    def _in_units(self, column: int, points: np.ndarray) -> np.ndarray:
        return self._columns[column].inverse(points[:, None])[:, 0]

    def predictors(self, column: int) -> list[int]:
        """The columns and hints that say much about this column, the most telling first."""
        shares = self._shares(column)
        return [int(other) for other in np.argsort(-shares, kind="stable") if shares[other] > WITNESS_SHARE]

    def _shares(self, column: int) -> np.ndarray:
        """The share of this column's variance that each column and hint accounts for (Pratt 1987)."""
        gaussian = self.model.folds[0]
        slopes = -gaussian.precision[column] / gaussian.precision[column, column]
        shares = slopes * gaussian.covariance[column] / gaussian.covariance[column, column]
        shares[column] = 0
        shares[: len(self.axes.rare)][self.axes.rare > 0] = 0
        return np.add.reduceat(shares, self._starts)

    def _witnesses(self, column: int, unknown: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        shares = np.tile(np.append(self._shares(column), 0), (len(unknown), 1))
        shares[:, :-1][unknown[:, self._starts]] = 0
        shares[:, : hidden.shape[1]][hidden] = 0
        best = np.argsort(-shares, axis=1, kind="stable")[:, :2]
        return np.where(np.take_along_axis(shares, best, axis=1) > WITNESS_SHARE, best, -1)


def fit_cellwise_model(values: np.ndarray, hints: Hints, sizes: list[int], cells: int) -> CellwiseModel:
    """From a sample of the rows of a table with so many number cells. `sizes` counts each category's labels."""
    axes = fit_axes(values)
    embeddings = fit_hints(axes.forward(values), list(hints.codes.values()), sizes)
    points, at_usual = _points(axes, embeddings, values, hints), values == axes.usual
    model = fit_row_model(points, at_usual, axes.grain(np.zeros((1, values.shape[1])))[0], _leaning(axes))
    guess = model.guess(points, at_usual, SCREEN)
    errors, scale = points[:, : values.shape[1]] - guess.expected, model.scale(guess.deviation, at_usual)
    # However many decimal points slipped, they are no precedent.
    slipped = guess.hidden & ~np.isnan(mended_values(axes, values, guess.expected, scale))
    errors[slipped] = np.nan
    neighbours, unexplained = fit_neighbours(guess.filled, guess.expected, errors, at_usual)
    caution = np.clip((cells / 20_000) ** 0.04, 0.92, 1.25) * (1 + 5 / len(values))
    tails = tail_lengths(errors / scale)
    screens, caution = _screens(unexplained, cells), np.full(values.shape[1], caution)
    return CellwiseModel(axes, list(hints.medians), embeddings, model, neighbours, tails, screens, caution)


def _leaning(axes: RobustPowerScaler) -> np.ndarray:
    """Where two cells of a row are equally to blame, the one that would be off by the larger share is chosen."""
    middle, above = axes.inverse(np.outer([0, 1], np.ones(len(axes.unit))))
    return 3 * np.log(np.clip((above - middle) / np.maximum(np.abs(middle), 1e-100), 0.03, 0.2))


def _screens(shares: np.ndarray, cells: int) -> np.ndarray:
    affordable = -NormalDist().inv_cdf(min(SECOND_LOOKS / cells, 1) / 2)
    screens = np.maximum(SCREEN * shares, affordable)
    return np.where((shares < CURVED) & (screens < SCREEN), screens, np.inf)


def _keep_worst(scores: np.ndarray, rows: np.ndarray) -> None:
    """In rows where no cell was hidden, each may have been misled by the worst, so that one alone stands."""
    part = scores[rows]
    scores[rows] = np.where(np.arange(part.shape[1]) == part.argmax(axis=1)[:, None], part, np.minimum(part, SCREEN))


def _points(
    axes: RobustPowerScaler, embeddings: list[CategoryEmbedding], values: np.ndarray, hints: Hints
) -> np.ndarray:
    more = [axes.take([column]).forward(medians[:, None]) for column, medians in hints.medians.items()]
    more += [embedding.places[hints.codes[embedding.source]] for embedding in embeddings]
    return np.column_stack([axes.forward(values), *more]) if more else axes.forward(values)
