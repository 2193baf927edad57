"""The parts of a table: several files, those of a folder or glob, or the partitions of a Dask frame."""

import glob
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import SUFFIXES, limits

_TEXT = (".csv", ".tsv", ".txt", ".dat")
# A folder or glob of these is written back in parts. One with any of the other formats gives one table.
_PARTS = {*_TEXT, ".parquet", ".pq"}
_OTHERS = {*SUFFIXES} - _PARTS
# Up to this much text, the parts of a folder are cleaned as one table: a sample would hardly be smaller.
SMALL_BYTES = 32 * 2**20
# How much larger a packed table is taken to be as text.
PACKING = 8
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Parts:
    name: str
    # Paths, or Dask's delayed frames.
    items: list[Any]
    # Whether the clean table is written in parts even if it is small.
    stay_apart: bool = True
    # Sentences on the files that are not read.
    notes: list[str] = field(default_factory=list)
    # The name of a Dask frame's index, which travels as a column.
    index: str | None = None

    @cached_property
    def paths(self) -> list[Path]:
        return [item for item in self.items if isinstance(item, Path)]

    @cached_property
    def labels(self) -> list[str]:
        return _labels(self.paths) or [f"partition {number}" for number in range(len(self.items))]

    @cached_property
    def keys(self) -> list[dict[str, Any]]:
        """For each part, the columns that its folders give it, as in Hive's year=2024/month=3/."""
        keys = [_hive_keys(path) for path in self.paths] or [{} for _ in self.items]
        for name in {name for of_part in keys for name in of_part}:
            if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", of_part.get(name) or "0") for of_part in keys):
                keys = [one | {name: int(one[name])} if one.get(name) else one for one in keys]
        return keys

    def fit_in_memory(self) -> bool:
        if not self.paths:
            return False
        size = sum(path.stat().st_size * (1 if path.suffix.lower() in _TEXT else PACKING) for path in self.paths)
        # The parts and their stack are both held for a moment.
        return size <= SMALL_BYTES if self.stay_apart else 2 * size * limits.MEMORY_PER_BYTE <= limits.memory_bytes()


def is_dask_frame(data: Any) -> bool:
    dask_frames = sys.modules.get("dask.dataframe")
    return dask_frames is not None and isinstance(data, dask_frames.DataFrame)


def is_paths(data: Any) -> bool:
    return isinstance(data, list | tuple) and bool(data) and all(isinstance(item, str | os.PathLike) for item in data)


def in_parts(data: Any) -> bool:
    if not isinstance(data, str | os.PathLike):
        return is_dask_frame(data) or is_paths(data)
    return Path(data).is_dir() or _is_glob(data)


def _is_glob(given: str | os.PathLike[str]) -> bool:
    return re.search(r"[*?]|\[.+\]", str(given)) is not None and not os.path.exists(given)  # noqa: PTH110


def find_parts(data: Any) -> Parts:
    """Files that are named one by one keep their order; in a folder or glob, part-2 comes before part-10."""
    if is_dask_frame(data):
        index = data.index.name
        is_column = index is not None and index not in data.columns
        is_time = data.index.dtype.kind in "mM"
        frame = data.reset_index() if is_column and not is_time else data
        return Parts("Dask frame", frame.to_delayed(), index=None if frame is data else str(index))
    if not (is_paths(data) or isinstance(data, str | os.PathLike)):
        raise InputError("A cluster takes files or a Dask frame. For a frame in memory, leave cluster out.")
    given = list(data) if is_paths(data) else [data]
    found: dict[Path, Path] = {}
    left: list[str] = []
    twice = []
    for path in (path for one in given for path in _files_of(one, left)):
        if found.setdefault(path, path) is not path:
            twice.append(path.name)
    notes: list[str] = [
        *([msg("Not read, as no part of the table: {files}.", files=text.listing(left))] if left else []),
        *([msg("Named more than once, and read once: {files}.", files=text.listing(twice))] if twice else []),
    ]
    paths = list(found.values())
    if len(given) > 1:
        return Parts(text.listing(_labels(paths), 3), paths, False, notes)
    return Parts(Path(given[0]).absolute().name, paths, not {*map(_suffix, paths)} & _OTHERS, notes)


def _files_of(given: str | os.PathLike[str], left: list[str]) -> list[Path]:
    """The names of what is passed over are added to `left`."""
    root = Path(os.path.abspath(given))  # noqa: PTH100
    if not in_parts(given):
        if not root.exists():
            raise InputError(f"{given}: There is no such file. Check the name and the folder.")
        if not root.is_file():
            raise InputError(f"{given} is a pipe or device, but each part may be read twice. Save it as a file.")
        return [root]
    is_folder = root.is_dir()
    matches = glob.glob(os.fspath(given), recursive=True) if not is_folder else []  # noqa: PTH207
    entries = _entries(root) if is_folder else [Path(os.path.abspath(name)) for name in matches]  # noqa: PTH100
    found = []
    for path in sorted(entries, key=_natural):
        is_table = _suffix(path) in _PARTS | _OTHERS
        # Spark leaves _SUCCESS and .crc files beside its parts, Excel ~$ locks, and macOS ._ files.
        if path.name.startswith(("~$", "._")) or (path.name.startswith((".", "_")) and not is_table):
            continue
        if path.is_file() and not path.name.startswith((".", "_")) and (is_table or not is_folder):
            found.append(path)
        elif is_folder or not (path.is_dir() and any(path in other.parents for other in entries)):
            left.append((path.relative_to(root).as_posix() if is_folder else path.name) + "/" * path.is_dir())
    if not (found or left or is_folder):
        raise InputError(f"{given}: There is no such file, and none matches it as a glob.")
    if not found:
        passed_over = f" It holds {text.listing(left)}: name the files, or give a glob." if left else ""
        raise InputError(f"{given} holds no CSV or Parquet parts, workbooks or JSON lines.{passed_over}")
    return found


def _entries(folder: Path) -> list[Path]:
    """Hive's key=value folders are opened, and no others."""
    try:
        inside = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror or error}.") from None
    return [path for one in inside for path in (_entries(one) if _is_key(one.name) and one.is_dir() else [one])]


def _is_key(name: str) -> bool:
    return re.fullmatch(r"\w[^=]*=[^=]*", name) is not None


def _hive_keys(path: Path) -> dict[str, Any]:
    names = list(takewhile(_is_key, reversed(path.parent.parts)))
    pairs = (map(unquote, name.split("=")) for name in reversed(names))
    return {key: None if value in ("", _HIVE_NULL) else value for key, value in pairs}


def _suffix(path: Path) -> str:
    """Of a packed file, that of its content; text if it has none."""
    name = Path(path.name.lower())
    return name.suffix if name.suffix != ".gz" else Path(name.stem).suffix or _TEXT[0]


def _labels(paths: list[Path]) -> list[str]:
    """As short as tells the files apart."""
    try:
        root = os.path.commonpath([path.parent for path in paths])
    except ValueError:  # None, or on several drives.
        return [path.as_posix() for path in paths]
    return [path.relative_to(root).as_posix() for path in paths]


def _natural(path: Path) -> list[Any]:
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", str(path)))]
