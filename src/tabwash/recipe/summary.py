"""summary.json: counts, assumptions, and the measured error of each fill."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.imputer import Imputer
from tabwash.core import text
from tabwash.core.findings import LEVELS, still_open
from tabwash.core.messages import msg, plural, rendered
from tabwash.recipe.outcome import RunResult

ACTIONS: dict[str, Callable[[int], str]] = {
    "missing": lambda n: plural("{n:,} cell made missing", "{n:,} cells made missing", n),
    "filled": lambda n: plural("{n:,} gap filled", "{n:,} gaps filled", n),
    "blanked": lambda n: plural("{n:,} value blanked", "{n:,} values blanked", n),
    "replaced": lambda n: plural("{n:,} value replaced", "{n:,} values replaced", n),
    "clipped": lambda n: plural("{n:,} value clipped", "{n:,} values clipped", n),
    "dropped": lambda n: plural("{n:,} row dropped", "{n:,} rows dropped", n),
    "read": lambda n: plural("{n:,} conversion on reading", "{n:,} conversions on reading", n),
}


@dataclass
class Tally:
    """A run's counts. Those of a table's parts add up to the table's."""

    # rows_in, rows_out, gaps_out, dropped
    totals: Counter[str] = field(default_factory=Counter)
    # By action, step and column.
    changed: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    # The gaps that an imputer met, by step and column.
    met: Counter[tuple[str, str]] = field(default_factory=Counter)
    # By column and reason.
    left: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, outcome: RunResult, counted: np.ndarray | None = None) -> "Tally":
        """`counted` marks the input rows to count, where some are there only as context."""

        def own(frame: pl.DataFrame, origin: np.ndarray | None) -> pl.DataFrame:
            return frame if counted is None or origin is None else frame.filter(counted[origin])

        tally, table = cls(), own(outcome.table, outcome.origin)
        cells = outcome.changes.drop_nulls("row")
        cells = own(cells, cells["row"].to_numpy())
        dropped = pl.col("action") == "dropped"
        tally.totals.update(
            rows_in=outcome.reading.table.height if counted is None else int(counted.sum()),
            rows_out=table.height,
            gaps_out=sum(column.null_count() for column in table),
            dropped=cells.filter(dropped)["row"].n_unique(),
        )
        for action, step, name, amount in cells.filter(~dropped).group_by("action", "step", "column").len().rows():
            tally.changed[action, step, name] = amount
        for done in (done for done in outcome.passes if isinstance(done.step, Imputer)):
            frame = own(done.frame, done.origin)
            tally.met.update({(done.label, name): frame[name].null_count() for name in done.step.kinds_})
        for name, amount, reason in outcome.gaps_left:
            tally.left[name, reason] += round(amount * table[name].null_count() / outcome.table[name].null_count())
        return tally

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.totals + other.totals, self.changed + other.changed, self.met + other.met, self.left + other.left
        )


def summarise(outcome: RunResult, tally: Tally, findings: pl.DataFrame) -> dict[str, Any]:
    reading, totals = outcome.reading, tally.totals
    by_action = {action: Counter[str]() for action in ACTIONS}
    for (action, _, name), cells in sorted(tally.changed.items()):
        by_action[action][name] += cells
    by_action["read"] = Counter(outcome.changes.filter(action="read")["column"].fill_null(""))
    flagged = still_open(findings)
    # Cells, but rows for "dropped" and conversions for "read".
    changes = {action: columns.total() for action, columns in by_action.items()} | {"dropped": totals["dropped"]}
    summary = {
        "input": {
            "name": reading.name,
            "sheet": reading.sheet,
            "rows": totals["rows_in"],
            "columns": reading.table.width,
        },
        "output": {"rows": totals["rows_out"], "columns": outcome.table.width, "gaps": totals["gaps_out"]},
        "fitted_here": outcome.learned_here,
        "time": list(reading.profile.time),
        "by": list(reading.profile.by),
        "target": outcome.fitted.plan.read.target,
        "assumptions": [*outcome.assumptions, *_held(outcome)],
        "set_aside": [{"line": int(aside.line), "why": aside.why} for aside in reading.set_aside],
        "changes": changes,
        "what_changed": [*_cell_phrases(changes, by_action), *_table_phrases(outcome, tally)],
        "findings": {level: int((flagged["level"] == level).sum()) for level in LEVELS},
        "problems": {level: flagged.unique("problem", keep="first").filter(level=level).height for level in LEVELS},
        "settled": findings.height - flagged.height,
        "fills": _fills(outcome, tally),
        "gaps_left": [
            {"column": name, "cells": int(cells), "reason": why} for (name, why), cells in tally.left.items()
        ],
        "steps": list(outcome.fitted.steps),
        "lessons": [line for step in outcome.fitted.steps.values() for line in step.explanation()],
        "language": outcome.language,
    }
    return rendered(summary, outcome.language)


