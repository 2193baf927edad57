"""Where a table ends: its totals lines and footnotes."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.io import words
from tabwash.io.grid import SUBTOTAL, TOTALS, Grid, Row
from tabwash.io.layout.shape import Shape, sort_of
from tabwash.io.types import numbers

TAIL_ROWS = 200  # filled rows searched for notes
ROUNDING = 0.005  # a labelled total may differ from the sum by this share, as published figures do
_CHECKED_COLUMNS, _CHECKED_SUBTOTALS = 6, 10
_PUNCTUATED = re.compile(r"[.。；]$|：|(\S+ ){9}")  # more than a long name would be


def find_footer(grid: Grid, shape: Shape, rows: np.ndarray) -> dict[int, str]:
    """The notes and totals among these filled rows, each with the reason."""
    may_have_notes = _may_be_note(grid.rows(rows[-1:])[0], shape)
    tail = grid.rows(rows[-TAIL_ROWS:]) if may_have_notes else []
    found: dict[int, str] = {row.index: msg("footnote") for row in _notes(grid, shape, tail)}
    rows = rows[: len(rows) - len(found)]
    if len(shape.used) == 1:
        return found
    subtotals = _subtotals(grid, shape, rows)
    found |= dict.fromkeys(subtotals.tolist(), SUBTOTAL)
    rows = np.setdiff1d(rows, subtotals, assume_unique=True) if len(subtotals) else rows
    ending = grid.rows(rows[-8:])
    labelled = next((count for count, row in enumerate(reversed(ending)) if not _label(row)), len(ending))
    for count in range(min(max(labelled, 1), len(rows) - 1), 0, -1):
        # A minimum or maximum proves nothing itself, but goes with the mean or total below it.
        is_statistic = words.STATISTIC.fullmatch(_label(ending[-count]) or "")
        witnesses = ending[-count:] if is_statistic else [ending[-count]]
        if any(_is_total(grid, shape, row, rows[:-count]) for row in witnesses):
            found |= {row.index: TOTALS for row in ending[-count:]}
            rows = rows[:-count]
            break
    if len(rows) > 2 and _label(first := grid.rows(rows[:1])[0]) and _adds_up(grid, shape, first, rows[1:], ROUNDING):
        found[first.index] = TOTALS
    return found


def _notes(grid: Grid, shape: Shape, tail: list[Row]) -> list[Row]:
    """From the first row that is clearly a note, provided that no data follows it."""
    start = len(tail)
    while start and _may_be_note(tail[start - 1], shape):
        start -= 1
    has_sentences = not start or any(words.is_sentence(row.cells[shape.used[0]]) for row in tail[:start])
    for place in range(max(start, 1), len(tail)):
        is_apart = tail[place].index > tail[place - 1].index + 1
        is_cut = grid.ends_mid_line and tail[place].index == grid.height - 1
        if _is_note(tail[place], shape, is_apart=is_apart, is_cut=is_cut, has_sentences=has_sentences):
            return tail[place:]
    return []


def _is_note(row: Row, shape: Shape, *, is_apart: bool, is_cut: bool, has_sentences: bool) -> bool:
    """A data row may have nothing but its name filled, and a cut-off one looks short. So a note needs more signs."""
    first = row.filled[0]
    is_announced = words.NOTE.match(first) is not None and sort_of(first) == "word"
    if len(shape.used) == 1:
        return bool(shape.valued) and (is_announced or words.is_sentence(first))
    # A word cannot start a data row of a table that starts with numbers or dates.
    is_out_of_place = shape.used[0] in shape.valued and sort_of(first) == "word" and not first[0].isdigit()
    is_short = not shape.fits(row)
    is_sentence = words.is_sentence(first)
    return (
        is_announced
        or (is_apart and sort_of(first) == "word" and (is_short or is_out_of_place or is_sentence))
        or (
            is_sentence
            and (is_out_of_place or (not has_sentences and (is_short or _PUNCTUATED.search(first) is not None)))
        )
        or (is_short and is_out_of_place and len(row.filled) == 1 and not is_cut)
    )


def _may_be_note(row: Row, shape: Shape) -> bool:
    first = row.filled[0]
    if _label(row) and len(row.filled) > 1 and shape.fits(row):
        return False
    if len(row.filled) == 1:
        return sort_of(first) == "word" or not shape.fits(row) or len(shape.used) > 1
    is_announced = first.endswith((":", "：")) or words.NOTE.match(first) is not None
    return sort_of(first) == "word" and (not shape.fits(row) or (is_announced and not shape.is_data(row)))


def _label(row: Row) -> str | None:
    """The word, among a row's first cells, that may make it a totals line."""
    patterns = (words.CERTAIN_TOTAL, words.TOTAL, words.STATISTIC)
    return next((cell for cell in row.filled[:2] if any(pattern.fullmatch(cell) for pattern in patterns)), None)


