"""A grid to named columns of text. Every line ends up as a data row, the header, or set aside with a reason."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.io.grid import Grid, SetAside, blank_rows, is_blank
from tabwash.io.layout.column_names import distinct_names
from tabwash.io.layout.footer import find_footer
from tabwash.io.layout.header import Header, find_header
from tabwash.io.layout.shape import Shape

_MOST_BREAKS = 50  # places where the rows are interrupted, searched for another table


class NoRowsError(InputError):
    """There are names or a title, but no data."""


@dataclass(frozen=True, eq=False)
class Layout:
    cells: pl.DataFrame
    lines: np.ndarray
    units: dict[str, str]
    set_aside: list[SetAside]
    assumptions: list[str]
    # Columns that had no name.
    unnamed: list[str]


def lay_out(grid: Grid, header_line: int | None) -> Layout:
    shape = Shape.of(grid)
    header = find_header(grid, shape, header_line)
    rows, set_aside = _data_rows(grid, shape, header)
    if not len(rows):
        raise NoRowsError("There are no data rows below the header. If that line is data, pass --header 0.")
    given = _with_row_names(grid, shape, header.names, rows)
    _refuse_ragged(grid, rows, given, shape)

    cells = grid.take(rows)
    given = given + [""] * (cells.width - len(given))
    kept = [at for at, name in enumerate(given) if name or not is_blank(cells.to_series(at)).all()]
    if not kept:
        raise NoRowsError("There are no data rows: every cell is blank.")
    names = distinct_names([given[at] for at in kept])
    units = {name: header.units[at] for name, at in zip(names, kept, strict=True) if header.units and header.units[at]}
    renamed = [
        f"{given[at]!r} to {name!r}" for name, at in zip(names, kept, strict=True) if given[at] not in ("", name)
    ]
    unnamed = [name for name, at in zip(names, kept, strict=True) if not given[at]]

    set_aside = sorted([*header.set_aside, *set_aside], key=lambda aside: aside.line)
    assumptions = [
        f"The column names are on line {header.line:,}."
        if header.line
        else "There is no header, so the columns are named by their position. If there is, pass --header LINE.",
        *_sentences(set_aside),
    ]
    width = max(shape.width, len(header.names))
    if dropped := width - sum(at < width for at in kept):
        assumptions.append(f"Set aside {text.count(dropped, 'empty, unnamed column')}.")
    if renamed:
        assumptions.append(f"Repeated column names were changed: {text.listing(renamed)}.")
    if unnamed and header.line:
        assumptions.append(f"Columns without a name are named by their position: {text.listing(unnamed)}.")
    table = pl.DataFrame([cells.to_series(at).alias(name) for name, at in zip(names, kept, strict=True)])
    return Layout(table, grid.lines[rows], units, set_aside, assumptions, unnamed)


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
    return np.flatnonzero(is_data), set_aside + [SetAside(line, "", "empty row") for line in grid.lines[blank].tolist()]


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
    return {index: "repeated header" for index, cells in cells_of.items() if cells in lines}


def _comments(grid: Grid, shape: Shape, header: Header, is_data: np.ndarray) -> dict[int, str]:
    odd = np.flatnonzero(is_data & (grid.widths != shape.width))
    starts = grid.cells.to_series().gather(odd).str.contains(r"^\s*(#(\s|#|[A-Za-z]{3,}\s)|//)").fill_null(False)
    return dict.fromkeys(odd[starts.to_numpy()].tolist(), "comment")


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
            return dict.fromkeys(below.tolist(), "another table")
    return {}


def _with_row_names(grid: Grid, shape: Shape, names: list[str], rows: np.ndarray) -> list[str]:
    """R writes no name above its row names. With commas, one field too many is more likely a decimal comma."""
    lacks_one = len(names) + 1 == shape.width and grid.separator in ("\t", " ")
    if not names or not lacks_one or is_blank(grid.cells.to_series(len(names)).gather(rows)).all():
        return names
    return ["", *names] if grid.cells.to_series().gather(rows).n_unique() == len(rows) else names


def _refuse_ragged(grid: Grid, rows: np.ndarray, names: list[str], shape: Shape) -> None:
    """Nothing tells which cell of a short row is absent, or which of a long one is split."""
    most = len(names) or shape.width
    least = max((at + 1 for at, name in enumerate(names) if name), default=min(most, shape.used[-1] + 1))
    widths = grid.widths[rows]
    is_ragged = (widths < least) & (widths > 0)
    if len(long := np.flatnonzero(widths > most)):
        is_ragged[long] = True
        is_ragged[long[blank_rows(grid.cells[rows[long], most:])]] = False
    if not is_ragged.any():
        return
    row = grid.rows(rows[is_ragged][:1])[0]
    line, expected = int(grid.lines[row.index]), least if row.width < least else most
    shown = grid.aside(row, "").text
    facts = f"line {line:,} has {text.count(row.width, 'field')}, not {expected:,}: {shown[:60]!r}"
    if row.index == rows[-1] and row.width < least and grid.ends_mid_line:
        raise InputError(f"The file is truncated: its last {facts}. Export it again, or delete that line.")
    others = int(is_ragged.sum()) - 1
    also = f" So {'is' if others == 1 else 'are'} {text.count(others, 'later line')}." if others else ""
    remedy = "Add the absent separators" if row.width < least else "Quote the cells that hold the separator"
    raise InputError(f"The file is ragged: {facts}.{also} {remedy}, or correct the guess with --separator or --header.")


def _sentences(set_aside: list[SetAside]) -> list[str]:
    lines: dict[str, list[str]] = {}
    for aside in set_aside:
        lines.setdefault(aside.why, []).append(str(aside.line))
    return [
        f"Set aside as {why}: {'line' if len(found) == 1 else 'lines'} {text.listing(found)}."
        for why, found in lines.items()
    ]
