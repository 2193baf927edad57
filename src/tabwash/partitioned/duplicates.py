"""Duplicate rows across parts, found by 128-bit hashes that are compared a share at a time."""

from typing import Any

import numpy as np
import polars as pl

from tabwash.core.findings import Finding
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import LINE, ROW, get_all, put
from tabwash.partitioned.workers import Workers

HASHES_AT_ONCE = 2_000_000


def find_duplicates(stored: Stored, step: Any, workers: Workers) -> list[Finding]:
    shares = -(-stored.height // HASHES_AT_ONCE)
    workers.map(_hash, [(number, stored, step, shares) for number in stored.numbers], "Hashing rows")
    pairs = pl.concat(workers.map(_repeats, [(share, stored) for share in range(shares)], "Comparing rows")).sort(ROW)
    return step.findings_for(pairs[ROW].to_numpy(), pairs["first"].to_numpy(), stored.height)


def _hash(number: int, stored: Stored, step: Any, shares: int) -> None:
    part = stored.part(number)
    compared = step.compared(part.drop(ROW, LINE))
    # A category hashes by its code, which differs from process to process.
    compared = compared.cast({name: pl.String for name, dtype in compared.schema.items() if dtype == pl.Categorical})
    hashes = pl.DataFrame({"a": compared.hash_rows(1), "b": compared.hash_rows(2), ROW: part[ROW]})
    share_of = hashes["a"].to_numpy() % np.uint64(shares)
    for share in range(shares):
        put(hashes.filter(share_of == share), stored.scratch, f"hashes-{share}", number)


def _repeats(share: int, stored: Stored) -> pl.DataFrame:
    hashes = pl.concat(get_all(stored.scratch, f"hashes-{share}"))
    # Grouping needs many times the memory of a sort, so only the few candidates are grouped.
    ordered = np.sort(hashes["a"].to_numpy())
    hashes = hashes.filter(pl.col("a").is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()))
    return hashes.select(ROW, first=pl.col(ROW).min().over("a", "b")).filter(pl.col(ROW) != pl.col("first"))
