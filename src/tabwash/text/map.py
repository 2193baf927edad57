from collections.abc import Mapping

import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.text.rewriter import Rewriter

Label = str | float | bool


class Map(Rewriter):
    """Replace whole labels by others, as a table says.

    Each cell is looked up once, so two labels can be swapped. Labels that the table lacks stay as they are.

    Parameters:
        mapping: The new label for each old one, in all the chosen columns; or such a table for each column, by name.
            A new label of "" makes the cell a gap.

    >>> people = pl.DataFrame({"sex": ["男", "M", "?"]})
    >>> Map({"sex": {"M": "男", "?": ""}}).fit_transform(people)["sex"].to_list()
    ['男', '男', None]
    """

    mapping: Mapping[str, Mapping[str, Label] | Label] | None = None

    def _by_column(self) -> dict[str, Mapping[str, Label]]:
        mapping = self.mapping or {}
        tables = {name: pairs for name, pairs in mapping.items() if isinstance(pairs, Mapping)}
        if 0 < len(tables) < len(mapping):
            raise InputError("Map: mapping is either {old = new} or {column = {old = new}}, not a mixture.")
        return tables

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        named = list(self._by_column())
        return self._named_kinds(named, frame) if named else super()._choose(frame)

    def _fit(self, table: Table) -> None:
        tables = self._by_column()
        self.pairs_ = {
            name: {_label(old): _label(new) for old, new in tables.get(name, self.mapping or {}).items()}
            for name in table.columns
        }

    def rewritten(self, labels: pl.Series) -> pl.Series:
        pairs = self.pairs_[labels.name]
        return labels.replace(pairs) if pairs else labels

    def _reason(self, name: str) -> str:
        return msg("the label is mapped to another")

    def _learned(self) -> pl.DataFrame:
        rows = [(name, *pair) for name, pairs in self.pairs_.items() for pair in pairs.items()]
        return pl.DataFrame(rows, schema=dict.fromkeys(["column", "old", "new"], pl.String), orient="row")


def _label(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else text.cell(value) or ""
