"""Which aggregate suits a column, given what it measures."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from tabwash.core import text
from tabwash.core.counters import CYCLE
from tabwash.core.marks import Flag
from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.profile import names
from tabwash.profile.long_layout import quantities_by_label
from tabwash.rows.resampling.summaries import PHRASES

# What the values are, by a key that a fitted file stores.
REASONS = {
    "asked": msg("as asked"),
    "times": msg("times"),
    "categories": msg("categories"),
    "flags": msg("quality flags"),
    "id": msg("ids"),
    "code": msg("codes"),
    "state": msg("states"),
    "direction": msg("directions"),
    "counter": msg("running totals"),
    "resets": msg("running totals that start again"),
    "max": msg("maxima"),
    "min": msg("minima"),
    "first": msg("opening values"),
    "last": msg("closing values"),
    "amount": msg("amounts per row"),
    "level": msg("levels"),
    "measurement": msg("measurements"),
}


class Choice(NamedTuple):
    aggregate: str
    # A key of REASONS.
    why: str


def sentences_on(chosen: Iterable[tuple[str, Choice]]) -> list[str]:
    """One for all the columns that have the same choice."""
    columns_of = defaultdict(list)
    for name, choice in chosen:
        columns_of[choice].append(name)
    return [
        msg(
            "Resampling takes the {aggregate} of {columns}: these are {what}.",
            aggregate=PHRASES[aggregate],
            columns=text.listing(columns, most=50),
            what=REASONS[why],
        )
        for (aggregate, why), columns in columns_of.items()
    ]


def choose_aggregates(
    frame: pl.DataFrame, kinds: Mapping[str, str], quantities: Mapping[str, Quantity], period: float = 0.0
) -> dict[str, Choice]:
    """For each column of `kinds`. `period` is the length of a period in seconds."""
    return {name: _choose(frame[name], kind, quantities.get(name), period) for name, kind in kinds.items()}


def choose_by_label(table: Table, period: float) -> dict[str, dict[str, Choice]]:
    """For a long table, by column and label."""
    chosen: dict[str, dict[str, Choice]] = {}
    for name, label, _, quantity in quantities_by_label(table):
        chosen.setdefault(name, {})[label] = _choose(table.frame[name], "number", quantity, period)
    return chosen


def _choose(column: pl.Series, kind: str, quantity: Quantity | None, period: float) -> Choice:
    if column.dtype.is_temporal():
        return Choice("first", "times")
    if kind == "id":
        return Choice("mode", "code") if names.says(names.CODE, column.name) else Choice("first", "id")
    if column.dtype in (pl.String, pl.Categorical, pl.Enum) and column.cast(pl.String).is_in(Flag._member_names_).all():
        return Choice("worst", "flags") if column.count() else Choice("mode", "categories")
    if quantity is None or not column.dtype.is_numeric():
        return Choice("mode", "categories")
    if quantity.is_discrete:
        return Choice("mode", quantity.sort)
    if quantity.turn:
        return Choice("circular_radians" if quantity.turn == math.tau else "circular", "direction")
    if quantity.sort == "counter":
        # The last value of a week would be Sunday's rain alone.
        spans_resets = period >= 0.9 * CYCLE.get(quantity.resets, math.inf)
        return Choice("increase", "resets") if spans_resets else Choice("last", "counter")
    if quantity.statistic:
        return Choice(quantity.statistic, quantity.statistic)
    return Choice("sum" if quantity.sort == "amount" else "mean", quantity.sort)
