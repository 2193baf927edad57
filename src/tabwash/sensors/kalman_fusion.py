from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from tabwash.core.clock import Series
from tabwash.core.parameters import NonNegative
from tabwash.core.table import Table
from tabwash.numerics import kalman
from tabwash.sensors import agreement
from tabwash.sensors.level_fusion import LevelFusion, Pooled, Sensors


class KalmanFusion(LevelFusion):
    """Fuse several sensors of one quantity with a Kalman filter, and give the variance of the result.

    Each row's readings are weighted by their precision: with gain K = e1 / (e1 + e2), variances e1 and e2 fuse to
    (1 - K) e1. The filter then weighs that against the past, for a level that walks at random (Durbin and Koopman,
    Time Series Analysis by State Space Methods, chapter 2). Where no sensor has a sound reading, there is no value.
    A sensor that is left out stays out until it agrees again, and one that never follows the majority stays out for
    good. Columns without such a majority are refused.

    Parameters:
        drift: The variance that the quantity gains per step; inf for no memory. By default the most likely one.
        smooth: Use later readings too, which removes the filter's lag.
        bridge: Carry the level through the rows without a sound reading, with a variance that grows.

    >>> KalmanFusion(noise=[4, 16]).fit_transform([[30, 32]]).round(9).tolist()
    [[30.0, 32.0, 30.4, 3.2]]
    """

    _: KW_ONLY
    drift: NonNegative | None = None
    smooth: bool = False
    bridge: bool = False

    def _fit_state(self, table: Table) -> Sensors:
        state = super()._fit_state(table)
        if not table.series:
            return state
        series = max(table.series, key=lambda series: len(series.rows))
        pooled = self._pool(table.matrix()[series.rows], state)
        steps = _steps(series, state)
        if np.isfinite(state.noise).sum() == 1 and self.noise is None:
            noise, drift = kalman.fit(pooled.level, steps, drift=self.drift)
            return replace(state, noise=np.where(np.isfinite(state.noise), noise, np.inf), drift=drift)
        return replace(state, drift=kalman.fit(pooled.level, steps, pooled.variance, self.drift)[1])

    def _refine(self, pooled: Pooled, series: Series, state: Sensors) -> tuple[np.ndarray, np.ndarray]:
        steps = _steps(series, state)
        drift = np.full(len(steps), state.drift, float)
        if self.robust:
            # A leap that several sensors report is real, and the filter should not trail behind it.
            leaps = np.diff(pooled.level, prepend=np.nan) ** 2
            usual = pooled.variance + np.roll(pooled.variance, 1) + state.drift * np.maximum(steps, 1)
            is_real = (leaps > agreement.POINT_LIMIT * usual) & ((pooled.weights > 0).sum(axis=1) > 1)
            drift[is_real] += leaps[is_real]
        level, variance = kalman.track(pooled.level, pooled.variance, drift, steps, smooth=self.smooth)
        silent = np.isnan(pooled.level) & (not self.bridge)
        return np.where(silent, np.nan, level), np.where(silent, np.nan, variance)

    def _describe(self, state: Sensors) -> dict[str, Any]:
        return super()._describe(state) | {"drift": np.full(len(state.noise), float(state.drift))}


def _steps(series: Series, state: Sensors) -> np.ndarray:
    return np.diff(series.seconds, prepend=0) / state.step
