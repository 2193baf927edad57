"""Where a table comes from: a file, or a frame in memory."""

import hashlib
import io
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.frames import InputAdapter, adapt
from tabwash.io import Reading, ReadOptions, read


@dataclass(frozen=True, eq=False)
class Source:
    path: Path | None = None
    adapter: InputAdapter | None = None

    @classmethod
    def of(cls, data: Any) -> "Source":
        if isinstance(data, str | os.PathLike):
            return cls(path=Path(data))
        if data is None or isinstance(data, bytes | io.IOBase):
            raise InputError(f"Pass a file's path, a frame or an array, not {type(data).__name__}.")
        return cls(adapter=adapt(pl.DataFrame(data, strict=False) if isinstance(data, dict) else data, time_index=True))

    def read(self, options: ReadOptions) -> list[Reading]:
        return read(self.adapter.frame if self.adapter else Path(str(self.path)), options)

    @cached_property
    def digest(self) -> str | None:
        return digest(self.path) if self.path and self.path.is_file() else None


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
