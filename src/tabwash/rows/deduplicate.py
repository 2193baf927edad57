from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import RowFilter
from tabwash.base.step import Scope
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Deduplicate(RowFilter):
    """Drop rows that repeat another in the chosen columns.

    Parameters:
        keep: Which of equal rows stays: first, last, or none of them.

    >>> Deduplicate().fit_apply([[1, 2], [3, 4], [1, 2]]).tolist()
    [[1, 2], [3, 4]]
    """

    keep: Literal["first", "last", "none"] = "first"

    @property
    def scope(self) -> Scope:
        return "table"

    def _drops(self, table: Table) -> np.ndarray:
        # Columns that the fitted table lacked tell rows apart too.
        names = table.frame.columns if self.columns is None else dict.fromkeys([*table.columns, *table.time, *table.by])
        rows = pl.DataFrame([table.frame[name] for name in names]).to_struct()
        stays = {"first": rows.is_first_distinct, "last": rows.is_last_distinct, "none": rows.is_unique}[self.keep]()
        return ~stays.to_numpy()

    def _reason(self) -> str:
        if self.columns is None:
            return msg("the row repeats another")
        return msg("the row repeats another in {columns}", columns=text.listing(list(self.kinds_)))
