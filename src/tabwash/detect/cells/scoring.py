"""From a cell's error and its scale to a score: how likely the cell is to be wrong, rather than merely rare."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tabwash.detect.cells.decimal_shift import mend_slips
from tabwash.detect.cells.robust_scaler import RobustPowerScaler

# A tail is measured at this quantile, which a few errors do not move, and counts up to this length.
TAIL, LONGEST_TAIL = 0.04, 1.8
# Errors are large for their column, not only for their row, while a tight relation has real exceptions.
# So the scale counts at this power only, within the limits on the score in error scales.
SCALE_POWER, LEAST_CREDIT, MOST_CREDIT = 0.6, 0.45, 1.2
# The weight of an error's size in the column's own units, beside its size once unskewed.
RAW_WEIGHT = 1 / 3
# Puts the score of a typical cell, in a column that its row predicts fairly well, at its error scales.
GAIN = 1.5
# A value that fits once its decimal point is moved is that much likelier to be wrong.
SLIP_CREDIT = 1.3
# Values within so many error scales of the expected one fit, and from so many on a long tail excuses no more.
FITTING, FAR = 2.5, 4.5


class Weighed(NamedTuple):
    score: np.ndarray
    # In the column's own units. `mended` is NaN where no decimal point seems to have slipped.
    expected: np.ndarray
    mended: np.ndarray


def weigh(
    axis: RobustPowerScaler, values: np.ndarray, expected: np.ndarray, scale: np.ndarray, tails: np.ndarray
) -> Weighed:
    """For cells of one column. `expected` and `scale` are standardised; `tails` has the lower and the upper length."""
    error = axis.forward(values[:, None])[:, 0] - expected
    error, tail = np.abs(error), tails[(error > 0).astype(int)]
    middle = np.clip(axis.inverse(expected[:, None])[:, 0], axis.lowest, axis.highest)
    mended = mended_values(axis, values[:, None], expected[:, None], (scale * tail)[:, None])[:, 0]
    size = error ** (1 - RAW_WEIGHT) * np.minimum(np.abs(values - middle) / axis.spread, 1e12) ** RAW_WEIGHT
    scales = error / scale
    score = np.maximum(GAIN * size / scale**SCALE_POWER, LEAST_CREDIT * scales)
    score *= np.where(np.isnan(mended), 1, SLIP_CREDIT)
    return Weighed(
        np.minimum(score, MOST_CREDIT * np.maximum(scales / tail, scales - FAR * (tail - 1))), middle, mended
    )


def mended_values(axes: RobustPowerScaler, values: np.ndarray, expected: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(rows, columns): each value with its decimal point moved, where that makes it fit; otherwise NaN."""
    low, middle, high = (axes.inverse(expected + side * FITTING * scale) for side in (-1, 0, 1))
    return mend_slips(values, low, middle, high)


def tail_lengths(errors: np.ndarray) -> np.ndarray:
    """(2, columns): how much longer than a normal distribution's the lower and upper tails of scaled errors are."""
    ordered, count = np.sort(errors, axis=0), np.maximum((~np.isnan(errors)).sum(axis=0), 2)
    skipped = np.minimum(np.maximum((TAIL * count).astype(int), 2), count // 2 - 1)
    reached = np.abs(np.take_along_axis(ordered, np.array([skipped, count - 1 - skipped]), axis=0))
    return np.clip(
        np.nan_to_num(reached) / -np.vectorize(NormalDist().inv_cdf)((skipped + 0.7) / count), 1, LONGEST_TAIL
    )
