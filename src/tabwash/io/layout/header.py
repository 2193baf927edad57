"""Where a table starts: its titles, its column names and its units."""

import re
from dataclasses import dataclass, field

from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import words
from tabwash.io.grid import SECOND_HEADER, Grid, Row, SetAside
from tabwash.io.layout.column_names import merged_names, with_options
from tabwash.io.layout.shape import Shape, sort_of

LOOK_AHEAD = 40  # rows of export details, which look like data, that may stand above the header
_SMALL_TABLE = 3  # data rows of a table of details above the real one
_LEAST_ANSWERS = 5
_RULE = re.compile(r":?[-=]{3,}[-=+ :]*")


@dataclass(frozen=True)
class Header:
    # The index of the first row below the names and units.
    body_start: int
    # By position; "" where a column has none. Empty without a header.
    names: list[str] = field(default_factory=list)
    line: int | None = None
    units: list[str] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)


def find_header(grid: Grid, shape: Shape, line: int | None) -> Header:
    """`line` is the user's choice: None to guess, 0 for no header."""
    if line == 0:
        first = next((row.index for row in shape.head if shape.fits(row) and len(row.filled) >= shape.least_filled), 0)
        return Header(first, set_aside=_titles(grid, first))
    if line:
        index = int(grid.lines.searchsorted(line))
        rows = grid.rows(range(index, min(index + 4, grid.height)))
        if not rows or not rows[0].filled:
            raise InputError(f"Line {line:,} holds no column names. Give --header the line that does, or 0 for none.")
        return _header_at(grid, shape, rows[:1], [row for row in rows[1:] if row.filled])
    block = _block_above_data(shape) if shape.valued else _block_of_text_table(shape)
    if not block:
        first = _first_data_row(shape)
        return Header(first, set_aside=_titles(grid, first))
    naming = _naming_rows(block, shape)
    below = [row for row in shape.head if row.index > naming[-1].index and row.filled]
    return _header_at(grid, shape, naming, below)


def _titles(grid: Grid, stop: int) -> list[SetAside]:
    return [grid.aside(row, msg("title") if row.filled else msg("empty row")) for row in grid.rows(range(stop))]


def _block_above_data(shape: Shape) -> list[Row]:
    """The adjoining rows of words that stand nearest above the first data."""
    head = shape.head
    start = next((place for place, row in enumerate(head) if shape.is_data(row)), len(head))
    end = next((place for place in reversed(range(start)) if shape.is_words(head[place])), None)
    later = range(start + 1, min(start + LOOK_AHEAD, len(head) - 1))
    for place in later:
        if shape.is_words(head[place]) and shape.is_complete(head[place]):
            if _follows_details(shape, start, end, place):
                end = place
            break
    if end is None:
        # Names of another width than the data: the file is ragged, which the body will report.
        above = [row for row in head[:start] if len(row.filled) > 1 and not _is_remark(row)]
        return above[-1:] if all(map(shape.has_no_values, above)) else above[:1]
    begin = end
    while begin and shape.is_words(head[begin - 1]):
        begin -= 1
    return head[begin : end + 1]


def _follows_details(shape: Shape, start: int, end: int | None, place: int) -> bool:
    """Whether what seemed data, from `start`, is only a few details about the table whose names are at `place`."""
    head = shape.head
    seeming = [row for row in head[start:place] if row.filled]
    is_apart = not head[place - 1].filled
    if end is None or not shape.is_complete(head[end]):
        return is_apart or all(len(row.filled) < len(head[place].filled) for row in seeming)
    is_small = len(seeming) <= _SMALL_TABLE and len(head) - place > 3 * len(seeming)
    return is_apart and is_small and head[place].cells != head[end].cells


def _block_of_text_table(shape: Shape) -> list[Row]:
    """With no numbers or dates to go by, the first full row has the names, unless its cells are labels below too."""
    full = [row for row in shape.head if len(row.filled) >= shape.least_filled and not _is_remark(row)]
    if shape.width == 1 and len(full) > 2 and full[1].index > full[0].index + 1 and " " in full[0].filled[0]:
        full = full[1:]
    full = full or [row for row in shape.head if row.filled]
    # A first row of another width is a title if it stands apart or reads as one. Otherwise the file is ragged.
    while len(full) > 1 and not shape.fits(full[0]) and _reads_as_title(full[0], full[1]):
        full = full[1:]
    first, *rest = full
    others = [row for row in rest if row.cells != first.cells]
    recurring = sum(any(row.cells[at] == first.cells[at] != "" for row in others) for at in shape.used)
    return [] if 2 * recurring > len(shape.used) else [first]


def _reads_as_title(row: Row, following: Row) -> bool:
    return following.index > row.index + 1 or words.is_sentence(" ".join(row.filled))


