"""For methods that treat each column by itself: one learned state per column and, with `by`, per group."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import polars as pl

from tabwash.base.per_group import PerGroup
from tabwash.core import text
from tabwash.core.records import Record
from tabwash.core.table import Table


class PerColumn(PerGroup):
    # A group with fewer known values, or one first seen after fitting, uses the whole column's state.
    least_group_size: ClassVar[int] = 1

    def _fit_column(self, table: Table, name: str) -> Any:
        """The column's state: a Record, or any plain value. The table holds one group, or all rows."""
        raise NotImplementedError

    def _describe(self, state: Any) -> list[dict[str, Any]]:
        """The state as rows of the `learned` table. By default, a Record's single values."""
        if not isinstance(state, Record):
            return [{} if state is None else {"value": state}]
        return [{name: value for name, value in state.as_dict().items() if np.isscalar(value)}]

    def _fit_state(self, table: Table) -> dict[str, Any]:
        return {name: self._fit_column(table, name) for name in table.columns}

    def _fit_group(self, table: Table) -> dict[str, Any]:
        enough = [name for name in table.columns if table.frame[name].count() >= self.least_group_size]
        return {name: self._fit_column(table, name) for name in enough}

    def _column_state(self, key: str, name: str) -> Any:
        return self._state(key).get(name, self.states_[name])

    def _parts(self, table: Table, name: str) -> Iterator[tuple[np.ndarray | slice, Any]]:
        """The table's rows, in parts that each have one state for this column."""
        if not table.by:
            yield slice(None), self.states_[name]
            return
        for key, rows in table.groups.items():
            yield rows, self._column_state(key, name)

    def _learned(self) -> pl.DataFrame:
        states: dict[Any, dict[str, Any]] = {None: self.states_, **self.group_states_}
        rows = [
            {"column": name, **({"group": key} if self.by_ else {}), **facts}
            for key, columns in states.items()
            for name, state in columns.items()
            for facts in self._describe(state)
        ]
        if not rows:
            return super()._learned()
        columns = {field: [row.get(field) for row in rows] for field in {f: 0 for row in rows for f in row}}
        return pl.DataFrame([_series(field, cells) for field, cells in columns.items()])


def _series(name: str, cells: list[Any]) -> pl.Series:
    if any(isinstance(cell, str) for cell in cells):
        cells = [text.cell(cell) for cell in cells]
    return pl.Series(name, cells, strict=False)
