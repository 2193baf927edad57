"""What sensors of one quantity reveal about each other: gain, offset and noise.

Readings are rows in time order by sensors, with NaN for gaps. Everything is learned from pairs, on the rows where
the pair agrees, so a sensor may be broken for most of the record.
"""

from typing import NamedTuple

import numpy as np

from tabwash.numerics.robust import MAD_PER_SIGMA, known, resolution, spread
from tabwash.numerics.smoothing import moving_mean

# Disagreement is averaged over this many rows: more finds a slow drift sooner, and forgives a spike later.
WINDOW = 20
# A pair disagrees when its mean square over the window, or one square, is this many times the usual.
# Gaussian noise does either in fewer than 1 row in 10,000.
WINDOW_LIMIT, POINT_LIMIT = 3.0, 16.0
# With fewer shared readings a pair's habits cannot be told from chance.
LEAST_ROWS = 30
# A part of the record with fewer rows would fit tightly by luck.
LEAST_PART = 10
# A sensor is given at least this share of its pair's variance, lest an estimate near 0 take all the weight.
LEAST_NOISE_SHARE = 0.02
# Below this correlation where they agree best, two series do not read the same thing.
LEAST_CORRELATION = 0.6
# Rows of a pair that are compared; more would refine a gain by parts in a thousand.
FIT_ROWS = 100_000
# A sensor is compared with this many on either side: six witnesses outvote any likely failure.
PARTNERS = 3


class Relation(NamedTuple):
    """`y = gain * x + offset` on the `rows` where two sensors agree."""

    gain: float
    offset: float
    rows: np.ndarray


def pairs(count: int) -> list[tuple[int, int]]:
    """All pairs of a few sensors. Of many, each with its nearest columns, so that the cost grows as their number."""
    ring = {(first, (first + step) % count) for first in range(count) for step in range(1, PARTNERS + 1)}
    return sorted({(min(pair), max(pair)) for pair in ring if pair[0] != pair[1]})


def resolutions(readings: np.ndarray) -> np.ndarray:
    return np.array([resolution(column) for column in readings.T])


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's r, or 0 where either is constant."""
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 1 and np.ptp(x) and np.ptp(y) else 0.0


def wanders(values: np.ndarray) -> bool:
    """Whether each reading resembles the one before, as those of a quantity do and pure noise does not."""
    return len(values) >= LEAST_ROWS and correlation(values[1:], values[:-1]) > 0.5


def consensus(levels: np.ndarray, swing: float) -> float:
    """The mean of the sensors' levels, without any that is far off, as one in kelvins is among those in degrees."""
    distances = np.abs(levels - np.median(levels))
    return float(levels[distances <= 10 * max(np.median(distances), swing)].mean())


def companies(readings: np.ndarray) -> list[np.ndarray]:
    """The sensors in groups that read one quantity, the largest first. A pair is together unless shown apart."""
    labels = np.arange(readings.shape[1])
    for first, second in pairs(len(labels)):
        if labels[first] != labels[second] and not _are_apart(readings[:, first], readings[:, second]):
            labels[labels == labels[second]] = labels[first]
    return sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)


def _are_apart(x: np.ndarray, y: np.ndarray) -> bool:
    """Even where they agree best they hardly correlate, and what parts them is no mere noise."""
    if not wanders(known(x - y)) or not (relation := relate(x, y, with_gain=False)):
        return False
    x, y = x[relation.rows], y[relation.rows]
    return wanders(x - y) and correlation(x, y) < LEAST_CORRELATION


