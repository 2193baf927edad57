"""Each series' periods, one after the other, and the values that a column takes at their labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core.clock import usual_step
from tabwash.numerics.asof import bracket, median_step
from tabwash.rows.resampling.axis import Axis
from tabwash.rows.resampling.periods import Periods

# A grid is finer than a series whose step is this many periods. Months differ by a tenth, and are not finer.
FINER = 1.2
# Fewer readings show no schedule of their own.
LEAST_READINGS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """Every series gets the periods from its first reading to its last."""

    axis: Axis
    periods: Periods
    label_right: bool

    @cached_property
    def _ends(self) -> np.ndarray:
        """(series, 2): the numbers of the first and the last period."""
        rows = np.array([series.rows[[0, -1]] for series in self.axis.table.series], dtype=np.intp).reshape(-1, 2)
        return self.periods.containing(self.axis.ticks[rows])

    @cached_property
    def sizes(self) -> list[int]:
        return [int(last) - int(first) + 1 for first, last in self._ends]

    @property
    def rows(self) -> np.ndarray:
        """The input's rows, series by series in time order."""
        return self.axis.table.timeline.rows

    @cached_property
    def _shifts(self) -> np.ndarray:
        """By series, a period's number less its place in the grid."""
        return self._ends[:, 0].astype(np.int64) - np.cumsum([0, *self.sizes])[:-1]

    @cached_property
    def places(self) -> np.ndarray:
        """The place in the grid of each of `rows`."""
        shifts = self._shifts[self.axis.table.timeline.owner]
        return self.periods.containing(self.axis.ticks[self.rows]).astype(np.int64) - shifts

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.arange(sum(self.sizes)) + np.repeat(self._shifts, self.sizes)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.periods.turn(self._numbers + self.label_right)

    @cached_property
    def leaders(self) -> np.ndarray:
        """For each period, the first row of its series."""
        return np.repeat([series.rows[0] for series in self.axis.table.series], self.sizes).astype(np.intp)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return self.periods.turn(self._numbers + 1) - self.periods.turn(self._numbers)

    @cached_property
    def is_finer(self) -> np.ndarray:
        """For each period, whether its series is on the way up."""
        ticks = self.axis.ticks
        finer = [FINER * np.median(self._lengths[part]) < median_step(ticks[rows]) for rows, part in self._parts()]
        return np.repeat(finer, self.sizes).astype(bool)

    def coverage(self, counted: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """The share of each period's expected readings that the `counted` input rows make up.

        A column that is `known` on a slower schedule than its series' is expected to keep that one.
        """
        known = counted if known is None else known
        steps = [_step(self.axis.ticks, rows, rows[known[rows]]) for rows, _ in self._parts()]
        counts = np.bincount(self.places[counted[self.rows]], minlength=len(self.labels))
        return np.minimum(counts / np.maximum(np.round(self._lengths / np.repeat(steps, self.sizes)), 1), 1)

    def sample(self, column: pl.Series, method: str, max_gap: float, turn: float | None = None) -> pl.Series:
        """An input column at the labels. With a full `turn`, lines between angles take the short way round."""
        known = column.is_not_null().to_numpy()
        parts = ((rows[known[rows]], part) for rows, part in self._parts())
        return self._sample(column, self.axis.ticks, parts, method, max_gap, turn)

    def bridge(self, column: pl.Series, method: str, max_gap: float, turn: float | None = None) -> pl.Series:
        """A column of the grid itself, with its empty periods filled from the others."""
        known = column.is_not_null().to_numpy()
        parts = ((part.start + np.flatnonzero(known[part]), part) for _, part in self._parts())
        return self._sample(column, self.labels, parts, method, max_gap, turn)

    def _sample(
        self,
        column: pl.Series,
        ticks: np.ndarray,
        parts: Iterator[tuple[np.ndarray, slice]],
        method: str,
        max_gap: float,
        turn: float | None,
    ) -> pl.Series:
        found = np.full(len(self.labels), np.nan if method == "linear" else -1)
        values = column.cast(pl.Float64).to_numpy() if method == "linear" else np.empty(0)
        for rows, part in parts:
            if not len(rows):
                continue
            around = bracket(ticks[rows], self.labels[part], max_gap)
            if method == "linear":
                found[part] = around.linear(np.unwrap(values[rows], period=turn) if turn else values[rows])
            else:
                found[part] = np.append(rows, -1)[around.source(method)]
        if method == "linear":
            return pl.Series(column.name, found, nan_to_null=True)
        return column.gather(pl.Series(found).replace(-1, None))

    def _parts(self) -> Iterator[tuple[np.ndarray, slice]]:
        """Each series' input rows and its stretch of the grid."""
        start = 0
        for series, size in zip(self.axis.table.series, self.sizes, strict=True):
            yield series.rows, slice(start, start + size)
            start += size


def _step(ticks: np.ndarray, rows: np.ndarray, own_rows: np.ndarray) -> float:
    if LEAST_READINGS <= len(own_rows) < len(rows):
        step, is_regular = usual_step(np.diff(ticks[own_rows]))
        if is_regular:
            return step
    steps = np.diff(ticks[rows])
    return usual_step(steps)[0] if steps.any() else np.inf
