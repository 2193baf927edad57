from functools import partial
from typing import Literal

import numpy as np

from tabwash.base.per_series import Averaging, fit_rhythm, spells
from tabwash.core import text
from tabwash.core.clock import Series
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.series.forecasting import LEAST_PAST, guarded
from tabwash.detect.series.residuals import Forecaster, Predictor, ResidualDetector
from tabwash.numerics import smoothing


class MovingAverage(Averaging, ResidualDetector):
    """Flag readings far from the average of those before them.

    The window ends before the reading, so a spike cannot hide by raising its own average. Exponential averages
    follow the NIST e-Handbook, 6.4.3. Readings from which an average takes its start are not judged.
    Flagged readings are kept out of later averages, as in `detect.forecast`.

    Parameters:
        average: simple, cumulative, weighted, exponential, double (Holt) or triple (Holt-Winters).

    >>> readings = [20, 21, 19, 20, 22, 21, 20, 19, 21, 20, 35, 20, 21, 19, 20, 21]
    >>> MovingAverage(window=4).fit(readings).detect(readings).select("row", "value", "expected").rows()
    [(10, '35', '20')]
    """

    average: Literal["simple", "cumulative", "weighted", "exponential", "double", "triple"] = "simple"

    def _fit_forecaster(self, table: Table, name: str) -> Forecaster:
        pace, period = fit_rhythm(table, name, self.period if self.average == "triple" else 1)
        self._check_sign(name, table.values(name), period)
        return Forecaster(pace, period, table.quantity(name).turn)

    def _predictor(self, forecaster: Forecaster, series: Series, at: np.ndarray) -> Predictor:
        if self.average in ("exponential", "double", "triple"):
            return partial(self._ahead, at, forecaster.period)
        parts = [slice(None)] if self.average == "cumulative" else spells(series, self._span())
        return partial(guarded, lambda values: np.concatenate([self._before(values[part]) for part in parts]))

    def _ahead(self, at: np.ndarray, period: int, values: np.ndarray, limit: float) -> np.ndarray:
        if self._multiplies(period):
            # A reading of 0 is judged, but a multiplying season cannot learn from it.
            values = np.where(values > 0, values, np.nan)
        _, forecast, warm_up = self._exponential(self.average, values, at, period, limit)
        forecast[: max(warm_up, LEAST_PAST)] = np.nan
        return forecast

    def _before(self, values: np.ndarray) -> np.ndarray:
        if self.average == "cumulative":
            means = smoothing.cumulative_mean(values)
        elif self.average == "weighted":
            means = smoothing.weighted_mean(values, self._weights())
        else:
            means = smoothing.moving_mean(values, self.window)
        enough = np.cumsum(~np.isnan(values)) >= min(LEAST_PAST, self._span())
        return smoothing.delayed(np.where(enough, means, np.nan))

    def _span(self) -> int:
        return len(self._weights()) if self.average == "weighted" else self.window

    def _source(self, forecaster: Forecaster) -> str:
        readings = text.count(self._span(), "reading")
        return {
            "simple": msg("the mean of the {readings} before", readings=readings),
            "weighted": msg("the weighted mean of the {readings} before", readings=readings),
            "cumulative": msg("the mean so far"),
            "exponential": msg("the exponential average"),
            "double": msg("Holt's forecast"),
            "triple": msg("the Holt-Winters forecast"),
        }[self.average]
