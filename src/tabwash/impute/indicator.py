from typing import Literal

import polars as pl

from tabwash.base import Transformer
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Indicator(Transformer):
    """Keep the fact that a value was missing: as a 0/1 column beside a number, as a label in a category.

    The gaps of number columns stay, for an imputer to fill afterwards.

    Parameters:
        which: gappy marks only the number columns that had gaps at fit; all marks every one.
        categories: label writes `label` into a category's gaps; column gives it a 0/1 column too.
        label: The label for a category's gaps.

    >>> Indicator().fit_transform(pl.DataFrame({"kg": [7.5, None], "city": [None, "北京"]})).rows()
    [(7.5, 0, 'missing'), (None, 1, '北京')]
    """

    which: Literal["gappy", "all"] = "gappy"
    categories: Literal["label", "column"] = "label"
    label: str = "missing"

    takes = frozenset({"number", "category"})

    def _fit(self, table: Table) -> None:
        self.labelled_ = table.categories if self.categories == "label" else []
        others = table.numbers if self.categories == "label" else table.columns
        self.marked_ = [name for name in others if self.which == "all" or table.frame[name].has_nulls()]

    def _transform(self, table: Table) -> pl.DataFrame:
        frame = table.frame
        outputs = {
            name: [frame[name], frame[name].is_null().cast(pl.Int8).alias(f"{name}_missing")] for name in self.marked_
        }
        for name in self.labelled_:
            if frame[name].has_nulls():
                outputs[name] = [table.labels(name).fill_null(self.label)]
        return self._replace(frame, outputs)

    def _names_out(self, names: list[str]) -> list[str]:
        marked = set(self.marked_)
        return [new for name in names for new in ([name, f"{name}_missing"] if name in marked else [name])]

    def _reason(self, name: str) -> str:
        if name in self.labelled_:
            return msg("gaps take the label {label}", label=repr(self.label))
        return msg("1 where {column} was missing", column=name.removesuffix("_missing"))
