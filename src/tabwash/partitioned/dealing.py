"""The batches in the scratch folder, and a replay on one of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from tabwash.core.findings import Finding
from tabwash.io import Reading
from tabwash.partitioned import cross_fitting
from tabwash.partitioned.batches import Batches
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import LINE, ROW, get_all, put
from tabwash.partitioned.stacking import Stack, findings_at
from tabwash.partitioned.workers import Workers
from tabwash.recipe import run
from tabwash.recipe.outcome import Fitted, RunResult
from tabwash.recipe.storage import archive

OWN = "tabwash:own"
FITTED = "fitted.zip"


@dataclass(frozen=True)
class Dealt:
    """All that a worker needs to replay a batch."""

    stored: Stored
    # How the parts were read, without rows.
    bare: Stack
    count: int

    def fitted(self) -> Fitted:
        return archive.load(self.stored.scratch / FITTED)


def deal(stored: Stored, bare: Stack, fitted: Fitted, batches: Batches, workers: Workers) -> Dealt:
    archive.save(fitted, stored.scratch / FITTED)
    workers.map(_deal, [(number, stored, batches) for number in stored.numbers], "Dealing rows")
    return Dealt(stored, bare, batches.count)


def _deal(number: int, stored: Stored, batches: Batches) -> None:
    frame, emptied = stored.part(number), stored.emptied(number)
    for batch, rows, own in batches.deal(frame, stored.starts[number]):
        share = frame[rows].with_columns(pl.Series(OWN, own))
        put(share, stored.scratch, f"batch-{batch}", number)
        put(emptied.filter(pl.col("row").is_in(share[ROW].implode())), stored.scratch, f"emptied-{batch}", number)


@dataclass(frozen=True)
class Batch:
    stored: Stored
    reading: Reading
    # Each row's number in the whole table, and whether this batch answers for it or only sees it.
    rows: np.ndarray
    own: np.ndarray

    @classmethod
    def load(cls, dealt: Dealt, number: int) -> Self:
        scratch = dealt.stored.scratch
        frame = pl.concat(get_all(scratch, f"batch-{number}")).sort(ROW)
        rows, lines, own = (frame[name].to_numpy() for name in (ROW, LINE, OWN))
        emptied = pl.concat(get_all(scratch, f"emptied-{number}"))
        reading = dealt.bare.at(rows, frame.drop(ROW, LINE, OWN), lines, emptied)
        return cls(dealt.stored, reading, rows, own)

    def replay(self, fitted: Fitted, judged: Mapping[str, list[Finding]]) -> RunResult:
        """`judged` holds the findings of the steps that have seen the whole table, which do not run again."""
        given = {label: findings_at(some, self.rows) for label, some in judged.items()}
        return run.replay(fitted, self.reading, given, cross_fitting.recall(fitted, self.stored, self.rows))
