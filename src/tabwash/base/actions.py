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
        [np.full(len(found.rows), np.nan) if new is None else new for found, new in zip(findings, offers, strict=True)],
        dtype=float if all(new is None or new.dtype.kind == "f" for new in offers) else object,
    )
    rows, first = np.unique(np.concatenate([found.rows for found in findings]), return_index=True)
    new = to_series(values[first], column.name)
    return write_cells(column, rows, from_cell_text(new, column.dtype) if new.dtype == pl.String else new)


def from_cell_text(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Cells as the log writes them, back in the column's own type where that holds them."""
    if isinstance(dtype, pl.Datetime):
        zone = "UTC" if dtype.time_zone else None
        times = texts.str.to_datetime(time_unit=dtype.time_unit, time_zone=zone)
        return times.dt.convert_time_zone(dtype.time_zone) if dtype.time_zone else times
    if dtype in (pl.Date, pl.Time):
        return texts.str.head(10).str.to_date() if dtype == pl.Date else texts.str.to_time()
    if dtype == pl.Duration:
        import pandas as pd

        return pl.Series(pd.to_timedelta(texts.to_pandas())).cast(dtype)
    # Straight to the column's own type where possible: a long id would not survive a float.
    exact = texts.cast(dtype, strict=False) if dtype.is_numeric() else texts
    return exact if exact.null_count() == texts.null_count() else texts
