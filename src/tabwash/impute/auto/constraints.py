"""What a column's nature asks of an estimate in a series: a counter rises, a state holds, night is dark."""

import numpy as np
import polars as pl

from tabwash.core.clock import DAY
from tabwash.core.quantity import Quantity
from tabwash.core.timeline import Spans, Timeline
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics import robust

# The day is cut into so many slots, and one is night if this share of its readings are at rest.
SLOTS, AT_REST = 96, 0.98
_PERIODS = {"daily": "D", "monthly": "M", "yearly": "Y"}


def night_slots(sheet: EncodedTable, name: str, quantity: Quantity) -> np.ndarray:
    """The times of day at which the column is at rest all through the table."""
    assert sheet.timeline is not None
    activity, slots = _activity(sheet.values[name], quantity), _slots(sheet.timeline)
    known = ~np.isnan(activity + slots)
    counts, resting = (np.bincount(slots[known].astype(int), of, SLOTS) for of in (None, activity[known] <= 0))
    return (counts > 0) & (resting >= AT_REST * counts)


def constrained(
    sheet: EncodedTable, name: str, quantity: Quantity, nights: np.ndarray | None, cells: np.ndarray, fills: np.ndarray
) -> np.ndarray:
    """The estimates for these cells, made to suit the readings around them."""
    timeline, values = sheet.timeline, sheet.values[name]
    if timeline is None or not (quantity.sort in ("state", "counter") or nights is not None):
        return fills
    spans = timeline.spans(np.flatnonzero(~np.isnan(values)), cells)
    left, right = values[spans.left], values[spans.right]
    dark = np.zeros(len(cells), bool) if nights is None else _at_night(timeline, values, quantity, nights, cells)
    if quantity.sort == "counter":
        suited = _rising(timeline, spans, quantity, left, right, fills, dark)
        return np.where(spans.anchored, robust.to_decimals(suited, getattr(sheet.codings[name], "places", None)), fills)
    if quantity.sort == "state":
        between = (np.fmin(left, right) < fills) & (fills < np.fmax(left, right))
        nearer = np.where(np.abs(fills - left) <= np.abs(fills - right), left, right)
        return np.where(spans.anchored & (between | ~np.isin(fills, values)), nearer, fills)
    return np.where(dark, np.minimum(fills, 0.0), fills)


def _rising(
    timeline: Timeline,
    spans: Spans,
    quantity: Quantity,
    left: np.ndarray,
    right: np.ndarray,
    fills: np.ndarray,
    dark: np.ndarray,
) -> np.ndarray:
    """A counter's fills between its readings, never falling and standing still at night. Over a reset it holds."""
    low, high = np.where(np.isinf(spans.since), -np.inf, left), np.where(np.isinf(spans.until), np.inf, right)
    gap = np.where(np.isinf(spans.since), -1 - spans.right, spans.left)
    frame = pl.DataFrame({"gap": gap, "fill": np.clip(fills, low, high), "left": left, "right": right, "dark": dark})
    risen = frame.select(pl.col("fill").cum_max().over("gap")).to_series().to_numpy()
    if dark.any():
        # What the estimate adds at night is spread over the rest of the gap, up to the reading that ends it.
        added = pl.col("fill").diff().fill_null(pl.col("fill") - pl.col("left")) * ~pl.col("dark")
        share = added.cum_sum() / (added.sum() + pl.col("right") - pl.col("fill").last())
        by_day = frame.with_columns(fill=risen).select(share.over("gap").fill_nan(0)).to_series().to_numpy()
        risen = np.where(spans.closed, left + (right - left) * by_day, risen)
    before_reset = spans.share < 0.5
    if quantity.resets in _PERIODS and timeline.wall is not None:
        sides = np.nan_to_num(timeline.wall[np.array([spans.cells, spans.left])])
        periods = sides.astype("datetime64[s]").astype(f"datetime64[{_PERIODS[quantity.resets]}]")
        before_reset = periods[0] == periods[1]
    return np.where(right < left, np.where(before_reset, left, right), risen)


def _at_night(
    timeline: Timeline, values: np.ndarray, quantity: Quantity, nights: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Whether the series rests at that time on the nearest days with a reading, as night moves with the season."""
    activity, slots = _activity(values, quantity), _slots(timeline)
    frame = pl.DataFrame({"series": timeline.series_of(np.arange(len(values))), "slot": slots, "activity": activity})
    sides = (pl.col("activity").fill_nan(None).fill_null(strategy=way) for way in ("forward", "backward"))
    nearest = frame.select(pl.max_horizontal(*sides).over("series", "slot")).to_series().to_numpy()[cells]
    at_fit = np.append(nights, False)[np.nan_to_num(slots[cells], nan=SLOTS).astype(int)]
    return np.where(np.isnan(nearest), at_fit, nearest <= 0)


def _activity(values: np.ndarray, quantity: Quantity) -> np.ndarray:
    return np.diff(values, prepend=np.nan) if quantity.sort == "counter" else values


def _slots(timeline: Timeline) -> np.ndarray:
    assert timeline.wall is not None
    return timeline.wall % DAY // (DAY / SLOTS)
