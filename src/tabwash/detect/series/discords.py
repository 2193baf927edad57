"""How far each stretch of a series lies from the most similar stretches elsewhere in it.

A window is reduced to a few numbers and compared with a fixed number of others, so the cost is linear.
The distance to the nearest window is the discord score of Keogh, Lin and Fu (2005); seeking it in
one small sample follows Sugiyama and Borgwardt (2013).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tabwash.core.sampling import stride
from tabwash.numerics import robust

Floats = NDArray[np.floating]

# Readings in a window: short ones see bursts, long ones see small lasting changes.
WINDOWS = (16, 48, 144, 432)
# A window moves on by one of its quarters.
QUARTERS = 4
# The other windows that each is compared with. More excuse rarer patterns and cost more time.
SAMPLE_SIZE = 64
# A window length is used only in a series that holds it this many times.
LEAST_WINDOWS = 6
SHORTEST = LEAST_WINDOWS * WINDOWS[0]
# The yardstick is the peak of this rank, so a pattern that recurs more often is the series' own.
USUAL_RANK = 24
# Times the yardstick at which a stretch stands out. Lower finds more, and more weather among it.
STANDS_OUT = 3.0
# Each tenfold of series (columns times stations) beyond these raises that by one.
FEW_SERIES = 50

_GOLDEN = (5**0.5 - 1) / 2
# Distances under this share of a series' range are lost in float32's rounding of their squares.
_PRECISION = 5e-4
_CACHED_CELLS = 250_000


def stretch_scores(series: Floats) -> Floats:
    """Score evenly spaced series, one per row, in standard deviations of each one's own distances.

    A window with a gap counts as ordinary.
    """
    scaled, _ = _standardised(series)
    scores = np.zeros(series.shape, np.float32)
    for width, pooled in _quarters(scaled, (np.add, np.maximum, np.minimum)):
        # A mean varies less than an extreme, so it counts double.
        features = np.concatenate([_shape(pooled[0] * (2 / width)), _envelope(*pooled[1:])], axis=1)
        surprise = _standard_scores(nearest_distance(features))
        scores += _spread(surprise, np.add).repeat(width, axis=1)[:, : series.shape[1]]
    return scores / (QUARTERS * len(WINDOWS))


def bar_for(series: int) -> float:
    """How far a stretch must stand out. The more series are searched, the more would by chance."""
    return STANDS_OUT + float(np.log10(max(series / FEW_SERIES, 1)))


def standing_out(series: Floats, resolution: Floats, bar: float = STANDS_OUT) -> NDArray[np.uint8]:
    """Mark the stretches that are far less like any other than the rest, lone spikes apart.

    Each window length has a bit of its own, the shortest the lowest.
    """
    marked = np.zeros(series.shape, np.uint8)
    if series.shape[1] < SHORTEST:
        return marked
    scaled, unit = _standardised(series)
    noise = robust.noise(scaled)
    for width, (sums,) in _quarters(despiked(scaled), (np.add,)):
        levels = _shape(sums / width)
        # The last quarter may be short, which alone would make it unlike the rest.
        levels[..., series.shape[1] // width - QUARTERS + 1 :] = np.nan
        floor = np.maximum(noise * (2 / width) ** 0.5, resolution[:, None] / unit).clip(min=_PRECISION)
        # Without its mean a window is comparable all along a trend.
        for features in (levels, levels - levels.mean(axis=1, keepdims=True)):
            distance = nearest_distance(features)
            far = distance > bar * np.maximum(_usual_peak(distance), floor)
            if far.any():
                bits = _spread(far, np.logical_or).astype(np.uint8) << WINDOWS.index(QUARTERS * width)
                marked |= bits.repeat(width, axis=1)[:, : series.shape[1]]
    return marked


def despiked(series: Floats) -> Floats:
    """The running median of five along the last axis: what is left without spikes of one or two readings."""
    padded = np.concatenate([series[..., 2:0:-1], series, series[..., -2:-4:-1]], axis=-1)
    a, b, c, d, e = (padded[..., shift : shift + series.shape[-1]] for shift in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))


def nearest_distance(features: Floats) -> Floats:
    """Each window's distance to the nearest of a sample of windows, leaving out those that overlap it.

    Features are indexed by series, feature and window. The result is NaN where there is no answer.
    """
    count, _, windows = features.shape
    chosen = sample_of(windows)
    overlapping = np.clip(chosen[:, None] + np.arange(1 - QUARTERS, QUARTERS), 0, windows - 1)
    norms = np.square(features).sum(axis=1, keepdims=True)
    queries = np.concatenate([features, np.ones_like(norms)], axis=1)
    others = np.concatenate([-2 * features[..., chosen], norms[..., chosen]], axis=1).swapaxes(1, 2).copy()
    nearest = np.empty((count, windows), features.dtype)
    width = min(windows, _CACHED_CELLS // len(chosen))
    height = max(1, _CACHED_CELLS // (len(chosen) * width))
    for left in range(0, windows, width):
        sample, place = np.nonzero((overlapping >= left) & (overlapping < left + width))
        own = overlapping[sample, place] - left
        for top in range(0, count, height):
            squares = others[top : top + height] @ queries[top : top + height, :, left : left + width]
            squares[:, sample, own] = np.nan
            np.fmin.reduce(squares, axis=1, out=nearest[top : top + height, left : left + width])
    return np.sqrt(np.maximum(nearest + norms[:, 0], 0))


def sample_of(windows: int) -> NDArray[np.intp]:
    """Golden-ratio steps cover the series evenly and fall in step with no season."""
    if windows <= 2 * SAMPLE_SIZE:
        return np.arange(windows)
    return (np.arange(SAMPLE_SIZE) * _GOLDEN % 1 * windows).astype(np.intp)


def _standardised(series: Floats) -> tuple[Floats, Floats]:
    """The series centred and scaled, so that float32 keeps their detail, and the scale."""
    sample = np.sort(series[:, :: stride(series.shape[1], 256, odd=True)], axis=1)
    last = np.maximum(np.isfinite(sample).sum(axis=1, keepdims=True) - 1, 0)
    low, centre, high = np.take_along_axis(sample, (last * [0.05, 0.5, 0.95]).astype(int), axis=1).T[..., None]
    unit = np.where(high > low, high - low, np.fmax(np.abs(centre), 1))
    with np.errstate(over="ignore"):
        return np.clip((series - np.nan_to_num(centre)) / unit, -1e6, 1e6).astype(np.float32), unit


def _quarters(series: Floats, ways: tuple[np.ufunc, ...]) -> Iterator[tuple[int, list[Floats]]]:
    """For each window length that the series can hold, a quarter's width and each quarter's aggregates."""
    pooled, width = [series] * len(ways), 1
    for window in WINDOWS:
        if series.shape[1] >= LEAST_WINDOWS * window:
            factor, width = window // QUARTERS // width, window // QUARTERS
            pooled = [_pool(values, factor, how) for values, how in zip(pooled, ways, strict=True)]
            yield width, pooled


def _pool(values: Floats, factor: int, how: np.ufunc) -> Floats:
    if short := -values.shape[1] % factor:
        values = np.concatenate([values, values[:, -1:].repeat(short, axis=1)], axis=1)
    pooled = values[:, ::factor]
    for offset in range(1, factor):
        pooled = how(pooled, values[:, offset::factor])
    return pooled


def _shape(means: Floats) -> Floats:
    """The level of each quarter of each window."""
    windows = means.shape[1] - QUARTERS + 1
    return np.stack([means[:, start : start + windows] for start in range(QUARTERS)], axis=1)


def _envelope(highs: Floats, lows: Floats) -> Floats:
    """The extremes of each half of each window."""
    halves = np.maximum(highs[:, 1:], highs[:, :-1]), np.minimum(lows[:, 1:], lows[:, :-1])
    return np.stack([half[:, part] for half in halves for part in (np.s_[:-2], np.s_[2:])], axis=1)


def _standard_scores(distance: Floats) -> Floats:
    known = ~np.isnan(distance)
    count = np.maximum(known.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    excess = np.where(known, distance - np.nansum(distance, axis=1, keepdims=True) / count, 0)
    return excess / (np.sqrt(np.square(excess).sum(axis=1, keepdims=True) / count) + np.float32(1e-6))


def _usual_peak(distance: Floats) -> Floats:
    """The distance that the series reaches again and again, in separate places."""
    peaks = -np.sort(-_pool(distance, QUARTERS, np.fmax), axis=1)
    known = np.isfinite(peaks).sum(axis=1, keepdims=True)
    return np.take_along_axis(peaks, np.minimum(known // 2, USUAL_RANK), axis=1)


def _spread(per_window: NDArray, how: np.ufunc) -> NDArray:
    """Combine, for each quarter, the windows that hold it."""
    quarters = per_window.shape[1] + QUARTERS - 1
    padded = per_window[:, np.clip(np.arange(1 - QUARTERS, quarters), 0, per_window.shape[1] - 1)]
    return how.reduce([padded[:, start : start + quarters] for start in range(QUARTERS)])
