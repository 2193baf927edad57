"""Ranks, and Pearson's r of all pairs of columns at once, each pair on the rows where both are known."""

from collections.abc import Iterator

import numpy as np
from scipy import special


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, ties averaged, gaps kept."""
    known = np.isfinite(values)
    _, position, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    result = np.full(len(values), np.nan)
    result[known] = (np.cumsum(counts) - (counts - 1) / 2)[position]
    return result


def correlations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pearson's r, its two-sided p-value and the row count for all pairs of columns; NaN for constants."""
    r, rows = next(correlation_blocks(values, values.shape[1]))
    with np.errstate(invalid="ignore"):
        return r, np.where(rows > 2, special.betainc((rows - 2) / 2, 0.5, 1 - r * r), np.nan), rows


def correlation_blocks(values: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pearson's r and the row count of all pairs of columns, as blocks of so many rows of those matrices."""
    known = np.isfinite(values)
    z = centred(values, known)
    squared, mask = z * z, None if known.all() else known.astype(float)
    totals = squared.sum(axis=0)
    for start in range(0, values.shape[1], size):
        own = slice(start, start + size)
        products = z[:, own].T @ z
        with np.errstate(invalid="ignore", divide="ignore"):
            if mask is None:
                rows, spreads = np.full(products.shape, float(len(z))), np.sqrt(np.outer(totals[own], totals))
            else:
                rows, sums, other_sums = mask[:, own].T @ mask, z[:, own].T @ mask, mask[:, own].T @ z
                products -= sums * other_sums / rows
                spreads = _spread(squared[:, own].T @ mask, sums, rows)
                spreads *= _spread(mask[:, own].T @ squared, other_sums, rows)
            r = np.clip(products / spreads, -1, 1)
        yield r, rows


def _spread(squares: np.ndarray, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """NaN where a column is constant on the pair's rows, but for rounding."""
    scatter = squares - sums * sums / rows
    return np.sqrt(np.where(scatter > 1e-13 * squares, scatter, np.nan))


def centred(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Columns around 0 and within +-2, gaps as 0. A constant column is exactly 0, and no square overflows."""
    z = np.where(known, values, 0.0)
    if len(z):
        z = np.where(known, z / 2 - z[known.argmax(axis=0), np.arange(z.shape[1])] / 2, 0.0)
        z /= np.maximum(np.abs(z).max(axis=0), 1e-300)
    return np.where(known, z - z.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)
