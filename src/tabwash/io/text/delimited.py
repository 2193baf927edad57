"""Text to a grid. Polars splits a well-formed file; the slower `csv` module takes the rest."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from tabwash.core import text as wording
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import limits
from tabwash.io.grid import Grid, NoRowsError
from tabwash.io.text.dialect import NO_SEPARATOR, VOTING_CHARACTERS, find_separator, is_quoted_whole, spaces_to_tabs

Split = tuple[pl.DataFrame, np.ndarray, np.ndarray]  # cells, lines, widths

_QUOTE, _NEWLINE = ord('"'), ord("\n")
_BATCH_CELLS = 1_000_000  # held as Python strings at a time


def read_delimited(data: bytes, encoding: str, separator: str | None) -> Grid:
    """The text is in UTF-8, and stays bytes: as a string, a large file would be copied several times."""
    trimmed: list[str] = []
    if b"\0" in data:
        padding, data = data.count(b"\0"), data.replace(b"\0", b"")
        trimmed.append(msg("{count} of padding left out.", count=wording.count(padding, "NUL character")))
    data = data.rstrip(b"\x1a")
    if not data or data.isspace():
        raise NoRowsError("The file is empty. Export it again.")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\r\n") if b"\n" in data else data.replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*(?=\r?\n)', data):
        separator, data = separator or declared[1].decode(), data[declared.end() :]
    separator = separator or find_separator(_start_of(data))
    if separator == NO_SEPARATOR and is_quoted_whole(_start_of(data)):
        data = ("\n".join(split_any(data, separator)[0].to_series().fill_null("")) + "\n").encode()
        separator = find_separator(_start_of(data))
    said = [_dialect_sentence(encoding, separator), *trimmed]

    mark = "\t" if separator == " " else separator
    data = spaces_to_tabs(data.decode()).encode() if separator == " " else data
    start = _start_of(data)
    is_padded = _is_padded(start, mark)
    split = None if is_padded and b'"' in data else split_well_formed(data, mark) or _split_escaped(data, mark)
    cells, lines, widths = split or split_any(data, mark, skip_spaces=is_padded)
    if is_padded:
        cells = cells.select(pl.all().str.strip_chars())
        trimmed.append(msg("Spaces around the cells are left out, since the separators are followed by one."))
    if len(data) > limits.MOST_CELL_CHARACTERS:
        _check_cell_lengths(cells, lines)
    quotes_first = all(line.startswith('"') for line in start.splitlines()[:3])
    return Grid(
        cells, lines, widths, separator, data[-1:] not in b"\r\n", quotes_first, assumptions=said, trimmed=trimmed
    )


def _start_of(data: bytes) -> str:
    return data[:VOTING_CHARACTERS].decode(errors="ignore")


def _dialect_sentence(encoding: str, separator: str) -> str:
    if separator == NO_SEPARATOR:
        return msg("The text is {encoding}, in one column.", encoding=encoding)
    names = {",": msg("commas"), ";": msg("semicolons"), "\t": msg("tabs"), "|": msg("bars"), " ": msg("spaces")}
    marks = names.get(separator, repr(separator))
    return msg("The text is {encoding}, separated by {marks}.", encoding=encoding, marks=marks)


def _is_padded(text: str, separator: str) -> bool:
    """Whether a space follows the separators as a rule."""
    start = re.sub(r'"[^"\n]*"', "q", text[:20_000])
    return 2 * start.count(separator + " ") > start.count(separator)


def _check_cell_lengths(cells: pl.DataFrame, lines: np.ndarray) -> None:
    for column in cells:
        if column.estimated_size() > limits.MOST_CELL_CHARACTERS:
            long = column.str.len_bytes() > limits.MOST_CELL_CHARACTERS
            for row in long.arg_true():
                if len(column[row]) > limits.MOST_CELL_CHARACTERS:
                    raise limits.long_cell_error(int(lines[row]))


def _empty_frame(widths: np.ndarray) -> pl.DataFrame:
    width = max(1, int(widths.max()))
    limits.check_size(width, len(widths))
    return pl.DataFrame(schema=dict.fromkeys(map(str, range(width)), pl.String))


def split_well_formed(data: bytes, separator: str) -> Split | None:
    """Split text that follows RFC 4180, though its rows may differ in width. None for any other."""
    if not separator.isascii() or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    data, mark = data if data.endswith(b"\n") else data + b"\n", ord(separator)
    skeleton = np.frombuffer(data.translate(None, bytes(set(range(256)) - {mark, _QUOTE, _NEWLINE})), np.uint8)
    if b'"' in data:
        if not _quotes_enclose_fields(data, mark):
            return None
        is_quote = skeleton == _QUOTE
        outside = ~(np.logical_xor.accumulate(is_quote) | is_quote)
        last_lines = np.flatnonzero(outside[skeleton == _NEWLINE]) + 1
        skeleton = skeleton[outside]
    else:
        last_lines = np.arange(1, np.count_nonzero(skeleton == _NEWLINE) + 1)
    widths = np.diff(np.flatnonzero(skeleton == _NEWLINE), prepend=-1)
    schema = _empty_frame(widths).schema
    # Polars takes the width from the first line.
    is_narrow = bool(widths[0] < len(schema) or len(schema) == 1)
    data = separator.join(schema).encode() + b"\n" + data if is_narrow else data
    try:
        cells = pl.read_csv(data, separator=separator, schema=schema, has_header=is_narrow)
    except pl.exceptions.PolarsError:
        return None
    if cells.height != len(widths):
        return None
    widths[(widths == 1) & cells.to_series().is_null().to_numpy()] = 0
    return cells, np.r_[0, last_lines[:-1]] + 1, widths


def _split_escaped(data: bytes, separator: str) -> Split | None:
    """Split text in which a backslash shields a quotation mark, as MySQL and Spark write it."""
    if b'\\"' not in data:
        return None
    return split_well_formed(
        re.sub(rb'\\([\\"])', lambda found: b'""' if found[1] == b'"' else found[1], data), separator
    )


def _quotes_enclose_fields(data: bytes, mark: int) -> bool:
    array = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(array == _QUOTE)
    is_boundary = np.isin(np.arange(256), [mark, _QUOTE, _NEWLINE, ord("\r")])
    before, after = array[quotes[::2] - 1], array[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and bool(is_boundary[before].all() and is_boundary[after].all())


def split_any(data: bytes, separator: str, *, skip_spaces: bool = False) -> Split:
    """Split text with mixed line ends, stray quotation marks or spaces before quoted fields."""
    records = _records(io.StringIO(data.decode(), newline="").readlines(), separator, skip_spaces)
    frames: list[pl.DataFrame] = []
    lines: list[int] = []
    widths: list[int] = []
    size = 1
    while batch := list(islice(records, size)):
        lines += [line for line, _ in batch]
        widths += [len(fields) for _, fields in batch]
        names = _empty_frame(np.array(widths)).columns
        padded = [fields + [""] * (len(names) - len(fields)) for _, fields in batch]
        frames.append(pl.DataFrame(padded, schema=dict.fromkeys(names, pl.String), orient="row"))
        size = min(100 * size, _BATCH_CELLS // len(names))
    cells = pl.concat(frames, how="diagonal", rechunk=True).select(pl.when(pl.all() != "").then(pl.all()))
    return cells, np.array(lines), np.array(widths)


def _records(lines: list[str], separator: str, skip_spaces: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_CELL_CHARACTERS))
    done = 0
    while done < len(lines):
        start = done
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=skip_spaces, strict=True)
        try:
            for fields in reader:
                yield done + 1, fields
                done = start + reader.line_num
        except csv.Error:
            yield done + 1, _misquoted(lines[done], done + 1, separator, is_last=done + 1 == len(lines))
            done += 1


def _misquoted(line: str, number: int, separator: str, *, is_last: bool) -> list[str]:
    """The fields of a line such as `"Big" Joe,3`, whose quotation marks are part of the text."""
    if len(line) > limits.MOST_CELL_CHARACTERS:
        raise limits.long_cell_error(number)
    if line.count('"') % 2 == 0:
        mark = re.escape(separator)
        quoted = rf'[^\S{mark}]*"((?:[^"]|"")*)"[^\S{mark}]*(?={mark}|$)'
        fields = re.findall(rf"(?:^|{mark})(?:{quoted}|([^{mark}]*))", line.rstrip("\r\n"))
        return [bare or quoted.replace('""', '"') for quoted, bare in fields]
    if separator in ("\t", NO_SEPARATOR) and not is_last:
        return line.rstrip("\r\n").split(separator)
    cause = "The file is truncated: it ends inside a quoted cell" if is_last else "A quotation mark is never closed"
    raise InputError(f"{cause}, on line {number:,}. Close the quotation mark, or export the file again.")
