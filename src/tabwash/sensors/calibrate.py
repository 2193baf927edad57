from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.sensors import calibration
from tabwash.sensors.bank import MOST_NOTES, Bank, PerSensor, per_sensor


class Calibration(Record):
    """reading = gain * quantity + offset. NaN where the data could not tell."""

    gains: np.ndarray
    offsets: np.ndarray
    resolutions: np.ndarray
    # (sensors, 3): the pairs with the reference, their R² and the held-out error. NaN without a reference.
    skills: np.ndarray

    def __post_init__(self) -> None:
        insist(self.gains.shape == self.offsets.shape == self.resolutions.shape, "the calibration's shapes")
        insist(self.skills.shape == (len(self.gains), 3), "the calibration's skills")


class Calibrate(Bank, Transformer):
    """Correct each sensor's gain, offset and resolution, against a reference or against the other sensors.

    A sensor reads gain * quantity + offset, and becomes (reading - offset) / gain. Against a reference the line is
    that of least squares, without the rows of spikes or of a failure, and comes with its n, R² and held-out error.
    Several quiet sensors keep the unbiased line instead, which serves their fusion better and costs each at most 6%.
    Without a reference the sensors are brought to their consensus, and an error that they all share remains. A
    sensor that follows no other is left as it is.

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

    def references(self) -> list[str]:
        return self.reference_

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        self.reference_ = self._resolve(self.reference, frame)
        return {name: kind for name, kind in super()._choose(frame).items() if name not in self.reference_}

    def _fit_state(self, table: Table) -> Calibration:
        gains, offsets = (per_sensor(self, name, table.columns, np.nan) for name in ("gain", "offset"))
        if (gains == 0).any() or np.isinf([gains, offsets]).any():
            raise InputError("Calibrate: a gain and an offset must be finite, and a gain cannot be 0.")
        rows = table.timeline.rows
        readings = table.matrix()[rows]
        skills = np.full((len(gains), 3), np.nan)
        if self.reference_:
            truth = table.values(self.reference_[0])[rows]
            gains, offsets, skills = calibration.to_reference(truth, readings, gains, offsets)
        else:
            gains, offsets = calibration.among(readings, gains, offsets)
        if not isinstance(self.resolution, str):
            return Calibration(gains, offsets, np.abs(per_sensor(self, "resolution", table.columns, 0.0)), skills)
        steps = np.array([robust.resolution(column) for column in readings.T]) / np.abs(np.nan_to_num(gains, nan=1))
        return Calibration(gains, offsets, np.full(len(steps), float(f"{steps.max(initial=0):.1g}")), skills)

    def _transform(self, table: Table) -> pl.DataFrame:
        readings = table.matrix()
        for rows, state in self._groups_with_states(table):
            values = (readings[rows] - np.nan_to_num(state.offsets)) / np.nan_to_num(state.gains, nan=1)
            steps = np.where(state.resolutions > 0, state.resolutions, np.nan)
            readings[rows] = np.where(steps > 0, np.round(np.round(values / steps) * steps, 12), values)
        changed = [pl.Series(name, column) for name, column in zip(table.columns, readings.T, strict=True)]
        outputs = {c.name: [c] for c in changed if not np.array_equal(c.to_numpy(), table.values(c.name), True)}
        return self._replace(table.frame, outputs)

    def _reason(self, name: str) -> str:
        standard = self.reference_[0] if self.reference_ else msg("the other sensors")
        if self.by_:
            return msg("calibrated against {standard}, for each {by}", standard=standard, by=text.listing(self.by_))
        place = list(self.kinds_).index(name)
        gain, offset = np.nan_to_num(self.states_.gains[place], nan=1), np.nan_to_num(self.states_.offsets[place])
        line = {"gain": f"{gain:.4g}", "offset": f"{offset:.4g}"}
        return msg("calibrated against {standard}: gain {gain}, offset {offset}", standard=standard, **line)

    def _notes(self, table: Table) -> list[str]:
        learned = self._learned()
        notes: list[str] = [
            msg(
                "{column} was calibrated on {n:,} pairs with {reference}: R² {r2:.3f}, held-out error {error} (RMS).",
                column=f"{line['column']} ({line['group']})" if self.by_ else line["column"],
                n=line["n"],
                reference=self.reference_[0],
                r2=line["R²"],
                error=text.about(line["held-out error"]),
            )
            for line in (learned.drop_nulls("held-out error").head(MOST_NOTES).to_dicts() if self.reference_ else [])
        ]
        if len(left := learned.filter(pl.col("gain").is_null(), pl.col("offset").is_null())["column"]):
            notes.append(
                msg(
                    "Calibrate left {columns} uncorrected, for want of readings that follow {standard}.",
                    columns=text.listing(left.unique(maintain_order=True).to_list()),
                    standard=self.reference_[0] if self.reference_ else msg("any other sensor"),
                )
            )
        return notes

    def _describe(self, state: Calibration) -> dict[str, Any]:
        pairs, r_squared, errors = state.skills.T
        skills = {"n": pl.Series(pairs).cast(pl.Int64, strict=False), "R²": r_squared, "held-out error": errors}
        line = {"gain": state.gains, "offset": state.offsets, "resolution": state.resolutions}
        return line | (skills if self.reference_ else {})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        caption = msg("Each sensor read gain × quantity + offset.")
        return [TableExhibit(msg("Calibration"), self._learned(), caption=caption)]
