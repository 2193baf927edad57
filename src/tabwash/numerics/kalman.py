"""The local level model: a quantity that walks at random, read through noise.

Durbin and Koopman, Time Series Analysis by State Space Methods, chapter 2. `noise` is the variance of each
reading, `drift` the variance that the level gains per step, and `steps` the time since the row before. The start
is diffuse.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tabwash.numerics.compiled import kernel

# The likelihood is searched on this many rows at most: more would change a variance by about 1%.
FIT_ROWS = 20_000
# The search covers variances from exp(-this) to exp(this) times their unit.
LOG_RATIO_LIMIT = 18.0
# About how often a search runs the filter, for choosing between interpreting and compiling it.
SEARCH_PASSES = 50


def track(
    values: np.ndarray,
    noise: np.ndarray | float,
    drift: np.ndarray | float,
    steps: np.ndarray,
    *,
    smooth: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The level and its variance from the readings so far or, with `smooth`, from all of them."""
    gained = np.where(steps > 0, drift, 0.0) * steps
    level, variance, _, _ = _filter.sized(len(values))(np.array(values), np.full(len(values), noise, float), gained)
    if smooth:
        _smooth.sized(len(values))(level, variance, gained)
    return level, variance


def fit(
    values: np.ndarray, steps: np.ndarray, noise: np.ndarray | float | None = None, drift: float | None = None
) -> tuple[Any, float]:
    """The noise and the drift, by maximum likelihood where they are not given.

    With too few readings to tell, the noise is 0 or the drift infinite: the readings stand as they are.
    """
    if noise is not None and drift is not None:
        return noise, drift
    known = np.flatnonzero(~np.isnan(values))[:FIT_ROWS]
    readings, steps = np.array(values[known]), np.diff(np.cumsum(steps)[known], prepend=0.0)
    if len(known) < 3 or not (change := float(np.mean(np.diff(readings) ** 2))):
        return 0.0 if noise is None else noise, np.inf if drift is None else drift
    run, ones = _filter.sized(SEARCH_PASSES * len(known)), np.ones(len(known))
    if noise is not None:
        noises = np.full(len(values), noise, float)[known]
        return noise, _best(lambda drift: sum(run(readings, noises, drift * steps)[2:]), change)
    if drift is not None:
        gained = np.where(steps > 0, drift, 0.0) * steps
        return _best(lambda noise: sum(run(readings, noise * ones, gained)[2:]), change), drift

    # Given the ratio of the two, the noise has a closed form.
    def deviance(ratio: float) -> float:
        _, _, squares, logs = run(readings, ones, ratio * steps)
        return (len(known) - 1) * np.log(squares) + logs

    ratio = _best(deviance, 1.0)
    found = float(run(readings, ones, ratio * steps)[2] / (len(known) - 1))
    return found, ratio * found


def _best(deviance: Callable[[float], float], unit: float) -> float:
    from scipy.optimize import minimize_scalar

    # The likelihood is flat towards both ends, where a bounded search alone can stall.
    coarse = np.arange(-LOG_RATIO_LIMIT, LOG_RATIO_LIMIT + 1, 3) + np.log(unit)
    near = coarse[np.argmin([deviance(np.exp(point)) for point in coarse])]
    found = minimize_scalar(lambda point: deviance(np.exp(point)), bounds=(near - 3, near + 3))
    return float(np.exp(found.x))


@kernel
def _filter(values: np.ndarray, noise: np.ndarray, gained: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Levels, variances, and the two sums of the likelihood: scaled squared errors and log variances."""
    levels, variances = np.empty(len(values)), np.empty(len(values))
    level, variance, squares, logs = np.nan, np.inf, 0.0, 0.0
    for row in range(len(values)):
        variance += gained[row]
        total = variance + noise[row]
        if math.isnan(values[row]):
            pass
        elif not 0 < total < np.inf:
            level, variance = values[row], noise[row]
        else:
            error, gain = values[row] - level, variance / total
            level, variance = level + gain * error, gain * noise[row]
            squares += error * error / total
            logs += math.log(total)
        levels[row], variances[row] = (level, variance) if variance < np.inf else (np.nan, np.nan)
    return levels, variances, squares, logs


@kernel
def _smooth(level: np.ndarray, variance: np.ndarray, gained: np.ndarray) -> None:
    """The backward pass of Rauch, Tung and Striebel, in place."""
    for row in range(len(level) - 2, -1, -1):
        ahead = variance[row] + gained[row + 1]
        if 0 < ahead < np.inf:
            gain = variance[row] / ahead
            level[row] += gain * (level[row + 1] - level[row])
            variance[row] += gain * gain * (variance[row + 1] - ahead)
