"""Transformers that make several columns of one, or of several."""

from collections.abc import Iterable
from typing import ClassVar

import polars as pl

from tabwash.base.transformer import Transformer
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table

# New columns from one source. More is nearly always an id taken for a category, and would fill the memory.
MOST_COLUMNS = 1000


class ExpandingTransformer(Transformer):
    """A method calls `_name_columns` when it is fitted, and supplies `_make`."""

    # Whether new columns take their source's place. Otherwise they are appended to the table.
    replaces: ClassVar[bool] = True

    def _make(self, table: Table, source: str) -> Iterable[pl.Series]:
        """The source's new columns, in the order of their names."""
        raise NotImplementedError

    def _name_columns(self, wanted: dict[str, list[str]]) -> None:
        """Fix the new columns' names, by source. One that is taken gets an underscore at its end."""
        taken = set(self.inputs_)
        self.outputs_: dict[str, list[str]] = {}
        for source, names in wanted.items():
            self.outputs_[source] = []
            for name in names:
                while name in taken and not (name == source and self.replaces):
                    name += "_"
                taken.add(name)
                self.outputs_[source].append(name)

    def _refuse_width(self, width: int, what: str, remedy: str, most: int = MOST_COLUMNS) -> None:
        if width > most:
            raise InputError(f"{self._name} would make {width:,} columns of {what}; the limit is {most:,}. {remedy}")

    def _made(self, table: Table) -> dict[str, list[pl.Series]]:
        return {
            source: [column.alias(name) for column, name in zip(self._make(table, source), names, strict=True)]
            for source, names in self.outputs_.items()
        }

    def _transform(self, table: Table) -> pl.DataFrame:
        made = self._made(table)
        if self.replaces or not made:
            return self._replace(table.frame, made)
        last = table.frame[:, -1]
        return self._replace(table.frame, {last.name: [last, *(new for columns in made.values() for new in columns)]})

    def wording(self) -> list[str]:
        return [meaning for source in self.outputs_ for meaning in self._meanings(source)]

    def _meanings(self, source: str) -> list[str]:
        """What each of the source's new columns holds, for the log."""
        return [msg("made from {column}", column=source)] * len(self.outputs_[source])

    def _run(self, table: Table) -> Effect:
        reasons: dict[str | None, str] = {}
        for source, names in self.outputs_.items():
            reasons[source] = msg("it became {names}", names=text.listing(names, 3))
            reasons |= zip(names, self._meanings(source), strict=True)
        return Effect(self._transform(table), reasons=reasons, notes=self._notes(table))

    def _names_out(self, names: list[str]) -> list[str]:
        if self.replaces:
            return [new for name in names for new in self.outputs_.get(name, [name])]
        return [*names, *(new for made in self.outputs_.values() for new in made)]

    def _learned(self) -> pl.DataFrame:
        rows = [
            row for source, names in self.outputs_.items() for row in zip(names, self._meanings(source), strict=True)
        ]
        return pl.DataFrame(rows, schema={"output": pl.String, "meaning": pl.String}, orient="row")
