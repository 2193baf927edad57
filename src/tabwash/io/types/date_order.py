"""Whether the day or the month comes first: settled by impossible dates, then by regular steps."""

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.io.options import DATE_ORDERS
from tabwash.io.types.dates import parse_dates
from tabwash.io.types.typed import are_few

OPEN_ORDER = r"^\D{0,11}\d\d?([-/.] ?\d\d?[-/.] ?\d\d| \d\d? \d{4})"
REGULAR = 0.8  # the share of equal steps that makes a reading a schedule; working days have just this many
_LEAST_SCHEDULE = 12
_YEAR = 366
_MOST_CELLS = 20_000


def open_cells(cells: pl.Series) -> pl.Series:
    """The distinct cells whose digits leave the order open, such as 01/03/2024."""
    found = cells.filter(cells.str.contains(OPEN_ORDER))
    if len(found) > _MOST_CELLS:
        # One cell for each date is enough.
        return found.filter(found.str.head(11).is_first_distinct())
    return found.unique(maintain_order=True)


def likely_orders(cells: pl.Series) -> tuple[list[str], str]:
    """The orders that fit these open cells best, and why. With several, the cells are ambiguous.

    >>> likely_orders(pl.Series(["01/03/2024", "13/03/2024"]))[0]
    ['dmy']
    """
    readings = {order: parse_dates(cells, order).values for order in DATE_ORDERS}
    most = max(values.count() for values in readings.values())
    # One date that is impossible in an order is a slip, if that order alone makes a schedule of many others.
    close = {order: values for order, values in readings.items() if values.count() >= max(most - 1, _LEAST_SCHEDULE)}
    regular = [order for order, values in close.items() if _irregular_share(np.unique(_moments(values))) <= 1 - REGULAR]
    if len(close) > 1 and len(regular) == 1 and close[regular[0]].count() < most:
        return regular, msg("that order gives regular steps")
    readings = {order: values for order, values in readings.items() if values.count() == most}
    if len(readings) == 1:
        return list(readings), msg("any other order gives impossible dates")
    ticks = {order: np.unique(_moments(values)) for order, values in readings.items()}
    if most and "ymd" in ticks:
        # Nearly any 13/03/24 could be in 2013 too. Of the two readings, the wrong one scatters days over years.
        spans = {order: np.ptp(moments) for order, moments in ticks.items()}
        if all(10 * spans["ymd"] < span for order, span in spans.items() if order != "ymd"):
            return ["ymd"], msg("any other order scatters the dates over years")
        del ticks["ymd"]
    if len(ticks) == 1:
        return list(ticks), msg("the other order gives impossible dates")
    irregular = {order: _irregular_share(moments) for order, moments in ticks.items()}
    best = [order for order in ticks if irregular[order] == min(irregular.values())]
    if len(best) == 1 and irregular[best[0]] <= 1 - REGULAR + 1e-9:
        return best, msg("that order gives regular steps")
    return list(ticks), msg("nothing settles it")


def placed_among_others(cells: pl.Series, preferred: str | None) -> pl.Series:
    """With a few open cells among dates that are not: each in the one reading that lies among those, or else null.

    >>> placed_among_others(pl.Series(["2024-03-01"] * 4 + ["2024-03-09", "24/03/05"]), None)[-1]
    '2024-03-05'
    """
    is_open = cells.str.contains(OPEN_ORDER).fill_null(False)
    if not is_open.any() or not are_few(int(is_open.sum()), cells.count()):
        return cells
    others = parse_dates(cells.filter(~is_open), "ymd").values.drop_nulls().dt.date()
    if not are_few(int(is_open.sum()), len(others) + int(is_open.sum())):
        return cells
    rows, (first, last) = is_open.arg_true(), others.sort().gather([0, -1])
    orders = [preferred, "ymd"] if preferred else DATE_ORDERS
    readings = [parse_dates(cells.gather(rows), order).values for order in orders]
    spelled = zip(*(values.cast(pl.String).str.replace(r"\.0+\b", "") for values in readings), strict=True)
    placed = []
    for row, texts, *days in zip(rows, spelled, *(values.dt.date() for values in readings), strict=True):
        away = {text: max(first - day, day - last).days for text, day in zip(texts, days, strict=True) if day}
        choices = ([text for text in away if away[text] <= reach] for reach in (0, _YEAR, np.inf))
        best = next(filter(None, choices), [cells[row]])
        placed.append(best[0] if len(best) == 1 else None)
    return cells.clone().scatter(rows, pl.Series(placed, dtype=pl.String))


def _moments(values: pl.Series) -> np.ndarray:
    return values.drop_nulls().dt.epoch("ms").to_numpy().astype("datetime64[ms]")


def _irregular_share(moments: np.ndarray) -> float:
    """The share of steps that differ from the commonest. Calendar months count as equal."""
    if len(moments) < 3:
        return 1.0
    months = moments.astype("datetime64[M]")
    is_monthly = len(np.unique(moments - months)) == 1
    _, counts = np.unique(np.diff(months if is_monthly else moments), return_counts=True)
    return float(1 - counts.max() / counts.sum())
