"""A counter as what it gained since the reading before, to be summed by period."""

import numpy as np
import polars as pl

from tabwash.core.counters import dropouts, increments
from tabwash.core.quantity import Quantity
from tabwash.rows.resampling.grid import Grid

_CALENDAR_UNITS = {"daily": "D", "monthly": "M", "yearly": "Y"}


def gains(grid: Grid, column: pl.Series, quantity: Quantity) -> pl.Series:
    """What accrued across a period without readings belongs to no period that we know, and is left out."""
    if quantity.sort != "counter":
        quantity = Quantity("counter")
    values, result = column.cast(pl.Float64).to_numpy(), np.full(len(column), np.nan)
    place = np.zeros(len(column), dtype=np.int64)
    place[grid.rows] = grid.places
    for series in grid.axis.table.series:
        known = ~np.isnan(values[series.rows])
        known[known] = ~dropouts(values[series.rows][known])
        rows = series.rows[known]
        own = values[rows]
        gained = increments(own, quantity, series.seconds[known])
        if quantity.resets != "never" and len(own):
            # One that falls at once was read just before its reset, and holds the time before the log.
            gained[0] = 0 if (own[1:2] < own[0]).any() else own[0]
        if series.wall is not None and (unit := _CALENDAR_UNITS.get(quantity.resets)):
            gained = np.where(_after_reset(own, series.wall[known], unit), own, gained)
        spans_a_gap = np.diff(place[rows], prepend=place[rows[:1]]) > 1
        result[rows] = np.where(spans_a_gap & (gained != own) & (gained != 0), np.nan, gained)
    amounts = pl.Series(column.name, result.round(9), nan_to_null=True)
    return amounts.cast(pl.Int64) if column.dtype.is_integer() else amounts


def _after_reset(values: np.ndarray, wall: np.ndarray, unit: str) -> np.ndarray:
    """The first reading of each day, month or year, if that is when the counter falls: rain may hide the fall."""
    turned = np.diff(wall.astype("datetime64[s]").astype(f"datetime64[{unit}]")).astype(bool)
    falls = np.diff(values) < 0
    return np.append(False, turned & (turned[falls].sum() > 0.8 * falls.sum()))[: len(values)]
