"""Forecasts one step ahead: a seasonal profile, the recent level, and a regression on the latest readings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.smoothing import GUARDED_READINGS, delayed, moving_median

# Errors beyond this many deviations are gross, and no part of the scale.
GROSS = 5.0
# The level is the median of this many latest readings: more is steadier, and slower to follow.
LEVEL_READINGS = 9
# Nothing is forecast from fewer readings: one spike among them would be the level.
LEAST_PAST = 3


def guarded(predict: Callable[[np.ndarray], np.ndarray], values: np.ndarray, limit: float) -> np.ndarray:
    """Forecasts from a past in which readings more than `limit` off have given way to their own forecasts.

    Each round replaces the first of each run of misses, since the rest may be its echo.
    """
    past, forecast = values, predict(values)
    replaced = np.zeros(len(values), bool)
    for _ in range(GUARDED_READINGS):
        missed = np.abs(values - forecast) > limit
        fresh = missed & ~replaced
        replaced = missed & (replaced | ~np.append(False, fresh[:-1]))
        mended = np.where(replaced, forecast, values)
        if np.array_equal(mended, past, equal_nan=True):
            break
        past, forecast = mended, predict(mended)
    return forecast


def least_error(step: float, values: np.ndarray) -> float:
    """An error under this is the last digit or the arithmetic's own."""
    return robust.ONE_STEP * step + 1e-9 * float(np.abs(robust.known(values)).max(initial=0.0)) or 1e-300


def error_scale(sizes: np.ndarray, step: float, values: np.ndarray) -> float:
    """The root mean square of absolute errors, without the gross ones. Infinite with too few to tell."""
    if len(sizes) < LEAST_PAST:
        return np.inf
    floor = least_error(step, values) / 2
    sigma = np.quantile(sizes, 0.9, method="lower") / robust.NORMAL_90
    if sigma < floor and np.count_nonzero(sizes > GROSS * floor) > 0.02 * len(sizes) + GUARDED_READINGS:
        # A series that rests and then moves, as rain does, is measured by its moves.
        sigma = np.sqrt(np.mean(sizes[sizes > floor] ** 2))
    for _ in range(3):
        sigma = np.sqrt(np.mean(sizes[sizes <= GROSS * max(sigma, floor)] ** 2))
    return float(max(sigma, floor))


class Linear(Record):
    coefficients: np.ndarray
    intercept: float

    def predict(self, features: np.ndarray) -> np.ndarray:
        return features @ self.coefficients + self.intercept


def fit_linear(features: np.ndarray, target: np.ndarray) -> Linear:
    centre = features.mean(axis=0)
    coefficients = np.linalg.lstsq(features - centre, target - target.mean(), rcond=1e-8)[0]
    return Linear(coefficients, float(target.mean() - centre @ coefficients))


class Lagged(Record):
    """The forecast is profile + level + regression. The regression sees the lags as departures from the level."""

    profile: np.ndarray
    lags: int
    # Anything with `predict`; None for no regression.
    regression: Any = None

    def __post_init__(self) -> None:
        insist(self.profile.ndim == 1 and len(self.profile) and self.lags >= 0, "the seasonal profile")

    def design(self, values: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the forecast before regression (NaN with too little past) and the features."""
        season = self.profile[at % len(self.profile)]
        known = ~np.isnan(values)
        plain = (values - season)[known]
        # How many readings come before each row.
        seen = np.cumsum(known) - known
        levels = np.append(np.nan, moving_median(plain, LEVEL_READINGS))
        level = np.where(seen >= LEAST_PAST, levels[seen], np.nan)
        lags = [np.append(np.nan, delayed(plain, lag))[seen] - level for lag in range(self.lags)]
        if self.lags and len(self.profile) > 1 and known.any():
            # How the series moved at this point of the last season, which follows a season that changes.
            then = np.minimum(np.searchsorted(at[known], at - len(self.profile)), len(plain) - 1)
            moves = plain - delayed(plain)
            lags.append(np.where(at[known][then] == at - len(self.profile), moves[then], 0.0))
        else:
            lags.append(np.zeros(len(values)))
        return season + level, np.nan_to_num(np.column_stack([*lags, level]))

    def predict(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        base, features = self.design(values, at)
        return base if self.regression is None else base + np.ravel(self.regression.predict(features))
