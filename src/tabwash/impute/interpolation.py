"""Curves through known points. Positions rise strictly, and each function gives the values at the wanted ones."""

import numpy as np


def distinct(positions: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Readings that share a time stamp become their mean."""
    unique, which, counts = np.unique(positions, return_inverse=True, return_counts=True)
    return unique, np.bincount(which, values) / counts


def spline(positions: np.ndarray, values: np.ndarray, wanted: np.ndarray, *, monotone: bool) -> np.ndarray:
    """A cubic spline (not-a-knot) or, if `monotone`, PCHIP (Fritsch and Butland 1984), which never overshoots."""
    from scipy.interpolate import CubicSpline, PchipInterpolator

    if len(positions) < 2:
        return np.full(len(wanted), values[0])
    return (PchipInterpolator if monotone else CubicSpline)(positions, values)(wanted)


def local_polynomial(positions: np.ndarray, values: np.ndarray, wanted: np.ndarray, degree: int) -> np.ndarray:
    """The polynomial through the degree + 1 points around each wanted position, or through all if they are fewer."""
    size = min(degree + 1, len(positions))
    starts = np.clip(np.searchsorted(positions, wanted) - (size + 1) // 2, 0, len(positions) - size)
    window = starts[:, None] + np.arange(size)
    return barycentric(positions[window] - wanted[:, None], values[window])


def barycentric(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row of points, Lagrange's polynomial at offset 0 (Berrut and Trefethen 2004).

    Centring on the wanted position keeps it exact where powers of the time itself would lose every digit.
    """
    offsets = offsets / np.maximum(np.abs(offsets).max(axis=1, keepdims=True, initial=0), 1e-300)
    products = np.ones_like(offsets)
    for point, column in enumerate(offsets.T):
        differences = offsets - column[:, None]
        differences[:, point] = 1
        products *= differences
    hit = offsets == 0
    weights = np.where(hit.any(axis=1, keepdims=True), hit, 1 / (products * np.where(hit, 1, offsets)))
    return (weights * values).sum(axis=1) / weights.sum(axis=1)


def windowed_lagrange(
    positions: np.ndarray, values: np.ndarray, gaps: np.ndarray, flanks: np.ndarray, k: int, *, reuse: bool
) -> np.ndarray:
    """The polynomial through the known rows within k of each gap, in the order given.

    Unlike the other curves it takes the whole series, with NaN for gaps. A gap's two `flanks`, the nearest known
    rows, always count. With `reuse`, so do the earlier fills.
    """
    values, fills = values.copy(), np.empty(len(gaps))
    for place, (gap, sides) in enumerate(zip(gaps, flanks, strict=True)):
        rows = np.arange(max(gap - k, 0), min(gap + k + 1, len(values)))
        rows = np.append(rows[~np.isnan(values[rows])], sides[np.abs(sides - gap) > k])
        offsets, heights = distinct(positions[rows] - positions[gap], values[rows])
        fills[place] = barycentric(offsets[None], heights[None])[0]
        if reuse:
            values[gap] = fills[place]
    return fills
