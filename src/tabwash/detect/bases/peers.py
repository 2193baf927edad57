"""Peer groups: rows with the same key, such as a product, among which a number hardly varies.

Keys may be people, so only their column's name is stored. Each file supplies its own groups.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.numerics.robust import FEW_VALUES
from tabwash.profile import kind_of

# A median of fewer rows would follow the wrong one.
FEWEST_PEERS = 3
# A key has at least so many labels; those with most are tried, on so many rows.
FEWEST_LABELS, MOST_KEYS, SAMPLE_ROWS = 5, 6, 10_000
# Among peers, nine values in ten lie within this share of the distance that they do in the whole column.
TIGHT = 0.25


class Peers(Record):
    column: str
    key: str
    # The range of the fitted groups, with room for their members.
    low: float
    high: float

    def medians(self, table: Table) -> np.ndarray:
        """Each row's median of its peers; NaN where the table has too few."""
        if self.key not in table.frame:
            return np.full(table.height, np.nan)
        return table.frame.select(_median(self.column, self.key)).to_series().to_numpy()


def key_columns(table: Table) -> list[str]:
    """The categories, and the table's ids, which no step is handed to judge."""
    taken = {*table.kinds, *table.time, *table.by}
    return [*table.categories, *(one.name for one in table.frame if one.name not in taken and kind_of(one) == "id")]


def fit_peers(table: Table, names: Sequence[str], keys: Sequence[str], rng: np.random.Generator) -> list[Peers]:
    """For each of the number columns, the key that confines it most, if any does."""
    if not (names and keys):
        return []
    sample = table.sample(SAMPLE_ROWS, rng)
    labels = {key: sample.frame[key].n_unique() for key in keys}
    # Most rows must have peers, though a sample of a long table shows few of them.
    most = sample.height / (2 if sample.height == table.height else 1.05)
    tried = sorted((key for key in keys if FEWEST_LABELS <= labels[key] <= most), key=lambda key: -labels[key])
    values, best, found = sample.matrix(names), dict.fromkeys(names, TIGHT), {}
    for key in tried[:MOST_KEYS]:
        medians = sample.frame.select(_median(name, key) for name in names).to_numpy()
        for name, own, middles in zip(names, values.T, medians.T, strict=True):
            rows = ~np.isnan(own + middles)
            if rows.sum() < 10 * FEWEST_PEERS:
                continue
            own, middles = own[rows], middles[rows]
            apart = np.sort(np.abs([own - middles, own - np.median(own)]))
            within, overall = apart[:, int(0.9 * len(own))]
            # A few standard sizes that many keys share are labels, for the check of dependencies.
            if within < best[name] * overall and len(np.intersect1d(middles, own)) > min(FEW_VALUES, labels[key] / 2):
                edges = np.array([middles.min(), middles.max()])
                low, high = edges + np.array([-1, 1]) * np.maximum(within, 0.1 * np.abs(edges))
                best[name], found[name] = within / overall, Peers(name, key, float(low), float(high))
    return list(found.values())


def _median(name: str, key: str) -> pl.Expr:
    values = pl.selectors.by_name(name).as_expr().cast(pl.Float64)
    keys = pl.selectors.by_name(key).as_expr()
    return pl.when(keys.is_not_null() & (values.count().over(keys) >= FEWEST_PEERS)).then(values.median().over(keys))
