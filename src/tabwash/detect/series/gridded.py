"""Series made ready for the search for stretches: evenly spaced, one per row."""

import numpy as np
from numpy.typing import NDArray

from tabwash.detect.series.discords import Floats


def on_grid(values: Floats, grid: NDArray[np.intp]) -> Floats:
    """The readings at their places on an even grid, with NaN between."""
    if grid[-1] + 1 == len(values):
        return values
    spaced = np.full(grid[-1] + 1, np.nan)
    spaced[grid] = values
    return spaced


def resolutions(series: Floats) -> Floats:
    """The smallest difference among a sample of each series' values; 0 if they are all alike."""
    steps = np.diff(np.sort(series[:, :: series.shape[1] // 1024 | 1], axis=1))
    return np.nan_to_num(np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf), posinf=0)
