"""Transformers that map each column's numbers to other numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.per_column import PerColumn
from tabwash.base.transformer import Transformer
from tabwash.core.table import Table


class ColumnMap(PerColumn, Transformer):
    """A method supplies `_fit_column` and `_map`. For other outputs, use PerColumn and `_replace` directly."""

    def _map(self, values: np.ndarray, state: Any, name: str) -> np.ndarray:
        raise NotImplementedError

    def _transform(self, table: Table) -> pl.DataFrame:
        return self._each(table, self._map)

    def _each(self, table: Table, function: Callable[[np.ndarray, Any, str], np.ndarray]) -> pl.DataFrame:
        outputs = {}
        for name in table.columns:
            values = table.values(name)
            mapped = np.empty(len(values), np.float32 if table.frame[name].dtype == pl.Float32 else np.float64)
            for rows, state in self._parts(table, name):
                mapped[rows] = function(values[rows], state, name)
            outputs[name] = [pl.Series(name, mapped)]
        return self._replace(table.frame, outputs)


class InvertibleMap(ColumnMap):
    def inverse_transform(self, X: Any) -> Any:
        table, adapter = self._enter(X)
        return adapter.restore(self._each(table, self._unmap))

    def _unmap(self, values: np.ndarray, state: Any, name: str) -> np.ndarray:
        raise NotImplementedError
