"""Which columns give a row's time, and whether the rows form series."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.profile import names
from tabwash.profile.groups import find_groups

IN_ORDER = 0.9  # the share of steps that run one way in a log; a list of people's birthdays has about half
ON_GRID = 0.5  # or the share of equal steps, once sorted, in a log whose rows were shuffled
_PART_RANGES = ((1000, 2999), (1, 12), (1, 31), (0, 24), (0, 59), (0, 60))
# Sets of columns that are tried as the time. Each costs a search for groups.
_MOST_CANDIDATES = 5


def find_time(table: pl.DataFrame, kinds: Mapping[str, str], by: list[str] | None) -> tuple[list[str], list[str]]:
    """The time columns and the group columns, or no time if no column orders the rows."""
    for time in islice(_candidates(table, kinds), _MOST_CANDIDATES):
        stamps = clock.stamps(table, time)
        if 2 * stamps.null_count() > len(stamps):
            continue
        groups = find_groups(table, kinds, time, stamps) if by is None else by
        is_dated = table[time[0]].dtype.is_temporal()
        if _is_in_order(steps(table, stamps, groups), is_dated=is_dated) or (is_dated and table.height == 1):
            return time, groups
        if stamps.dtype == pl.Datetime and _is_on_grid(steps(table, stamps.dt.epoch("us"), groups, in_order=True)):
            return time, groups
    return [], by or []


def steps(table: pl.DataFrame, stamps: pl.Series, by: list[str], *, in_order: bool = False) -> np.ndarray:
    """The change of time from each row to the next of its series."""
    ticks = stamps.to_physical().cast(pl.Float64).to_numpy()
    keys = (
        pl.DataFrame([table[name] for name in by]).hash_rows().to_numpy() if by else np.zeros(len(ticks), dtype=np.int8)
    )
    order = np.lexsort((ticks, keys)) if in_order else np.argsort(keys, kind="stable")
    order = order[~np.isnan(ticks[order])]
    return np.diff(ticks[order])[np.diff(keys[order]) == 0]


def _is_in_order(changes: np.ndarray, *, is_dated: bool) -> bool:
    forward, backward = (changes > 0).sum(), (changes < 0).sum()
    # Dates may repeat, as in a till's log. A number must prove more, since `time` may be a duration.
    counted = forward + backward if is_dated else len(changes)
    return bool(counted and max(forward, backward) >= IN_ORDER * counted)


def _is_on_grid(microseconds: np.ndarray) -> bool:
    sizes, counts = np.unique(microseconds, return_counts=True)
    days = sizes / clock.MICROSECONDS_PER_DAY
    monthly = counts[(days >= 28) & (days <= 31)].sum()
    return bool(max(counts[sizes > 0].max(initial=0), monthly) >= ON_GRID * counts.sum() > 0)


def _candidates(table: pl.DataFrame, kinds: Mapping[str, str]) -> Iterator[list[str]]:
    """Sets of columns that may give the time, the likeliest first."""
    schema = table.schema
    times = [name for name, kind in kinds.items() if kind == "time"]
    clocks = [name for name in times if schema[name] in (pl.Time, pl.Duration)]
    numbers = [name for name, kind in kinds.items() if kind in ("number", "time") and schema[name].is_numeric()]
    dated = [name for name in times if schema[name] in (pl.Date, pl.Datetime)]
    for name in sorted(dated, key=lambda name: schema[name] == pl.Date):
        if schema[name] == pl.Date and (clock_parts := clocks[:1] or _parts(table, numbers, first=3)):
            yield [name, *clock_parts]
        yield [name]
    if len(calendar := _parts(table, numbers, first=0)) > 1:
        if len(calendar) == 3 and clocks:
            yield [*calendar, clocks[0]]
        yield calendar
    if not dated:
        yield from ([name] for name in clocks)
    yield from ([name] for name in numbers if names.says(names.ELAPSED, name))


def _parts(table: pl.DataFrame, numbers: list[str], first: int) -> list[str]:
    """The columns that hold consecutive parts of a time, from the year (0) or from the hour (3)."""
    found: list[str] = []
    for pattern, (low, high) in zip(names.TIME_PARTS[first:], _PART_RANGES[first:], strict=True):
        named = (name for name in numbers if name not in found and names.says(pattern, name))
        part = next((name for name in named if _is_whole_within(table[name], low, high)), None)
        if part is None:
            break
        found.append(part)
    return found


def _is_whole_within(column: pl.Series, low: int, high: int) -> bool:
    values = column.drop_nulls().cast(pl.Float64)
    return len(values) > 0 and (values.is_between(low, high) & (values == values.floor())).sum() >= 0.99 * len(values)
