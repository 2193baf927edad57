"""Robust location and scale, and the decimals and resolution that a column is recorded with."""

from typing import Literal

import numpy as np

from tabwash.core.sampling import stride, thinned

# A normal distribution's interquartile range and median absolute deviation, in standard deviations.
IQR_PER_SIGMA = 1.3489795003921634
MAD_PER_SIGMA = 0.6744897501960817
# Nine tenths of normal errors lie within this many standard deviations.
NORMAL_90 = 1.6448536269514722

# A column that needs more decimals is taken to use a float's full precision.
MOST_DECIMALS = 10
# Values enough to tell a column's decimals; more would only cost time.
PROBE = 5_000
# With so few distinct values a column is a flag or a rating, and a fill must be one of them.
FEW_VALUES = 10
# The mean of min(|z|, q)^2 for a standard normal z, where q is the given quantile of |z|.
_KEPT = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_CAPPED_POWER = (0.118, 0.299, 0.412, 0.539, 0.679, 0.831, 0.913, 1.0)

# Larger values, such as a program's code for "no value", are taken as this large, so that their squares stay finite.
LARGEST = 1e60
# One step of a resolution, with room for the error of binary fractions.
ONE_STEP = 1.01
# Moves between flat stretches that are needed to tell their usual size.
FEWEST_MOVES = 8


def known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _probe(values: np.ndarray) -> np.ndarray:
    return known(thinned(values, PROBE, odd=True))


def decimals(values: np.ndarray) -> int | None:
    """How many decimals the values are written with; None where they use a float's full precision."""
    # From 2^53 on every float is whole, and rounding the largest would overflow.
    rest = np.clip(_probe(values), -(2.0**53), 2.0**53)
    # A few values tell where to begin, and spare a pass for each lesser number of places.
    few, scales = rest[:16, None], 10.0 ** np.arange(MOST_DECIMALS + 1)
    misses = np.abs(np.rint(few * scales) / scales - few) > 2e-14 * np.abs(few)
    for places in range(np.count_nonzero(misses.any(axis=0)), MOST_DECIMALS + 1):
        rest = rest[np.abs(np.round(rest, places) - rest) > 1e-14 * np.abs(rest)]
        if not len(rest):
            return places
    return None


def resolution(values: np.ndarray) -> float:
    """The smallest step that the column records: its last decimal, or a coarser grid such as 25 g."""
    places = decimals(values)
    steps = np.diff(np.unique(_probe(values)))
    # A few distinct values say nothing of a grid: 0 and 1,000 are not one step apart.
    if len(steps) >= 5 and np.median(steps) < ONE_STEP * steps.min():
        return float(steps.min())
    return 0.0 if places is None else 10.0**-places


def one_step(values: np.ndarray) -> float:
    """The largest difference that is a single step of the column's resolution, and so is never far."""
    return ONE_STEP * resolution(values)


def lattice(values: np.ndarray) -> float:
    """The step, coarser than the last decimal, of which every difference is a multiple, such as 25 g; otherwise 0."""
    distinct = np.unique(known(values))
    if len(distinct) <= FEW_VALUES:
        return 0.0
    offsets, places = distinct - distinct[0], decimals(distinct)
    if places is not None and offsets[-1] < 2**53 / 10.0**places:
        digits = int(np.gcd.reduce(np.round(offsets * 10.0**places).astype(np.int64)))
        if digits > 1:
            return digits / 10.0**places
    # A converter's step need not be a whole number of digits.
    step = float(np.diff(distinct).min())
    return step if offsets[-1] / 1e4 < step and np.abs(offsets / step - np.round(offsets / step)).max() < 1e-3 else 0.0


def least_differences(series: np.ndarray) -> np.ndarray:
    """A quick `resolution` of many series, one a row: the least difference in a sample; 0 if all values are alike."""
    steps = np.diff(np.sort(thinned(series.T, 1024, odd=True).T, axis=1))
    return np.nan_to_num(np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf), posinf=0)


def quantum(steps: np.ndarray) -> float:
    """A sensor's true resolution, whatever digits it writes: its usual move between flat stretches, or 0."""
    steps = np.abs(steps)
    moves = steps[1:-1][(steps[:-2] == 0) & (steps[1:-1] > 0) & (steps[2:] == 0)]
    return float(np.median(moves)) if len(moves) >= FEWEST_MOVES else 0.0


