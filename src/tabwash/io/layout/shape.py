"""What the rows of a table look like, judged from its start: how wide they are and where numbers and dates stand."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import Literal

import numpy as np

from tabwash.io import words
from tabwash.io.grid import Grid, NoRowsError, Row
from tabwash.io.text.dialect import usual_width
from tabwash.io.types.date_formats import looks_temporal
from tabwash.io.types.numbers import looks_numeric

Sort = Literal["gap", "number", "date", "word"]

HEAD_ROWS = 120  # rows looked at from the first of the table's width
_JUDGED_COLUMNS = 50
_CENSORED = re.compile(words.CENSORED)


@lru_cache(maxsize=2**14)
def sort_of(cell: str) -> Sort:
    if not cell or words.is_marker(cell) or _CENSORED.match(cell):
        return "gap"
    if len(cell) > 60:
        return "word"
    return "date" if looks_temporal(cell) else "number" if looks_numeric(cell) else "word"


@dataclass(frozen=True, eq=False)
class Shape:
    head: list[Row]
    # The usual number of fields.
    width: int
    # The positions of the first columns that hold anything, and the sort of those with numbers or dates.
    used: list[int]
    valued: dict[int, Sort]
    # A row with fewer of the used columns filled is more likely a title or a detail of the export.
    least_filled: int

    @classmethod
    def of(cls, grid: Grid) -> "Shape":
        width = max(1, usual_width(grid.widths[:5000].tolist()))
        first = int(np.argmax(grid.widths == width))
        start = max(0, first - HEAD_ROWS)
        head = grid.rows(range(start, min(grid.height, first + HEAD_ROWS)))
        if not any(row.filled for row in head):
            if (start := grid.first_filled()) == grid.height:
                raise NoRowsError("The file is empty: it holds nothing but separators. Export it again.")
            head = grid.rows(range(start, min(grid.height, start + HEAD_ROWS)))
        rows = [row for row in head if row.filled and row.width == width] or [row for row in head if row.filled]
        lower = rows[len(rows) // 2 :] if len(rows) > 8 else rows
        used = [at for at in range(grid.cells.width) if any(row.cells[at] for row in lower)][:_JUDGED_COLUMNS]
        filled = median(sum(bool(row.cells[at]) for at in used) for row in lower)
        least = int(max(min(2, len(used)), min(len(used) // 2 + 1, filled)))
        return cls(head, width, used, _valued_columns(rows, used), least)

    def fits(self, row: Row) -> bool:
        """Whether the row has the table's width, give or take separators at its end."""
        return row.width >= min(self.width, self.used[-1] + 1) and not any(row.cells[self.width :])

    def _tally(self, row: Row) -> tuple[int, int]:
        """How many of the valued columns hold a value in this row, and how many something else."""
        sorts = [(sort_of(row.cells[at]), sort) for at, sort in self.valued.items()]
        values = sum(found == wanted for found, wanted in sorts)
        others = sum(found not in (wanted, "gap") for found, wanted in sorts)
        return (0, values + others) if values and self._are_headings(row) else (values, others)

    def is_data(self, row: Row) -> bool:
        values, others = self._tally(row)
        is_full = sum(bool(row.cells[at]) for at in self.used) >= self.least_filled
        is_detail = bool(row.filled) and row.filled[0].endswith((":", "："))
        return self.fits(row) and is_full and not is_detail and values > 0 and values >= others + (len(self.used) < 3)

    def has_no_values(self, row: Row) -> bool:
        return self._tally(row)[0] == 0

    def is_words(self, row: Row) -> bool:
        """Whether the row has words where the values belong, as names and units do."""
        values, others = self._tally(row)
        if not others and not values and self.is_complete(row) and row is self._first_full():
            return not all(map(words.is_marker, row.filled))  # columns named Na, Nd or LOD
        is_title = len(row.filled) == 1 and len(self.used) > 1 and bool(row.cells[self.used[0]])
        return self.fits(row) and others > 2 * values and not is_title

    def _first_full(self) -> Row | None:
        return next((row for row in self.head if len(row.filled) >= self.least_filled), None)

    def is_complete(self, row: Row) -> bool:
        """Whether each column has its own name in this row. The first may lack one, as an index does."""
        names = [row.cells[at] for at in self.used]
        return bool(row.filled) and all(names[1:]) and len(set(names)) == len(names) and self.fits(row)

    def _are_headings(self, row: Row) -> bool:
        """Whether the row's numbers name their columns: years, or a sequence such as hours or wavelengths."""
        positions = [at for at in self.valued if sort_of(row.cells[at]) == self.valued[at]]
        numbers = _plain_numbers(row, positions)
        if numbers is None or not (_are_years(numbers) or _is_sequence(numbers)):
            return False
        below = [other for other in self.head[row.index - self.head[0].index + 1 :][:6] if other.filled]
        lower = [found for other in below if (found := _plain_numbers(other, positions, sparse=True))]
        is_labelled = len(positions) < len(self.used)
        if _are_years(numbers):
            are_near = any(all(1700 <= number <= 2300 for number in found) for found in lower)
            tops_names = bool(below) and all(sort_of(below[0].cells[at]) == "word" for at in positions)
            is_clear = len(numbers) > 2 or tops_names or (is_labelled and self._names_the_rest(row))
            return bool(below) and not are_near and is_clear
        is_long = len(numbers) > (3 if is_labelled else 5) or (numbers[:2] == [0, 1] and not is_labelled)
        return is_long and bool(lower) and not any(map(_is_sequence, lower))

    def _names_the_rest(self, row: Row) -> bool:
        return row is self._first_full() and self.is_complete(row)


def _valued_columns(rows: list[Row], used: list[int]) -> dict[int, Sort]:
    sorts = [[sort_of(row.cells[at]) for at in used] for row in rows]
    values = [found.count("number") + found.count("date") for found in sorts]
    begin = next(place for place, count in enumerate(values) if 2 * count >= max(values))
    valued: dict[int, Sort] = {}
    for at, column in zip(used, zip(*reversed(sorts[begin:]), strict=True), strict=True):
        counts = Counter[Sort](sort for sort in column if sort != "gap")
        commonest = max(counts, key=lambda sort: (counts[sort], sort != "word")) if counts else None
        if commonest in ("number", "date"):
            valued[at] = commonest
    return valued


def _plain_numbers(row: Row, positions: list[int], *, sparse: bool = False) -> list[float] | None:
    """The numbers at these positions. Unless `sparse`, None if any cell is not a plain number."""
    cells = [row.cells[at].removesuffix("年") for at in positions]
    numbers = [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]*\.?[0-9]+", cell)]
    return numbers if sparse or len(numbers) == len(cells) else None


def _are_years(numbers: list[float]) -> bool:
    is_sorted = numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
    return is_sorted and all(number.is_integer() and 1800 <= number <= 2100 for number in numbers)


def _is_sequence(numbers: list[float]) -> bool:
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return len(numbers) > 2 and len(steps) == 1 and steps != {0}
