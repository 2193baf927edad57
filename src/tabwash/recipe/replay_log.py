"""Carry out a change log, or take it back."""

import numpy as np
import polars as pl

from tabwash.base.actions import from_cell_text
from tabwash.core.errors import InputError
from tabwash.core.frames import write_cells
from tabwash.recipe.log import READING


def redo(table: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The output, from the table as it was read and its log."""
    repairs, dropped = _split(changes)
    table = _write(table, repairs.unique(["row", "column"], keep="last"), "new")
    return table[np.setdiff1d(np.arange(table.height), dropped["row"].to_numpy())]


def undo(table: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The table as it was read, from the output and its log. Text in a number column stays in the log alone."""
    repairs, dropped = _split(changes)
    gone = dropped["row"].unique().to_numpy()
    if len(gone):
        height = table.height + len(gone)
        places = np.full(height, table.height)
        places[np.setdiff1d(np.arange(height), gone)] = np.arange(table.height)
        table = _write(pl.concat([table, table.clear(1)])[places], dropped, "old")
    return _write(table, repairs.unique(["row", "column"], keep="first"), "old")


def _split(changes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    changes = changes.cast({"row": pl.Int64, "old": pl.String, "new": pl.String}).filter(pl.col("step") != READING)
    if changes["row"].has_nulls():
        step = changes.filter(pl.col("row").is_null())["step"][0]
        raise InputError(f"{step} changed whole columns or the time grid, which the log does not hold cell by cell.")
    dropped = pl.col("action") == "dropped"
    return changes.filter(~dropped), changes.filter(dropped)


def _write(table: pl.DataFrame, cells: pl.DataFrame, side: str) -> pl.DataFrame:
    return table.with_columns(
        write_cells(table[str(name)], part["row"].to_numpy(), from_cell_text(part[side], table[str(name)].dtype))
        for (name,), part in cells.partition_by("column", as_dict=True).items()
    )
