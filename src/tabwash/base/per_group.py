"""Learned state for the whole table and, with `by`, for each group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabwash.base.step import Step
from tabwash.core.table import Table


class PerGroup(Step):
    """`states_` is learned from all rows, and serves the groups that `group_states_` lacks."""

    def _fit_state(self, table: Table) -> Any:
        """The state of all rows, or of one group's."""
        raise NotImplementedError

    def _fit_group(self, table: Table) -> Any:
        return self._fit_state(table)

    def _fit(self, table: Table) -> None:
        self.states_ = self._fit_state(table)
        groups = table.groups if table.by else {}
        self.group_states_: dict[str, Any] = {key: self._fit_group(table.take(rows)) for key, rows in groups.items()}

    def _state(self, key: str) -> Any:
        return self.group_states_.get(key, self.states_)

    def _groups_with_states(self, table: Table) -> Iterator[tuple[np.ndarray, Any]]:
        return ((rows, self._state(key)) for key, rows in table.groups.items())
