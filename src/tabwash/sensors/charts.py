"""The report's view of a fusion: the fused series in its band, and each sensor's weight."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tabwash.core.exhibits import BarsExhibit, Exhibit, LinesExhibit
from tabwash.core.messages import msg
from tabwash.core.table import Table

# More series or lines than this would bury the rest of the report, or each other.
MOST_SERIES, MOST_LINES = 4, 8
CLOSE_UP = 100


def lines(
    table: Table,
    title: str,
    columns: Mapping[str, np.ndarray],
    caption: str,
    band: tuple[np.ndarray, np.ndarray] | None = None,
    part: slice = slice(None),
) -> list[Exhibit]:
    """A chart for each of the first series. The band belongs to the last column."""
    charts: list[Exhibit] = []
    for series in table.series[:MOST_SERIES]:
        rows, stamps = series.rows[part], table.stamps
        if stamps is not None and stamps.dtype == pl.Datetime:
            stamps = stamps.dt.replace_time_zone(None)
        charts.append(
            LinesExhibit(
                msg("{title}: {group}", title=title, group=series.key) if series.key else title,
                rows if stamps is None else stamps[rows].to_numpy(),
                {name: columns[name][rows] for name in list(columns)[-MOST_LINES:]},
                ", ".join(table.time) or msg("row"),
                None if band is None else (band[0][rows], band[1][rows]),
                caption=caption,
            )
        )
    return charts


def close_up(table: Table, columns: Mapping[str, np.ndarray], band: tuple[np.ndarray, np.ndarray]) -> list[Exhibit]:
    """The end of a long series, where the band is wide enough to see."""
    if not table.series or len(table.series[0].rows) < 4 * CLOSE_UP:
        return []
    return lines(
        table, msg("Close up"), columns, msg("The last {n} readings.", n=CLOSE_UP), band, slice(-CLOSE_UP, None)
    )[:1]


def shares(title: str, sensors: list[str], weights: np.ndarray, caption: str) -> Exhibit:
    """Bars that add up to 1, from a weight per sensor or per row and sensor."""
    totals = np.nansum(np.atleast_2d(weights), axis=0)
    return BarsExhibit(title, dict(zip(sensors, (totals / (totals.sum() or 1)).tolist(), strict=True)), caption=caption)


def by_sensor(table: Table, matrix: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(table.columns, matrix.T, strict=True))
