"""JSON lines to a grid of text, so that their cells are typed by the same rules as a CSV file's."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import limits
from tabwash.io.grid import Grid

START = re.compile(rb'\s*\{\s*"[^"\n]*"\s*:')
_BATCH = 50_000  # records held as Python objects at a time


class _Number(str):
    """A number's own digits, which a float would round."""


_decode = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number).decode


def read_json_lines(data: bytes) -> Grid:
    """The keys are the names, in the order in which they first come. A nested key is `outer.inner`."""
    numbered = [(number, line) for number, line in enumerate(data.split(b"\n"), 1) if line.strip()]
    frames, names = [], dict[str, None]()
    for start in range(0, len(numbered), _BATCH):
        records = [_record(*pair) for pair in numbered[start : start + _BATCH]]
        names |= dict.fromkeys(name for record in records for name in record)
        limits.check_columns(len(names))
        limits.check_memory(len(names) * len(numbered) * limits.MEMORY_PER_CELL)
        frames.append(pl.DataFrame([pl.Series(name, [one.get(name) for one in records], pl.String) for name in names]))
    cells = pl.concat(frames, how="diagonal", rechunk=True)
    # A key that is null in some records and an object in others is no column of its own.
    outer = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
    cells = pl.DataFrame([column for column in cells if column.name not in outer or column.count()])
    lines = np.array([number for number, _ in numbered])
    said = [msg("The file is JSON lines.")]
    return Grid(cells, lines, np.full(len(lines), cells.width), ",", assumptions=said, is_named=True)


def _record(number: int, line: bytes) -> dict[str, str | None]:
    try:
        record = _decode(line.decode())
        if not isinstance(record, dict):
            raise ValueError
        pairs = list(_flattened(record, ""))
    except (ValueError, RecursionError):
        raise InputError(
            f"Line {number:,} is no whole JSON object. The file is cut short, or is JSON of another kind: "
            "give one object a line."
        ) from None
    if len(cells := dict(pairs)) < len(pairs):
        raise InputError(f"Line {number:,} has a key with a dot that a nested key repeats. Rename one of them.")
    return cells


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
