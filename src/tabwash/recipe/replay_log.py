"""Carry out a change log, or take it back."""

import numpy as np
import polars as pl

from tabwash.base.actions import from_cell_text
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.frames import write_cells
from tabwash.recipe.log import READING


def redo(table: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The output, from the table as it was read and its log."""
    repairs, dropped = _split(table, changes)
    table = _write(table, repairs.unique(["row", "column"], keep="last"), "new")
    return table[np.setdiff1d(np.arange(table.height), dropped["row"].to_numpy())]


def undo(table: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The table as it was read, from the output and its log. Text in a number column stays in the log alone."""
    added = changes.filter(action="added")["column"].cast(pl.String).to_list()
    table = table.drop(added, strict=False)
    repairs, dropped = _split(table, changes.filter(~pl.col("column").cast(pl.String).is_in(added).fill_null(False)))
    gone = dropped["row"].unique().to_numpy()
    if len(gone):
        height = table.height + len(gone)
        places = np.full(height, table.height)
        places[np.setdiff1d(np.arange(height), gone)] = np.arange(table.height)
        table = _write(pl.concat([table, table.clear(1)])[places], dropped, "old")
    return _write(table, repairs.unique(["row", "column"], keep="first"), "old")


def _split(table: pl.DataFrame, changes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries for cells, and those for dropped rows. What the reader did counts only in a column of text."""
    changes = changes.cast({"row": pl.Int64, "column": pl.String, "old": pl.String, "new": pl.String})
    texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
    changes = changes.filter(
        (pl.col("step") != READING) | (pl.col("row").is_not_null() & pl.col("column").is_in(texts))
    )
    if changes["row"].has_nulls():
        step = changes.filter(pl.col("row").is_null())["step"][0]
        raise InputError(
            f"{step} changed whole columns or the time grid, which the log does not hold cell by cell. "
            "Leave its entries out of the log to take the rest."
        )
    dropped = pl.col("action") == "dropped"
    return changes.filter(~dropped), changes.filter(dropped)


def _write(table: pl.DataFrame, cells: pl.DataFrame, side: str) -> pl.DataFrame:
    by_column = {str(name): part for (name,), part in cells.partition_by("column", as_dict=True).items()}
    if absent := [name for name in by_column if name not in table.columns]:
        raise InputError(f"The log has entries for {text.listing(absent)}, which this table lacks.")
    if cells.height and (last := cells["row"].to_numpy().max()) >= table.height:
        raise InputError(f"The log has an entry for row {last:,}, but this table has only {table.height:,} rows.")
    return table.with_columns(
        write_cells(table[name], part["row"].to_numpy(), from_cell_text(part[side], table[name].dtype))
        for name, part in by_column.items()
    )
