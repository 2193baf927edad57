"""A chart for each column: its course in time, or its histogram and box plot, with findings and fills marked."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.core.findings import Finding
from tabwash.core.messages import msg, plural
from tabwash.core.sampling import stride, thinned
from tabwash.core.table import label_counts
from tabwash.report.axes import Axis, extent, finite
from tabwash.report.close_up import times_of
from tabwash.report.column_story import ColumnStory, is_stretch, rows_in, to_draw
from tabwash.report.figures import WIDE, Bar, Figure, clipped, of_series, shown
from tabwash.report.scene import Scene
from tabwash.report.svg import BOTTOM, TOP, Canvas

# At most 30 kB each, which keeps the page under 5 MB. Columns with findings or changes come first.
MOST_TIME_PLOTS = 60
MOST_CHARTS = 120
MOST_SERIES = 12
MOST_LABELS = 8
# Flags and short ratings read better as counts than as a histogram.
FEW_VALUES = 5
SMALL = 330
MOST_BINNED = 100_000


def anchor(scene: Scene, name: str, series: int = -1) -> str:
    """The id of a column's chart, or of one series' in it."""
    return f"chart-{scene.table.get_column_index(name)}" + (f"-{series}" if series >= 0 else "")


def column_figures(scene: Scene, stories: list[ColumnStory]) -> tuple[list[Figure], list[str]]:
    """The charts, in the table's order, and what was left out."""
    drawn = [story for story in stories if story.kind in ("number", "category") and story.name not in scene.time]
    series = scene.series if scene.reading.profile.is_log else []
    timed = bool(series) and scene.table.height >= 10 * len(series)
    ranked = sorted(drawn, key=lambda story: (not story.findings, not story.changes.height))
    chosen = ranked[: MOST_TIME_PLOTS if timed else MOST_CHARTS]
    per_column = min(MOST_SERIES, MOST_TIME_PLOTS // max(1, sum(story.kind == "number" for story in chosen)))
    of_rows = [found for found in to_draw(scene.outcome) if found.column is None]
    odd, figures, across = rows_in(of_rows), [], cache(partial(_across, scene))
    for story in (story for story in drawn if story in chosen):
        title = clipped(story.name, 80) + (f" ({unit})" if (unit := scene.reading.units.get(story.name)) else "")
        if story.kind == "number" and timed:
            figures += _time_plots(scene, story, title, across, per_column, of_rows)
        else:
            figures.append(replace(spread_figure(story, title, odd), anchor=anchor(scene, story.name)))
    more = len(drawn) - len(chosen)
    left_out: list[str] = [plural("{n:,} more column", "{n:,} more columns", more)] if more else []
    if timed and len(series) > per_column:
        left_out.append(
            msg("all but the {most} series with most findings, of {n:,} in each column", most=per_column, n=len(series))
        )
    return sorted(figures, key=lambda figure: not figure.wide), left_out


def spread_figure(story: ColumnStory, title: str, odd: np.ndarray) -> Figure:
    """The counts of its labels, or the histogram of its numbers. `odd` holds the rows flagged as a whole."""
    is_few = story.values.head(1_000).n_unique() <= FEW_VALUES and story.values.n_unique() <= FEW_VALUES
    return _labels(story, title) if story.kind == "category" or is_few else _distribution(story, title, odd)


def _facts(kind: str, values: pl.Series, filled: int, findings: int, beyond: int = 0) -> str:
    facts: list[str] = []
    if kind == "number" and values.count():
        numbers = values.cast(pl.Float64, strict=False)
        low, high = (clipped(text.cell(edge), 12) for edge in (numbers.min(), numbers.max()))
        facts.append(msg("{low} to {high}, median {median}", low=low, high=high, median=shown(numbers.median())))
    elif kind == "category":
        facts.append(text.count(values.drop_nulls().n_unique(), "label"))
    return text.clauses(
        *facts,
        text.count(values.null_count(), "gap") if values.has_nulls() else None,
        msg("{n:,} filled", n=filled) if filled else None,
        text.count(findings, "finding") if findings else None,
        msg("{n:,} beyond the axis, drawn at its edge", n=beyond) if beyond else None,
    )


def _labels(story: ColumnStory, title: str) -> Figure:
    labels = clock.label_text(story.values)
    counts = label_counts(labels.drop_nulls())
    doubted = set(labels.gather(story.flagged()).unique())
    meant = {found.expected for found in story.findings[:MOST_LABELS]}
    top = (
        counts.head(MOST_LABELS).rows()
        + counts.slice(MOST_LABELS).filter(pl.col("label").is_in((doubted | meant) - {None})).head(4).rows()
    )
    most = max((n for _, n in top), default=1)
    top = sorted(top, key=lambda pair: float(pair[0])) if story.values.dtype.is_numeric() else top
    bars = [Bar(clipped(label, 40), n / most, f"{n:,}", "flag" if label in doubted else "") for label, n in top]
    return Figure(title, _facts(story.kind, story.values, len(story.filled), len(story.findings)), bars=bars)


def _distribution(story: ColumnStory, title: str, odd: np.ndarray) -> Figure:
    values, fills = story.numbers(), story.written()[1]
    known = finite(values)
    low, high = extent(known)
    facts = _facts(story.kind, story.values, len(story.filled), len(story.findings), _beyond(known, low, high))
    if not len(known):
        return Figure(title, facts)
    edges = _bin_edges(known, low, high)
    canvas = Canvas(SMALL, 140, title)
    x = canvas.x_axis(edges[0], edges[-1])
    counts, added = (_counts(part, edges) for part in (known, fills))
    base, sides = canvas.height - BOTTOM - 24, x.pixels(edges)
    per_count = (base - TOP) / (counts + added).max()
    tops = base - np.maximum(counts * per_count, counts > 0)
    for bottom, top, style in ((np.full_like(tops, base), tops, "bar"), (tops, tops - added * per_count, "fill")):
        some = top < bottom
        canvas.boxes(sides[:-1][some], sides[1:][some] - 1, top[some], bottom[some], style)
    _box_plot(canvas, known, x, base + 12)
    for rows, style in ((odd, "odd"), (rows_in(story.findings), "flag")):
        canvas.dots(x.pixels(values[rows]), np.full(len(rows), base + 12.0), style)
    return Figure(title, facts, canvas)


def _counts(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of a long column, those of an even sample, since no bar shows more. What lies beyond counts at the ends."""
    every = stride(len(values), MOST_BINNED, odd=True)
    return every * np.histogram(np.clip(values[::every], edges[0], edges[-1]), edges)[0]


def _beyond(values: np.ndarray, low: float, high: float) -> int:
    return int(np.count_nonzero(values < low) + np.count_nonzero(values > high))


def _bin_edges(known: np.ndarray, low: float, high: float) -> np.ndarray:
    """Whole numbers get bins of a whole width, or every few bins would hold one value more."""
    if high - low < 2_000 and abs(low) < 1e12 and (known[:5_000] % 1 == 0).all():
        width = np.ceil((high - low + 1) / 36)
        return np.arange(low - 0.5, high + width, width)
    if not high - low > 1e-9 * abs(low):
        low, high = low - max(0.5, abs(low) * 0.1), high + max(0.5, abs(high) * 0.1)
    return np.linspace(low, high, min(36, 8 + int(len(known) ** 0.5)))


def _box_plot(canvas: Canvas, known: np.ndarray, axis: Axis, middle: int) -> None:
    known = thinned(known, 20_000, odd=True)
    first, median, third = np.quantile(known, [0.25, 0.5, 0.75])
    inside = known[(known >= first - 1.5 * (third - first)) & (known <= third + 1.5 * (third - first))]
    low, first, median, third, high = axis.pixels(np.array([inside.min(), first, median, third, inside.max()]))
    box = f"M{first:.1f} {middle - 5}H{third:.1f}v10H{first:.1f}zM{median:.1f} {middle - 5}v10"
    canvas.path(f"M{low:.1f} {middle}H{first:.1f}M{third:.1f} {middle}H{high:.1f}{box}", "box")


def _across(scene: Scene, number: int) -> tuple[Axis, np.ndarray]:
    """A series' time axis, and each reading's pixel on it."""
    one = scene.series[number]
    times = times_of(one, scene.stamps)
    axis = Axis.over(times[0], times[-1], 0, WIDE, one.wall is not None)
    return axis, axis.pixels(times)


def _time_plots(
    scene: Scene,
    story: ColumnStory,
    title: str,
    across: Callable[[int], tuple[Axis, np.ndarray]],
    most: int,
    of_rows: list[Finding],
) -> list[Figure]:
    values = story.numbers()
    series_of, position = scene.positions
    (written, fills), flagged = story.written(), story.flagged()
    stretches = rows_in([found for found in (*story.findings, *of_rows) if is_stretch(found)])
    odd = rows_in([found for found in of_rows if not is_stretch(found)])
    firsts = np.array([found.rows[0] for found in story.findings if len(found.rows)], dtype=np.intp)
    findings = np.bincount(series_of[firsts] + 1, minlength=len(scene.series) + 1)
    figures = []
    for number in np.sort(np.argsort(-findings[1:], kind="stable")[:most]).tolist():
        one = scene.series[number]
        name = of_series(title, one.key)
        canvas, own = Canvas(WIDE, 140, name), values[one.rows]
        low, high = extent(own)
        y, (time, x) = canvas.y_axis(low, high), across(number)
        canvas.x_axis(time.low, time.high, time.dated)
        shaded = np.zeros(WIDE + 2, dtype=bool)
        inside = np.zeros(len(own), dtype=bool)
        inside[position[stretches[series_of[stretches] == number]]] = True
        for start, stop in zip(*clock.stretches(inside), strict=True):
            shaded[max(0, int(x[start]) - 1) : int(x[stop - 1]) + 2] = True
        canvas.boxes(*clock.stretches(shaded), TOP, canvas.height - BOTTOM, "shade")
        canvas.line(x, own, "c0", y)
        for rows, heights, style in (
            (written, fills, "fill"),
            (odd, values[odd], "odd"),
            (flagged, values[flagged], "flag"),
        ):
            here = series_of[rows] == number
            canvas.dots(x[position[rows[here]]], y.pixels(heights[here]), style, most=400)
        filled = int((series_of[story.filled] == number).sum())
        as_read = story.values[one.rows] if one.key else story.values
        facts = _facts(story.kind, as_read, filled, int(findings[number + 1]), _beyond(own, low, high))
        figures.append(Figure(name, facts, canvas, wide=True, anchor=anchor(scene, story.name, number)))
    return figures
