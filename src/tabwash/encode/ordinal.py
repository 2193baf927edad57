from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.encode.encoder import Encoder

RESERVED = -1


class Ordinal(Encoder):
    """Replace each label by its position, from 0.

    Rare and unseen labels get the reserved code -1. Gaps stay gaps.

    Parameters:
        order: The labels from lowest to highest: one list, or a list by column. By default, an ordered category's
            own order, numbers by size, and other labels alphabetically.

    >>> Ordinal(["low", "high"], columns=0).fit(["high", "low"]).transform(["low", "high", "vast"]).ravel().tolist()
    [0, 1, -1]
    """

    order: Sequence[str | float] | Mapping[str, Sequence[str | float]] | None = None

    reserved_place = msg("they get the reserved code -1")

    def inverse_transform(self, X: Any) -> Any:
        """The labels, as text. The reserved code becomes a gap."""
        table, adapter = self._enter(X)
        outputs = {
            name: [
                table.frame[name]
                .cast(pl.Float64)
                .replace_strict(np.arange(len(levels), dtype=float), levels, default=None, return_dtype=pl.String)
            ]
            for name, levels in self.levels_.items()
        }
        return adapter.restore(self._replace(table.frame, outputs))

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        ordered = self._resolve(list(self.order), frame) if isinstance(self.order, Mapping) else []
        return super()._choose(frame) | dict.fromkeys(ordered, "category")

    def _fit(self, table: Table) -> None:
        self._fit_levels(table)
        self._name_columns({name: [name] for name in table.columns})

    def _own_levels(self, table: Table, name: str) -> list[str]:
        found = super()._own_levels(table, name)
        order = self.order.get(name) if isinstance(self.order, Mapping) else self.order
        if order is None:
            dtype, pools = table.frame[name].dtype, self.min_count > 1 or self.max_levels
            # A category that the fitted rows lack still has its place in the order.
            return dtype.categories.to_list() if isinstance(dtype, pl.Enum) and not pools else found
        levels = list(dict.fromkeys(text.cell(label) or "" for label in order))
        if unplaced := sorted(set(found) - set(levels)):
            raise InputError(
                f"Ordinal: column {name!r} holds {text.listing(unplaced)}, which `order` lacks. "
                "Add to the order, set min_count to pool rare labels, or leave the column out of `columns`."
            )
        return levels

    def _make(self, table: Table, source: str) -> list[pl.Series]:
        codes = pl.Series([*range(len(self.levels_[source])), RESERVED, None], dtype=pl.Int64)
        return [codes.gather(self._codes(table, source))]

    def _meanings(self, source: str) -> list[str]:
        return [msg("numbered from 0 in the order {names}", names=text.listing(self.levels_[source]))]

    def _learned(self) -> pl.DataFrame:
        rows = [(name, label, code) for name, levels in self.levels_.items() for code, label in enumerate(levels)]
        return pl.DataFrame(rows, schema={"column": pl.String, "label": pl.String, "code": pl.Int64}, orient="row")
