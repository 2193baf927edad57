from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.sensors import agreement, charts
from tabwash.sensors.bank import Bank, PerSensor, per_sensor, with_new_columns

PAIRWISE = ("ratio", "difference", "normalized_difference")
_NOUNS = {
    "mean": msg("mean"),
    "median": msg("median"),
    "sum": msg("sum"),
    "product": msg("product"),
    "ratio": msg("ratio"),
    "difference": msg("difference"),
    "normalized_difference": msg("normalized difference"),
}


class AlgebraicFusion(Bank, Transformer):
    """Add a column that combines each row's sensors: a weighted mean, the median, a ratio or a difference.

    The mean and the median use whichever sensors are there. The other operations are missing unless all are, and a
    ratio is missing where it would divide by 0.

    Parameters:
        operation: mean, median, sum or product; or, of two sensors a and b in the order of `columns`, ratio (a / b),
            difference (a - b) or normalized_difference ((a - b) / (a + b), as in NDVI).
        weights: For mean and sum: a list, a table by column, or auto for each sensor's estimated precision.
        name: The new column.

    >>> AlgebraicFusion(weights=[3, 1]).fit_transform([[10, 14], [np.nan, 9]])[:, 2].tolist()
    [11.0, 9.0]
    """

    operation: Literal["mean", "median", "sum", "product", "ratio", "difference", "normalized_difference"] = "mean"
    _: KW_ONLY
    weights: Literal["auto"] | PerSensor | None = None
    name: str = "fused"

    def _fit_state(self, table: Table) -> np.ndarray:
        sensors = table.columns
        if not sensors or (self.operation in PAIRWISE and len(sensors) != 2):
            wanted = "two sensors" if self.operation in PAIRWISE else "a sensor at least"
            raise InputError(
                f"AlgebraicFusion: the {self.operation} takes {wanted}, not {len(sensors)}. Set `columns`."
            )
        if self.weights is not None and self.operation not in ("mean", "sum"):
            raise InputError(f"AlgebraicFusion: the {self.operation} takes no weights. Leave them out.")
        if isinstance(self.weights, str):
            found = agreement.offsets_and_noise(table.matrix()[table.timeline.rows])
            return agreement.combine(np.zeros((1, len(sensors))), found[1] if found else np.ones(len(sensors)))[2][0]
        weights = per_sensor(self, "weights", sensors, 1.0 if self.weights is None else None)
        if not np.isfinite(weights).all() or (self.operation == "mean" and (weights.min() < 0 or not weights.any())):
            raise InputError("AlgebraicFusion: weights must be finite; those of a mean at least 0, and not all 0.")
        return weights

    def _weights(self, table: Table, readings: np.ndarray) -> np.ndarray:
        weights = np.empty(readings.shape)
        for rows, state in self._groups_with_states(table):
            weights[rows] = state
        return np.where(np.isnan(readings), 0.0, weights)

    def _fuse(self, table: Table) -> np.ndarray:
        readings = table.matrix()
        weights, first, last = self._weights(table, readings), readings[:, 0], readings[:, -1]
        match self.operation:
            case "mean":
                return _divided((weights * np.nan_to_num(readings)).sum(axis=1), weights.sum(axis=1))
            case "median":
                return robust.medians(readings)
            case "sum":
                return (weights * readings).sum(axis=1)
            case "product":
                return readings.prod(axis=1)
            case "ratio":
                return _divided(first, last)
        return first - last if self.operation == "difference" else _divided(first - last, first + last)

    def _transform(self, table: Table) -> pl.DataFrame:
        return with_new_columns(self, table.frame, {self.name: self._fuse(table)})

    def _names_out(self, names: list[str]) -> list[str]:
        return [*names, self.name]

    def _reason(self, name: str) -> str:
        return msg(
            "the {operation} of {sensors}", operation=_NOUNS[self.operation], sensors=text.listing(list(self.kinds_))
        )

    def _describe(self, state: np.ndarray) -> dict[str, Any]:
        return {"weight": state}

    def _exhibits(self, table: Table) -> list[Exhibit]:
        fused, readings = self._fuse(table), table.matrix()
        if self.operation not in ("mean", "median"):
            return charts.lines(
                table, msg("The fused series"), {self.name: fused}, msg("It is {what}.", what=self._reason(self.name))
            )
        weights = self._weights(table, readings)
        if self.operation == "median":
            distances = np.abs(readings - fused[:, None])
            weights = np.isclose(distances, np.fmin.reduce(distances, axis=1)[:, None]).astype(float)
        series = charts.by_sensor(table, readings) | {self.name: fused}
        band = np.fmin.reduce(readings, axis=1), np.fmax.reduce(readings, axis=1)
        shares = _divided(weights, weights.sum(axis=1, keepdims=True))
        return [
            *charts.lines(table, msg("The fused series"), series, msg("The band is the range of the readings."), band),
            charts.shares(msg("Each sensor's weight"), table.columns, shares, msg("The mean over all rows.")),
        ]


def _divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom == 0, np.nan, bottom)
