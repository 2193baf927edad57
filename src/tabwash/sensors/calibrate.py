from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.sensors import calibration
from tabwash.sensors.bank import Bank, PerSensor, per_sensor


class Calibration(Record):
    """reading = gain * quantity + offset. NaN where the data could not tell."""

    gains: np.ndarray
    offsets: np.ndarray
    resolutions: np.ndarray

    def __post_init__(self) -> None:
        insist(self.gains.shape == self.offsets.shape == self.resolutions.shape, "the calibration's shapes")


class Calibrate(Bank, Transformer):
    """Correct each sensor's gain, offset and resolution, against a reference or against the other sensors.

    A sensor reads gain * quantity + offset, and becomes (reading - offset) / gain. The line is fitted on the rows where
    the two agree, so spikes and a failure partway do not bend it. Without a reference the sensors are brought to
    their consensus, and an error that they all share remains. A sensor that follows no other is left as it is.

    Parameters:
        reference: The column that holds the truth, in as few rows as were measured. Replay does without it.
        gain: Known gains (one number, a list or a table by column); 1 to correct the offset alone.
        offset: Known offsets, likewise.
        resolution: Round the results to these steps, likewise; or coarsest, for that of the coarsest sensor.

    >>> log = pl.DataFrame({"probe": [1.0, 21, 41, 61], "lab": [0, 10, 20, None]})
    >>> Calibrate("lab").fit_transform(log)["probe"].round(9).to_list()
    [0.0, 10.0, 20.0, 30.0]
    """

    reference: str | int | None = None
    _: KW_ONLY
    gain: PerSensor | None = None
    offset: PerSensor | None = None
    resolution: Literal["coarsest"] | PerSensor | None = None

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        self.reference_ = self._resolve(self.reference, frame)
        return {name: kind for name, kind in super()._choose(frame).items() if name not in self.reference_}

    def _fit_bank(self, table: Table) -> Calibration:
        gains, offsets = (per_sensor(self, name, table.columns, np.nan) for name in ("gain", "offset"))
        if (gains == 0).any() or np.isinf([gains, offsets]).any():
            raise InputError("Calibrate: a gain and an offset must be finite, and a gain cannot be 0.")
        rows = table.timeline.rows
        readings = table.matrix()[rows]
        if self.reference_:
            truth = table.values(self.reference_[0])[rows]
            gains, offsets = calibration.against(truth, calibration.while_sound(readings, truth), gains, offsets)
        else:
            gains, offsets = calibration.among(readings, gains, offsets)
        if not isinstance(self.resolution, str):
            return Calibration(gains, offsets, np.abs(per_sensor(self, "resolution", table.columns, 0.0)))
        steps = np.array([robust.resolution(column) for column in readings.T]) / np.abs(np.nan_to_num(gains, nan=1))
        return Calibration(gains, offsets, np.full(len(steps), float(f"{steps.max(initial=0):.1g}")))

    def _transform(self, table: Table) -> pl.DataFrame:
        readings = table.matrix()
        for rows, state in self._parts(table):
            values = (readings[rows] - np.nan_to_num(state.offsets)) / np.nan_to_num(state.gains, nan=1)
            steps = np.where(state.resolutions > 0, state.resolutions, np.nan)
            readings[rows] = np.where(steps > 0, np.round(np.round(values / steps) * steps, 12), values)
        changed = [pl.Series(name, column) for name, column in zip(table.columns, readings.T, strict=True)]
        outputs = {c.name: [c] for c in changed if not np.array_equal(c.to_numpy(), table.values(c.name), True)}
        return self._replace(table.frame, outputs)

    def _reason(self, name: str) -> str:
        against = f"calibrated against {self.reference_[0] if self.reference_ else 'the other sensors'}"
        if self.by_:
            return f"{against}, for each {text.listing(self.by_)}"
        place = list(self.kinds_).index(name)
        gain, offset = np.nan_to_num(self.state_.gains[place], nan=1), np.nan_to_num(self.state_.offsets[place])
        return f"{against}: gain {gain:.4g}, offset {offset:.4g}"

    def _notes(self, table: Table) -> list[str]:
        left = self._learned().filter(pl.col("gain").is_null(), pl.col("offset").is_null())["column"]
        if left.is_empty():
            return []
        other = self.reference_[0] if self.reference_ else "any other sensor"
        names = text.listing(left.unique(maintain_order=True).to_list())
        return [f"Calibrate left {names} uncorrected, for want of readings that follow {other}."]

    def _describe(self, state: Calibration) -> dict[str, Any]:
        return {"gain": state.gains, "offset": state.offsets, "resolution": state.resolutions}

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [TableExhibit("Calibration", self._learned(), caption="Each sensor read gain × quantity + offset.")]
