"""A label against the common labels of its column."""

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Cells, Hit
from tabwash.detect.cells.spellings import FEWEST_COMMON, Spellings

# Labels kept per column. A label beyond them is treated as never seen.
MOST_LABELS = 5_000
# How each difference reads, and its score as a multiple of the usual limit: a typo may be another word.
DIFFERENCES = {
    "case": ("differs only in case from", 2.0),
    "width": ("differs only in full-width characters from", 2.0),
    "form": ("differs only in spacing or form from", 2.0),
    "typo": ("is one typo away from", 1.3),
}


def fit_spellings(table: Table, name: str) -> Spellings | None:
    if table.frame[name].dtype.is_numeric():
        return None
    counts = table.label_counts(name).head(MOST_LABELS)
    if not counts.height or counts["count"][0] < FEWEST_COMMON:
        return None
    return Spellings(counts["label"].to_list(), counts["count"].cast(pl.Int64).to_numpy())


def judge_spellings(table: Table, name: str, spellings: Spellings, limit: float) -> Cells | None:
    labels = table.labels(name)
    meant = {label: found for label in labels.drop_nulls().unique() if (found := spellings.meant(label))}
    if not meant:
        return None
    codes = table.codes(name, list(meant))
    scores = np.array([*(DIFFERENCES[difference][1] * limit for _, difference in meant.values()), 0, np.nan])
    commons = np.array([*(common for common, _ in meant.values()), None, None], dtype=object)

    def explain(hit: Hit) -> str:
        common, difference = meant[labels[hit.row]]
        rows = text.count(spellings.count(common), "row")
        return f"{name} is {labels[hit.row]!r}, which {DIFFERENCES[difference][0]} {common!r} ({rows})"

    return Cells(name, scores[codes], commons[codes], kind="spelling", explain=explain, alike=codes)
