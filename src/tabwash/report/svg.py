"""A small SVG canvas. Shapes stretch with the page and text does not, so a chart is legible at any width."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabwash.report.axes import Axis

TOP, BOTTOM = 10, 22
# The style sheet hides a label of class wN in a chart that is narrower than N.
WIDTHS = (240, 320, 420, 560, 720, 900, 1200)


class Label(NamedTuple):
    # A share of the width, or pixels from the left edge.
    x: str
    y: int
    words: str
    anchor: str
    style: str


@dataclass
class Canvas:
    """The template draws it, and the style sheet gives the colours."""

    width: int
    height: int
    title: str
    has_y_axis: bool = False
    # Style and steps.
    paths: list[tuple[str, str]] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def x_axis(self, low: float, high: float, dated: bool = False) -> Axis:
        axis = Axis.over(low, high, 0, self.width, dated)
        base = self.height - BOTTOM
        ticks = axis.ticks(self.width // (85 if dated else 62))
        marks = "".join(f"M{axis.pixels(value):.1f} {base}v4" for value, _ in ticks)
        self.path(f"M0 {base}H{self.width}{marks}", "axis")
        apart = float(axis.pixels(ticks[1][0]) - axis.pixels(ticks[0][0])) / self.width if len(ticks) > 1 else 1.0
        needed = (7 * max((len(label) for _, label in ticks), default=0) + 10) / max(apart, 1e-3)
        for at, (value, label) in enumerate(ticks):
            # In a narrow chart every second label goes, and then every second of the rest.
            least = needed if at % 2 else needed / 2 if at % 4 else 0
            style = next((f"w{width}" for width in WIDTHS if width >= least), "w1200") if least else ""
            share = float(axis.pixels(value)) / self.width
            anchor = "end" if share > 0.97 else "start" if share < 0.03 and not self.has_y_axis else "middle"
            self.text(share * self.width, base + 16, label, anchor, style)
        return axis

    def y_axis(self, low: float, high: float) -> Axis:
        self.has_y_axis = True
        axis = Axis.over(low, high, self.height - BOTTOM - 4, TOP)
        ticks = axis.ticks(max(4, self.height // 30))
        self.path("".join(f"M0 {axis.pixels(value):.1f}H{self.width}" for value, _ in ticks), "grid")
        self.labels += [Label("-6", round(float(axis.pixels(value))) + 4, label, "end", "") for value, label in ticks]
        return axis

    def path(self, steps: str, style: str) -> None:
        if steps:
            self.paths.append((style, steps))

    def text(self, x: float, y: float, words: str, anchor: str = "start", style: str = "") -> None:
        self.labels.append(Label(f"{x / self.width:.1%}", round(y), words, anchor, style))

    def boxes(self, left: object, right: object, top: object, bottom: object, style: str) -> None:
        sides = np.column_stack(np.broadcast_arrays(left, right, top, bottom))  # type: ignore[arg-type]
        self.path("".join(f"M{a:.1f} {c:.1f}H{b:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in sides.tolist()), style)

    def dots(self, x: np.ndarray, y: np.ndarray, style: str, most: int = 600) -> None:
        """One dot for each spot that has points, so that a million cost no more than a screenful."""
        known = np.isfinite(x) & np.isfinite(y)
        x, y, grain = x[known], y[known], 1
        while len(x) > most:
            spots = np.unique((x // grain) * 10_000 + y // grain, return_index=True)[1]
            x, y, grain = x[spots], y[spots], grain + 1 + grain // 2
        self.path("M%.1f %.0fh0" * len(x) % tuple(np.column_stack([x, y]).ravel().tolist()), f"dot {style}")

    def line(self, x: np.ndarray, y: np.ndarray, style: str, axis: Axis | None = None) -> None:
        """A line through pixels with ascending x, broken at gaps. Of a long one, each pixel's extremes are kept.

        With an `axis`, y holds values, and only those that are drawn become pixels.
        """
        if len(x) > 2 * self.width:
            starts = np.unique(np.searchsorted(x, np.arange(np.floor(x[0]), x[-1] + 1e-9)))
            starts = starts[starts < len(x)]
            ends = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
            ends[1::2] = ends[1::2, ::-1]
            x, y = np.floor(x[starts]).repeat(2), ends.ravel()
        y = y if axis is None else axis.pixels(y)
        known, steps = ~np.isnan(y), np.diff(x, prepend=x[:1])
        silence = max(6.0, 8 * float(np.median(steps[steps > 0]))) if steps.any() else np.inf
        joined = np.concatenate([[False], known[:-1]]) & (steps < silence)
        heights = y[known].round(int(len(x) < self.width))
        points = zip(x[known].round(1).tolist(), heights.tolist(), joined[known].tolist(), strict=True)
        self.path("".join(f"L{a:g} {b:g}" if on else f"M{a:g} {b:g}h0" for a, b, on in points), f"line {style}")
