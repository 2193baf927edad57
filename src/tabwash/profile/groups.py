"""Which columns tell apart the series of a long table: its stations, sensors or parameters."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core.table import Table
from tabwash.profile import names
from tabwash.profile.long_layout import long_layout

SAMPLE_ROWS = 50_000  # rows searched, taken as whole time stamps so that the repeats stay
UNIQUE = 0.95  # the share of rows whose time must be unique within their series; the rest are duplicates
DENSE = 0.2  # the share of series-by-time cells that must be filled; less would find groups in any sales ledger
# The most columns that together name a series, and the most that are tried for it.
_MOST_KEYS, _MOST_CANDIDATES = 4, 30
_LEADING = 5  # a plain integer column can be a key (a store's number) only among the first few


def find_groups(table: pl.DataFrame, kinds: Mapping[str, str], time: list[str], stamps: pl.Series) -> list[str]:
    """The fewest columns within which the time stops repeating, or else one that is named like a station."""
    candidates = [
        name
        for position, (name, kind) in enumerate(kinds.items())
        if name not in time and _may_be_key(table[name], kind, position)
    ]
    candidates = sorted(candidates, key=_rank)[:_MOST_CANDIDATES]
    if not candidates:
        return []
    rows = _whole_stamps(stamps)
    moment = stamps.gather(rows).hash().to_numpy()
    keys = {name: table[name].gather(rows).hash(seed=seed).to_numpy() for seed, name in enumerate(candidates, 1)}
    keys = {name: key for name, key in keys.items() if 1 < _distinct(key) <= len(rows) / 2}
    chosen = _separating(moment, keys)
    if chosen:
        series = _distinct(*(keys[name] for name in chosen))
        is_named = all(_rank(name) < len(names.SERIES) for name in chosen)
        if series > len(rows) / 2 or not (is_named or len(rows) >= DENSE * series * _distinct(moment)):
            chosen = []
    # Stations that report at different moments never repeat a time, but are separate series all the same.
    for rank in range(len(names.SERIES)):
        for name in [name for name in keys if _rank(name) == rank and kinds[name] != "number"][:1]:
            known = [keys[other] for other in chosen]
            if (_distinct(*known) if known else 1) < _distinct(*known, keys[name]) <= len(rows) / 2:
                chosen.append(name)
    if not chosen:
        labelled = [name for name in keys if kinds[name] != "number"]
        chosen = _interleaved(Table(table[rows], {n: k for n, k in kinds.items() if n not in time}, time, labelled))
    return [name for name in kinds if name in chosen]


def _interleaved(table: Table) -> list[str]:
    """The column that lists quantities, each read at its own moments, if the values leap where its label changes."""
    if not (layout := long_layout(table)):
        return []
    values = table.frame[layout.values[0]].cast(pl.Float64).rank().to_numpy()
    apart, together = (
        np.nansum(np.abs(np.diff(values[replace(table, by=by).timeline.rows]))) for by in ([layout.parameter], [])
    )
    return [layout.parameter] if 2 * apart < together else []


def _may_be_key(column: pl.Series, kind: str, position: int) -> bool:
    if column.null_count() > 0.05 * len(column) or column.dtype.is_nested():
        return False
    if kind == "number":
        return column.dtype.is_integer() and (position < _LEADING or _rank(column.name) < len(names.SERIES))
    return kind != "time"


def _rank(name: str) -> int:
    return next((rank for rank, pattern in enumerate(names.SERIES) if names.says(pattern, name)), len(names.SERIES))


def _whole_stamps(stamps: pl.Series) -> pl.Series:
    """All the rows of evenly spread stamps: about SAMPLE_ROWS, but at least a few stamps."""
    if len(stamps) <= SAMPLE_ROWS:
        return stamps.is_not_null().arg_true()
    distinct = stamps.drop_nulls().unique().sort()
    step = max(1, min(len(stamps) // SAMPLE_ROWS, len(distinct) // 5))
    return stamps.is_in(distinct.gather_every(step).implode()).arg_true()


def _distinct(*hashes: np.ndarray) -> int:
    return pl.Series(np.bitwise_xor.reduce(hashes)).n_unique()


def _separating(moment: np.ndarray, keys: dict[str, np.ndarray]) -> list[str]:
    """Add the key that separates most rows until the times are unique, then drop those no longer needed."""

    def separated(chosen: list[str]) -> int:
        return _distinct(moment, *(keys[name] for name in chosen))

    enough = UNIQUE * len(moment)
    chosen: list[str] = []
    while separated(chosen) < enough:
        rest = [name for name in keys if name not in chosen]
        if not rest or len(chosen) == _MOST_KEYS:
            return []
        # Of keys that do equally well, the one with the fewest values: a station rather than its reading.
        chosen.append(max(rest, key=lambda name: (separated([*chosen, name]), -_distinct(keys[name]))))
    for name in list(chosen):
        if separated(fewer := [other for other in chosen if other != name]) >= enough:
            chosen = fewer
    return chosen
