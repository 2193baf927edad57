import math
from collections.abc import Iterable
from itertools import combinations, product
from typing import Annotated, Literal

import numpy as np
import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.base.levels import in_order, may_be_stored, stranger_notes
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table


class Cross(ExpandingTransformer):
    """Cross category columns: M labels and N labels make M x N combinations.

    The new columns are appended. A row with a gap or an unseen label is in none of the 0/1 columns. To cross
    numbers, bin them first: a recipe then takes them by itself, and elsewhere `columns` names them.

    Parameters:
        output: one_hot gives a 0/1 column for each combination; label gives one column, to be encoded later.
        order: How many columns go into a cross. Every such set of the chosen columns is crossed.

    >>> Cross().fit_transform(pl.DataFrame({"sex": ["f", "m"], "size": ["S", "L"]})).columns[2:]
    ['sex_x_size_f_L', 'sex_x_size_f_S', 'sex_x_size_m_L', 'sex_x_size_m_S']
    """

    output: Literal["one_hot", "label"] = "one_hot"
    order: Annotated[int, Within(2)] = 2

    takes = frozenset({"category"})
    takes_bins = True
    replaces = False

    def _fit(self, table: Table) -> None:
        remedy = "Name fewer in `columns`, bin or pool them first, or set output=label."
        self._refuse_width(math.comb(len(table.columns), self.order), text.listing(table.columns), remedy)
        self.crosses_ = {"_x_".join(names): list(names) for names in combinations(table.columns, self.order)}
        self.levels_: dict[str, list[str]] = {}
        if self.output == "label":
            return self._name_columns({cross: [cross] for cross in self.crosses_})
        self.levels_ = {name: in_order(table.frame[name], table.levels(name)) for name in table.columns}
        widths = {cross: math.prod(len(self.levels_[name]) for name in names) for cross, names in self.crosses_.items()}
        self.holds_labels_ = not may_be_stored(table, self.levels_)
        self._refuse_width(sum(widths.values()), text.listing(table.columns), remedy)
        return self._name_columns(
            {
                cross: ["_".join([cross, *labels]) for labels in product(*(self.levels_[name] for name in names))]
                for cross, names in self.crosses_.items()
            }
        )

    def _make(self, table: Table, source: str) -> Iterable[pl.Series]:
        names = self.crosses_[source]
        if self.output == "label":
            labels = [table.labels(name).fill_null("missing") for name in names]
            return pl.select(pl.concat_str(labels, separator=" & "))
        combined, placed = np.zeros(table.height, dtype=np.int64), np.ones(table.height, dtype=bool)
        for name in names:
            codes, size = table.codes(name, self.levels_[name]), len(self.levels_[name])
            combined = combined * size + codes
            placed &= (codes >= 0) & (codes < size)
        combined[~placed] = -1
        return (pl.Series((combined == place).view("int8")) for place in range(len(self.outputs_[source])))

    def _meanings(self, source: str) -> list[str]:
        names = self.crosses_[source]
        if self.output == "label":
            return [msg("the labels of {names}, joined", names=text.listing(names))]
        tests = [
            [msg("{column} is {label!r}", column=name, label=label) for label in self.levels_[name]] for name in names
        ]
        return [msg("1 where {tests}", tests=text.listing(combination)) for combination in product(*tests)]

    def _notes(self, table: Table) -> list[str]:
        if not self.crosses_:
            return [
                msg("Cross made nothing: it needs {order} category columns. Name them in `columns`.", order=self.order)
            ]
        return stranger_notes(table, self.levels_, msg("their rows are in none of the crosses"))
