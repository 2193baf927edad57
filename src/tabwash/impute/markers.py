from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.profile import markers_of

Values = float | str | Sequence[float | str]


class Markers(Transformer):
    """Turn the values that stand for "no reading" into gaps.

    Parameters:
        values: The values that mean missing: a list for all columns, or lists by column name.
        codes: Codes that are made missing wherever they lie far outside a column's other values, even if the
            fitted table had none. By default the conventional ones, such as -999 and 99999; [] for none.

    >>> Markers(values=[0]).fit_transform([120, 0, 135, -999]).ravel().tolist()
    [120.0, nan, 135.0, nan]
    """

    values: Mapping[str, Values] | Values | None = None
    codes: Sequence[float] | None = None

    takes = frozenset({"number", "category"})
    declares_gaps = True

    def declared_gaps(self) -> dict[str, list[str]]:
        by_column = self.values if isinstance(self.values, Mapping) else {}
        return {
            name: [one for one in np.ravel(np.array(some, object)) if isinstance(one, str)]
            for name, some in by_column.items()
        }

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        named = list(self.values) if isinstance(self.values, Mapping) else []
        return super()._choose(frame) | self._named_kinds(named, frame)

    def _fit(self, table: Table) -> None:
        self.markers_ = {name: self._markers(table, name) for name in table.columns}

    def _markers(self, table: Table, name: str) -> list[Any]:
        declared = self.values.get(name) if isinstance(self.values, Mapping) else self.values
        declared = [] if declared is None else [declared] if isinstance(declared, str | int | float) else declared
        if table.kinds[name] != "number":
            return [text.cell(value) for value in declared]
        numbers = pl.Series([str(value) for value in declared], dtype=pl.String).cast(pl.Float64, strict=False)
        markers = numbers.drop_nulls().to_list()
        return list(dict.fromkeys([*markers, *markers_of(table.frame[name], self.codes, markers)]))

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for name, markers in self.markers_.items():
            column = table.frame[name]
            if table.kinds[name] != "number":
                marked = table.labels(name).is_in(pl.Series(markers, dtype=pl.String).implode()) if markers else None
            else:
                precision = pl.Float32 if column.dtype == pl.Float32 else pl.Float64
                numbers = column.cast(precision, strict=False)
                marked = numbers.is_in(pl.Series([*markers, np.inf, -np.inf], dtype=precision).implode())
            if marked is not None and marked.any():
                outputs[name] = [column.zip_with(~marked.fill_null(False), column.clear(1))]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        return Effect(self._transform(table), "missing", {None: msg("the value is a code for no reading")})

    def _learned(self) -> pl.DataFrame:
        rows = [(name, text.cell(marker)) for name, markers in self.markers_.items() for marker in markers]
        return pl.DataFrame(rows, schema={"column": pl.String, "marker": pl.String}, orient="row")
