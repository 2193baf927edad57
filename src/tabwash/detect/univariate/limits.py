"""Detectors that come down to a lower and an upper limit for each column and group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabwash.base.per_column import PerColumn
from tabwash.core import text
from tabwash.core.findings import Cause
from tabwash.core.messages import msg
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import CellDetector, Cells, Hit
from tabwash.detect.bases.directions import fit_directions, unrolled
from tabwash.numerics import robust
from tabwash.numerics.robust import LARGEST


class Limits(Record):
    """A score counts steps of `down` below `floor`, or of `up` above `ceiling`. An infinite step never flags."""

    expected: float
    floor: float
    ceiling: float
    down: float
    up: float

    @np.errstate(over="ignore")
    def score(self, values: np.ndarray) -> np.ndarray:
        below, above = self.floor - values, values - self.ceiling
        below /= self.down
        above /= self.up
        return np.clip(np.maximum(below, above, out=below), 0, 1e300, out=below)

    def bounds(self, threshold: float) -> tuple[float, float]:
        return self.floor - threshold * self.down, self.ceiling + threshold * self.up


class LimitDetector(CellDetector, PerColumn):
    """A method supplies `_limits`, `_threshold` and `_why`. A subclass of Limits can hold further facts."""

    least_group_size = 5
    asks_quantities = True

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        """From a column's known values, of which there is at least one."""
        raise NotImplementedError

    def _threshold(self) -> float:
        raise NotImplementedError

    def _why(self, hit: Hit, limits: Any) -> str:
        """The end of the sentence "x is 95, ..."."""
        raise NotImplementedError

    def _cause(self, hit: Hit, limits: Any) -> Cause | None:
        """What makes one problem of several findings, other than their value."""
        return None

    @property
    def bounds_(self) -> dict[str, tuple[float, float]]:
        """Each column's lower and upper limit. `learned()` has those of each group."""
        return {name: limits.bounds(self.threshold_) for name, limits in self.states_.items() if limits}

    def _fit(self, table: Table) -> None:
        # Each by itself, so that none is laid out to follow another.
        self.directions_ = {one.name: one for name in table.numbers for one in fit_directions(table, [name])}
        super()._fit(unrolled(table, list(self.directions_.values())))

    def _fit_cells(self, table: Table) -> float:
        return self._threshold()

    def _fit_column(self, table: Table, name: str) -> Limits | None:
        values = robust.known(table.values(name))
        np.clip(values, -LARGEST, LARGEST, out=values)
        return self._limits(values, name) if len(values) else None

    def _describe(self, state: Limits | None) -> list[dict[str, Any]]:
        if state is None:
            return [{}]
        low, high = state.bounds(self.threshold_)
        facts = super()._describe(state)[0]
        own = {name: fact for name, fact in facts.items() if name not in ("floor", "ceiling", "down", "up")}
        return [{"low": low, "high": high, **own}]

    def _judge(self, table: Table) -> Iterator[Cells]:
        table = unrolled(table, list(self.directions_.values()))
        for name in table.columns:
            yield self._judge_column(table, name)

    def _judged_values(self, table: Table, name: str) -> np.ndarray:
        """What is held against the limits, row by row."""
        return table.values(name)

    def _subject(self, hit: Hit, judged: float) -> str:
        return msg("{column} is {value}", column=hit.column, value=hit.value)

    def _judge_column(self, table: Table, name: str) -> Cells:
        values, parts = self._judged_values(table, name), list(self._parts(table, name))
        part_of = np.zeros(table.height, dtype=np.int32)
        score = np.full(table.height, np.nan)
        facts = np.full((3, len(parts)), np.nan)
        for part, (rows, limits) in enumerate(parts):
            part_of[rows] = part
            if limits is not None:
                score[rows] = limits.score(values[rows])
                facts[:, part] = limits.expected, *limits.bounds(self.threshold_)
        if name in self.directions_:
            facts[0] = self.directions_[name].wrapped(facts[0])
        expected, low, high = facts[:, part_of] if len(parts) > 1 else np.broadcast_to(facts, (3, table.height))

        def explain(hit: Hit) -> str:
            group = text.listing([str(table.frame[key][hit.row]) for key in table.by])
            why = self._why(hit, parts[part_of[hit.row]][1])
            reason = msg("{first}, {second}", first=self._subject(hit, values[hit.row]), second=why)
            return msg("{reason} for {group}", reason=reason, group=group) if group else reason

        def cause(hit: Hit) -> Cause | None:
            return self._cause(hit, parts[part_of[hit.row]][1])

        if name in self.directions_:
            # Clipping would have to choose a way round, so it replaces.
            return Cells(name, score, expected, explain=explain)
        return Cells(name, score, expected, low, high, explain=explain, cause=cause)
