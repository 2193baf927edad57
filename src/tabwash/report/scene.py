"""A finding in its surroundings: where it is, its row beside those that are the evidence, and a close-up in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.findings import Finding
from tabwash.core.messages import msg, values_in
from tabwash.recipe.log import cell_text
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.summary import place
from tabwash.report.close_up import among_others, close_up
from tabwash.report.figures import Figure

# With more columns than this, those that a finding is about are moved to the front.
FEW_COLUMNS = 7
EVIDENCE_ROWS = 5
# Of a run, its first and last rows.
RUN_ROWS = 3


class Line(NamedTuple):
    row: int
    # None where the column's file, of several joined, has no such row.
    line: int | None
    cells: list[str | None]
    # The finding's position among those shown; None for a row that is evidence.
    finding: int | None
    # The rows of a run that are left out before this one.
    skipped: int = 0


@dataclass
class Rows:
    columns: list[str]
    numeric: list[bool]
    lines: list[Line]
    evidence: list[Line]
    more_columns: int


class Scene:
    """`whole` is False where the run saw only a sample of the rows that the findings count."""

    def __init__(self, outcome: RunResult, summary: dict[str, Any]) -> None:
        self.outcome, self.summary, self.reading = outcome, summary, outcome.reading
        self.table, self.time, self.by = self.reading.table, self.reading.profile.time, self.reading.profile.by
        self.whole = summary["input"]["rows"] == self.table.height

    @cached_property
    def series(self) -> list[clock.Series]:
        return clock.split_series(self.table, self.time, self.by) if self.time else []

    @cached_property
    def stamps(self) -> pl.Series | None:
        return clock.stamps(self.table, self.time) if self.time else None

    @cached_property
    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the number of its series or -1, and its position in that series."""
        number, position = np.full(self.table.height, -1, np.int32), np.zeros(self.table.height, np.intp)
        for at, one in enumerate(self.series):
            number[one.rows], position[one.rows] = at, np.arange(len(one.rows))
        return number, position

    def is_in_view(self, found: Finding) -> bool:
        return self.whole and bool(len(found.rows)) and not found.on_grid

    def series_of(self, found: Finding) -> int:
        return int(self.positions[0][found.rows[0]]) if self.series and self.is_in_view(found) else -1

    def where(self, found: Finding) -> list[str]:
        """Its line, and its series and time if it has them."""
        first = found.key[0]
        if first is None or not self.is_in_view(found):
            return [] if first is None else [msg("row {row} of the new grid", row=first)]
        parts = [place(self.reading.line_of(first, found.column), self.summary)]
        if self.by and (number := self.series_of(found)) >= 0:
            parts.append(self.series[number].key)
        # Beside its neighbour, so that midnight in a log of hours keeps its clock.
        if self.stamps is not None and (when := as_shown(self.stamps[[int(found.rows[0]), first - 1]])[0]):
            parts.append(when)
        return parts

    def named_columns(self, found: Finding) -> list[str]:
        """Its own column, and the others that its reason speaks of."""
        named = [found.column, *values_in(found.reason)]
        return [name for name in dict.fromkeys(named) if name is not None and name in self._names]

    def rows(self, findings: Sequence[Finding], focus: Finding, most_columns: int, around: int) -> Rows | None:
        """The rows of the findings as the file had them, and the evidence for one of them, or else its neighbours."""
        if not (self.whole and len(focus.rows)):
            return None
        frame = self._grid if focus.on_grid else self.table
        shown: list[tuple[int | None, int, int]] = [
            (at, row, skipped) for at, found in enumerate(findings) for row, skipped in _ends(found, focus, findings)
        ]
        evidence = [] if focus.evidence is None else focus.evidence[:EVIDENCE_ROWS].tolist()
        before, after = self._around(focus, around, {row for _, row, _ in shown})
        if len(findings) == 1 and (not evidence or set(evidence) <= {*before, *after}):
            shown, evidence = [*((None, row, 0) for row in before), *shown, *((None, row, 0) for row in after)], []
        evidence = evidence or ([*before, *after] if len(findings) > 1 else [])
        shown += [(None, row, 0) for row in evidence]
        names = frame.columns
        if len(names) > FEW_COLUMNS:
            first = [names[0], *self.time, *self.by, *self.named_columns(focus)]
            names = list(dict.fromkeys([*(name for name in first if name in frame), *names]))
        part = frame[[row for _, row, _ in shown], names[:most_columns]]
        strays = {} if focus.on_grid else self._strays([row for _, row, _ in shown])
        lines = [
            Line(
                row,
                row if focus.on_grid else self.reading.line_of(row, focus.column)["line"],
                [strays.get((row, name), cell) for name, cell in zip(part.columns, cells, strict=True)],
                at,
                skipped,
            )
            for (at, row, skipped), cells in zip(shown, zip(*map(as_shown, part), strict=True), strict=True)
        ]
        own = len(lines) - len(evidence)
        numeric = [dtype.is_numeric() for dtype in part.dtypes]
        return Rows(part.columns, numeric, lines[:own], lines[own:], frame.width - part.width)

    def close_ups(self, found: Finding, most: int) -> list[Figure]:
        """For a finding on a row or on the time, of the columns that its reason names, or else of the first."""
        kinds = self.reading.profile.kinds
        measured = [name for name, kind in kinds.items() if kind == "number" and name not in (*self.time, *self.by)]
        names = [name for name in self.named_columns(found) if name in measured]
        if not self.is_in_view(found) or found.column not in (None, *self.time, *measured):
            return []
        if (number := self.series_of(found)) < 0 or self.stamps is None or not self.reading.profile.is_log:
            return [among_others(self.table, names[0], other, found) for other in names[1 : 1 + most]]
        names = names or measured[:1]
        numbers, positions = self.positions
        at = np.where(numbers[found.rows] == number, positions[found.rows], -1)
        one = self.series[number]
        return [close_up(self.table[name], self._codes(name), self.stamps, one, found, at) for name in names[:most]]

    def _around(self, found: Finding, many: int, shown: set[int]) -> tuple[list[int], list[int]]:
        """The rows before and after it: in its series, if the table is a log."""
        if found.on_grid:
            return [], []
        order: Any = range(self.table.height)
        first, last = int(found.rows.min()), int(found.rows.max())
        if self.reading.profile.is_log and (number := self.series_of(found)) >= 0:
            places = self.positions[1][found.rows[self.positions[0][found.rows] == number]]
            order, first, last = self.series[number].rows, int(places.min()), int(places.max())
        before, after = order[max(0, first - many) : first], order[last + 1 : last + 1 + many]
        return [int(row) for row in before if row not in shown], [int(row) for row in after if row not in shown]

    @cached_property
    def _names(self) -> set[str]:
        return set(self.table.columns)

    @cached_property
    def _grid(self) -> pl.DataFrame:
        return next((done.frame for done in self.outcome.passes if done.origin is None), self.outcome.table)

    def _codes(self, name: str) -> np.ndarray:
        """The rows whose value was a code for no reading."""
        return self._made_missing.filter(column=name)["row"].to_numpy()

    @cached_property
    def _made_missing(self) -> pl.DataFrame:
        return self.outcome.changes.filter(pl.col("row").is_not_null(), action="missing").select("row", "column")

    def _strays(self, rows: list[int]) -> dict[tuple[int, str], str]:
        if self.reading.emptied.is_empty():
            return {}
        emptied = self.reading.emptied.filter(pl.col("row").is_in(rows)).select("row", "column", "old")
        return {(row, name): old for row, name, old in emptied.iter_rows()}


