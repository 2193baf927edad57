"""Steps that drop rows or put them on another grid. They have `apply`, since `transform` keeps rows."""

from typing import Any

import numpy as np

from tabwash.base.step import ALL_KINDS, Step
from tabwash.core.effect import Effect
from tabwash.core.table import Table


class RowStep(Step):
    """A method supplies `_run`, whose Effect has `kept` or `regridded` set."""

    takes = ALL_KINDS
    whole_rows = True

    def apply(self, X: Any) -> Any:
        table, adapter = self._enter(X)
        effect = self._run(table)
        rows = slice(None) if effect.kept is None else effect.kept
        return adapter.restore(effect.frame, None if effect.regridded else rows)

    def fit_apply(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).apply(X)


class RowFilter(RowStep):
    def _drops(self, table: Table) -> np.ndarray:
        """True for each row that goes."""
        raise NotImplementedError

    def _reason(self) -> str:
        raise NotImplementedError

    def _run(self, table: Table) -> Effect:
        kept = np.flatnonzero(~self._drops(table)) if table.columns else np.arange(table.height)
        return Effect(table.frame[kept], "dropped", {None: self._reason()}, kept=kept, notes=self._notes(table))
