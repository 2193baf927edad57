"""Exhibits as pieces of the page. Each has a bounded size, whatever it was handed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import exhibits, text
from tabwash.core.messages import Message, msg, plural
from tabwash.report.axes import extent, finite
from tabwash.report.svg import BOTTOM, TOP, Canvas

WIDE, NARROW = 1060, 500
MOST_ROWS, MOST_COLUMNS, MOST_BARS, MOST_LINES, MOST_TILES = 150, 14, 30, 8, 30
MOST_LETTERS = 240


@dataclass
class Grid:
    """A table of text."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    left_out: str = ""
    # For a heat map, each cell's value from -1 to 1.
    heat: list[list[float]] | None = None


@dataclass
class Bar:
    label: str
    # Of the longest bar.
    share: float
    amount: str
    style: str = ""


@dataclass
class Figure:
    title: str
    caption: str = ""
    chart: Canvas | None = None
    grid: Grid | None = None
    bars: list[Bar] = field(default_factory=list)
    # Labels by style.
    legend: dict[str, str] = field(default_factory=dict)
    wide: bool = False
    anchor: str = ""


def clipped(words: object, most: int = MOST_LETTERS) -> str:
    """A message is left to the template, which knows the language."""
    words = words if isinstance(words, Message) else str(words)
    return words if len(words) <= most or isinstance(words, Message) else words[: most - 1] + "…"


def of_series(title: str, key: str) -> str:
    return msg("{title}, {series}", title=title, series=clipped(key, 80)) if key else title


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.3g}" if 0 < abs(cell) < 1e-3 else text.about(cell)
    if isinstance(cell, bool):
        return msg("yes") if cell else msg("no")
    return "" if cell is None else clipped(cell)


def grid(table: pl.DataFrame | Mapping[str, Sequence[Any]], most_rows: int = MOST_ROWS) -> Grid:
    columns: Mapping[str, Any] = table.to_dict() if isinstance(table, pl.DataFrame) else table
    whole = list(columns.items())
    part = {name: list(cells[:most_rows]) for name, cells in whole[:MOST_COLUMNS]}
    more_rows, more_columns = max((len(cells) for _, cells in whole), default=0) - most_rows, len(whole) - len(part)
    left_out = [
        *[plural("{n:,} more row", "{n:,} more rows", more_rows)] * (more_rows > 0),
        *[plural("{n:,} more column", "{n:,} more columns", more_columns)] * (more_columns > 0),
    ]
    rows = [[shown(cell) for cell in row] for row in zip(*part.values(), strict=True)]
    numeric = [all(type(cell) in (int, float, type(None)) for cell in cells) for cells in part.values()]
    return Grid([clipped(name, 60) for name in part], rows, numeric, text.listing(left_out))


@singledispatch
def figure(exhibit: exhibits.Exhibit) -> Figure:
    return Figure(exhibit.title, exhibit.caption, wide=True)


