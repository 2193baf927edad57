"""A CSV file that tabwash wrote, perhaps since edited and saved by a spreadsheet."""

from pathlib import Path

import numpy as np
import polars as pl

from tabwash.core.errors import InputError, naming
from tabwash.io.escaping import unescape_text
from tabwash.io.grid import blank_rows
from tabwash.io.layout.column_names import distinct_names
from tabwash.io.options import ReadOptions
from tabwash.io.sources import load


def read_strings(
    path: str | Path, *, verbatim: bool = False, encoding: str | None = None, sheet: str | None = None
) -> pl.DataFrame:
    """Every cell as a string, null where empty. The first filled line has the names; empty rows are skipped."""
    path = Path(path)
    with naming(path.name):
        loaded = load(path, ReadOptions(encoding=encoding, sheet=sheet))
    if isinstance(loaded, pl.DataFrame):
        return loaded.cast(pl.String)
    grid = loaded[0]
    if grid.is_named:
        return grid.cells
    rows = np.setdiff1d(np.arange(grid.height), blank_rows(grid.cells))
    if not len(rows):
        raise InputError(f"{path.name}: The file is empty.")
    given = pl.Series(grid.rows(rows[:1])[0].cells)
    columns = grid.take(rows[1:]).get_columns()
    if grid.separator and not verbatim:
        given, columns = unescape_text(given), list(map(unescape_text, columns))
    columns = [column.alias(name) for column, name in zip(columns, distinct_names(given.to_list()), strict=True)]
    return pl.DataFrame([column for column, name in zip(columns, given, strict=True) if name or column.count()])
