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
from tabwash.io import limits
from tabwash.io.grid import Grid
from tabwash.io.options import SEPARATOR_NAMES, ReadOptions
from tabwash.io.text.decoding import decode
from tabwash.io.text.dialect import NO_SEPARATOR, find_separator, is_quoted_whole, spaces_to_tabs

Split = tuple[pl.DataFrame, np.ndarray, np.ndarray]  # cells, lines, widths

_QUOTE, _NEWLINE = ord('"'), ord("\n")
_BATCH_CELLS = 1_000_000  # held as Python strings at a time


def read_delimited(data: bytes, options: ReadOptions) -> Grid:
    text, encoding = decode(data, options.encoding)
    assumptions = []
    if padding := text.count("\0") if "\0" in text else 0:
        text = text.replace("\0", "")
        assumptions.append(f"{wording.count(padding, 'NUL character')} of padding left out.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if not text or text.isspace():
        raise InputError("The file is empty. Export it again.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\r\n") if "\n" in text else text.replace("\r", "\n")
    separator = options.separator
    if declared := re.match(r'"?sep=(.)"?[,;]*(?=\r?\n)', text):
        separator, text = separator or declared[1], text[declared.end() :]
    separator = separator or find_separator(text)
    if separator == NO_SEPARATOR and is_quoted_whole(text):
        text = "\n".join(split_any(text, separator)[0].to_series().fill_null("")) + "\n"
        separator = find_separator(text)
    shown = SEPARATOR_NAMES.get(separator, repr(separator))
    layout = "in one column" if separator == NO_SEPARATOR else f"separated by {shown}s"
    assumptions.insert(0, f"The text is {encoding}, {layout}.")

    mark = "\t" if separator == " " else separator
    text = spaces_to_tabs(text) if separator == " " else text
    is_padded = _is_padded(text, mark)
    is_quoted = '"' in text
    split = None if is_padded and is_quoted else split_well_formed(text, mark)
    cells, lines, widths = split or split_any(text, mark, skip_spaces=is_padded)
    if is_padded:
        cells = cells.select(pl.all().str.strip_chars())
    if len(text) > limits.MOST_CELL_CHARACTERS:
        _check_cell_lengths(cells, lines)
    return Grid(cells, lines, widths, separator, ends_mid_line=text[-1:] not in "\r\n", assumptions=assumptions)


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
    limits.check_columns(width)
    limits.check_memory(width * len(widths) * limits.MEMORY_PER_CELL)
    return pl.DataFrame(schema=dict.fromkeys(map(str, range(width)), pl.String))


def split_well_formed(text: str, separator: str) -> Split | None:
    """Split text that follows RFC 4180, though its rows may differ in width. None for any other."""
    if not separator.isascii() or ("\r" in text and text.count("\r") != text.count("\r\n")):
        return None
    data, mark = (text if text.endswith("\n") else text + "\n").encode(errors="replace"), ord(separator)
    skeleton = np.frombuffer(data.translate(None, bytes(set(range(256)) - {mark, _QUOTE, _NEWLINE})), np.uint8)
    if '"' in text:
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
    data = separator.join(schema).encode() + b"\n" + data
    try:
        cells = pl.read_csv(data, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if cells.height != len(widths):
        return None
    widths[(widths == 1) & cells.to_series().is_null().to_numpy()] = 0
    return cells, np.r_[0, last_lines[:-1]] + 1, widths


def _quotes_enclose_fields(data: bytes, mark: int) -> bool:
    array = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(array == _QUOTE)
    is_boundary = np.isin(np.arange(256), [mark, _QUOTE, _NEWLINE, ord("\r")])
    before, after = array[quotes[::2] - 1], array[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and bool(is_boundary[before].all() and is_boundary[after].all())


def split_any(text: str, separator: str, *, skip_spaces: bool = False) -> Split:
    """Split text with mixed line ends, stray quotation marks or spaces before quoted fields."""
    records = _records(io.StringIO(text, newline="").readlines(), separator, skip_spaces)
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
        fields = re.findall(rf'(?:^|{mark})(?: *"((?:[^"]|"")*)" *(?={mark}|$)|([^{mark}]*))', line.rstrip("\r\n"))
        return [bare or quoted.replace('""', '"') for quoted, bare in fields]
    if separator in ("\t", NO_SEPARATOR) and not is_last:
        return line.rstrip("\r\n").split(separator)
    cause = "The file is truncated: it ends inside a quoted cell" if is_last else "A quotation mark is never closed"
    raise InputError(f"{cause}, on line {number:,}. Close the quotation mark, or export the file again.")
