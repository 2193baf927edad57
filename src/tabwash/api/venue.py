"""Where a run takes place: in memory or on parts, and for the command, in sight of its output folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwash.api.source import Source
from tabwash.core.errors import InputError
from tabwash.io import Reading, ReadOptions
from tabwash.recipe.review.decisions import Decisions

# Decisions on a table from earlier results, and the digests of the files that they were read from.
Recalled = tuple[Decisions | None, Mapping[str, str]]


@dataclass(frozen=True)
class Venue:
    # None, "local", a Dask scheduler's address, or a client.
    cluster: Any = None
    # The folder for the scratch files of parts. By default, the system's temporary one.
    scratch: Path | None = None
    # Sees the tables before the long work, and may refuse them.
    check: Callable[[list[Reading]], None] = lambda readings: None
    recall: Callable[[Source, list[Reading]], list[Recalled]] = lambda source, readings: [(None, {})] * len(readings)

    def source(self, data: Any) -> Source:
        return Source.of(data, on_cluster=self.cluster is not None)

    def splits(self, source: Source, options: ReadOptions) -> bool:
        """Whether the table stays on disk in parts."""
        if options.joined is None:
            return source.parts is not None and (self.cluster is not None or not source.parts.fit_in_memory())
        if self.cluster is not None or (source.parts and not source.paths):
            raise InputError(
                "--join puts files side by side in memory, so it cannot go with a cluster or a Dask frame."
            )
        return False
