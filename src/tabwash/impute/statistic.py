from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import Imputer, PerColumn
from tabwash.base.imputer import Estimates
from tabwash.base.levels import may_be_stored
from tabwash.core.messages import msg
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.numerics import angles, robust
from tabwash.numerics.unskew import SKEWED, skewness

_REASONS = {"mean": msg("the column's mean"), "median": msg("the column's median"), "mode": msg("the column's mode")}


class Typical(Record):
    statistic: str
    value: float | str


class Statistic(PerColumn, Imputer):
    """Fill each column's gaps with its mean, median or mode, per group with `by`.

    Category columns always take the mode. A group without values takes the whole column's statistic.
    A direction's mean and median are taken on the circle.

    Parameters:
        strategy: auto takes the mode of a few-valued column, the median of a skewed one, else the mean.

    >>> Statistic("median").fit_transform([1, None, 2, 9]).ravel().tolist()
    [1, 2, 2, 9]
    """

    strategy: Literal["auto", "mean", "median", "mode"] = "auto"

    asks_quantities = True

    def _fit(self, table: Table) -> None:
        super()._fit(table)
        states = [self.states_, *self.group_states_.values()]
        modes = {name: [str(one[name].value) for one in states if one.get(name)] for name in table.categories}
        self.holds_labels_ = not may_be_stored(table, modes)

    def _fit_column(self, table: Table, name: str) -> Typical | None:
        if not table.frame[name].count():
            return None
        if table.kinds[name] == "category":
            return Typical("mode", table.levels(name)[0])
        values = robust.known(table.values(name))
        statistic = _choose(values) if self.strategy == "auto" else self.strategy
        if statistic == "mode":
            distinct, counts = np.unique(values, return_counts=True)
            return Typical(statistic, float(distinct[counts.argmax()]))
        average = np.mean if statistic == "mean" else np.median
        return Typical(statistic, float(angles.on_circle(average, values, table.quantity(name).turn)))

    def _estimate(self, table: Table) -> Estimates:
        estimates: dict[str, np.ndarray | pl.Series] = {}
        for name in table.columns:
            if table.frame[name].has_nulls():
                estimates[name] = fills = np.full(
                    table.height, np.nan, float if table.kinds[name] == "number" else object
                )
                for rows, typical in self._parts(table, name):
                    fills[rows] = typical.value if typical else np.nan
        return estimates

    def _reason(self, name: str) -> str:
        if self.by_:
            return msg("the typical {column} of the row's group", column=name)
        return _REASONS[self.states_[name].statistic] if self.states_[name] else ""


def _choose(values: np.ndarray) -> str:
    distinct = len(np.unique(values))
    if distinct <= robust.FEW_VALUES and distinct <= len(values) / 2:
        return "mode"
    return "median" if abs(skewness(values)) > SKEWED else "mean"
