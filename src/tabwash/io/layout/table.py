"""A grid to named columns of text. Every line ends up as a data row, the header, or set aside with a reason."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg, plural
from tabwash.io.grid import ANOTHER_TABLE, Grid, NoRowsError, SetAside, blank_rows, is_blank
from tabwash.io.layout.column_names import distinct_names
from tabwash.io.layout.footer import find_footer
from tabwash.io.layout.header import Header, find_header
from tabwash.io.layout.ragged import lacks_only_last_cells, refuse_ragged, with_row_names
from tabwash.io.layout.shape import Shape

_MOST_BREAKS = 50  # places where the rows are interrupted, searched for another table


@dataclass(frozen=True, eq=False)
class Layout:
    cells: pl.DataFrame
    lines: np.ndarray
    units: dict[str, str]
    set_aside: list[SetAside]
    assumptions: list[str]
    # Columns that had no name.
    unnamed: list[str]
    # Each column's position in the grid.
    positions: list[int]


def lay_out(grid: Grid, header_line: int | None) -> Layout:
    if grid.is_named:
        return Layout(grid.cells, grid.lines, {}, [], [], [], list(range(grid.cells.width)))
    shape = Shape.of(grid)
    header = find_header(grid, shape, header_line)
    rows, set_aside = _data_rows(grid, shape, header)
    if not len(rows):
        raise NoRowsError("There are no data rows below the header. If that line is data, pass --header 0.")
    given = with_row_names(grid, shape, header.names, rows)
    if len(short := lacks_only_last_cells(grid, shape, given, rows)):
        widths = grid.widths.copy()
        widths[short] = len(given)
        layout = lay_out(replace(grid, widths=widths), header_line)
        said = msg(
            "The last cells of {lines} are absent, and taken as blank.", lines=_lines(grid.lines[short].tolist())
        )
        return replace(layout, assumptions=[*layout.assumptions, said])
    refuse_ragged(grid, shape, given, rows)

    cells = grid.take(rows)
    given = given + [""] * (cells.width - len(given))
    kept = [at for at, name in enumerate(given) if name or not is_blank(cells.to_series(at)).all()]
    if not kept:
        raise NoRowsError("There are no data rows: every cell is blank.")
    names = distinct_names([given[at] for at in kept])
    places = dict(zip(names, kept, strict=True))
    units = {name: header.units[at] for name, at in places.items() if header.units and header.units[at]}
    old_names = {name: given[at] for name, at in places.items()}
    renamed = [msg("{old!r} to {new!r}", old=old, new=name) for name, old in old_names.items() if old not in ("", name)]
    unnamed = [name for name, old in old_names.items() if not old]

    set_aside = sorted([*header.set_aside, *set_aside], key=lambda aside: aside.line)
    assumptions = [
        msg("The column names are on line {line:,}.", line=header.line)
        if header.line
        else msg("There is no header, so the columns are named by their position. If there is, pass --header LINE."),
        *(sentence for _, sentence in set_aside_sentences(set_aside)),
    ]
    width = max(shape.width, len(header.names))
    if dropped := width - sum(at < width for at in kept):
        assumptions.append(msg("Set aside {columns}.", columns=text.count(dropped, "empty, unnamed column")))
    if renamed:
        assumptions.append(msg("Repeated column names were changed: {names}.", names=text.listing(renamed)))
    if unnamed and header.line:
        said = msg("Columns without a name are named by their position: {names}.", names=text.listing(unnamed))
        assumptions.append(said)
    table = pl.DataFrame([cells.to_series(at).alias(name) for name, at in places.items()])
    return Layout(table, grid.lines[rows], units, set_aside, assumptions, unnamed, kept)


def _data_rows(grid: Grid, shape: Shape, header: Header) -> tuple[np.ndarray, list[SetAside]]:
    # Line ends after the last line are no rows.
    stop = int(np.flatnonzero(grid.widths)[-1]) + 1
    is_data = np.zeros(grid.height, dtype=bool)
    is_data[header.body_start : stop] = True
    blank = blank_rows(grid.cells)
    blank = blank[is_data[blank]]
    is_data[blank] = False
    reasons: dict[int, str] = {}
    for found in (_repeated_headers, _comments, _another_table):
        reasons |= found(grid, shape, header, is_data)
        is_data[list(reasons)] = False
    if is_data.any():
        reasons |= find_footer(grid, shape, np.flatnonzero(is_data))
        is_data[list(reasons)] = False
    if len(shape.used) == 1 and len(list(filter(None, header.names))) <= 1 and is_data.any():
        # In a single column a blank between values is a gap, and so is a written "" after them.
        last = np.flatnonzero(is_data)[-1]
        is_gap = (blank < last) | ((grid.widths[blank] == 1) & (grid.separator is not None) & (not reasons))
        is_data[blank[is_gap]] = True
        blank = blank[~is_gap]
    set_aside = [grid.aside(row, reasons[row.index]) for row in grid.rows(np.array(sorted(reasons)))]
    return np.flatnonzero(is_data), set_aside + [
        SetAside(line, "", msg("empty row")) for line in grid.lines[blank].tolist()
    ]


def _repeated_headers(grid: Grid, shape: Shape, header: Header, is_data: np.ndarray) -> dict[int, str]:
    """The top of the file again, as where files were joined or a logger restarted."""
    top = [row for row in shape.head if row.index < header.body_start and row.filled]
    if header.line is None or not top or (len(shape.used) == 1 and not shape.valued):
        return {}
    first = grid.cells.to_series(shape.used[0])
    starts = {row.cells[shape.used[0]] for row in top}
    matches = first.is_in([*starts, *("\ufeff" + start for start in starts)]).fill_null("" in starts).to_numpy()
    lines = {tuple(row.cells) for row in top if len(row.filled) > 1 or len(shape.used) == 1 or not shape.fits(row)}
    candidates = grid.rows(np.flatnonzero(matches & is_data)[:100_000])
    cells_of = {row.index: (row.cells[0].lstrip("\ufeff"), *row.cells[1:]) for row in candidates}
    return {index: msg("repeated header") for index, cells in cells_of.items() if cells in lines}


def _comments(grid: Grid, shape: Shape, header: Header, is_data: np.ndarray) -> dict[int, str]:
    odd = np.flatnonzero(is_data & (grid.widths != shape.width))
    starts = grid.cells.to_series().gather(odd).str.contains(r"^\s*(#(\s|#|[A-Za-z]{3,}\s)|//)").fill_null(False)
    return dict.fromkeys(odd[starts.to_numpy()].tolist(), msg("comment"))


def _another_table(grid: Grid, shape: Shape, header: Header, is_data: np.ndarray) -> dict[int, str]:
    """Other names below an empty row start another table, whose values do not belong in these columns."""
    rows = np.flatnonzero(is_data)
    if len(shape.valued) < 2:
        return {}
    for row in grid.rows(rows[1:][np.diff(rows) > 1][:_MOST_BREAKS]):
        is_apart = not grid.rows(range(row.index - 1, row.index))[0].filled
        if is_apart and shape.is_words(row) and len(set(row.filled)) == len(row.filled) > 1 and row.index < rows[-1]:
            below = rows[rows >= row.index]
            if 2 * len(below) > len(rows):
                raise InputError(
                    f"Another table starts on line {grid.lines[row.index]:,}. Read it with "
                    f"--header {grid.lines[row.index]}, or save each table on its own."
                )
            return dict.fromkeys(below.tolist(), ANOTHER_TABLE)
    return {}


def set_aside_sentences(set_aside: list[SetAside]) -> list[tuple[SetAside, str]]:
    """For each reason, the first line that it holds for and a sentence on them all."""
    by_reason: dict[str, list[SetAside]] = {}
    for aside in set_aside:
        by_reason.setdefault(aside.why, []).append(aside)
    return [
        (some[0], msg("Set aside as {why}: {lines}.", why=why, lines=_lines([aside.line for aside in some])))
        for why, some in by_reason.items()
    ]


def _lines(numbers: list[int]) -> str:
    return plural("line {lines}", "lines {lines}", len(numbers), lines=text.listing(list(map(str, numbers))))
