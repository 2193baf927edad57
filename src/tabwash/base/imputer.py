"""Transformers that write into gaps, and nowhere else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from tabwash.base.transformer import Transformer
from tabwash.core.effect import Effect, GapsLeft
from tabwash.core.frames import to_series, write_cells
from tabwash.core.messages import msg
from tabwash.core.table import Table

Estimates = Mapping[str, np.ndarray | pl.Series]


class Imputer(Transformer):
    takes = frozenset({"number", "category"})
    context = frozenset({"by"})

    def fit(self, X: Any, y: Any = None) -> Self:
        # Fills that had seen the target would leak it into the features.
        return super().fit(X, None)

    def errors(self) -> pl.DataFrame | None:
        """For imputers that test themselves: column, measure (such as "MAE"), error, baseline, and any more."""
        return None

    def _estimate(self, table: Table) -> Estimates:
        """By column, a value for every row: floats, or labels as text. NaN or null leaves a gap as it is.

        Only the values at gaps are used, and columns without gaps may be left out.
        """
        raise NotImplementedError

    def _gaps_left(self, table: Table, filled: pl.DataFrame) -> list[GapsLeft]:
        """Why gaps remain in the output."""
        left = {name: filled[name].null_count() for name in table.columns}
        return [GapsLeft(name, cells, self._why_left(table, name)) for name, cells in left.items() if cells]

    def _why_left(self, table: Table, name: str) -> str:
        if not table.frame[name].count():
            return msg("the column has no values to learn from")
        return msg("{method} has nothing to go on there", method=self._name)

    def _transform(self, table: Table) -> pl.DataFrame:
        if not any(table.frame[name].has_nulls() for name in table.columns):
            return table.frame
        return self._write(table, self._estimate(table))

    def _write(self, table: Table, estimates: Estimates) -> pl.DataFrame:
        outputs = {}
        for name, estimate in estimates.items():
            column = table.frame[name]
            rows = np.flatnonzero(column.is_null().to_numpy())
            if isinstance(estimate, np.ndarray) and estimate.dtype.kind == "f":
                rows = rows[~np.isnan(estimate[rows])]
            else:
                estimate = to_series(estimate, name)
                rows = rows[estimate[rows].is_not_null().to_numpy()]
            outputs[name] = [write_cells(column, rows, estimate[rows])]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        effect = super()._run(table)
        return self._sparing(table, replace(effect, action="filled", gaps_left=self._gaps_left(table, effect.frame)))

    def _sparing(self, table: Table, effect: Effect) -> Effect:
        frame, left = effect.frame, list(effect.gaps_left)
        for why, cells in table.marks.unfillable.items():
            for name, rows in ((name, rows) for name, rows in cells.items() if name in table.kinds):
                rows = rows[(table.frame[name][rows].is_null() & frame[name][rows].is_not_null()).to_numpy()]
                if len(rows):
                    frame = frame.with_columns(write_cells(frame[name], rows, frame[name].clear(len(rows))))
                    left.append(GapsLeft(name, len(rows), why))
        return replace(effect, frame=frame, gaps_left=left)
