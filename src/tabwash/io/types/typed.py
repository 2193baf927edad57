"""What typing a column yields, and what it may draw on."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tabwash.io import words
from tabwash.io.options import ReadOptions

SAMPLE = 1_000  # cells that decide whether a column is worth parsing in full
_GAPS = pl.Series(["", *words.MARKERS]).implode()


@dataclass(frozen=True, eq=False)
class Typed:
    values: pl.Series
    # None leaves the kind to the profile.
    kind: str | None = None
    # What replay needs to read the column alike: a time's format or a number's unit.
    format: str | None = None
    date_order: str | None = None
    unit: str | None = None
    # Each sentence has {} for the names of the columns to which it applies.
    assumptions: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Context:
    options: ReadOptions
    lines: np.ndarray
    # None for a workbook or a frame.
    separator: str | None
    is_workbook: bool
    # What the file's other columns show.
    decimal: str | None = None
    date_order: str | None = None
    has_dates: bool = False

    @property
    def is_file(self) -> bool:
        """Whether the cells had no types of their own to keep."""
        return self.is_workbook or self.separator is not None

    def kind_of(self, name: str) -> str | None:
        """The kind that the options give a column, outright or by naming it as the time."""
        return self.options.kinds.get(name) or ("time" if name in (self.options.time or []) else None)

    def place(self, cells: pl.Series, cell: str) -> str:
        """Where a cell first stands, for an error."""
        row = (cells.str.strip_chars() == cell.strip()).arg_max() or 0
        return f"Line {self.lines[row]:,}, column {cells.name!r}"


def is_gap(cells: pl.Series) -> pl.Series:
    """Blank, or a marker such as NA."""
    return cells.str.strip_chars().str.to_lowercase().is_in(_GAPS).fill_null(True)


def is_stray(cells: pl.Series) -> pl.Series:
    """Of the texts that a column of numbers or times cannot hold, those that say more than "no value"."""
    return ~is_gap(cells)


def sample_of(cells: pl.Series) -> pl.Series:
    """Cells from all over the column, stripped, that are neither blank nor markers."""
    known = cells.drop_nulls()
    if len(known) > SAMPLE:
        sample = _written(known.gather(np.sort(np.random.default_rng(0).choice(len(known), SAMPLE, replace=False))))
        if len(sample) > SAMPLE / 10:
            return sample
        known = known.filter(~is_gap(known))
        known = known.gather_every(1 + len(known) // SAMPLE)
    return _written(known)


def _written(cells: pl.Series) -> pl.Series:
    stripped = map(str.strip, cells.to_list())
    return pl.Series(cells.name, [cell for cell in stripped if cell and not words.is_marker(cell)], pl.String)


def is_enough(good: int, total: int, share: float) -> bool:
    """Whether at least this share is good; in a short column, all but one."""
    return good > 0 and (good >= share * total or (good == total - 1 and good > 1))
