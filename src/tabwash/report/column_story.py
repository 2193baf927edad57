"""What happened to each column of the input, gathered from the log and the findings."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core.findings import Finding
from tabwash.core.frames import write_cells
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
        return self.changes.filter(pl.col("action") == action)["row"].unique().to_numpy()

    def numbers(self) -> np.ndarray:
        return self.values.cast(pl.Float64, strict=False).to_numpy()

    def written(self) -> np.ndarray:
        """The number that a step wrote into each row, or NaN."""
        written = np.full(len(self.raw), np.nan)
        written[self.changes["row"].to_numpy()] = self.changes["new"].cast(pl.Float64, strict=False).to_numpy()
        return written

    def flagged(self) -> np.ndarray:
        """The rows whose own value is in doubt, as opposed to those inside a long stretch."""
        mask = np.zeros(len(self.raw), dtype=bool)
        for found in self.findings:
            mask[found.rows] |= not is_stretch(found)
        return mask


def is_stretch(found: Finding) -> bool:
    return found.kind in ("stuck", "event", "shift")


def stories(outcome: RunResult) -> list[ColumnStory]:
    reading, regridded = outcome.reading, outcome.regridded_steps
    findings = defaultdict(list)
    for found in outcome.findings:
        if found.level != "unusual" and found.verdict != "normal" and found.step not in regridded:
            findings[found.column].append(found)
    # What is written after a column was rescaled is in other units than the input's.
    untransformed = pl.col("row").is_null().cum_sum().over("column") == 0
    log = outcome.changes.filter(~pl.col("step").is_in(regridded), pl.col("action") != "dropped")
    log = log.select("row", "column", "new", "action")
    by_column = (log.filter(untransformed) if log["row"].has_nulls() else log).partition_by("column", as_dict=True)
    return [
        ColumnStory(
            raw.name, reading.profile.kinds[raw.name], raw, by_column.get((raw.name,), log.clear()), findings[raw.name]
        )
        for raw in reading.table
    ]