def _is_remark(row: Row) -> bool:
    first = row.filled[0]
    return first.endswith((":", "：")) or (first != "#" and words.NOTE.match(first) is not None)


def _first_data_row(shape: Shape) -> int:
    """Without a header, only lines of one cell and remarks are titles."""
    for row in shape.head:
        if row.filled and (shape.is_data(row) or not (_is_remark(row) or len(row.filled) < min(2, shape.width))):
            return row.index
    return 0


def _naming_rows(block: list[Row], shape: Shape) -> list[Row]:
    """The row of names, after those above it that may complete them."""
    block = [row for row in block if not _is_remark(row)] or block
    for place, row in enumerate(block):
        follows_names = place > 0 and len(block[place - 1].filled) >= len(row.filled)
        is_units = follows_names and _are_units(row, shape) and not _is_title(block[0], block, shape)
        if shape.is_complete(row) and not is_units and not _is_title(row, block[place:], shape):
            return block[: place + 1]
    while len(block) > 1 and _are_units(block[-1], shape):
        block = block[:-1]
    return block


def _is_title(row: Row, block: list[Row], shape: Shape) -> bool:
    """In a table of one or two columns a title fills its row as the names do."""
    if len(block) < 2 or len(shape.used) > 2:
        return False
    if len(shape.used) == 1:
        return len(row.filled[0].split()) > 1 and not words.is_unit(block[1].filled[0])
    return len(shape.valued) == 2 and shape.is_complete(block[1]) and not _are_units(block[1], shape)


def _are_units(row: Row, shape: Shape) -> bool:
    if set(row.filled) == {"-"}:
        # "No unit" under each number. A data row would have its label or its date.
        labels = [row.cells[at] for at in shape.used if shape.valued.get(at) != "number"]
        return bool(labels) and not any(labels)
    cells = [row.cells[at] for at in shape.valued if row.cells[at] and not words.is_marker(row.cells[at])]
    units = [cell for cell in cells if words.is_unit(cell)]
    # One letter alone may be a stray code in the first data row.
    is_telling = len(set(units)) > 1 or any(len(unit) > 1 or not unit.isalpha() for unit in units)
    return is_telling and 2 * len(units) >= len(cells) and shape.has_no_values(row)


def _header_at(grid: Grid, shape: Shape, naming: list[Row], below: list[Row]) -> Header:
    names, merged = merged_names(naming)
    last = naming[-1]
    set_aside = [
        SetAside(aside.line, aside.text, msg("upper header row")) if aside.line in grid.lines[merged] else aside
        for aside in _titles(grid, last.index)
    ]
    units: list[str] = []
    for row in below[:3]:
        if _are_units(row, shape) and len(below) > 1:
            why = msg("units")
            units = units or [cell.strip("()[]（）【】") for cell in row.cells]
        elif len(row.filled) == len(last.filled) and all(map(_RULE.fullmatch, row.filled)):
            why = msg("rule")
        elif _continues_header(row, shape) and row.cells != last.cells:
            why = SECOND_HEADER
            # pandas writes the index's name on a line of its own.
            names[0] = row.cells[0] if row.filled == row.cells[:1] else names[0]
        elif row is below[0] and _names_the_answers(row, below[1:], shape):
            why = SECOND_HEADER
            names = with_options(names, row.cells)
        else:
            break
        set_aside += [grid.aside(blank, msg("empty row")) for blank in grid.rows(range(last.index + 1, row.index))]
        set_aside.append(grid.aside(row, why))
        last = row
    return Header(last.index + 1, names, int(grid.lines[naming[-1].index]), units, set_aside)


def _continues_header(row: Row, shape: Shape) -> bool:
    """Whether a row of words below the names cannot be data with stray text."""
    if shape.valued.get(0) == "date" and sort_of(row.cells[0]) == "word" and shape.has_no_values(row):
        return shape.fits(row)
    return len(shape.valued) > 2 and shape.is_words(row) and shape.is_complete(row)


def _names_the_answers(row: Row, below: list[Row], shape: Shape) -> bool:
    """A survey's second header row lacks the numbers that all others have, and its words are no one's answers."""
    if not shape.valued or not shape.has_no_values(row) or len(below) < _LEAST_ANSWERS:
        return False
    has_lost_value = any(not row.cells[at] and all(other.cells[at] for other in below) for at in shape.valued)
    answers = {at: [other.cells[at] for other in below] for at in shape.used if row.cells[at]}
    closed = [at for at, cells in answers.items() if 2 * len(set(cells)) <= len(cells)]
    # Where each option has a column, the option is also the only answer in it.
    is_new = [row.cells[at] not in answers[at] for at in closed if set(answers[at]) != {"", row.cells[at]}]
    return has_lost_value and len(closed) > 1 and any(is_new) and all(is_new)
