"""What can be done about findings: blank, replace or clip the values, or drop the rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from tabwash.core.choices import Action
from tabwash.core.effect import CellReason, Effect
from tabwash.core.findings import Finding, worst_first
from tabwash.core.frames import to_series, write_cells

LOGGED_AS = {"blank": "blanked", "replace": "replaced", "clip": "clipped", "drop": "dropped"}


def to_act_on(findings: Iterable[Finding]) -> list[Finding]:
    """Those that were confirmed, or flagged and not judged, worst first."""
    return worst_first(
        found
        for found in findings
        if len(found.rows)
        and (found.verdict == "outlier" or (not found.verdict and found.actionable and found.level != "unusual"))
    )


def act(frame: pl.DataFrame, findings: Sequence[Finding], action: Action) -> Effect:
    """Carry out the action. Of two findings on one cell the first counts; a whole row can only be dropped."""
    chosen = [found for found in findings if action == "drop" or found.column is not None]
    if action == "flag" or not chosen:
        return Effect(frame)
    why = [CellReason(found.rows, None if action == "drop" else found.column, found.reason) for found in chosen]
    if action == "drop":
        kept = np.setdiff1d(np.arange(frame.height), np.concatenate([found.rows for found in chosen]))
        return Effect(frame[kept], "dropped", cell_reasons=why, kept=kept)
    by_column = defaultdict(list)
    for found in chosen:
        by_column[str(found.column)].append(found)
    mended = [_mend(frame[name], found, action) for name, found in by_column.items()]
    return Effect(frame.with_columns(mended), LOGGED_AS[action], cell_reasons=why)


def _mend(column: pl.Series, findings: list[Finding], action: Action) -> pl.Series:
    offers = [{"replace": found.replacements, "clip": found.bounds}.get(action) for found in findings]
    values = np.concatenate(
        [np.full(len(found.rows), np.nan) if new is None else new for found, new in zip(findings, offers, strict=True)]
    )
    rows, first = np.unique(np.concatenate([found.rows for found in findings]), return_index=True)
    return write_cells(column, rows, to_series(values[first], column.name))
