"""What detectors share that compare each reading with a forecast from the readings before it."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.per_series import PerSeries, times_of
from tabwash.core.clock import Series
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.parameters import Positive, Probability
from tabwash.core.records import Record, insist
from tabwash.core.sampling import stride
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import CellDetector, Cells, Hit
from tabwash.detect.series import forecasting
from tabwash.numerics import angles, robust
from tabwash.numerics.seasons import Pace
from tabwash.numerics.smoothing import GUARDED_READINGS

# Readings whose errors set the scale; more would move it by under 1%.
SCALE_ROWS = 200_000
# From values, and the error beyond which one is kept out, to forecasts: NaN where there is too little past.
Predictor = Callable[[np.ndarray, float], np.ndarray]


class Forecaster(Record):
    pace: Pace
    period: int
    # A full turn for directions, else 0.
    turn: float
    model: Any = None

    def __post_init__(self) -> None:
        insist(self.period >= 1, "the season's length")


class Residuals(Record):
    forecaster: Forecaster
    sigma: float
    # Errors beyond this are flagged.
    limit: float


class ResidualDetector(CellDetector, PerSeries):
    """A flagged reading is kept out of later forecasts, so that one spike is not found twice.

    Parameters:
        k: The limit, in standard deviations of the forecast's errors at fit. Gross errors do not count toward it.
        quantile: Instead of `k`, flag errors larger than this quantile of those at fit, such as 0.999.
    """

    _: KW_ONLY
    k: Positive = 4.0
    quantile: Probability | None = None

    kind = "spike"
    rows_are_series = True

    def forecast(self, X: Any) -> Any:
        """The table with each chosen column replaced by its forecasts. Empty rows at the end look further ahead."""
        table, edge = self._enter(X)
        columns = [pl.Series(cells.column, cells.expected, nan_to_null=True) for cells in self._judge(table)]
        return edge.restore(table.frame.with_columns(columns))

    @property
    def residual_variance_(self) -> dict[str, float]:
        """By column. `learned()` has each group's."""
        return {name: state.sigma**2 for name, state in self.states_.items()}

    def _fit_forecaster(self, table: Table, name: str) -> Forecaster:
        raise NotImplementedError

    def _predictor(self, forecaster: Forecaster, series: Series, at: np.ndarray) -> Predictor:
        """The forecasts of one series, whose readings are `at` these steps of time."""
        raise NotImplementedError

    def _source(self, forecaster: Forecaster) -> str:
        """The subject of "... gives 20.4"."""
        raise NotImplementedError

    def _fit_cells(self, table: Table) -> float:
        return self.k if self.quantile is None else 1.0

    def _fit_column(self, table: Table, name: str) -> Residuals:
        forecaster, column = self._fit_forecaster(table, name), table.values(name)
        chosen = table.series[:: stride(table.height, SCALE_ROWS)]
        readings = [angles.unwrapped(column[series.rows], forecaster.turn) for series in chosen]
        predictors = [self._predictor_for(table, series, forecaster) for series in chosen]
        step, limit = robust.resolution(column), np.inf
        # The second round no longer counts the echoes of spikes as errors.
        for _ in range(2):
            errors = [x - predict(x, limit) for x, predict in zip(readings, predictors, strict=True)]
            sizes = np.abs(robust.known(np.concatenate([[], *errors])))
            sigma = forecasting.error_scale(sizes, step, column) * self._optimism(forecaster, len(sizes))
            limit = self.k * sigma
        if self.quantile is not None and len(sizes):
            limit = max(float(np.quantile(sizes, self.quantile)), forecasting.least_error(step, column))
        return Residuals(forecaster, sigma, limit)

    def _optimism(self, forecaster: Forecaster, readings: int) -> float:
        """How much larger errors are on new readings than on the fitted ones."""
        return 1.0

    def _predictor_for(self, table: Table, series: Series, forecaster: Forecaster) -> Predictor:
        return self._predictor(forecaster, series, forecaster.pace.positions(times_of(table, series)))

    def _judge(self, table: Table) -> Iterator[Cells]:
        for name in table.columns:
            yield self._judge_column(table, name)

    def _judge_column(self, table: Table, name: str) -> Cells:
        score, expected, limits = np.full((3, table.height), np.nan)
        state_at = np.empty(table.height, dtype=object)
        for series, values, state in self._each_series(table, name):
            turn, rows = state.forecaster.turn, series.rows
            readings = angles.unwrapped(values, turn)
            # A low quantile flags ordinary readings, which later forecasts still need.
            guard = max(state.limit, self.k * state.sigma)
            forecast = self._predictor_for(table, series, state.forecaster)(readings, guard)
            unit = state.sigma if self.quantile is None else state.limit
            score[rows], limits[rows], state_at[rows] = np.abs(readings - forecast) / unit, unit, state
            expected[rows] = angles.wrapped(forecast, turn, bool((values < 0).any()))

        def explain(hit: Hit) -> str:
            state = state_at[hit.row]
            errors = hit.score * limits[hit.row] / state.sigma
            return msg(
                "{column} is {value}; {source} gives {expected}, and this is {errors:.1f} usual errors away",
                column=name,
                value=hit.value,
                source=self._source(state.forecaster),
                expected=hit.expected,
                errors=float(errors),
            )

        if self.states_[name].forecaster.turn:
            return Cells(name, score, expected, explain=explain)
        reach = limits * self.threshold_
        return Cells(name, score, expected, expected - reach, expected + reach, explain=explain)

    def _findings(self, table: Table, cells: Cells) -> list[Finding]:
        findings = super()._findings(table, cells)
        for found in findings:
            if len(found.rows) > GUARDED_READINGS:
                # The series moved on and stayed there: its readings are no spikes to be replaced.
                found.kind, found.actionable = "shift", False
        return findings

    def _describe(self, state: Residuals) -> list[dict[str, Any]]:
        period = state.forecaster.period
        return [{"period": period if period > 1 else None, "residual_variance": state.sigma**2, "limit": state.limit}]
