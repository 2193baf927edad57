"""What the encoders share: which labels have a place of their own, and the count of those that have none."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.base.levels import in_order, may_be_stored, stranger_notes
from tabwash.core.parameters import Count
from tabwash.core.table import Table


class Encoder(ExpandingTransformer):
    """Rare labels, and labels first seen after fitting, share a reserved place and are counted in the log.

    Parameters:
        min_count: A label in fewer fitted rows is rare.
        max_levels: Only so many labels, the commonest, are not rare.
    """

    _: KW_ONLY
    min_count: Count = 1
    max_levels: Count | None = None

    takes = frozenset({"category"})
    holds_labels = True
    # What becomes of rare and unseen labels, for the log.
    reserved_place: ClassVar[str]

    def _fit_levels(self, table: Table) -> None:
        self.levels_ = {name: self._own_levels(table, name) for name in table.columns}
        self.holds_labels_ = not may_be_stored(table, self.levels_)

    def _own_levels(self, table: Table, name: str) -> list[str]:
        counts = table.label_counts(name).filter(pl.col("count") >= self.min_count)
        return in_order(table.frame[name], counts["label"][: self.max_levels].to_list())

    def _codes(self, table: Table, name: str) -> np.ndarray:
        """Each label's position among the levels, then the reserved place, then the place for gaps."""
        return table.codes(name, self.levels_[name]) % (len(self.levels_[name]) + 2)

    def _notes(self, table: Table) -> list[str]:
        return [*super()._notes(table), *stranger_notes(table, self.levels_, self.reserved_place)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags
