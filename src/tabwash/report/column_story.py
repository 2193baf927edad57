"""What happened to each column of the input, gathered from the log and the findings."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core.findings import Finding
from tabwash.core.frames import as_floats, write_cells
from tabwash.recipe.outcome import RunResult


@dataclass(eq=False)
class ColumnStory:
    """Rows are those of the input."""

    name: str
    kind: str
    raw: pl.Series
    changes: pl.DataFrame
    findings: list[Finding]

    @cached_property
    def values(self) -> pl.Series:
        """As read, without the codes that stand for no reading."""
        rows = self.rows_of("missing")
        return write_cells(self.raw, rows, self.raw.clear(len(rows)))

    @cached_property
    def filled(self) -> np.ndarray:
        return self.rows_of("filled")

    def rows_of(self, action: str) -> np.ndarray:
        return self.changes["row"].filter(self.changes["action"] == action).unique().to_numpy()

    def numbers(self) -> np.ndarray:
        return as_floats(self.values, strict=False)

    def written(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows into which a step wrote a number, and the numbers."""
        if self.changes.is_empty():
            return np.empty(0, np.intp), np.empty(0)
        last = self.changes.unique("row", keep="last").select("row", pl.col("new").cast(pl.Float64, strict=False))
        last = last.drop_nulls().sort("row")
        return last["row"].to_numpy(), last["new"].to_numpy()

    def flagged(self) -> np.ndarray:
        """The rows whose own value is in doubt, as opposed to those inside a long stretch."""
        return rows_in([found for found in self.findings if not is_stretch(found)])


def is_stretch(found: Finding) -> bool:
    return found.kind in ("stuck", "event", "shift", "fault", "clipped", "sensor") and len(found.rows) > 1


def rows_in(findings: list[Finding]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.intp), *(found.rows for found in findings)])


def to_draw(outcome: RunResult) -> list[Finding]:
    listed = (found for problem in outcome.problems for found in problem.findings)
    return [found for found in listed if found.level != "unusual" and found.verdict != "normal" and not found.on_grid]


def stories(outcome: RunResult) -> list[ColumnStory]:
    reading, findings = outcome.reading, defaultdict(list)
    for found in to_draw(outcome):
        findings[found.column].append(found)
    # What is written after a column was rescaled is in other units than the input's.
    untransformed = pl.col("row").is_null().cum_sum().over("column") == 0
    log = outcome.traced.filter(~pl.col("on_grid"), ~pl.col("action").is_in(["dropped", "read"]))
    log = log.select("row", "column", "new", "action")
    by_column = (log.filter(untransformed) if log["row"].has_nulls() else log).partition_by("column", as_dict=True)
    return [
        ColumnStory(
            raw.name, reading.profile.kinds[raw.name], raw, by_column.get((raw.name,), log.clear()), findings[raw.name]
        )
        for raw in reading.table
    ]
