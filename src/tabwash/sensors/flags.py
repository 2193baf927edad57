from collections.abc import Iterable

import polars as pl

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.core.effect import Effect
from tabwash.core.marks import flag_names
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Flags(ExpandingTransformer):
    """Put a quality flag beside each measured column: good, suspect, bad, filled or missing.

    It tells what the steps before it in a recipe have found and done. By itself it knows only good and missing.

    >>> Flags().fit_transform(pl.DataFrame({"ph": [7.1, None]})).rows()
    [(7.1, 'good'), (None, 'missing')]
    """

    asks_quantities = True

    def _fit(self, table: Table) -> None:
        measured = [name for name in table.columns if self.columns is not None or table.quantity(name).sort != "code"]
        self._name_columns({name: [name, f"{name}_flag"] for name in measured})

    def _make(self, table: Table, source: str) -> Iterable[pl.Series]:
        column = table.frame[source]
        return column, flag_names(table.marks.flags(column))

    def _run(self, table: Table) -> Effect:
        reasons: dict[str | None, str] = {flag: _why(name) for name, (_, flag) in self.outputs_.items()}
        return Effect(self._transform(table), reasons=reasons)


def _why(name: str) -> str:
    return msg("the quality of each value of {column}", column=name)
