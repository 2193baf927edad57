"""The parts of a table: the files of a folder or glob, or the partitions of a Dask frame."""

import glob
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwash.core.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".pq")


@dataclass(frozen=True)
class Parts:
    name: str
    # Paths, or Dask's delayed frames.
    items: list[Any]

    @property
    def paths(self) -> list[Path]:
        return [item for item in self.items if isinstance(item, Path)]

    def label(self, number: int) -> str:
        return self.items[number].name if self.paths else f"partition {number}"


def is_dask_frame(data: Any) -> bool:
    dask_frames = sys.modules.get("dask.dataframe")
    return dask_frames is not None and isinstance(data, dask_frames.DataFrame)


def in_parts(data: Any) -> bool:
    if not isinstance(data, str | os.PathLike):
        return is_dask_frame(data)
    path = Path(data)
    return path.is_dir() or (not path.exists() and re.search(r"[*?]", str(data)) is not None)


def find_parts(data: Any) -> Parts:
    if is_dask_frame(data):
        return Parts("Dask frame", data.to_delayed())
    if not isinstance(data, str | os.PathLike):
        raise InputError("A cluster takes files or a Dask frame. For a frame in memory, leave cluster out.")
    path = Path(data)
    if path.is_dir():
        found = [part for part in path.iterdir() if part.suffix.lower() in SUFFIXES]
    else:
        found = [path] if path.exists() else [Path(name) for name in glob.glob(str(data), recursive=True)]  # noqa: PTH207
    # Spark leaves _SUCCESS and .crc files beside its parts, and Excel leaves ~$ locks.
    found = [part.absolute() for part in found if part.is_file() and not part.name.startswith((".", "_", "~$"))]
    if not found:
        raise InputError(f"{data} holds no CSV or Parquet parts.")
    return Parts(path.absolute().name, sorted(found, key=_natural))


def _natural(path: Path) -> list[Any]:
    """part-2 comes before part-10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", str(path)))]
