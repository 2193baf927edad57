"""What a recipe learned, and what running it on one table gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.base.step import Step
from tabwash.core.choices import Language
from tabwash.core.effect import GapsLeft
from tabwash.core.findings import Finding, Problem, findings_frame, problems_of
from tabwash.core.messages import render
from tabwash.io import Reading
from tabwash.recipe.review.teaching import Taught
from tabwash.recipe.spec import Plan
from tabwash.recipe.tidy_findings import listed


@dataclass(frozen=True, eq=False)
class Fitted:
    plan: Plan
    # By the name that the log gives each: its method's, numbered where a method recurs.
    steps: dict[str, Step]
    # The columns of the fitted table, and its sheet.
    columns: list[str]
    sheet: str | None = None

    def reading(self, sheet: str | None, encoding: str | None) -> "Fitted":
        """Set to read another file, whose sheet may have another name."""
        read = replace(self.plan.read, sheet=sheet, encoding=encoding or self.plan.read.encoding)
        return self if read == self.plan.read else replace(self, plan=replace(self.plan, read=read))

    def for_own_table(self) -> "Fitted":
        """Without the steps that would compare the fitted table with itself."""
        return replace(self, steps={label: step for label, step in self.steps.items() if not step.judges_new_tables})


@dataclass(frozen=True, eq=False)
class StepRun:
    """One step's pass over the table."""

    label: str
    step: Step
    # The table that the step was given, and the input row of each of its rows. None on a new time grid.
    frame: pl.DataFrame
    origin: np.ndarray | None
    scores: np.ndarray | None = None
    threshold: float | None = None
    row_labels: Mapping[str, np.ndarray | pl.Series] = field(default_factory=dict)


@dataclass(eq=False)
class RunResult:
    reading: Reading
    fitted: Fitted
    # False when the recipe was fitted on another table.
    learned_here: bool
    table: pl.DataFrame
    # The input row of each output row. None on a new time grid.
    origin: np.ndarray | None
    # In the order of the steps.
    changes: pl.DataFrame
    findings: list[Finding]
    gaps_left: list[GapsLeft]
    assumptions: list[str]
    passes: list[StepRun] = field(default_factory=list)
    # The log's reasons as messages, since a frame holds only their English.
    reasons: set[str] = field(default_factory=set)
    # Of what people read. The fields above hold messages, which `render` puts into it.
    language: Language = "en"
    taught: Taught = field(default_factory=Taught)
    # For each entry of the log: `source`, its row in the input, and `on_grid`, whether `row` counts a new time grid.
    traces: pl.DataFrame = field(default_factory=pl.DataFrame)

    @cached_property
    def problems(self) -> list[Problem]:
        """In the order in which a person should read them, with each finding once."""
        return problems_of(listed(self.findings, self.fitted.steps))

    @property
    def traced(self) -> pl.DataFrame:
        """`changes` with the columns of `traces`."""
        return self.changes.hstack(self.traces)

    def traced_changes(self) -> pl.DataFrame:
        """The log in the order of the rows, so that a cell's changes stand together. Whole columns come last."""
        changes = self.traced.sort(pl.col("row").is_null(), "on_grid", "row", maintain_order=True)
        if self.language == "en" or not self.reasons:
            return changes
        translated = {str(reason): render(reason, self.language) for reason in self.reasons}
        return changes.with_columns(pl.col("reason").replace(translated))

    def changes_table(self) -> pl.DataFrame:
        return self.traced_changes().drop(self.traces.columns)

    def findings_table(self) -> pl.DataFrame:
        return findings_frame(self.problems, self.reading.lines, self.language)
