"""Series made ready for the search for stretches: evenly spaced, one per row, with short gaps bridged."""

import numpy as np
from numpy.typing import NDArray

from tabwash.core.clock import stretches
from tabwash.detect.series.discords import WINDOWS, Floats


def on_grid(values: Floats, grid: NDArray[np.intp]) -> Floats:
    """The readings at their places on an even grid, with NaN between."""
    if grid[-1] + 1 == len(values):
        return values
    spaced = np.full(grid[-1] + 1, np.nan)
    spaced[grid] = values
    return spaced


def bridge(series: Floats) -> None:
    """Draw a line through each gap shorter than half the shortest window, in place."""
    flat = series.reshape(-1)
    gaps = np.isnan(flat)
    starts, stops = stretches(gaps)
    inside = (starts - 1) // series.shape[1] == stops // series.shape[1]
    short = inside & (stops - starts < WINDOWS[0] // 2)
    lengths = (stops - starts)[short]
    before, after = np.repeat(starts[short] - 1, lengths), np.repeat(stops[short], lengths)
    at = np.flatnonzero(gaps)[np.repeat(short, stops - starts)]
    flat[at] = flat[before] + (flat[after] - flat[before]) * (at - before) / (after - before)


def resolutions(series: Floats) -> Floats:
    """The smallest difference among a sample of each series' values; 0 if they are all alike."""
    steps = np.diff(np.sort(series[:, :: series.shape[1] // 1024 | 1], axis=1))
    return np.nan_to_num(np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf), posinf=0)
