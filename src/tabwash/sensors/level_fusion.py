"""What fusions share that estimate one quantity from several noisy sensors of it."""

from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwash.base import TimeStep, Transformer
from tabwash.core import text
from tabwash.core.clock import Series, usual_step
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import kalman, smoothing
from tabwash.sensors import agreement, charts, failures
from tabwash.sensors.bank import Bank, PerSensor, per_sensor, with_new_columns
from tabwash.sensors.failure_findings import failure_findings

NORMAL_95 = 1.96


class Sensors(Record):
    offsets: np.ndarray
    noise: np.ndarray
    # The quantity's last digit at each sensor, and the usual step of time.
    resolutions: np.ndarray
    step: float
    drift: float = np.inf

    def __post_init__(self) -> None:
        insist(self.offsets.shape == self.noise.shape == self.resolutions.shape, "the sensors' shapes")


class Pooled(NamedTuple):
    """One series' readings without their offsets, and each row's best mean of them."""

    readings: np.ndarray
    level: np.ndarray
    variance: np.ndarray
    weights: np.ndarray


class LevelFusion(Bank, TimeStep, Transformer):
    """The sensors' columns stay, and two are added: the fused value and its variance.

    Parameters:
        noise: Each sensor's variance: one number, a list, or a table by column. By default it is estimated from the
            differences between the sensors.
        robust: Take out the offsets between the sensors, and leave out a sensor for as long as it is frozen or the
            others contradict it. False gives the textbook form.
        name: The new column. Its variance goes into NAME_variance.
    """

    noise: PerSensor | None = None
    _: KW_ONLY
    robust: bool = True
    name: str = "fused"

    def weights(self, X: Any) -> Any:
        """Each sensor's share in each row, as a frame."""
        table, edge = self._enter(X)
        return edge.frame_like(pl.DataFrame(charts.by_sensor(table, self._fuse(table).weights)).fill_nan(None))

    def _refine(self, pooled: Pooled, series: Series, state: Sensors) -> tuple[np.ndarray, np.ndarray]:
        """The series' level and variance, from those of its single rows."""
        raise NotImplementedError

    def _fit_state(self, table: Table) -> Sensors:
        if not table.columns:
            raise InputError(f"{self._name} needs a number column at least. Name the sensors in `columns`.")
        readings = table.matrix()[table.timeline.rows]
        resolutions = agreement.resolutions(readings)
        steps = np.concatenate([[], *(np.diff(series.seconds, prepend=0) for series in table.series)])
        step = usual_step(steps)[0]
        members = self._members(table, readings)
        offsets, noise = np.zeros(len(table.columns)), np.full(len(table.columns), np.inf)
        if found := agreement.offsets_and_noise(readings[:, members]):
            offsets[members], noise[members] = found
        elif self.noise is None:
            alone = [kalman.fit(column, steps / step)[0] for column in readings[:, members].T]
            noise[members] = np.maximum(alone, resolutions[members] ** 2 / 12)
        if self.noise is not None:
            noise = per_sensor(self, "noise", table.columns)
            if not (np.isfinite(noise) & (noise >= 0)).all():
                raise InputError(f"{self._name}: noise is a variance, so it must be finite and at least 0.")
        return Sensors(offsets * self.robust, noise, resolutions, step)

    def _members(self, table: Table, readings: np.ndarray) -> np.ndarray:
        """The sensors that read the quantity: not one that is dead throughout, nor a column of something else."""
        if self.noise is not None or not self.robust:
            return np.arange(len(table.columns))
        present = np.flatnonzero(~np.isnan(readings).all(axis=0))
        groups = [present[group] for group in agreement.companies(readings[:, present])]
        alive = [group for group in groups if np.nanstd(readings[:, group], axis=0).max() > 1e-12] or groups
        if alive and len(alive[0]) > sum(map(len, alive)) / 2:
            return alive[0]
        if not alive or (table.by and len(table.groups) == 1):
            return np.arange(len(table.columns))
        names = [table.columns[group[0]] for group in alive]
        raise InputError(
            f"{self._name}: {text.listing(names)} do not read the same quantity. Name the sensors that do in "
            "`columns`, or give their `noise` to fuse them regardless."
        )

    def _pool(self, readings: np.ndarray, state: Sensors) -> Pooled:
        readings = readings - state.offsets
        if not self.robust:
            return Pooled(readings, *agreement.combine(readings, state.noise))
        lively = np.where(state.noise < np.inf, readings, np.nan)
        lively = failures.without_frozen(lively, state.resolutions, state.noise)
        return Pooled(readings, *agreement.combine(lively, failures.local_noise(lively, state.noise)))

    def _fuse(self, table: Table) -> Pooled:
        readings = table.matrix()
        # A row without a time has no neighbours, and stands alone.
        fused = Pooled(readings, *agreement.combine(readings - self.states_.offsets, self.states_.noise))
        for series in table.series:
            state, rows = self._state(series.key), series.rows
            pooled = self._pool(readings[rows], state)
            fused.level[rows], fused.variance[rows] = self._refine(pooled, series, state)
            fused.weights[rows] = pooled.weights
        return fused

    def _transform(self, table: Table) -> pl.DataFrame:
        return self._joined(table, self._fuse(table))

    def _joined(self, table: Table, fused: Pooled) -> pl.DataFrame:
        return with_new_columns(self, table.frame, dict(zip(self._names_out([]), fused[1:3], strict=True)))

    def _names_out(self, names: list[str]) -> list[str]:
        return [*names, self.name, f"{self.name}_variance"]

    def _run(self, table: Table) -> Effect:
        fused = self._fuse(table)
        reason = msg("fused from {sensors}", sensors=text.listing(table.columns))
        reasons: dict[str | None, str] = dict.fromkeys(self._names_out([]), reason)
        effect = Effect(self._joined(table, fused), reasons=reasons, notes=self._notes(table))
        effect.uncertainties.append(f"{self.name}_variance")
        return replace(effect, findings=failure_findings(table, fused.readings, fused.weights))

    def _notes(self, table: Table) -> list[str]:
        notes: list[str] = []
        # An offset well inside the noise is what any calibration leaves.
        if (self.states_.offsets**2 > self.states_.noise / 4).any() and not self.by_:
            offsets = [f"{n} {x:+.3g}" for n, x in zip(self.kinds_, self.states_.offsets, strict=True)]
            notes.append(
                msg(
                    "{method} took out the sensors' offsets from their consensus ({offsets}). An error that they "
                    "share remains, outside the variance: sensors.calibrate removes it, given a reference.",
                    method=self._name,
                    offsets=text.listing(offsets),
                )
            )
        if out := [name for name, noise in zip(self.kinds_, self.states_.noise, strict=True) if noise == np.inf]:
            notes.append(
                msg(
                    "{method} left out {columns}: at fit, nothing there followed the other sensors.",
                    method=self._name,
                    columns=text.listing(out),
                )
            )
        return notes

    def _describe(self, state: Sensors) -> dict[str, Any]:
        weights = agreement.combine(np.zeros((1, len(state.noise))), state.noise)[2][0]
        return {
            "offset": state.offsets,
            "noise": np.where(state.noise < np.inf, state.noise, np.nan),
            "weight": weights,
        }

    def _exhibits(self, table: Table) -> list[Exhibit]:
        readings, level, variance, weights = self._fuse(table)
        reach = NORMAL_95 * np.sqrt(variance)
        series = charts.by_sensor(table, readings) | {self.name: level}
        lately = np.column_stack([_lately(table, column) for column in weights.T])
        band = msg("The band is the 95% range that the sensors' noise leaves.")
        return [
            *charts.lines(table, msg("The fused series"), series, band, (level - reach, level + reach)),
            *charts.close_up(table, {self.name: level}, (level - reach, level + reach)),
            charts.shares(msg("Each sensor's weight"), table.columns, weights, msg("The mean over all rows.")),
            *charts.lines(
                table, msg("Weights over time"), charts.by_sensor(table, lately), msg("A failed sensor drops to 0.")
            ),
        ]


def _lately(table: Table, weights: np.ndarray) -> np.ndarray:
    means = weights.copy()
    for series in table.series:
        means[series.rows] = smoothing.moving_mean(weights[series.rows], len(series.rows) // 100 + 1, center=True)
    return means
