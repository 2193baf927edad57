from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import RowFilter
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table


class DropWhere(RowFilter):
    """Drop rows that hold a given value, such as 0, in the chosen columns.

    Parameters:
        value: The value, or a list of values.
        how: any drops a row if one chosen column holds it; all only if every one does.

    >>> DropWhere(0, columns=0).fit_apply([[0, 5], [3, 0]]).tolist()
    [[3, 0]]
    """

    value: float | str | Sequence[float | str] | None = None
    how: Literal["any", "all"] = "any"

    def _fit(self, table: Table) -> None:
        if self.value is None:
            raise InputError("DropWhere needs a value, such as value=0. To drop gaps, use rows.drop_missing.")
        values = [self.value] if isinstance(self.value, str | int | float) else self.value
        self.values_ = [str(text.cell(value)) for value in values]

    def _drops(self, table: Table) -> np.ndarray:
        labels = pl.Series(self.values_, dtype=pl.String)
        hits = np.zeros(table.height, dtype=np.int64)
        for name in table.columns:
            column, wanted = table.frame[name], labels
            if column.dtype.is_float():
                wanted = labels.cast(column.dtype, strict=False).drop_nulls()
            else:
                column = table.labels(name)
            hits += column.is_in(wanted.implode()).fill_null(False).to_numpy()
        return hits > 0 if self.how == "any" else hits == len(table.columns)

    def _reason(self) -> str:
        where = msg("the row") if self.columns is None else text.alternatives(list(self.kinds_))
        values = text.alternatives(self.values_)
        if self.how == "all":
            return msg("{where} holds only {values}", where=where, values=values)
        return msg("{where} holds {values}", where=where, values=values)
