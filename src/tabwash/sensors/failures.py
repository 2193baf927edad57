"""When one of several sensors of a quantity has failed: it stands still, or the others outvote it.

Readings are rows in time order by sensors, with NaN for gaps.
"""

import numpy as np
import polars as pl

from tabwash.numerics.smoothing import moving_mean
from tabwash.sensors.agreement import POINT_LIMIT, WINDOW, WINDOW_LIMIT, pairs


def without_frozen(readings: np.ndarray, steps: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Blank a sensor where it has stood still for half a window while some other has moved by more than noise."""
    if readings.shape[1] < 2 or len(readings) < WINDOW:
        return readings
    window, table = WINDOW // 2, pl.from_numpy(readings, orient="row").fill_nan(None)
    highest, lowest = (
        extreme(window, min_samples=window - 2) for extreme in (pl.all().rolling_max, pl.all().rolling_min)
    )
    ranges = table.select(highest - lowest).to_numpy()
    still = ranges == 0
    moved = np.fmax.reduce(np.where(still, np.nan, ranges), axis=1)[:, None]
    # A sensor with noise above its last digit never stands still. A coarse, quiet one does, until the others leave.
    is_lively = noise > steps**2
    leaves = moved > 3 * steps + 8 * np.sqrt(noise[noise < np.inf].max())
    return np.where(still & np.where(is_lively, moved > 0, leaves), np.nan, readings)


def local_noise(readings: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The variance of each reading, judged from the rows up to it. Infinite for a gap or a failed sensor.

    A sensor has failed while it disagrees with every other and some others agree, and stays out until it agrees
    again. When none agree each is blamed for its own sudden roughness, and all share the rest of the disagreement.
    """
    excess = _disagreement(readings, noise)
    is_outvoted = _outvoted(excess)
    if (has_failed := _lately_outvoted(is_outvoted, excess == 0) & (excess != 0)).any():
        readings = np.where(has_failed, np.nan, readings)
        excess = _disagreement(readings, noise)
        is_outvoted = _outvoted(excess)
    excess = np.nan_to_num(excess)
    blame = np.minimum(_extra_roughness(readings, noise), excess)
    shared = np.maximum(excess - blame.max(axis=1, keepdims=True), 0) / 2
    return np.where(np.isnan(readings) | is_outvoted, np.inf, noise + blame + shared)


def _disagreement(readings: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The variance beyond the usual between each reading and its closest fellow: 0 if they agree, NaN with none."""
    excess = np.full(readings.shape, np.nan, order="F")
    for first, second in pairs(readings.shape[1]):
        usual = noise[first] + noise[second]
        squares = (readings[:, first] - readings[:, second]) ** 2
        # The cap keeps one spike from condemning a sensor for a whole window.
        lately = moving_mean(np.minimum(squares, POINT_LIMIT * usual), WINDOW, least=WINDOW // 2)
        disagrees = (lately > WINDOW_LIMIT * usual) | (squares > POINT_LIMIT * usual)
        beyond = np.where(disagrees, np.fmax(squares, lately) - usual, 0.0) + 0 * squares
        for sensor in (first, second):
            excess[:, sensor] = np.fmin(excess[:, sensor], beyond)
    return excess


def _outvoted(excess: np.ndarray) -> np.ndarray:
    return (excess > 0) & (excess == 0).any(axis=1, keepdims=True)


def _lately_outvoted(is_outvoted: np.ndarray, agrees: np.ndarray) -> np.ndarray:
    """Whether a sensor lost most of the last window of votes, however long ago they were held."""
    columns = []
    for lost, voted in zip(is_outvoted.T, (is_outvoted | agrees).T, strict=True):
        shares = moving_mean(lost[voted].astype(float), WINDOW, least=WINDOW)
        columns.append(np.append(False, shares > 0.5)[np.cumsum(voted)])
    return np.column_stack(columns)


def _extra_roughness(readings: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The variance by which each sensor lately jumps about more than its noise and the calmest sensor explain."""
    squares = np.diff(readings, axis=0, prepend=np.nan) ** 2
    lately = np.column_stack([moving_mean(column, WINDOW) for column in squares.T])
    rough = np.fmax(lately / 2, squares) - noise
    return np.nan_to_num(rough - np.fmin.reduce(rough, axis=1)[:, None])
