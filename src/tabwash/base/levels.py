"""A category column's labels in their natural order, and word of those that were not seen at fit."""

from collections.abc import Mapping, Sequence

import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics.microaggregation import GROUP_ROWS

# A default fitted file holds labels only of columns with so few, and only those that so many rows share.
STORED_LABELS, STORED_ROWS = 50, GROUP_ROWS


def storable_labels(table: Table, name: str) -> list[str]:
    """The column's labels that point to no person, commonest first."""
    counts = table.label_counts(name)
    return counts.filter(pl.col("count") >= STORED_ROWS)["label"].to_list() if len(counts) <= STORED_LABELS else []


def may_be_stored(table: Table, levels: Mapping[str, Sequence[str]]) -> bool:
    return all(set(labels) <= set(storable_labels(table, name)) for name, labels in levels.items())


def in_order(column: pl.Series, labels: Sequence[str]) -> list[str]:
    """By the column's own order of categories, or as numbers if all are numbers, or else alphabetically."""
    if isinstance(column.dtype, pl.Enum):
        wanted = set(labels)
        return [label for label in column.dtype.categories if label in wanted]
    written = pl.Series(labels, dtype=pl.String).sort()
    numbers = written.cast(pl.Float64, strict=False)
    return (written if numbers.has_nulls() else written[numbers.to_numpy().argsort(kind="stable")]).to_list()


def stranger_notes(table: Table, levels: Mapping[str, Sequence[str]], fate: str) -> list[str]:
    """For each column, how many values are not among its levels, which they are, and what became of them."""
    notes = []
    for name, known in levels.items():
        labels = table.labels(name).drop_nulls()
        if len(strangers := labels.filter(~labels.is_in(list(known)))):
            which = text.listing(strangers.unique(maintain_order=True).to_list(), 3)
            notes.append(
                msg(
                    "{column} has {values} unseen or rare at fit ({which}): {fate}.",
                    column=name,
                    values=text.count(len(strangers), "value"),
                    which=which,
                    fate=fate,
                )
            )
    return notes
