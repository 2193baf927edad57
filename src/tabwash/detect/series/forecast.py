from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone

from tabwash.base.per_series import Period, fit_rhythm, times_of
from tabwash.core.clock import Series
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.detect.series import forecasting
from tabwash.detect.series.forecasting import Lagged
from tabwash.detect.series.residuals import Forecaster, Predictor, ResidualDetector
from tabwash.numerics import angles, robust, seasons
from tabwash.numerics.trees import export_trees

# A regression needs this many readings for each coefficient, and gains little from more than FIT_ROWS.
READINGS_PER_LAG, FIT_ROWS = 10, 30_000


class Forecast(ResidualDetector):
    """Flag readings far from their forecast: seasonal, autoregressive, or by any regressor on the latest readings.

    The step and the season are found in the data, though rows are absent. A forecast is the season's profile, learned
    at fit, plus the median level of the latest readings, plus a regression on the lags. It uses only earlier readings.
    Up to four flagged readings in a row are kept out of later forecasts, so a spike has no echo; a longer run is a
    `shift`. The limit is the same at all hours.

    Parameters:
        model: seasonal (no regression), autoregressive, forest, or in Python any scikit-learn regressor. A series
            too short to fit the regression does without.
        lags: How many of the latest readings the regression sees.
        period: The season's length in steps of time, or false for none. By default it is found in the data.

    >>> sales = np.tile([50, 52, 51, 53, 70, 95, 90], 6) + np.random.default_rng(0).integers(-2, 3, 42)
    >>> sales[22] = 90
    >>> Forecast().fit(sales[:, None]).detect(sales[:, None]).select("row", "value").rows()
    [(22, '90')]
    """

    model: Literal["seasonal", "autoregressive", "forest"] | BaseEstimator = "autoregressive"
    _: KW_ONLY
    lags: Annotated[int, Within(1, 500)] = 6
    period: Period | Literal[False] | None = None

    def _fit_forecaster(self, table: Table, name: str) -> Forecaster:
        column = table.values(name)
        pace, period = fit_rhythm(table, name, 1 if self.period is False else self.period)
        turn, parts, room = table.quantity(name).turn, [], FIT_ROWS
        for series in table.series:
            values = angles.unwrapped(column[series.rows], turn)
            kept = np.flatnonzero(~np.isnan(values))[: max(room, 0) and max(room, seasons.LEAST_SEASONS * period)]
            if len(kept):
                parts.append((values[kept], pace.positions(times_of(table, series))[kept]))
                room -= len(kept)
        model = Lagged(seasons.fit_profile(parts, period) if parts else np.zeros(period), 0)
        usable = sum(max(len(values) - forecasting.LEAST_PAST, 0) for values, _ in parts)
        if self.model != "seasonal" and usable >= READINGS_PER_LAG * (self.lags + 2):
            # Each fit learns from a past that the one before it has cleared of spikes.
            model = self._regress(model, parts, column, forecasting.fit_linear)
            model = self._regress(model, parts, column, self._fit_regression)
        return Forecaster(pace, period, turn, model)

    def _regress(self, model: Lagged, parts: list[Any], column: np.ndarray, fit: Callable[..., Any]) -> Lagged:
        errors = np.concatenate([values - model.predict(values, at) for values, at in parts])
        sigma = forecasting.error_scale(np.abs(robust.known(errors)), robust.resolution(column), column)
        limit, new, features, targets = forecasting.GROSS * sigma, replace(model, lags=self.lags), [], []
        for values, at in parts:
            forecast = forecasting.guarded(partial(model.predict, at=at), values, limit)
            is_gross = np.abs(values - forecast) > limit
            base, design = new.design(np.where(is_gross, forecast, values), at)
            sound = ~is_gross & ~np.isnan(base)
            features.append(design[sound])
            targets.append((values - base)[sound])
        return replace(new, regression=fit(np.concatenate(features), np.concatenate(targets)))

    def _fit_regression(self, features: np.ndarray, target: np.ndarray) -> Any:
        if isinstance(self.model, BaseEstimator):
            return clone(self.model).fit(features, target)
        if self.model == "autoregressive":
            return forecasting.fit_linear(features, target)
        from sklearn.ensemble import ExtraTreesRegressor

        # Large leaves keep the errors at fit, which set the limit, close to those on new readings.
        options = {"min_samples_leaf": 10, "random_state": self.random_state, "n_jobs": self.n_jobs or -1}
        return export_trees(ExtraTreesRegressor(30, **options).fit(features, target).estimators_)

    def _predictor(self, forecaster: Forecaster, series: Series, at: np.ndarray) -> Predictor:
        return partial(forecasting.guarded, partial(forecaster.model.predict, at=at))

    def _optimism(self, forecaster: Forecaster, readings: int) -> float:
        # Akaike's final prediction error.
        fitted = min(forecaster.period + forecaster.model.lags, readings / 2)
        return float(np.sqrt((readings + fitted) / (readings - fitted))) if readings else 1.0

    def _source(self, forecaster: Forecaster) -> str:
        if forecaster.period > 1:
            return msg("the forecast, with a season of {n:,} steps,", n=forecaster.period)
        return msg("the forecast")