def relate(x: np.ndarray, y: np.ndarray, *, with_gain: bool) -> Relation | None:
    """Fit the whole record, or else its earliest tight quarter, then grow the fit over all rows like it."""
    shared = np.flatnonzero(~np.isnan(x + y))
    if len(shared) == 0:
        return None
    shared = shared[:FIT_ROWS]
    x, y = x[shared], y[shared]
    everything = np.arange(len(shared))
    count = min(len(shared) // LEAST_PART, 4)
    parts = [everything, *(np.array_split(everything, count) if count > 1 else [])]
    floor = max(resolution(y) / 3, 1e-9 * (_middle(np.abs(y)) or 1.0))
    fits = [_trimmed_line(x[part], y[part], with_gain, floor) for part in parts]
    # In x's units a frozen y, whose gain is near 0, fits worst instead of best.
    errors = np.array([scale / abs(gain) if gain else np.inf for gain, _, scale in fits])
    gain, offset, scale = fits[earliest_tight(errors, len(parts[-1]))]
    for _ in range(2):
        squares = (y - gain * x - offset) ** 2
        fits_in = squares <= POINT_LIMIT * scale**2
        if len(shared) >= LEAST_ROWS:
            capped = np.minimum(squares, POINT_LIMIT * scale**2)
            fits_in &= moving_mean(capped, 2 * WINDOW, center=True) <= WINDOW_LIMIT * scale**2
        if not fits_in.any():
            return Relation(gain, offset, shared)
        gain, offset = _line(x[fits_in], y[fits_in], with_gain)
    return Relation(gain, offset, shared[fits_in])


def earliest_tight(errors: np.ndarray, rows: int) -> int:
    """The first fit whose error is as small as the least, but for the luck of parts with so many rows."""
    return int(np.argmax(errors <= (1.4 + 15 / rows) * errors.min()))


def _line(x: np.ndarray, y: np.ndarray, with_gain: bool) -> tuple[float, float]:
    middle, height = x.sum() / len(x), y.sum() / len(y)
    across = x - middle
    gain = float(across @ (y - height) / (across @ across)) if with_gain and (x != x[0]).any() else 1.0
    return gain, float(height - gain * middle)


def _trimmed_line(x: np.ndarray, y: np.ndarray, with_gain: bool, floor: float) -> tuple[float, float, float]:
    gain = 1.0
    if with_gain:
        # The start ignores gross errors, which least squares would chase.
        across, up = x - _middle(x), y - _middle(y)
        if (run := _middle(np.abs(across))) and (rise := _middle(np.abs(up))):
            gain = (np.sign(np.sign(across) @ np.sign(up)) or 1.0) * rise / run
        else:
            gain = _line(x, y, with_gain)[0]
    for _ in range(3):
        errors = y - gain * x
        errors = np.abs(errors - _middle(errors))
        kept = errors <= 4 * max(_middle(errors) / MAD_PER_SIGMA, floor)
        gain, offset = _line(x[kept], y[kept], with_gain)
    return gain, offset, max(float(np.std((y - gain * x)[kept])), floor)


def _middle(values: np.ndarray) -> float:
    """The upper median, which is many times quicker than NumPy's on short arrays."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def offsets_and_noise(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each sensor's offset from the sensors' consensus and its noise variance; None if the sensors share too few rows.

    The variance of a pair's difference is the sum of their noises, which three sensors solve (Grubbs 1948, the
    three-cornered hat). Two split it by how rough each one is. Offsets within chance are 0.
    """
    count = readings.shape[1]
    differences, variances, gaps, is_biased = [], [], [], False
    for first, second in pairs(count):
        relation = relate(readings[:, second], readings[:, first], with_gain=False)
        if relation is None or len(relation.rows) < LEAST_ROWS // 2:
            continue
        pair = readings[relation.rows][:, [first, second]]
        variance = float(np.var(pair[:, 0] - pair[:, 1], ddof=1))
        is_biased |= relation.offset**2 > POINT_LIMIT * variance / len(pair)
        differences.append(1.0 * (np.arange(count) == first) - (np.arange(count) == second))
        variances.append(variance)
        gaps.append(relation.offset)
    if not differences or not np.any(differences, axis=0).all():
        return None
    design, totals = np.abs(differences), np.array(variances)
    offsets = np.linalg.lstsq(np.array(differences), gaps)[0] if is_biased else np.zeros(count)
    offsets -= consensus(offsets, spread(readings[:, 0])) if is_biased else 0.0
    if count == 2:
        roughness = np.var(np.diff(pair, n=2, axis=0), axis=0) / 6  # second differences hold 6 noises
        noise = (totals[0] + np.array([1, -1]) * (roughness[0] - roughness[1])) / 2
    else:
        # Each equation counts by its relative error, or one very noisy sensor would swamp the rest.
        weights = 1 / np.maximum(totals, 1e-12 * (totals.max() or 1.0))
        noise = np.linalg.lstsq(design * weights[:, None], totals * weights)[0]
    closest = np.where(design > 0, totals[:, None], np.inf).min(axis=0)
    rounding = resolutions(readings) ** 2 / 12
    return offsets, np.maximum(np.clip(noise, LEAST_NOISE_SHARE * closest, closest), rounding)


def combine(readings: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inverse-variance mean of each row, its variance and each sensor's weight. NaN with no reading."""
    precisions = np.where(np.isnan(readings), 0.0, 1 / np.maximum(variances, 1e-150))
    total = precisions.sum(axis=1)
    total[total == 0] = np.nan
    weights = precisions / total[:, None]
    return (weights * np.nan_to_num(readings)).sum(axis=1), 1 / total, weights
