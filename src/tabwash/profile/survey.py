"""A whole table's profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from tabwash.core import clock
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.profile.doubts import Doubt, find_doubts
from tabwash.profile.groups import find_groups
from tabwash.profile.kinds import is_prose, kind_of
from tabwash.profile.quantities import quantity_of
from tabwash.profile.sentinels import Tally, find_sentinels
from tabwash.profile.timeline import find_time, steps

# With more of its rows on the same day as another of their series, a table lists transactions or samples.
MOST_SHARED_DAYS = 0.25


@dataclass(frozen=True)
class Profile:
    kinds: dict[str, str]
    time: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    sentinels: dict[str, list[float]] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    newest_first: bool = False
    # Of the number columns, but for the target and the groups.
    quantities: dict[str, Quantity] = field(default_factory=dict)
    # Whether neighbouring rows of a series are readings of one signal. Those of a ledger are not.
    is_log: bool = False


def survey(
    table: pl.DataFrame,
    *,
    kinds: Mapping[str, str] | None = None,
    time: list[str] | None = None,
    by: list[str] | None = None,
    target: str | None = None,
    units: Mapping[str, str] | None = None,
    quantities: Mapping[str, str] | None = None,
) -> Profile:
    """Profile a typed table. What is given is kept; the rest is found. Named columns may be absent.

    >>> survey(pl.DataFrame({"depth": [1.5, -999.0, 2.5]})).sentinels
    {'depth': [-999.0]}
    """
    given = kinds or {}
    found = {column.name: given.get(column.name) or kind_of(column) for column in table}
    if (first := table.to_series()).name not in given and _names_the_rows(first, found[first.name]):
        found[first.name] = "id"
    free = {name: kind for name, kind in found.items() if name != target}
    present_by = None if by is None else [name for name in by if name in found]
    if time is None:
        time, present_by = find_time(table, free, present_by)
    is_timed = bool(time) and all(name in found for name in time)
    stamps = clock.stamps(table, time) if is_timed else None
    if present_by is None:
        present_by = [] if stamps is None else find_groups(table, free, time, stamps)
    changes = None if stamps is None else steps(table, stamps, present_by)
    found |= {name: "time" for name in time if name in found}

    measured = [name for name in free if found[name] == "number" and name not in present_by]
    tallies = {name: Tally.of(table[name]) for name in measured}
    sentinels = find_sentinels(table, tallies)
    tallies |= {name: tallies[name].without(codes) for name, codes in sentinels.items()}
    labels = [name for name in free if found[name] == "category"]
    counts = [name for name, tally in tallies.items() if 1 < len(tally.values) <= 10]
    typed = Table(table, found, time if is_timed else [], present_by)
    return Profile(
        kinds=found,
        time=time,
        by=present_by if by is None else by,
        sentinels=sentinels,
        doubts=find_doubts(table, tallies, labels + counts),
        newest_first=changes is not None and bool((changes < 0).sum() > 2 * (changes > 0).sum()),
        quantities={
            name: quantity_of(typed, name, (units or {}).get(name, ""), (quantities or {}).get(name))
            for name in measured
        },
        is_log=is_timed and not _is_ledger(table, time, present_by),
    )


def _is_ledger(table: pl.DataFrame, time: list[str], by: list[str]) -> bool:
    is_by_day = [table.schema[name] for name in time] == [pl.Date]
    return is_by_day and table[[*time, *by]].n_unique() < (1 - MOST_SHARED_DAYS) * table.height


def _names_the_rows(first: pl.Series, kind: str) -> bool:
    """Whether a first column that would pass for prose is short and different in every row, as provinces are."""
    return kind == "text" and first.dtype == pl.String and first.is_unique().all() and not is_prose(first)
