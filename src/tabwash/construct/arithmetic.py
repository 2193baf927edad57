import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.base.formula import Formula, parse
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table

Operator = Literal["+", "-", "*", "/"]
_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "over"}


class Arithmetic(ExpandingTransformer):
    """Append sums, differences, products and ratios of columns: by formula, or for every pair.

    Where a result does not exist, as in a division by zero, it is a gap, and the log counts those.

    Parameters:
        formulas: One or more of "name = formula", or a table of them by name. A formula has + - * / ^, brackets,
            numbers, abs, sqrt, log, log10, exp and columns, in `backticks` if their names have spaces or signs.
        operations: Without formulas, these are applied to every pair of the chosen columns, in their order.

    >>> people = pl.DataFrame({"weight": [81], "height": [180]})
    >>> Arithmetic("bmi = weight / (height / 100) ^ 2").fit_transform(people)["bmi"].round(6).to_list()
    [25.0]
    """

    formulas: str | Sequence[str] | Mapping[str, str] | None = None
    operations: Operator | Sequence[Operator] = ("+", "-", "*", "/")

    replaces = False

    def _written(self) -> dict[str, str]:
        if isinstance(self.formulas, Mapping):
            return dict(self.formulas)
        written = {}
        for line in [self.formulas] if isinstance(self.formulas, str) else self.formulas or []:
            name, equals, formula = (part.strip() for part in line.partition("="))
            written[name.strip("`") if equals else name] = formula if equals else name
        return written

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        if self.formulas is None:
            return super()._choose(frame)
        used = [name for formula in self._written().values() for name in parse(formula).columns]
        return self._named_kinds(used, frame)

    def _fit(self, table: Table) -> None:
        self.operations_ = {name: parse(formula).operations for name, formula in self._written().items()}
        if self.formulas is None:
            width = math.comb(len(table.columns), 2) * len(self.operations)
            self._refuse_width(width, text.listing(table.columns), "Name fewer in `columns`, or give `formulas`.")
            self.operations_ = {
                f"{left}_{_WORDS[sign]}_{right}": [("column", left), ("column", right), ("operator", sign)]
                for left, right in combinations(table.columns, 2)
                for sign in self.operations
            }
        self._name_columns({name: [name] for name in self.operations_})

    def _make(self, table: Table, source: str) -> list[pl.Series]:
        return [pl.Series(Formula(self.operations_[source]).compute(table.values, table.height))]

    def _meanings(self, source: str) -> list[str]:
        if self.formulas is not None:
            return [self._written()[source]]
        left, right, sign = (which for _, which in self.operations_[source])
        return [f"{left} {sign} {right}"]

    def _notes(self, table: Table) -> list[str]:
        notes = []
        for name, operations in self.operations_.items():
            formula = Formula(operations)
            complete = ~np.isnan(table.matrix(formula.columns)).any(axis=1)
            if lost := int((np.isnan(formula.compute(table.values, table.height)) & complete).sum()):
                rows = text.count(lost, "row")
                notes.append(
                    msg(
                        "{column} has no result in {rows}, as in a division by zero: left as gaps.",
                        column=name,
                        rows=rows,
                    )
                )
        return notes