def as_shown(cells: pl.Series) -> list[str | None]:
    """Cells as text, times without the seconds or the clock where those are all zero."""
    # For a few cells, Python is far quicker than a query.
    if cells.dtype in (pl.String, pl.Float64) or cells.dtype.is_integer():
        suffix = ".0" if cells.dtype == pl.Float64 else ""
        return [None if cell is None else str(cell).removesuffix(suffix) for cell in cells.to_list()]
    if cells.dtype == pl.Datetime:
        times = cells.to_list()
        known = [moment for moment in times if moment]
        if not any(moment.second or moment.microsecond for moment in known):
            letters = 16 if any(moment.hour or moment.minute for moment in known) else 10
            return [moment and moment.isoformat(" ")[:letters] for moment in times]
    texts = cell_text(cells)
    return (texts.str.replace(r"\.0+\b", "") if cells.dtype.is_temporal() else texts).to_list()


def _ends(found: Finding, focus: Finding, findings: Sequence[Finding]) -> list[tuple[int, int]]:
    """The rows to show of a finding, each with the number left out before it."""
    if found.on_grid != focus.on_grid:
        return []
    rows = found.rows
    if len(findings) > 1 and found is not focus:
        return [(row, 0) for row in rows[:1].tolist()]
    if len(rows) <= 2 * RUN_ROWS + 1:
        return [(row, 0) for row in rows.tolist()]
    ends = [*rows[:RUN_ROWS].tolist(), *rows[-RUN_ROWS:].tolist()]
    return [(row, (len(rows) - 2 * RUN_ROWS) * (at == RUN_ROWS)) for at, row in enumerate(ends)]
