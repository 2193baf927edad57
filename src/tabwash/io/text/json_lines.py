"""JSON lines to a grid of text, so that their cells are typed by the same rules as a CSV file's."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import limits
from tabwash.io.grid import Grid

_BETWEEN = r"(?:[\s,]|(?://|```)[^\r\n]*[\r\n]|```$)*"
START = re.compile(rf'{_BETWEEN}(\[\s*)?\{{\s*"[^"\n]*"\s*:'.encode())
IS_JSON = msg("The file is JSON, with an object for each row.")
_BATCH = 50_000  # records held as Python objects at a time


class _Number(str):
    """A number's own digits, which a float would round."""


_decode = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number).raw_decode


def read_json_lines(data: bytes) -> Grid:
    """The keys are the names, in the order in which they first come. A nested key is `outer.inner`."""
    records, frames, names, lines = _records(data.decode()), [], dict[str, None](), list[int]()
    while batch := list(islice(records, _BATCH)):
        lines += [line for line, _ in batch]
        names |= dict.fromkeys(name for _, record in batch for name in record)
        limits.check_size(len(names), len(lines))
        try:
            columns = [pl.Series(name, [one.get(name) for _, one in batch], pl.String) for name in names]
        except UnicodeEncodeError as error:
            line = next(line for line, one in batch if error.object in (*one, *one.values()))
            raise InputError(f"Line {line:,} has half of a character, as when an emoji is cut. Correct it.") from None
        frames.append(pl.DataFrame(columns))
    cells = pl.concat(frames, how="diagonal", rechunk=True)
    # A key that is null in some records and an object in others is no column of its own.
    outer = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
    cells = pl.DataFrame([column for column in cells if column.name not in outer or column.count()])
    if len(lines) == 1 and (wrapped := [column.name for column in cells if column.str.starts_with("[{").any()]):
        raise InputError(f"The file is one JSON object, with records under {wrapped[0]!r}. Save those, one a line.")
    said: list[str] = [IS_JSON]
    return Grid(cells, np.array(lines), np.full(len(lines), cells.width), ",", assumptions=said, is_named=True)


def _records(text: str) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Each object with its line. They may also stand in one array."""
    between = re.compile(_BETWEEN)

    def skipped(start: int) -> int:
        return found.end() if (found := between.match(text, start)) else start

    at, counted, line = skipped(0), 0, 1
    is_array = text[at] == "["
    at = skipped(at + is_array)
    while at < len(text) or is_array:
        if is_array and text[at : at + 1] == "]" and skipped(at + 1) == len(text):
            return
        line, counted = line + max(text.count("\n", counted, at), text.count("\r", counted, at)), at
        try:
            record, end = _decode(text, at)
            pairs = list(_flattened(record, ""))
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"Line {line:,} starts no whole JSON object. The file is cut short, or is JSON of another kind: "
                "give one object a line."
            ) from None
        if len(cells := dict(pairs)) < len(pairs):
            raise InputError(f"Line {line:,} has a key with a dot that a nested key repeats. Rename one of them.")
        yield line, cells
        at = skipped(end)


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if value is None or isinstance(value, str) else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(key)}: {_text(inner)}" for key, inner in value.items()) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
