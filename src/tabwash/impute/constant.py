from collections.abc import Mapping

import polars as pl

from tabwash.base import Imputer
from tabwash.base.imputer import Estimates
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Constant(Imputer):
    """Fill gaps with a fixed value.

    Parameters:
        value: One value, or values by column name. A number goes into number columns only, and text into
            category columns only. By default, 0 and the label "missing".

    >>> Constant(0).fit_transform([1, None, 3]).ravel().tolist()
    [1, 0, 3]
    """

    value: Mapping[str, float | str] | float | str | None = None

    context = frozenset()

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        if not isinstance(self.value, Mapping):
            return super()._choose(frame)
        return self._named_kinds(list(self.value), frame)

    def _fit(self, table: Table) -> None:
        fills = {name: self._fill(name, kind) for name, kind in table.kinds.items()}
        self.fills_ = {name: fill for name, fill in fills.items() if fill is not None}

    def _fill(self, name: str, kind: str) -> float | str | None:
        if isinstance(self.value, Mapping):
            return self.value[name] if kind == "number" else text.cell(self.value[name])
        if self.value is None:
            return 0 if kind == "number" else "missing"
        return self.value if isinstance(self.value, str) == (kind == "category") else None

    def _estimate(self, table: Table) -> Estimates:
        return {name: pl.Series([fill]).new_from_index(0, table.height) for name, fill in self.fills_.items()}

    def _reason(self, name: str) -> str:
        return msg("the fixed value")

    def _why_left(self, table: Table, name: str) -> str:
        return msg("the fixed value {value} does not suit this kind of column", value=repr(self.value))

    def _learned(self) -> pl.DataFrame:
        rows = [(name, text.cell(fill)) for name, fill in self.fills_.items()]
        return pl.DataFrame(rows, schema={"column": pl.String, "value": pl.String}, orient="row")