def spread(values: np.ndarray, step: float | None = None) -> float:
    """A positive, robust standard deviation: from the quartiles, or the plain one if most values tie.

    It is never under the resolution (`step`, if that is known), so one step of the last digit is never far.
    """
    values = known(values)
    if not len(values):
        return 1.0
    low, high = np.quantile(values, [0.25, 0.75])
    tied = values.min() == values.max()
    sigma = (high - low) / IQR_PER_SIGMA or (0.0 if tied else values.std())
    return float(max(sigma, resolution(values) if step is None else step)) or 1.0


def centre(values: np.ndarray) -> float:
    """The median of the known values, or 0 if there are none."""
    values = known(values)
    return float(np.median(values)) if len(values) else 0.0


def medians(values: np.ndarray) -> np.ndarray:
    """The medians of many small samples at once, along the last axis. NaN is ignored; an empty sample gives NaN."""
    ordered, count = np.sort(values, axis=-1), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    return (np.take_along_axis(ordered, (count - 1) // 2, -1) + np.take_along_axis(ordered, count // 2, -1))[..., 0] / 2


def median_deviation(values: np.ndarray, middle: float) -> float:
    """The median distance of known values from `middle`, scaled to match a normal standard deviation."""
    return float(np.median(np.abs(values - middle))) / MAD_PER_SIGMA


def winsorized_std(values: np.ndarray, share: float) -> float:
    """The standard deviation once this share at either end is capped; the plain one if the rest tie, and else 1."""
    values = known(values)
    if not len(values):
        return 1.0
    cut = int(share * len(values))
    capped = np.clip(values, *np.partition(values, [cut, -1 - cut])[[cut, -1 - cut]])
    return next((float(part.std()) for part in (capped, values) if np.ptp(part)), 1.0)


def noise(series: np.ndarray) -> np.ndarray:
    """(series, 1): the standard deviation from one reading to the next, by the median of the second differences."""
    every = stride(series.shape[1], 256, odd=True)
    bends = np.sort(np.abs(series[:, :-2:every] - 2 * series[:, 1:-1:every] + series[:, 2::every]), axis=1)
    middle = np.isfinite(bends).sum(axis=1, keepdims=True) // 2
    return np.take_along_axis(bends, middle, axis=1) / (MAD_PER_SIGMA * 6**0.5)


def to_decimals(values: np.ndarray, places: int | None) -> np.ndarray:
    return values if places is None else np.round(values, places) + 0.0


def row_hashes(matrix: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row's content, the same on every machine: `row_hashes(X) % 5` picks a fold."""
    hashes = np.full(len(matrix), 0x9E3779B97F4A7C15, dtype=np.uint64)
    for column in matrix.T:
        hashes ^= np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float64).view(np.uint64)
        # SplitMix64's finaliser (Steele, Lea and Flood 2014).
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    return hashes


def bounded(values: np.ndarray, order: Literal["K", "C"] = "K") -> np.ndarray:
    """A copy in which nothing is beyond LARGEST."""
    return np.clip(values, -LARGEST, LARGEST, order=order)


def winsorized_sigma(sizes: np.ndarray) -> np.ndarray:
    """The standard deviation that absolute errors imply, along the last axis, ignoring NaN and the largest fifth."""
    return winsorized_rms(sizes, 0.2)


def winsorized_rms(sizes: np.ndarray, ignored: float) -> np.ndarray:
    """The root mean square once the largest share is capped, scaled to be right for normal errors; 0 for none."""
    ordered = np.sort(sizes, axis=-1)
    count = (~np.isnan(ordered)).sum(axis=-1, keepdims=True)
    if not ordered.shape[-1]:
        return np.zeros(ordered.shape[:-1])
    kept = np.maximum(count - np.maximum(np.ceil(ignored * count), 1).astype(int), 1)
    capped = np.minimum(ordered, np.take_along_axis(ordered, kept - 1, axis=-1))
    power = np.nansum(capped * capped, axis=-1, keepdims=True) / np.maximum(count, 1)
    return np.sqrt(power / np.interp(kept / (count + 1), _KEPT, _CAPPED_POWER))[..., 0]
