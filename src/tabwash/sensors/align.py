from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
import polars as pl

from tabwash.base import TimeStep, Transformer
from tabwash.core import text, time_text
from tabwash.core.effect import CellReason, Effect
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative, Positive
from tabwash.core.table import Table
from tabwash.numerics import angles
from tabwash.numerics.asof import bracket
from tabwash.sensors.bank import MOST_NOTES, Bank, PerSensor, per_sensor
from tabwash.sensors.lags import lag_between


class Align(Bank, TimeStep, Transformer):
    """Put sensors on one clock: find how late each runs, and read it at the times of the table's rows.

    A lag is the peak of the cross-correlation with the reference, to a fraction of a step, and 0 unless the data
    show it clearly. A sensor that logs on other rows than the rest is interpolated onto all of them. Nothing is
    extrapolated, so a sensor that is moved lacks values at one end.

    Parameters:
        reference: The sensor whose clock is right. By default the first.
        lags: Known lags, positive for a late sensor: a list or a table by column. They are in seconds, or in the
            unit of a time that is a plain number, or else in rows.
        max_lag: The largest lag to look for, in the same unit. By default 200 steps or a tenth of the record.
        max_gap: The longest gap to interpolate across, in the sensor's own median steps.

    >>> walk = np.random.default_rng(0).normal(size=203).cumsum()
    >>> Align().fit(np.column_stack([walk[3:], walk[:-3]])).learned().rows()
    [('x0', 0.0), ('x1', 3.0)]
    """

    reference: str | int | None = None
    _: KW_ONLY
    lags: PerSensor | None = None
    max_lag: NonNegative | None = None
    max_gap: Positive = 1.5

    def _fit_state(self, table: Table) -> np.ndarray:
        lags = per_sensor(self, "lags", table.columns, np.nan)
        if not (table.columns and table.series):
            return np.nan_to_num(lags)
        (reference,) = self._resolve(self.reference, table.frame) or table.columns[:1]
        series = max(table.series, key=lambda series: len(series.rows))
        leader = _readings(table, reference)[series.rows]
        for place, name in enumerate(table.columns):
            if np.isnan(lags[place]) and name != reference:
                lags[place] = lag_between(series.seconds, leader, _readings(table, name)[series.rows], self.max_lag)
        return np.nan_to_num(lags)

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for place, name in enumerate(table.columns):
            values = table.values(name)
            turn, moved, signed = table.quantity(name).turn, values.copy(), bool((values < 0).any())
            for series in table.series:
                lag, own = self._state(series.key)[place], values[series.rows]
                if (known := ~np.isnan(own)).any():
                    # Rounded, so that 0.1 + 0.2 seconds finds the reading at 0.3.
                    times, wanted = np.round(series.seconds[known], 9), np.round(series.seconds + lag, 9)
                    found = bracket(times, wanted, self.max_gap).linear(angles.unwrapped(own[known], turn))
                    moved[series.rows] = np.where(known & (lag == 0), own, angles.wrapped(found, turn, signed))
            if not np.array_equal(moved, values, equal_nan=True):
                outputs[name] = [pl.Series(name, moved)]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        effect = super()._run(table)
        why = msg("interpolated between the sensor's own readings")
        for name in table.columns:
            if len(rows := (table.frame[name].is_null() & effect.frame[name].is_not_null()).arg_true()):
                effect.cell_reasons.append(CellReason(rows.to_numpy(), name, why))
        return replace(effect, keeps_quantities=True)

    def _reason(self, name: str) -> str:
        return msg("read at the times of the rows, with its lag taken out")

    def _notes(self, table: Table) -> list[str]:
        def amount(lag: float) -> str:
            if table.stamps is not None and table.frame[table.time[0]].dtype.is_temporal() | (len(table.time) > 1):
                return time_text.duration(lag)
            if table.time:
                return msg("{lag} in {time}", lag=text.about(lag), time=table.time[0])
            return msg("{lag} rows", lag=text.about(lag))

        def moved(sensor: str, lag: float) -> str:
            if lag > 0:
                return msg("{sensor} runs {lag} late, and was moved.", sensor=sensor, lag=amount(lag))
            return msg("{sensor} runs {lag} early, and was moved.", sensor=sensor, lag=amount(-lag))

        return [
            moved(msg("{column} of {group}", column=name, group=key) if key else name, lag)
            for key, lags in (self.group_states_ or {"": self.states_}).items()
            for name, lag in zip(self.kinds_, lags, strict=True)
            if lag
        ][:MOST_NOTES]

    def _describe(self, state: np.ndarray) -> dict[str, Any]:
        return {"lag": state}

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [
            TableExhibit(
                msg("Each sensor's lag"), self._learned(), caption=msg("Positive is late; seconds, for dates.")
            )
        ]


def _readings(table: Table, name: str) -> np.ndarray:
    values = table.values(name)
    return np.cos(values * (2 * np.pi / turn)) if (turn := table.quantity(name).turn) else values
