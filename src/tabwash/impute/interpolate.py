from typing import Annotated, Literal

import numpy as np

from tabwash.base.imputer import Estimates
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.core.timeline import Spans, Timeline
from tabwash.impute import interpolation
from tabwash.impute.along import AlongSeries
from tabwash.numerics import angles

CURVES = {
    "linear": msg("the straight line between the readings on either side"),
    "nearest": msg("the reading nearest in time"),
    "cubic": msg("a cubic spline through the series"),
    "pchip": msg("a shape-preserving cubic through the series"),
    "polynomial": msg("a polynomial through the nearest readings"),
    "lagrange": msg("Lagrange's polynomial through the nearby readings"),
    "random": msg("one of the nearby readings, drawn at random"),
}


class Interpolate(AlongSeries):
    """Fill each gap from a curve through the readings around it, by elapsed time and within its series.

    The ends of a series are left, and a gap is filled whole or not at all. Without `time` the rows are taken
    as evenly spaced. A direction goes the short way round: between 350 and 10 lies 0.

    Parameters:
        method: linear, nearest, cubic (a spline), pchip (a cubic that never overshoots), polynomial, lagrange
            (in barycentric form), or random (a draw from the nearby readings).
        degree: For polynomial: its degree. It passes through that many readings and one more.
        k: For lagrange, the rows on each side of a cell that its polynomial passes through; for random, the
            readings on each side to draw from.
        reuse: For lagrange: whether fills count as readings for the gaps in later rows.
        clip: Whether to hold fills within the range of their series. Polynomials can swing far outside it.
        extrapolate: Whether to fill the ends too: by the curve itself, or level for linear and nearest.

    >>> Interpolate().fit_transform([10.0, None, None, 40.0, None]).ravel().tolist()
    [10.0, 20.0, 30.0, 40.0, nan]
    """

    method: Literal["linear", "nearest", "cubic", "pchip", "polynomial", "lagrange", "random"] = "linear"
    degree: Annotated[int, Within(1, 20)] = 2
    k: Annotated[int, Within(1, 50)] = 2
    reuse: bool = False
    clip: bool = True
    extrapolate: bool = False

    takes = frozenset({"number"})
    local = True

    def _estimate(self, table: Table) -> Estimates:
        estimates = {}
        for name, timeline, spans in self._gaps(table):
            values = table.values(name)[timeline.order]
            turn = table.quantity(name).turn
            fills = self._fills(angles.unwrapped(values, turn), timeline, spans)
            estimates[name] = np.full(table.height, np.nan)
            estimates[name][timeline.order[spans.cells]] = angles.wrapped(fills, turn, bool((values < 0).any()))
        return estimates

    def _fills(self, values: np.ndarray, timeline: Timeline, spans: Spans) -> np.ndarray:
        if self.method == "linear" or not len(spans.cells):
            return spans.line(values)
        if self.method == "nearest":
            return values[np.where(spans.share <= 0.5, spans.left, spans.right)]
        fills = []
        for part in np.split(np.arange(len(spans.cells)), np.flatnonzero(np.diff(spans.first)) + 1):
            gaps = spans.take(part)
            own = slice(gaps.first[0], gaps.last[0] + 1)
            curve = self._curve(timeline.elapsed[own], values[own], timeline.order[own], gaps)
            fills.append(np.clip(curve, np.nanmin(values[own]), np.nanmax(values[own])) if self.clip else curve)
        return np.concatenate(fills)

    def _curve(self, times: np.ndarray, values: np.ndarray, rows: np.ndarray, gaps: Spans) -> np.ndarray:
        """The fills of one series."""
        cells, known = gaps.cells - gaps.first, np.flatnonzero(~np.isnan(values))
        if self.method == "lagrange":
            # "Earlier" fills are those further up the file, also where it runs from newest to oldest.
            turn = np.argsort(rows[cells])
            flanks = np.column_stack([gaps.left, gaps.right])[turn] - gaps.first[0]
            fills = interpolation.windowed_lagrange(times, values, cells[turn], flanks, self.k, reuse=self.reuse)
            return fills[np.argsort(turn)]
        if self.method == "random":
            after = np.searchsorted(known, cells)
            drawn = self._rng().integers(np.maximum(after - self.k, 0), np.minimum(after + self.k, len(known)))
            return values[known[drawn]]
        points = interpolation.distinct(times[known], values[known])
        if self.method == "polynomial":
            return interpolation.local_polynomial(*points, times[cells], self.degree)
        return interpolation.spline(*points, times[cells], monotone=self.method == "pchip")

    def _reaches(self, has_before: np.ndarray, has_after: np.ndarray) -> np.ndarray:
        return has_before | has_after if self.extrapolate else has_before & has_after

    def _reason(self, name: str) -> str:
        return CURVES[self.method]