@figure.register
def _table(exhibit: exhibits.TableExhibit) -> Figure:
    table = grid(exhibit.table)
    letters = sum(max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    return Figure(exhibit.title, exhibit.caption, grid=table, wide=letters > 50)


@figure.register
def _bars(exhibit: exhibits.BarsExhibit) -> Figure:
    values = {label: float(value) for label, value in list(exhibit.bars.items())[:MOST_BARS] if np.isfinite(value)}
    longest = max(map(abs, values.values()), default=0) or 1
    bars = [Bar(clipped(label, 40), abs(value) / longest, shown(value)) for label, value in values.items()]
    return Figure(exhibit.title, exhibit.caption, bars=bars)


@figure.register
def _lines(exhibit: exhibits.LinesExhibit) -> Figure:
    dated = exhibit.x.dtype.kind == "M"
    values = exhibit.x.astype("datetime64[ms]").astype(np.int64) / 1000 if dated else exhibit.x.astype(float)
    names = list(exhibit.lines)
    lines = {name: np.asarray(exhibit.lines[name], float) for name in names[:-1][: MOST_LINES - 1] + names[-1:]}
    if not (len(values) and lines):
        return Figure(exhibit.title, exhibit.caption)
    wide = dated or len(values) > 300
    canvas = Canvas(WIDE if wide else NARROW, 230, exhibit.title)
    y = canvas.y_axis(*extent(np.concatenate(list(lines.values()))))
    x = np.maximum.accumulate(canvas.x_axis(values.min(), values.max(), dated).pixels(values))
    legend = {f"c{place}": clipped(name, 40) for place, name in enumerate(lines, start=1)}
    if exhibit.band is not None:
        legend["c0"] = legend.pop(f"c{len(lines)}")
    for style, line in zip(legend, lines.values(), strict=True):
        if style == "c0" and exhibit.band is not None:
            _band(canvas, x, *(y.pixels(edge) for edge in exhibit.band))
        canvas.line(x, y.pixels(line), style)
    across = msg("Across: {x}.", x=exhibit.x_label) if exhibit.x_label and not dated else None
    return Figure(exhibit.title, text.sentences(exhibit.caption, across), canvas, legend=legend, wide=wide)


def _band(canvas: Canvas, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    starts = np.flatnonzero(np.diff(x.astype(np.int64) // 2, prepend=-1))
    top, bottom = np.fmin.reduceat(high, starts), np.fmax.reduceat(low, starts)
    known = ~np.isnan(top + bottom)
    canvas.boxes(x[starts][known], np.append(x[starts[1:]], x[-1])[known], top[known], bottom[known], "band")


@figure.register
def _histogram(exhibit: exhibits.HistogramExhibit) -> Figure:
    values = finite(exhibit.values)
    rules = {label: at for label, at in exhibit.rules.items() if np.isfinite(at)}
    low, high = extent(values)
    canvas = Canvas(NARROW, 170, exhibit.title)
    x = canvas.x_axis(min([low, *rules.values()]), max([high, *(at + abs(at) * 0.1 for at in rules.values())]))
    counts, edges = np.histogram(np.clip(values, x.low, x.high), 60, (x.low, x.high))
    base, sides, some = canvas.height - BOTTOM, x.pixels(edges), counts > 0
    # Square roots, or the few rows past a threshold would not show beside the rest.
    heights = np.maximum(2, np.sqrt(counts / max(1, counts.max())) * (base - TOP - 12))
    canvas.boxes(sides[:-1][some], sides[1:][some] - 1, (base - heights)[some], base, "bar")
    for label, at in rules.items():
        place = float(x.pixels(at))
        canvas.path(f"M{place:.1f} {TOP}V{base}", "rule")
        side = -1 if place > NARROW * 0.7 else 1
        canvas.text(
            place + 5 * side,
            TOP + 8,
            msg("{rule} {value}", rule=label, value=shown(float(at))),
            "end" if side < 0 else "start",
        )
    return Figure(exhibit.title, text.sentences(exhibit.caption, msg("Heights are square roots of counts.")), canvas)


@figure.register
def _scatter(exhibit: exhibits.ScatterExhibit) -> Figure:
    canvas = Canvas(NARROW, 320, exhibit.title)
    y = canvas.y_axis(*extent(exhibit.y)).pixels(exhibit.y)
    x = canvas.x_axis(*extent(exhibit.x)).pixels(exhibit.x)
    marked = np.zeros(len(x), dtype=bool) if exhibit.marked is None else exhibit.marked.astype(bool)
    canvas.dots(x[~marked], y[~marked], "plain", most=2500)
    canvas.dots(x[marked], y[marked], "flag")
    is_named = exhibit.x_label and exhibit.y_label
    names = msg("Across: {x}. Up: {y}.", x=exhibit.x_label, y=exhibit.y_label) if is_named else None
    legend: dict[str, str] = {"flag": msg("flagged")} if marked.any() else {}
    return Figure(exhibit.title, text.sentences(exhibit.caption, names), canvas, legend=legend)


@figure.register
def _heat(exhibit: exhibits.HeatExhibit) -> Figure:
    labels = [clipped(label, 24) for label in exhibit.labels[:MOST_TILES]]
    heat = np.nan_to_num(matrix := exhibit.matrix[: len(labels), : len(labels)]).clip(-1, 1).tolist()
    cells = [[f"{value:.2f}" if np.isfinite(value) else "" for value in row] for row in matrix.tolist()]
    rows = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    more = len(exhibit.labels) - len(labels)
    left_out = plural("{n:,} more column", "{n:,} more columns", more) if more else ""
    table = Grid(["", *labels], rows, [False, *[True] * len(labels)], left_out, [[0, *row] for row in heat])
    return Figure(exhibit.title, exhibit.caption, grid=table, wide=len(labels) > 8)
