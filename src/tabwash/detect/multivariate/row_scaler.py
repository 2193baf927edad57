"""Robust scaling of unskewed columns, so that distances mean something, and block-diagonal Gaussians on them."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.covariance import Gaussian, concentrate, fit_moments
from tabwash.numerics.unskew import ShiftedBoxCox

# In a mostly tied column, this many other values show that leaving the tie is usual (rain, a pool).
USUAL_DEPARTURES = 4
# Columns in one Gaussian. A wider table gets several, so that the cost stays linear.
BLOCK_COLUMNS = 100
# The share of rows that a Gaussian is refitted on, and how often. Less resists more outliers, and more real clusters.
CORE_SHARE, REFITS = 0.8, 3
# Added to each variance, in squared spreads. Less sees finer breaks of a relation, and more of its curvature.
RIDGE = 0.005
# Values are clipped to this many spreads before a covariance sees them.
REACH = 6.0


class RowScaler(Record):
    """Unskews each column and measures it in robust spreads from its median."""

    unskew: ShiftedBoxCox
    centres: np.ndarray
    spreads: np.ndarray
    # Columns whose quartiles tie. Their other values are compressed, since they may have any size.
    tied: np.ndarray

    def __post_init__(self) -> None:
        insist(self.centres.shape == self.spreads.shape == self.tied.shape == self.unskew.power.shape, "the shape")

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        shaped = (self.unskew.forward(numbers) - self.centres) / self.spreads
        shaped[:, self.tied] = np.arcsinh(shaped[:, self.tied])
        return shaped

    def inverse(self, shaped: np.ndarray) -> np.ndarray:
        shaped = np.array(shaped)
        shaped[:, self.tied] = np.sinh(np.clip(shaped[:, self.tied], -REACH, REACH))
        return self.unskew.inverse(shaped * self.spreads + self.centres)


def fit_shape(numbers: np.ndarray, resolutions: np.ndarray) -> tuple[RowScaler, np.ndarray]:
    """The shape, and one step of each column's resolution in its units."""
    unskew = ShiftedBoxCox.fit(numbers)
    middles = np.array([[robust.centre(values) for values in numbers.T]])
    centres = unskew.forward(middles)[0]
    steps = unskew.forward(middles + resolutions)[0] - centres
    spreads, tied = np.ones(len(steps)), np.zeros(len(steps), dtype=bool)
    for position, values in enumerate((unskew.forward(numbers) - centres).T):
        values = robust.known(values)
        spreads[position] = robust.spread(values, steps[position])
        departures = np.abs(values[values != 0])
        if USUAL_DEPARTURES <= len(departures) < len(values) / 2:
            tied[position], spreads[position] = True, max(np.median(departures) / 2, steps[position])
    return RowScaler(unskew, centres, spreads, tied), steps / spreads


class CoreGaussians(Record):
    """Independent Gaussians on consecutive blocks of columns."""

    blocks: list[Gaussian]

    def __post_init__(self) -> None:
        insist(all(isinstance(block, Gaussian) for block in self.blocks), "the Gaussians")

    def judge(self, shaped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's Mahalanobis distance on its known cells, and the rows with their gaps filled."""
        squares, filled, start = np.zeros(len(shaped)), np.array(shaped), 0
        for block in self.blocks:
            part = filled[:, start : (start := start + len(block.mean))]
            gappy = np.flatnonzero(np.isnan(part).any(axis=1))
            part[gappy] = block.fill(part[gappy])
            squares += block.squared_distances(part)
        return np.sqrt(np.maximum(squares, 0)), filled

    def expected(self, shaped: np.ndarray) -> np.ndarray:
        """What the other known cells of its row predict for each cell."""
        parts = np.split(np.clip(shaped, -REACH, REACH), np.cumsum([len(b.mean) for b in self.blocks]), axis=1)
        guesses = [block.conditional(part)[0] for block, part in zip(self.blocks, parts, strict=False)]
        return np.hstack([parts[-1], *guesses])


def fit_blocks(points: np.ndarray, floors: np.ndarray, ridge: np.ndarray | float) -> CoreGaussians:
    """On rows without gaps. No column's variance falls under its floor, and the ridge is added to it."""
    height, width = points.shape
    size = int(np.clip(height // 3, 1, BLOCK_COLUMNS))
    ridges, blocks = np.broadcast_to(ridge, width), []
    for part in np.array_split(np.arange(width), -(-width // size)) if width else []:
        # Few rows show relations that are not there, so the ridge grows as they get fewer.
        blocks.append(fit_moments(points[:, part], floors[part], ridges[part] + (len(part) / height) ** 2))
    return CoreGaussians(blocks)


def fit_core(shaped: np.ndarray, floors: np.ndarray) -> CoreGaussians:
    """Fit on all rows, then again and again on the closest."""
    clipped = np.clip(shaped, -REACH, REACH)
    filled, gaps = np.nan_to_num(clipped), np.isnan(shaped)

    def distances(model: CoreGaussians) -> np.ndarray:
        found, filled[:] = model.judge(clipped)
        return found

    def refit(rows: np.ndarray | slice) -> CoreGaussians:
        # Fills agree with the model too well, so a column with many gaps is given some doubt back.
        return fit_blocks(filled[rows], floors, RIDGE + gaps[rows].mean(axis=0) ** 2)

    return concentrate(refit(slice(None)), distances, refit, int(np.ceil(CORE_SHARE * (len(shaped) - 1))) + 1, REFITS)
