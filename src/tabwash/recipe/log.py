"""The change log: what a step did to a table, found by comparing the table before and after."""

import numpy as np
import polars as pl

from tabwash.core.clock import label_text
from tabwash.core.effect import CellReason, Effect
from tabwash.core.frames import is_opaque
from tabwash.core.messages import msg
from tabwash.io import Conversion, Reading

SCHEMA = pl.Schema(
    {
        "row": pl.Int64,
        "line": pl.Int64,
        "column": pl.String,
        "old": pl.String,
        "new": pl.String,
        "action": pl.String,
        "step": pl.String,
        "reason": pl.String,
    }
)
# The step that the log names for text that could not be read as its column's kind.
READING = "read"
STRAY = msg("the text is not of the column's kind")
MARKER = msg("the text is a marker for no value")
REGRIDDED = msg("the rows are put on another time grid")


def entries(**fields: object) -> pl.DataFrame:
    """Log entries from series of one length and single values; fields left out are null."""
    values = {name: fields.get(name) for name in SCHEMA}
    return pl.select(pl.lit(value).cast(SCHEMA[name]).alias(name) for name, value in values.items())


def joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([SCHEMA.to_frame(), *parts])


def of_reading(reading: Reading) -> pl.DataFrame:
    emptied = reading.emptied
    converted = pl.DataFrame(
        reading.conversions, schema={name: SCHEMA[name] for name in Conversion._fields}, orient="row"
    )
    reason = emptied["stray"].replace_strict({True: STRAY, False: MARKER}, return_dtype=pl.String)
    cells = {name: emptied[name] for name in ("row", "column", "old")}
    return joined(
        [
            entries(**converted.to_dict(), action="read", step=READING),
            entries(**cells, action="missing", step=READING, reason=reason),
        ]
    )


def of_step(before: pl.DataFrame, effect: Effect, step: str) -> pl.DataFrame:
    """The step's entries. `row` counts the rows of `before`, and is null for a whole column or table."""
    if effect.frame is before:
        return joined([])
    if effect.regridded:
        why = effect.reasons.get(None, REGRIDDED)
        return entries(action="replaced", step=step, reason=why)
    if effect.kept is not None:
        log = _dropped_rows(before, effect.kept)
    else:
        log = joined(_changed_cells(before, effect) if effect.action else _changed_columns(before, effect.frame))
        log = log if effect.action else joined([log, *_opened_and_closed(before, effect)])
    by_column = {name: reason for name, reason in effect.reasons.items() if name is not None}
    general = pl.lit(effect.reasons.get(None), pl.String)
    reason = (
        pl.col("column").replace_strict(by_column, default=general, return_dtype=pl.String) if by_column else general
    )
    if effect.cell_reasons:
        keys = ["row"] if effect.kept is not None else ["row", "column"]
        own = _by_cell(effect.cell_reasons).unique(keys, keep="first").select(*keys, own="reason")
        log, reason = log.join(own, on=keys, how="left", maintain_order="left"), pl.col("own").fill_null(reason)
    return log.with_columns(step=pl.lit(step), reason=reason).select(SCHEMA.names())


def _by_cell(reasons: list[CellReason]) -> pl.DataFrame:
    rows, columns, texts = zip(*reasons, strict=True)
    owner = np.repeat(np.arange(len(rows)), [len(some) for some in rows])
    said = pl.DataFrame({"column": columns, "reason": texts}, schema={"column": pl.String, "reason": pl.String})
    return said[owner].with_columns(row=pl.Series(np.concatenate(rows), dtype=pl.Int64))


def cell_text(cells: pl.Series) -> pl.Series:
    """Cells as the log writes them: text that gives the same value back."""
    if is_opaque(cells.dtype):
        return pl.Series([None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String)
    return cells.dt.to_string("iso") if cells.dtype.is_temporal() else label_text(cells)


def _dropped_rows(before: pl.DataFrame, kept: np.ndarray) -> pl.DataFrame:
    """An entry for each cell, so that the row can be put back."""
    gone = np.ones(before.height, dtype=bool)
    gone[kept] = False
    rows = pl.Series(np.flatnonzero(gone))
    parts = [entries(row=rows, column=cells.name, old=cell_text(cells[rows]), action="dropped") for cells in before]
    return joined(parts).sort("row", maintain_order=True)


def _differs(old: pl.Series, new: pl.Series) -> pl.Series:
    comparable = old.dtype == new.dtype or (old.dtype.is_numeric() and new.dtype.is_numeric())
    return old.ne_missing(new) if comparable else cell_text(old).ne_missing(cell_text(new))


def _changed_cells(before: pl.DataFrame, effect: Effect) -> list[pl.DataFrame]:
    parts = []
    names = set(before.columns)
    for new in effect.frame:
        old = before[new.name] if new.name in names else new.clear(len(new))
        if old.dtype == pl.Object or not len(rows := _differs(old, new).arg_true()):
            continue
        # A value for which nothing better is known becomes a gap, whatever action was asked for.
        parts.append(_of_cells(old, new, rows, "missing" if effect.action == "missing" else "blanked", effect.action))
    return parts


def _opened_and_closed(before: pl.DataFrame, effect: Effect) -> list[pl.DataFrame]:
    """A step that transforms whole columns gives reasons only for the gaps that it makes or fills."""
    return [
        _of_cells(before[str(name)], effect.frame[str(name)], pl.Series(rows), "missing", "filled")
        for rows, name, _ in effect.cell_reasons
    ]


def _of_cells(old: pl.Series, new: pl.Series, rows: pl.Series, emptied: str, written: str | None) -> pl.DataFrame:
    action = pl.when(pl.col("new").is_null()).then(pl.lit(emptied)).otherwise(pl.lit(written))
    cells = entries(row=rows, column=new.name, old=cell_text(old[rows]), new=cell_text(new[rows]))
    return cells.with_columns(action=action)


def _changed_columns(before: pl.DataFrame, after: pl.DataFrame) -> list[pl.DataFrame]:
    old, new = set(before.columns), set(after.columns)
    dropped = [name for name in before.columns if name not in new]
    written = [name for name in after.columns if name not in old or not before[name].equals(after[name])]
    actions = ["dropped"] * len(dropped) + ["replaced" if name in old else "added" for name in written]
    return [entries(column=pl.Series([*dropped, *written], dtype=pl.String), action=pl.Series(actions))]
