"""One value for each period and column. A period without readings has none, whatever the aggregate."""

import math
from collections.abc import Mapping
from typing import Literal

import polars as pl

from tabwash.core.marks import Flag
from tabwash.core.messages import msg
from tabwash.rows.resampling.grid import Grid

Aggregate = Literal[
    "mean", "sum", "increase", "first", "last", "min", "max", "median", "mode", "count", "circular", "circular_radians",
    "instant", "worst",
]  # fmt: skip
FULL_TURN = {"circular": 360.0, "circular_radians": math.tau}
FOR_NUMBERS = frozenset({"mean", "sum", "increase", "median", "instant", *FULL_TURN})
# Directions whose mean vector is shorter than this cancel, and have no mean.
CANCELLED = 1e-9
# 0.1 + 0.2 should read 0.3.
DIGITS = 14

PHRASES = {
    "mean": msg("mean"),
    "sum": msg("sum"),
    "increase": msg("increase"),
    "first": msg("first value"),
    "last": msg("last value"),
    "min": msg("minimum"),
    "max": msg("maximum"),
    "median": msg("median"),
    "mode": msg("mode"),
    "count": msg("count"),
    "instant": msg("instant value"),
    "worst": msg("worst"),
    **dict.fromkeys(FULL_TURN, msg("circular mean")),
}


def summarise(frame: pl.DataFrame, grid: Grid, aggregates: Mapping[str, str]) -> pl.DataFrame:
    """A row for each period. For an increase, the column must already be differenced."""
    # Columns go by position here, since a name such as `*` or `^a$` would select others.
    columns = {f"c{place}": frame[name].gather(grid.rows) for place, name in enumerate(aggregates)}
    named = dict(zip(columns, aggregates.values(), strict=True))
    votes = [pl.col(c).count().over("period", c).alias(f"{c} votes") for c, how in named.items() if how == "mode"]
    rows = pl.DataFrame({"period": grid.places, **columns}).with_columns(votes)
    found = rows.group_by("period").agg(_summary(c, how, rows[c].dtype).alias(c) for c, how in named.items())
    places = pl.repeat(None, len(grid.labels), dtype=pl.Int64, eager=True).scatter(found["period"], range(found.height))
    summaries = (found[c].gather(places).alias(name) for c, name in zip(named, aggregates, strict=True))
    return pl.DataFrame([c.fill_null(0) if aggregates[c.name] == "count" else c for c in summaries])


def _summary(name: str, how: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if how in FULL_TURN:
        angle = column.cast(pl.Float64) * (math.tau / FULL_TURN[how])
        east, north = angle.sin().mean(), angle.cos().mean()
        return pl.when(east**2 + north**2 > CANCELLED**2).then(pl.arctan2(east, north) * (FULL_TURN[how] / math.tau))
    match how:
        case "sum" | "increase":
            whole = dtype.is_integer() or dtype == pl.Boolean
            total = column.cast(pl.Int64).sum() if whole else column.cast(pl.Float64).sum().round_sig_figs(DIGITS)
            return pl.when(column.count() > 0).then(total)
        case "first" | "last":
            return getattr(column, how)(ignore_nulls=True)
        case "mode":
            return column.get(pl.col(f"{name} votes").arg_max())
        case "worst":
            # A blank among readings does not make their period missing.
            ranks = {flag.name: flag.value for flag in Flag} | {Flag.missing.name: -1}
            return column.get(column.cast(pl.String).replace_strict(ranks, default=None).arg_max())
        case "count":
            return column.count().cast(pl.Int64)
        case "min" | "max":
            return getattr(column, how)()
    return getattr(column.cast(pl.Float64), "median" if how == "median" else "mean")().round_sig_figs(DIGITS)
