"""What running one step did to a table. The runner finds the changed cells; the step says why."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core.findings import Finding


class GapsLeft(NamedTuple):
    column: str
    cells: int
    reason: str


class CellReason(NamedTuple):
    rows: np.ndarray
    # None for dropped rows.
    column: str | None
    reason: str


@dataclass(eq=False)
class Effect:
    frame: pl.DataFrame
    # How changed cells are logged: missing, filled, ... None logs one event for each changed column.
    action: str | None = None
    # Why, by column. The key None stands for dropped rows and for any column not named.
    reasons: dict[str | None, str] = field(default_factory=dict)
    # Reasons for single cells or dropped rows, which take precedence. Of two for one cell, the first counts.
    cell_reasons: list[CellReason] = field(default_factory=list)
    # The positions that remain, when rows were dropped.
    kept: np.ndarray | None = None
    # True when the rows are new ones, on another time grid.
    regridded: bool = False
    # Where the new grid only has more rows: the old position of each, or -1. What is known of the cells goes along.
    sources: np.ndarray | None = None
    findings: list[Finding] = field(default_factory=list)
    # A detector's score for each row, and its threshold.
    scores: np.ndarray | None = None
    threshold: float | None = None
    # Further facts for each row, which --scores writes beside the score: its "cluster" or "class".
    row_labels: dict[str, np.ndarray | pl.Series] = field(default_factory=dict)
    # True when the changed columns still measure what they did, in the same unit.
    keeps_quantities: bool = False
    # The columns whose numbers now stand for bins.
    binned: list[str] = field(default_factory=list)
    # Added columns that say how sure another is. They are no readings, so no later check looks for faults in them.
    uncertainties: list[str] = field(default_factory=list)
    gaps_left: list[GapsLeft] = field(default_factory=list)
    # Sentences for the list of assumptions.
    notes: list[str] = field(default_factory=list)
