"""A problem as the report and the workbench show it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Finding, Problem
from tabwash.recipe.review.decisions import choices
from tabwash.recipe.summary import place
from tabwash.report.figures import Figure
from tabwash.report.scene import Rows, Scene


@dataclass
class Heading:
    number: int
    headline: str
    level: str
    kind: str
    column: str | None
    findings: int
    # Those that a decision would be about.
    rows: int
    where: list[str]
    # The findings that are still to be decided; and if none is, what was done, as in `terms.DECIDED`.
    open: int
    state: str | None


@dataclass
class Entry:
    """One finding among those on view, as it stands now."""

    found: Finding
    state: str | None
    # By row, what a decision writes or the proposal would.
    values: dict[int, str | None] = field(default_factory=dict)


@dataclass
class Detail:
    entries: list[Entry]
    # The entry that the evidence and the close-ups are about.
    focus: int
    rows: Rows | None
    close_ups: list[Figure]


def state_of(found: Finding) -> str | None:
    return found.action or ("confirmed" if found.verdict else None)


def heading(scene: Scene, problem: Problem, now: Sequence[Finding] | None = None) -> Heading:
    """`now` holds its findings with the decisions that were made since the run."""
    worst, states = problem.worst, [state_of(found) for found in now or problem.findings]
    done = set(states)
    return Heading(
        problem.number,
        problem.headline,
        worst.level,
        worst.kind,
        worst.column,
        len(states),
        sum(len(found.rows) for found in problem.findings) if "drop" in choices(worst) else 0,
        scene.where(worst) if len(states) == 1 else [],
        states.count(None),
        None if None in done else done.pop() if len(done) == 1 else "mixed",
    )


def heading_of_lines(lines: pl.DataFrame, summary: dict[str, Any]) -> Heading:
    """For a table in parts, whose findings come as lines alone."""
    worst = lines.row(0, named=True)
    left, where = lines["action"].null_count(), [place(worst, summary)]
    facts = (worst["problem"], worst["reason"], worst["level"], worst["kind"], worst["column"])
    return Heading(*facts, lines.height, lines.height, where, left, None if left else worst["action"])


def detail(scene: Scene, shown: Sequence[Finding], focus: Finding, most_columns: int, context: int) -> Detail:
    """`context` is how many close-ups to draw, and how many neighbouring rows to show on either side."""
    rows = scene.rows(shown, focus, most_columns, context)
    entries = [Entry(found, state_of(found)) for found in shown]
    for line in rows.lines if rows else ():
        if line.finding is not None:
            entries[line.finding].values[line.row] = _value_for(shown[line.finding], line.row)
    return Detail(entries, shown.index(focus), rows, scene.close_ups(focus, context))


def _value_for(found: Finding, row: int) -> str | None:
    offers = found.bounds if found.action == "clip" else found.replacements
    if found.typed or offers is None or (len(found.rows) == 1 and found.action != "clip"):
        return found.typed or (found.proposal if len(found.rows) == 1 else None)
    return text.cell(offers[np.argmax(found.rows == row)])