def place(found: dict[str, Any], summary: dict[str, Any]) -> str:
    """Where a person finds one line of the findings."""
    if found["line"] is None and found["row"] is None:
        return msg("whole column") if found["column"] else msg("whole table")
    if found["line"] is None:
        return msg("row {row}", row=found["row"])
    parts = [part["name"] for part in summary.get("parts", []) if part["first_row"] <= found["row"]]
    if file := found.get("file") or (parts[-1] if parts else None):
        return msg("{file}, line {line}", file=file, line=found["line"])
    return msg("line {line}", line=found["line"])


def _cell_phrases(changes: dict[str, int], by_action: dict[str, Counter[str]]) -> list[str]:
    phrases = []
    for action, phrase in ACTIONS.items():
        names = [name for name, _ in by_action[action].most_common() if name]
        where = text.listing(names) if len(names) <= 3 else text.count(len(names), "column")
        if amount := changes[action]:
            phrases.append(
                msg("{change} in {columns}", change=phrase(amount), columns=where) if where else phrase(amount)
            )
    return phrases


def _table_phrases(outcome: RunResult, tally: Tally) -> list[str]:
    before, after = set(outcome.reading.table.columns), set(outcome.table.columns)
    rewritten = set(outcome.changes.filter(pl.col("row").is_null(), pl.col("action") != "read")["column"])
    transformed, added, removed = len(rewritten & before & after), len(after - before), len(before - after)
    phrases = [
        (outcome.origin is None, msg("put on a time grid of {rows}", rows=text.count(tally.totals["rows_out"], "row"))),
        (transformed, plural("{n:,} column transformed", "{n:,} columns transformed", transformed)),
        (added, plural("{n:,} column added", "{n:,} columns added", added)),
        (removed, plural("{n:,} column removed", "{n:,} columns removed", removed)),
    ]
    return [phrase for happened, phrase in phrases if happened]


def _fills(outcome: RunResult, tally: Tally) -> list[dict[str, Any]]:
    """For each column where an imputer met gaps: how many it filled, and the error where that was measured."""
    fills = []
    for label, step in outcome.fitted.steps.items():
        if not isinstance(step, Imputer):
            continue
        errors = step.errors()
        measured = {} if errors is None else {entry["column"]: entry for entry in errors.iter_rows(named=True)}
        for name in step.kinds_:
            if gaps := tally.met[label, name]:
                own = {"column": name, "step": label, "gaps": gaps, "filled": tally.changed["filled", label, name]}
                fills.append(
                    own | {key: _rounded(fact) for key, fact in measured.get(name, {}).items() if key not in own}
                )
    return fills


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _held(outcome: RunResult) -> list[str]:
    held = {label: step.holds() for label, step in outcome.fitted.steps.items()}
    rows = text.listing([label for label, (rows, _) in held.items() if rows])
    labels = text.listing([label for label, (rows, labels) in held.items() if labels and not rows])
    said = (
        msg("fitted.zip holds rows of the fitted table, for {steps}. Share it as you would the data.", steps=rows),
        msg("fitted.zip holds labels of the fitted table, for {steps}. Share it as you would the data.", steps=labels),
    )
    return [sentence for sentence, steps in zip(said, (rows, labels), strict=True) if steps]
