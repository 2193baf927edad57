"""Steps that rewrite cells as text, each of which is an entry in the log."""

import polars as pl

from tabwash.base import Transformer
from tabwash.core.effect import Effect
from tabwash.core.frames import write_cells
from tabwash.core.table import Table


class Rewriter(Transformer):
    """A method supplies `rewritten` and `_reason`."""

    takes = frozenset({"category", "id", "text"})
    # Ids, the names of series and the target are text like any other.
    whole_rows = True

    def rewritten(self, labels: pl.Series) -> pl.Series:
        """A column's labels as they should be. An empty one becomes a gap."""
        raise NotImplementedError

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for name in table.columns:
            old = table.labels(name)
            new = self.rewritten(old)
            if len(rows := old.ne_missing(new).arg_true()):
                outputs[name] = [write_cells(table.frame[name], rows.to_numpy(), new[rows].replace("", None))]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        return Effect(self._transform(table), "replaced", {name: self._reason(name) for name in table.columns})
