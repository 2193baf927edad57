"""Where a table comes from: a file, several files, or a frame."""

import hashlib
import io
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from tabwash.api.joining import read_joined
from tabwash.api.transaction import digest
from tabwash.core.errors import InputError
from tabwash.core.frames import InputAdapter, adapt
from tabwash.io import Reading, ReadOptions, read
from tabwash.partitioned.parts import Parts, find_parts, in_parts, is_paths
from tabwash.partitioned.stacking import read_stacked


@dataclass(frozen=True, eq=False)
class Source:
    path: Path | None = None
    adapter: InputAdapter | None = None
    parts: Parts | None = None
    # Each file's size and time of change when the source was opened.
    _opened: list[tuple[int, int] | None] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_opened", self._states())

    @classmethod
    def of(cls, data: Any, *, on_cluster: bool = False) -> "Source":
        if is_paths(data) and len(data) == 1:
            (data,) = data
        if on_cluster or in_parts(data):
            return cls(parts=find_parts(data))
        if isinstance(data, str | os.PathLike):
            return cls(path=Path(data))
        if data is None or isinstance(data, bytes | io.IOBase):
            raise InputError(f"Pass a file's path, a frame or an array, not {type(data).__name__}.")
        return cls(adapter=adapt(pl.DataFrame(data, strict=False) if isinstance(data, dict) else data, time_index=True))

    @classmethod
    def again(cls, out: Path, summary: dict[str, Any], moved_to: Any = None) -> "Source":
        """The input of the results in this folder, whether or not it is still there."""
        notes = summary["review"]
        if not isinstance(notes["input"], list):
            moved_to = moved_to[0] if is_paths(moved_to) else moved_to
            return cls(Path(moved_to) if moved_to else out / notes["input"])
        paths = find_parts(moved_to).paths if moved_to else [(out / name).resolve() for name in notes["input"]]
        return cls(parts=Parts(summary["input"]["name"], paths, stay_apart="/" in notes["table"]))

    @property
    def paths(self) -> list[Path]:
        return self.parts.paths if self.parts else [self.path] if self.path else []

    def read(self, options: ReadOptions, sheet: str | None = None) -> list[Reading]:
        """Of several filled sheets, the one named `sheet` is meant, if there is one."""
        if options.joined is not None:
            return [read_joined(self.parts or Parts(self.path.name if self.path else "", self.paths), options, sheet)]
        if self.parts:
            return [read_stacked(self.parts, options, sheet)]
        readings = read(self.adapter.frame if self.adapter else Path(str(self.path)), options)
        return [reading for reading in readings if sheet and reading.sheet == sheet] or readings

    @cached_property
    def digest(self) -> str | None:
        """Of what was read: None for a frame, or if a file has changed since."""
        if not self.paths or None in self._opened:
            return None
        digests = [digest(path) for path, state in zip(self.paths, self._states(), strict=True) if state]
        if self._states() != self._opened:
            return None
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def _states(self) -> list[tuple[int, int] | None]:
        found = (path.stat() if os.path.isfile(path) else None for path in self.paths)  # noqa: PTH113
        return [facts and (facts.st_size, facts.st_mtime_ns) for facts in found]
