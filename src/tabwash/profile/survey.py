"""A whole table's profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.frames import as_floats
from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.profile import declarations, ledgers, wording
from tabwash.profile.calendar import calendar_columns
from tabwash.profile.declarations import LEDGER, LOG
from tabwash.profile.doubts import Doubt, find_doubts
from tabwash.profile.groups import find_groups
from tabwash.profile.kinds import is_prose, kind_of
from tabwash.profile.long_layout import long_layout
from tabwash.profile.quantities import quantity_of
from tabwash.profile.sentinels import Tally, find_sentinels
from tabwash.profile.signals import HOLD, Order
from tabwash.profile.timeline import find_time, steps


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

    @property
    def pinned(self) -> dict[str, str]:
        """By column, the words that make `survey` decide the same again."""
        sort = LOG if self.is_log else LEDGER
        return dict.fromkeys(self.time[:1], sort) | {
            name: declarations.pinned(one) for name, one in self.quantities.items()
        }

    def measures(self, name: str) -> str | None:
        """A message on what the column was taken for, beyond its kind."""
        if name in self.time[:1]:
            return msg("time of a log") if self.is_log else msg("time of a ledger")
        return wording.described(self.quantities[name]) if name in self.quantities else None

    @property
    def assumptions(self) -> list[str]:
        return wording.assumed(self.quantities) if self.is_log else []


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
    typed = Table(table, found, time if is_timed else [], present_by)
    order, declared, units = Order(typed.timeline), quantities or {}, units or {}
    said = next((declared[name] for name in time if declared.get(name) in (LOG, LEDGER)), None)
    dates = [] if stamps is None else calendar_columns(table, measured, stamps)
    readings = [name for name in measured if name not in dates]
    is_log = is_timed and (said == LOG if said else ledgers.is_log(typed, order, readings))
    # A long table's values measure another thing for each label, so what they look like together means nothing.
    layout = long_layout(replace(typed, kinds=dict.fromkeys(readings, "number"))) if is_log else None
    mixed = layout.values if layout else []
    declared = dict.fromkeys(dates, "code") | dict.fromkeys(mixed, "measurement") | dict(declared)
    tallies = {name: Tally.of(table[name]) for name in measured}
    sentinels = find_sentinels(table, tallies, order if is_log else None)
    tallies |= {name: tallies[name].without(codes) for name, codes in sentinels.items()}
    measures = {
        name: quantity_of(
            _without(table[name], sentinels.get(name)),
            order,
            is_log=is_log,
            unit=units.get(name, ""),
            declared=declared.get(name),
        )
        for name in measured
    }
    if target is not None and found.get(target) == "number":
        sentinels |= find_sentinels(table, {target: Tally.of(table[target])}, None)
    labels = [name for name in free if found[name] == "category"]
    counts = [name for name, tally in tallies.items() if 1 < len(tally.values) <= 10]
    doubts = [
        replace(doubt, level="unusual") if is_log and not doubt.value and _pauses(table[doubt.column], order) else doubt
        for doubt in find_doubts(table, tallies, labels + counts)
    ]
    return Profile(
        kinds=found,
        time=time,
        # The branches of a ledger are categories, not series.
        by=by if by is not None else present_by if is_log else [],
        sentinels=sentinels,
        doubts=[
            doubt
            for doubt in doubts
            if doubt.value or not (doubt.column in mixed or _rests_at_zero(measures[doubt.column]))
        ],
        newest_first=changes is not None and bool((changes < 0).sum() > 2 * (changes > 0).sum()),
        quantities=measures,
        is_log=is_log,
    )


def _rests_at_zero(quantity: Quantity) -> bool:
    return quantity.nightly_zero or quantity.sort in ("amount", "state") or quantity.resets != "never"


def _pauses(column: pl.Series, order: Order) -> bool:
    """Whether its zeros come in long runs, as when a pump is off. A dead sensor is for the checks in time to find."""
    starts, stops = clock.stretches(as_floats(column)[order.rows] == 0)
    return bool(len(starts) and np.median(stops - starts) >= HOLD)


def _without(column: pl.Series, codes: list[float] | None) -> pl.Series:
    if not codes:
        return column
    return column.zip_with(~column.cast(pl.Float64).is_in(codes).fill_null(False), column.clear(1))


def _names_the_rows(first: pl.Series, kind: str) -> bool:
    """Whether a first column that would pass for prose is short and different in every row, as provinces are."""
    return kind == "text" and first.dtype == pl.String and first.is_unique().all() and not is_prose(first)
