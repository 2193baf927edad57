"""What all selectors share: a reason for every dropped column, and the table that lists them."""

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.estimator import check_is_fitted
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Selector(Transformer):
    """`dropped_` maps each dropped column to the reason. Columns that were not judged pass through."""

    takes = frozenset({"number", "category"})

    @property
    def selected_(self) -> list[str]:
        """The judged columns that stay."""
        return [name for name in self.kinds_ if name not in self.dropped_]

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Which of the input's columns stay, as a mask or as positions."""
        check_is_fitted(self)
        mask = np.array([name not in self.dropped_ for name in self.inputs_])
        return np.flatnonzero(mask) if indices else mask

    def needs(self) -> list[str]:
        return self.selected_

    def _select(self, table: Table) -> dict[str, str]:
        """The columns to drop, each with its reason. Measurements go into `facts_`, by heading and column."""
        raise NotImplementedError

    def _fit(self, table: Table) -> None:
        self.facts_: dict[str, dict] = {}
        self.dropped_ = self._select(table) if table.columns else {}

    def _transform(self, table: Table) -> pl.DataFrame:
        return self._replace(table.frame, {name: [] for name in self.dropped_})

    def _names_out(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self.dropped_]

    def _reason(self, name: str) -> str:
        return self.dropped_.get(name, "")

    def _notes(self, table: Table) -> list[str]:
        all_gone = self.dropped_ and set(self.inputs_) <= set(self.dropped_)
        return [*super()._notes(table), *([msg("{name} dropped every column.", name=self._name)] if all_gone else [])]

    def wording(self) -> list[str]:
        return list(self.dropped_.values())

    def _learned(self) -> pl.DataFrame:
        names = pl.Series("column", list(self.kinds_), pl.String)
        facts = [
            pl.Series(heading, list(map(cells.get, names)), strict=False) for heading, cells in self.facts_.items()
        ]
        reasons = pl.Series("reason", list(map(self.dropped_.get, names)), pl.String)
        return pl.DataFrame([names, reasons.is_null().alias("kept"), *facts, reasons]).fill_nan(None)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        if not self.dropped_:
            return []
        dropped = self._learned().filter(~pl.col("kept")).select("column", "reason")
        caption = msg(
            "{n:,} of the {judged:,} columns that were judged.", n=len(self.dropped_), judged=len(self.kinds_)
        )
        return [TableExhibit(msg("Dropped columns"), dropped, caption=caption)]
