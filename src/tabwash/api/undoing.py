"""Carry out a change log, or take it back, on any kind of frame."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from tabwash.core.forks import fork_safe
from tabwash.core.frames import adapt
from tabwash.io import read_strings
from tabwash.recipe import replay_log


@fork_safe
def undo(table: Any, changes: Any) -> Any:
    """The table as it was read, from the clean table and its log (a frame, or the path of changes.csv)."""
    return _through(replay_log.undo, table, changes)


@fork_safe
def redo(table: Any, changes: Any) -> Any:
    """The clean table, from the table as it was read and the log. Leave entries out to skip those changes."""
    return _through(replay_log.redo, table, changes)


def _through(function: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame], table: Any, changes: Any) -> Any:
    adapter = adapt(table, time_index=True)
    log = read_strings(Path(changes)) if isinstance(changes, str | os.PathLike) else adapt(changes).frame
    frame = function(adapter.frame, log)
    return adapter.restore(frame, slice(None) if frame.height == adapter.frame.height else None)