def _subtotals(grid: Grid, shape: Shape, rows: np.ndarray) -> np.ndarray:
    labels = [at for at in shape.used[:3] if at not in shape.valued] or shape.used[:1]
    marked = [grid.cells.to_series(at).str.contains(words.SUBTOTAL).arg_true().to_numpy() for at in labels]
    found = np.unique(np.concatenate(marked))
    found = found[np.isin(found, rows)] if len(found) else found
    if not len(found) or 2 * len(found) >= len(rows):
        return found[:0]
    # The word is also a label, as beside Tax and Tip. A subtotal sums the rows just above it, or just below.
    groups = np.split(rows, np.searchsorted(rows, found))
    groups[1:] = [group[1:] for group in groups[1:]]
    checked = grid.rows(found[:_CHECKED_SUBTOTALS])
    for side in (groups, groups[1:]):
        summing = sum(_sums_some(grid, shape, row, parts) for row, parts in zip(checked, side, strict=False))
        if 2 * summing > len(checked):
            return found
    return found[:0]


def _sums_some(grid: Grid, shape: Shape, row: Row, parts: np.ndarray) -> bool:
    """Whether a number of the row is the sum of these rows', in a column that does not just repeat itself."""
    return any(
        abs(total - rest.sum()) <= ROUNDING * abs(total) and not (len(rest) > 1 and (rest == total).any())
        for total, rest in _totals_and_parts(grid, shape, row, parts)
    )


def _is_total(grid: Grid, shape: Shape, row: Row, above: np.ndarray) -> bool:
    label = _label(row)
    if label is None:
        is_nameless = not any(row.cells[at] for at in shape.used if shape.valued.get(at) != "number")
        return (
            is_nameless and not row.cells[shape.used[0]] and len(above) > 2 and _adds_up(grid, shape, row, above, 1e-9)
        )
    at = row.cells.index(label)
    if at in shape.valued:
        return True
    if (grid.cells.to_series(at).gather(above) == label).any():
        return False  # a level of its column, as in male, female, total
    others = [other for other in shape.used if other != at and shape.valued.get(other) != "number"]
    is_bare = bool(others) and not any(sort_of(row.cells[other]) != "gap" for other in others)
    is_bare |= grid.markup is not None and len(row.filled) == 1 and row.index in grid.markup.formulas["row"]
    if words.CERTAIN_TOTAL.fullmatch(label) or is_bare or label.endswith((":", "：")):
        return True
    return _adds_up(grid, shape, row, above, ROUNDING)


def _adds_up(grid: Grid, shape: Shape, row: Row, parts: np.ndarray, tolerance: float) -> bool:
    """Whether the row holds the sums of the other rows in half of its columns; or their means, if so labelled."""
    label = _label(row) or ""
    if label and (grid.cells.to_series(row.cells.index(label)).gather(parts) == label).any():
        return False
    agreeing = sum(
        abs(total - (rest.mean() if words.STATISTIC.fullmatch(label) else rest.sum())) <= tolerance * abs(total)
        for total, rest in _totals_and_parts(grid, shape, row, parts)
    )
    return agreeing > 0 and (bool(label) or 2 * agreeing >= len(_number_positions(shape, row)))


def _number_positions(shape: Shape, row: Row) -> list[int]:
    return [at for at, sort in shape.valued.items() if sort == "number" == sort_of(row.cells[at])][:_CHECKED_COLUMNS]


def _totals_and_parts(grid: Grid, shape: Shape, row: Row, parts: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Column by column, the row's number and those of the other rows."""
    for at in _number_positions(shape, row):
        digits = numbers.parts_of(grid.cells.to_series(at).gather(np.r_[row.index, parts]))["digits"]
        points, commas, _ = numbers.decimal_votes(digits)
        values = numbers.to_plain(digits, "," if commas > points else ".").cast(pl.Float64, strict=False)
        if values[0] and len(rest := values[1:].drop_nulls()):
            yield values[0], rest.to_numpy()
