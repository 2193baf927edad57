"""A file's or a sheet's cells as text, before anything is known of their meaning."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.messages import msg

if TYPE_CHECKING:
    from tabwash.io.workbook.markup import Markup

# Why lines are set aside that may have been data. The log lists these too.
TOTALS, SUBTOTAL = msg("totals"), msg("subtotal")
ANOTHER_TABLE, SECOND_HEADER = msg("another table"), msg("second header row")


class NoSheetError(InputError):
    """The workbook is sound, but has no sheet of that name."""


class NoRowsError(InputError):
    """There are names or a title at most, but no data."""


@dataclass(frozen=True)
class SetAside:
    """A line that is no data row."""

    line: int
    text: str
    why: str


@dataclass(frozen=True, eq=False)
class Row:
    """One row of a grid, its cells stripped and "" where blank."""

    index: int
    cells: list[str]
    width: int

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True, eq=False)
class Grid:
    # Strings, null where blank, as wide as the widest row.
    cells: pl.DataFrame
    # The line on which each row starts, from 1.
    lines: np.ndarray
    # How many fields each row has; 0 for a line with nothing on it.
    widths: np.ndarray
    # None for a sheet.
    separator: str | None = None
    ends_mid_line: bool = False
    # Whether the first lines start with a quoted cell.
    quotes_first: bool = False
    sheet: str | None = None
    assumptions: list[str] = field(default_factory=list)
    # Why characters of the cells were left out. The log lists these.
    trimmed: list[str] = field(default_factory=list)
    # Whether the cells' columns have their names already, and every row is data.
    is_named: bool = False
    # For a sheet: what its values do not show, and which of its columns is the grid's first.
    markup: "Markup | None" = None
    first_column: int = 0

    @property
    def height(self) -> int:
        return len(self.lines)

    def take(self, indices: np.ndarray) -> pl.DataFrame:
        """The cells of these rows, given in order."""
        if not len(indices):
            return self.cells.clear()
        span = self.cells.slice(int(indices[0]), int(indices[-1] - indices[0]) + 1)
        return span if span.height == len(indices) else span[indices - indices[0]]

    def rows(self, indices: range | np.ndarray) -> list[Row]:
        picked = np.asarray(indices, dtype=np.intp)
        return [
            Row(index, [cell.strip() if cell else "" for cell in cells], int(self.widths[index]))
            for index, cells in zip(picked.tolist(), self.take(picked).rows(), strict=True)
        ]

    def first_filled(self) -> int:
        """The index of the first row in which anything is written; the height if there is none."""
        blank = blank_rows(self.cells)
        return int(np.count_nonzero(blank == np.arange(len(blank))))

    def aside(self, row: Row, why: str) -> SetAside:
        joint = self.separator or " | "
        return SetAside(int(self.lines[row.index]), joint.join(row.cells).rstrip(joint), why)


def is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars_start().str.len_bytes() == 0).fill_null(True)


def blank_rows(cells: pl.DataFrame) -> np.ndarray:
    """The positions of the rows in which nothing is written."""
    rows = np.arange(cells.height)
    for column in cells:
        rows = rows[is_blank(column if len(rows) == len(column) else column.gather(rows)).to_numpy()]
        if not len(rows):
            break
    return rows
