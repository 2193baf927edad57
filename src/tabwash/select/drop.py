import polars as pl

from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.profile import kind_of
from tabwash.select.selector import Selector


class Drop(Selector):
    """Drop the named columns, or by default those of free text.

    >>> Drop(columns="refund").fit_transform(pl.DataFrame({"price": [9], "refund": [0]})).columns
    ['price']
    """

    takes = frozenset({"text"})

    def _named_kind(self, column: pl.Series) -> str:
        return kind_of(column)

    def _select(self, table: Table) -> dict[str, str]:
        prose = msg("free text: most values occur once, so as labels they would tell a model nothing about new rows")
        return {name: prose if kind == "text" else msg("named in the recipe") for name, kind in table.kinds.items()}
