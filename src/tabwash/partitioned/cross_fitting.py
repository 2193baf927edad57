"""The sampled rows keep the values that cross-fitting gave them: a replay would show them their own target."""

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import ROW, get_all, put
from tabwash.recipe.outcome import Fitted, RunResult


def remember(sampled: RunResult, rows: np.ndarray, stored: Stored) -> None:
    outputs = [*(done.frame for done in sampled.passes[1:]), sampled.table]
    for number, (done, output) in enumerate(zip(sampled.passes, outputs, strict=True)):
        if not done.step.cross_fitted:
            continue
        written = sampled.changes.filter(pl.col("action").is_in(["replaced", "added"]), step=done.label)["column"]
        if written.is_empty():
            continue
        if done.origin is None:
            raise InputError(
                f"{done.label} cannot be cross-fitted on parts after resampling. Resample first, in a run of its own."
            )
        values = output[written.to_list()].with_columns(pl.Series(ROW, rows[done.origin]))
        put(values, stored.scratch, f"cross-fitted-{number}", 0)


def recall(fitted: Fitted, stored: Stored, rows: np.ndarray) -> dict[str, tuple[np.ndarray, pl.DataFrame]]:
    """By step, the positions among these rows that it was fitted on, and their values."""
    known = {}
    for number, label in enumerate(fitted.steps):
        for values in get_all(stored.scratch, f"cross-fitted-{number}"):
            _, here, there = np.intersect1d(rows, values[ROW].to_numpy(), return_indices=True)
            known[label] = here, values.drop(ROW)[there]
    return known
