"""What typing a column yields, and what it may draw on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Finding
from tabwash.core.messages import Message
from tabwash.core.sampling import thinned
from tabwash.io import words
from tabwash.io.options import ReadOptions

SAMPLE = 1_000  # cells that decide whether a column is worth parsing in full
FEW_SHARE = 0.05
_GAPS = pl.Series(["", *words.MARKERS]).implode()


# In a note's sentence, it stands for the names of the columns to which the note applies.
COLUMNS = ""


@dataclass(frozen=True)
class Note:
    """How a column was read."""

    sentence: str
    # A row that shows it, if cells are converted: the log then lists it.
    row: int | None = None
    # False for what nobody needs to check.
    is_assumption: bool = True

    def about(self, columns: list[str]) -> str:
        assert isinstance(self.sentence, Message)
        return Message(self.sentence.id, {**self.sentence.values, "columns": text.listing(columns)})


@dataclass(frozen=True, eq=False)
class Typed:
    values: pl.Series
    # None leaves the kind to the profile.
    kind: str | None = None
    # What replay needs to read the column alike: a time's format or a number's unit.
    format: str | None = None
    date_order: str | None = None
    unit: str | None = None
    # The decimal mark, if the column shows one; and whether only custom speaks for it.
    mark: str | None = None
    is_guess: bool = False
    # Each cell as a CSV file should have it, if that may be the source's own spelling.
    plain: pl.Series | None = None
    # How a sheet shows the unit.
    number_format: str | None = None
    notes: list[Note] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Context:
    options: ReadOptions
    lines: np.ndarray
    # None for a workbook or a frame.
    separator: str | None
    is_workbook: bool
    is_json: bool = False
    # By column, a sheet's commonest number format, or @ if it holds text alone.
    layouts: Mapping[str, str] = field(default_factory=dict)
    # The decimal marks of the fit, unless this file shows that it was saved otherwise.
    marks: Mapping[str, str] = field(default_factory=dict)
    # What the file's other columns show.
    decimal: str | None = None
    date_order: str | None = None
    has_dates: bool = False

    @property
    def usual_mark(self) -> str | None:
        marks = set(self.marks.values())
        return marks.pop() if len(marks) == 1 else None

    def has_own_numbers(self, cells: pl.Series) -> bool:
        """Whether a point is the format's own. A sheet's numbers come without a last zero, so 1.200 was typed."""
        has_numbers = self.is_workbook and self.layouts.get(cells.name) != "@"
        return self.is_json or (has_numbers and not cells.str.contains(r"\.[0-9][0-9]0$").any())

    @property
    def is_file(self) -> bool:
        """Whether the cells had no types of their own to keep."""
        return self.is_workbook or self.separator is not None

    def kind_of(self, name: str) -> str | None:
        """The kind that the options give a column, outright or by naming it as the time."""
        return self.options.kinds.get(name) or ("time" if name in (self.options.time or []) else None)

    def place(self, cells: pl.Series, cell: str) -> str:
        """Where a cell first stands, for an error."""
        row = first_row(cells.str.strip_chars() == cell.strip())
        row = first_row(cells.str.contains(cell, literal=True)) or 0 if row is None else row
        return f"Line {self.lines[row]:,}, column {cells.name!r}"


def first_row(holds: pl.Series) -> int | None:
    return holds.fill_null(False).arg_max() if holds.any() else None


def is_gap(cells: pl.Series) -> pl.Series:
    """Blank, or a marker such as NA."""
    return cells.str.strip_chars().str.to_lowercase().is_in(_GAPS).fill_null(True)


def is_stray(cells: pl.Series) -> pl.Series:
    """Of the texts that a column of numbers or times cannot hold, those that say more than "no value"."""
    return ~is_gap(cells)


def strays(cells: pl.Series, values: pl.Series) -> pl.Series:
    """The cells that gave no value, and yet are no gaps."""
    failed = cells.filter(values.is_null())
    return failed.filter(is_stray(failed))


def sample_of(cells: pl.Series) -> pl.Series:
    """Cells from all over the column, stripped, that are neither blank nor markers."""
    known = cells.drop_nulls()
    if len(known) > SAMPLE:
        sample = _written(known.gather(np.sort(np.random.default_rng(0).choice(len(known), SAMPLE, replace=False))))
        if len(sample) > SAMPLE / 10:
            return sample
        known = known.filter(~is_gap(known))
        known = thinned(known, SAMPLE)
    return _written(known)


def _written(cells: pl.Series) -> pl.Series:
    stripped = map(str.strip, cells.to_list())
    return pl.Series(cells.name, [cell for cell in stripped if cell and not words.is_marker(cell)], pl.String)


def are_few(odd: int, total: int) -> bool:
    """Whether so many cells are too few to decide anything about their column."""
    return odd <= max(1, FEW_SHARE * total) and total > 3 * odd


def is_enough(good: int, total: int, share: float) -> bool:
    """Whether at least this share is good; in a short column, all but one."""
    return good > 0 and (good >= share * total or (good == total - 1 and good > 1))
