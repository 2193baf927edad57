"""Replay without the columns that served only as the truth to fit against."""

from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.outcome import Fitted, RunResult


def absent_references(fitted: Fitted, reading: Reading) -> list[str]:
    wanted = {name for step in fitted.steps.values() for name in step.references()}
    return [name for name in fitted.columns if name in wanted and name not in reading.table]


def with_blank(reading: Reading, names: list[str]) -> Reading:
    """Other steps were fitted with these columns too, and expect them."""
    if not names:
        return reading
    everywhere = dict.fromkeys(names, np.arange(reading.table.height))
    return replace(
        reading,
        table=reading.table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names),
        profile=replace(reading.profile, kinds=reading.profile.kinds | dict.fromkeys(names, "number")),
        unfillable={**reading.unfillable, msg("the file has no such column"): everywhere},
    )


def without(result: RunResult, reading: Reading, names: list[str]) -> RunResult:
    """The result with no trace of the blank columns."""
    if not names:
        return result
    flags = [f"{name}_{suffix}" for name in names for suffix in ("flag", "good_share")]
    gone = {*names, *flags} - set(reading.table.columns)
    stays = ~result.changes["column"].is_in(list(gone)).fill_null(False)
    return replace(
        result,
        reading=replace(result.reading, table=reading.table, profile=reading.profile, unfillable=reading.unfillable),
        table=pl.DataFrame([column for column in result.table if column.name not in gone]),
        changes=result.changes.filter(stays),
        traces=result.traces.filter(stays),
        findings=[found for found in result.findings if found.column not in gone],
        gaps_left=[left for left in result.gaps_left if left.column not in gone],
    )
