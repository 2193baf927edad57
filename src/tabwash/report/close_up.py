"""The readings around one finding, with what was expected in their place."""

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.clock import Series
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.sampling import thinned
from tabwash.report.axes import extent
from tabwash.report.figures import Figure, clipped, of_series
from tabwash.report.svg import BOTTOM, TOP, Canvas

WIDTH, HEIGHT = 760, 190
# Readings on either side: at least so many, or twice as many as the finding has.
AROUND = 36
# With no more readings than this, each is a dot.
DOTTED = 160
MOST_POINTS = 1_500


def times_of(series: Series, stamps: pl.Series | None, part: slice = slice(None)) -> np.ndarray:
    """What a chart has across: the wall clock, which may not run back, or else the time column's numbers."""
    if series.wall is None and stamps is not None:
        return stamps[series.rows[part]].cast(pl.Float64).to_numpy()
    return np.maximum.accumulate((series.seconds if series.wall is None else series.wall)[part])


def close_up(
    column: pl.Series, codes: np.ndarray, stamps: pl.Series, series: Series, found: Finding, at: np.ndarray
) -> Figure:
    """`at` holds the position in the series of each of the finding's rows, or -1. `codes` are rows to leave out."""
    first, last = int(at[at >= 0].min()), int(at.max())
    reach = max(AROUND, 2 * (last - first))
    part = slice(max(0, first - reach), last + reach + 1)
    rows, own = series.rows[part], at[at >= 0] - part.start
    values = np.where(np.isin(rows, codes), np.nan, column[rows].cast(pl.Float64, strict=False).to_numpy())
    is_own = found.column == column.name
    expected = _expected(found)[at >= 0] if is_own else np.full(len(own), np.nan)
    title = of_series(clipped(column.name, 80), series.key)
    canvas = Canvas(WIDTH, HEIGHT, title)
    # A wild value is drawn at the edge, so that the course of its neighbours can still be seen.
    low, high = _span(np.concatenate([np.delete(values, own), expected]), values[own])
    y, times = canvas.y_axis(low, high), times_of(series, stamps, part)
    x = canvas.x_axis(times[0], times[-1], dated=series.wall is not None).pixels(times)
    legend: dict[str, str] = {"c0": msg("as read")}
    if len(own) > 1 or not is_own or np.isnan(values[own]).all():
        canvas.boxes(x[own].min() - 3, x[own].max() + 3, TOP, HEIGHT - BOTTOM, "shade")
    canvas.line(x, values, "c0", y)
    if len(rows) <= DOTTED:
        canvas.dots(x, y.pixels(values), "c0")
    if (is_own or found.column is None) and not np.isnan(values[own]).all():
        canvas.dots(x[own], y.pixels(values[own]), "flag" if len(own) < AROUND else "flag small")
        legend["flag"] = msg("flagged")
    if not np.isnan(expected).all():
        canvas.dots(x[own], y.pixels(expected), "fill big" if len(own) < AROUND else "fill")
        legend["fill"] = msg("expected")
    is_cut = bool((values[own] < low).any() or (values[own] > high).any())
    if len(own) == 1 and not np.isnan(value := float(values[own[0]])):
        _name_dot(canvas, float(x[own[0]]), float(y.pixels(value)), value)
    caption = msg("What lies beyond the axis is drawn at its edge.") if is_cut else ""
    return Figure(title, caption, canvas, legend=legend, wide=True)


def among_others(table: pl.DataFrame, name: str, against: str, found: Finding) -> Figure:
    """A scatter plot of two columns, on which the finding stands apart."""
    part = table.select(against, name).cast(pl.Float64, strict=False)
    across, up = thinned(part, MOST_POINTS).to_numpy().T
    own_across, own_up = part[found.rows[:MOST_POINTS]].to_numpy().T
    expected = _expected(found)[:MOST_POINTS] if found.column == name else np.full(len(own_up), np.nan)
    title = msg("{column} against {other}", column=clipped(name, 60), other=clipped(against, 60))
    canvas = Canvas(WIDTH * 2 // 3, HEIGHT, title)
    y, x = canvas.y_axis(*_span(np.append(up, expected), own_up)), canvas.x_axis(*_span(across, own_across))
    canvas.dots(x.pixels(across), y.pixels(up), "plain", most=500)
    canvas.dots(x.pixels(own_across), y.pixels(own_up), "flag")
    canvas.dots(x.pixels(own_across), y.pixels(expected), "fill big")
    if len(own_up) == 1 and np.isfinite(own_up[0] + own_across[0]):
        _name_dot(canvas, float(x.pixels(own_across[0])), float(y.pixels(own_up[0])), float(own_up[0]))
    legend: dict[str, str] = {"plain": msg("other rows"), "flag": msg("flagged"), "fill": msg("expected")}
    return Figure(title, chart=canvas, legend=dict(list(legend.items())[: 2 if np.isnan(expected).all() else 3]))


def _name_dot(canvas: Canvas, x: float, y: float, value: float) -> None:
    is_right = x > 0.8 * canvas.width
    canvas.text(x + (-12 if is_right else 12), y + 4, text.number(value), "end" if is_right else "start", "named")


def _expected(found: Finding) -> np.ndarray:
    texts = [found.expected] * len(found.rows) if found.replacements is None else found.replacements.tolist()
    return pl.Series([str(one) for one in texts]).cast(pl.Float64, strict=False).to_numpy()


def _span(others: np.ndarray, own: np.ndarray) -> tuple[float, float]:
    own = own[np.isfinite(own)]
    low, high = extent(others if np.isfinite(others).any() else own)
    # The shape of a run tells what went wrong, so it gets more room than a lone value.
    room = (2 if len(own) < 2 else 8) * (high - low) or np.inf
    return max(float(own.min(initial=low)), low - room), min(float(own.max(initial=high)), high + room)
