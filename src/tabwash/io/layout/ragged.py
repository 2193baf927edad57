"""Rows with fewer or more fields than there are names."""

import numpy as np

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.io.grid import Grid, blank_rows, is_blank
from tabwash.io.layout.shape import HEAD_ROWS, Shape, sort_of


def with_row_names(grid: Grid, shape: Shape, names: list[str], rows: np.ndarray) -> list[str]:
    """R writes no name above its row names. Unless it quotes them, one comma too many may be a decimal comma."""
    lacks_one = len(names) + 1 == shape.width and (grid.separator in ("\t", " ") or grid.quotes_first)
    if not names or not lacks_one or is_blank(grid.cells.to_series(len(names)).gather(rows)).all():
        return names
    return ["", *names] if grid.cells.to_series().gather(rows).n_unique() == len(rows) else names


def lacks_only_last_cells(grid: Grid, shape: Shape, names: list[str], rows: np.ndarray) -> np.ndarray:
    """The short rows, if their writer leaves out the blanks at a row's end. None of them if cells may have shifted."""
    widths = grid.widths[rows]
    is_short = (widths < len(names)) & (widths > 0)
    short, none = rows[is_short], rows[:0]
    if not len(short) or not names[-1] or grid.separator == " " or not len(full := rows[widths == len(names)]):
        return none
    if grid.ends_mid_line and short[-1] == rows[-1] and widths[-1] not in widths[:-1]:
        short = short[:-1]  # It is cut off.
    if not len(short) or is_blank(grid.cells.to_series(len(names) - 1).gather(full)).any():
        return none
    whole = grid.rows(full[:HEAD_ROWS])
    sorts = [{sort_of(row.cells[at]) for row in whole} - {"gap"} for at in range(len(names))]
    checked = grid.rows(short[:HEAD_ROWS])
    if not all(
        sort_of(row.cells[at]) in {*sorts[at], "gap"} or not sorts[at] for row in checked for at in range(row.width)
    ):
        return none
    # Without a habit to go by, the row must end in a value and lack only text, so that no shift could explain it.
    is_clear = all(
        "word" not in sorts[row.width - 1] and all(found == {"word"} for found in sorts[row.width :]) for row in checked
    )
    # Two halves of a row whose cell holds a line end fit any table of text.
    is_habit = len(short) > 1 and (bool(shape.valued) or not (np.diff(short)[::2] == 1).all())
    return short if is_clear or is_habit else none


def refuse_ragged(grid: Grid, shape: Shape, names: list[str], rows: np.ndarray) -> None:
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
