"""A path to its cells. The content tells the format, since names often lie."""

import gzip
import zlib
from pathlib import Path

import polars as pl

from tabwash.core.errors import InputError
from tabwash.io import limits
from tabwash.io.grid import Grid
from tabwash.io.options import ReadOptions
from tabwash.io.parquet import read_parquet
from tabwash.io.text import json_lines
from tabwash.io.text.decoding import as_utf8
from tabwash.io.text.delimited import read_delimited

_TEXT = (".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson")
# What files of these formats are usually called.
SUFFIXES = (*_TEXT, *(suffix + ".gz" for suffix in _TEXT), ".xlsx", ".xlsm", ".xls", ".parquet")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1\x15"
_BLOCK = 2**25


def load(path: Path, options: ReadOptions) -> pl.DataFrame | list[Grid]:
    """A Parquet file's frame, a workbook's filled sheets, or a text file's one grid."""
    try:
        if path.is_dir():
            raise InputError("This is a folder. Name a file in it.")
        if path.is_file():
            with path.open("rb") as stream:
                if stream.read(len(_PARQUET)) == _PARQUET or path.suffix.lower() == ".parquet":
                    return read_parquet(path)
        data = _read_bytes(path)
    except FileNotFoundError:
        raise InputError("There is no such file. Check the name and the folder.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("The gzip file is damaged or truncated. Copy it again.") from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror or error}.") from None
    if data.startswith(_WORKBOOKS):
        from tabwash.io.workbook.sheets import read_workbook

        return read_workbook(data, options.sheet)
    data, encoding = as_utf8(data, options.encoding)
    if json_lines.START.match(data[:4096]):
        return [json_lines.read_json_lines(data)]
    return [read_delimited(data, encoding, options.separator)]


def _read_bytes(path: Path) -> bytes:
    size = path.stat().st_size
    limits.check_memory(size * limits.MEMORY_PER_BYTE)
    with path.open("rb") as stream:
        is_packed = stream.peek(2).startswith(_GZIP)
        if path.is_file() and not is_packed:
            return path.read_bytes()
        # The size of a pipe or a packed file shows only on reading.
        source = gzip.GzipFile(fileobj=stream) if is_packed else stream
        blocks: list[bytes] = []
        while block := source.read(_BLOCK):
            blocks.append(block)
            expected = sum(map(len, blocks))
            if is_packed and path.is_file():
                expected = expected * size // stream.tell()
                limits.check_unpacked(size, expected)
            limits.check_memory(expected * limits.MEMORY_PER_BYTE)
        return b"".join(blocks)
