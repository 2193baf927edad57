"""Moving and exponential averages of one series in time order. Gaps are NaN and carry no weight."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core.timeline import interpolated
from tabwash.numerics.compiled import kernel

# A row of the recursion costs the interpreter about as much as this many plain loop turns.
RECURSION_WORK = 10
# So many far readings in a row are kept out of a forecast. Any more are taken for a new level.
GUARDED_READINGS = 4


def moving_mean(values: np.ndarray, window: int, *, center: bool = False, least: int = 1) -> np.ndarray:
    """Mean of the window that ends at each value, where it holds at least `least` readings."""
    return pl.Series(values, nan_to_null=True).rolling_mean(window, min_samples=least, center=center).to_numpy()


def moving_median(values: np.ndarray, window: int, *, center: bool = False) -> np.ndarray:
    return pl.Series(values, nan_to_null=True).rolling_median(window, min_samples=1, center=center).to_numpy()


def cumulative_mean(values: np.ndarray) -> np.ndarray:
    seen = np.cumsum(~np.isnan(values))
    return np.nancumsum(values) / np.where(seen > 0, seen, np.nan)


def linear_weights(window: int, direction: str) -> np.ndarray:
    """Weights from the oldest value to the newest: 1, 2, ... when rising, the reverse when falling."""
    rising = np.arange(1.0, window + 1)
    return rising if direction == "rising" else rising[::-1]


def weighted_mean(values: np.ndarray, weights: np.ndarray, *, center: bool = False) -> np.ndarray:
    """Moving mean with `weights` from the oldest value to the newest, rescaled around gaps."""
    start = (len(weights) - 1) // 2 if center else 0
    total = np.convolve(np.nan_to_num(values), weights[::-1])[start : start + len(values)]
    weight = np.convolve(~np.isnan(values), weights[::-1])[start : start + len(values)]
    return total / np.where(weight > 0, weight, np.nan)


def savitzky_golay(values: np.ndarray, window: int, degree: int) -> np.ndarray:
    """The value of a polynomial fitted around each point (Savitzky and Golay 1964). An even window gains one."""
    from scipy.signal import savgol_filter

    window = min(window | 1, len(values) - 1 + len(values) % 2)
    if window <= degree or np.isnan(values).all():
        return values
    return savgol_filter(interpolated(values), window, degree)


def delayed(values: np.ndarray, steps: int = 1) -> np.ndarray:
    return np.concatenate([np.full(steps, np.nan), values])[: len(values)]


class Exponential(NamedTuple):
    smoothed: np.ndarray  # level and season once each value is seen
    forecast: np.ndarray  # the same, just before it is seen
    warm_up: int  # the start values were taken from this many rows, whose forecasts have seen the future


class Weights(NamedTuple):
    """Single smoothing; with `beta` Holt's; with a `period` Holt-Winters'."""

    alpha: float
    beta: float | None = None
    gamma: float = 0.0
    period: int = 1
    multiplicative: bool = False


def exponential(values: np.ndarray, positions: np.ndarray, weights: Weights, limit: float = np.inf) -> Exponential:
    """Exponential smoothing (NIST e-Handbook, 6.4.3) that skips readings more than `limit` from their forecast.

    `positions` counts steps of time, so an absent row moves the trend and the season on.
    """
    alpha, beta, gamma, period, multiplicative = weights
    smoothed, forecast = values.copy(), np.full(len(values), np.nan)
    known = np.flatnonzero(~np.isnan(values))
    if len(known) == 0:
        return Exponential(smoothed, forecast, len(values))
    at, seen = positions[known] - positions[known[0]], values[known]
    season = np.full(period, float(multiplicative))
    level, trend = seen[0], 0.0
    started = used = 1
    if period > 1:
        started, used = np.searchsorted(at, [period, 2 * period])
        level = seen[:started].mean()
        trend = (seen[started:used].mean() - level) / period if used > started else 0.0
        season[at[:started]] = seen[:started] / level if multiplicative else seen[:started] - level
    elif beta is not None:
        used = min(4, len(known))
        trend = (seen[used - 1] - level) / max(at[used - 1], 1)
    rest = slice(known[started - 1] + 1, None)
    steps = (positions - positions[known[0]])[rest]
    state = (float(level), float(trend), int(at[started - 1]))
    rates = (float(alpha), float(beta or 0.0), float(gamma) if period > 1 else 0.0, float(limit))
    recur = _recur.sized(RECURSION_WORK * len(values))
    smoothed[rest], forecast[rest] = recur(np.array(values[rest]), steps, rates, state, season, multiplicative)
    return Exponential(smoothed, forecast, int(known[used - 1]) + 1)


@kernel
def _recur(
    values: np.ndarray,
    steps: np.ndarray,
    rates: tuple[float, float, float, float],
    state: tuple[float, float, int],
    season: np.ndarray,
    multiplicative: bool,
) -> tuple[np.ndarray, np.ndarray]:
    alpha, beta, gamma, limit = rates
    level, trend, last = state
    misses = 0
    smoothed, forecast = np.empty(len(values)), np.empty(len(values))
    for row in range(len(values)):
        value, phase, elapsed = values[row], steps[row] % len(season), steps[row] - last
        ahead = level + trend * elapsed
        forecast[row] = smoothed[row] = ahead * season[phase] if multiplicative else ahead + season[phase]
        if math.isnan(value):
            continue
        misses = misses + 1 if abs(value - forecast[row]) > limit else 0
        if 0 < misses <= GUARDED_READINGS:
            continue
        plain = value / season[phase] if multiplicative else value - season[phase]
        level, last = ahead + alpha * (plain - ahead), steps[row]
        trend += beta * (level - ahead) / max(elapsed, 1)
        season[phase] += gamma * ((value / level if multiplicative else value - level) - season[phase])
        smoothed[row] = level * season[phase] if multiplicative else level + season[phase]
    return smoothed, forecast
