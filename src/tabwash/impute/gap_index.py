"""Gaps in series: the known readings on either side of a cell, and what lies around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwash.core.clock import Series


@dataclass(frozen=True, eq=False)
class Timeline:
    """All series laid end to end, oldest first in each. A row without a time is a series of its own."""

    # The table's row at each position.
    order: np.ndarray
    # Where each series starts, and last where they all end.
    bounds: np.ndarray
    # Time since the series began, in its own unit.
    elapsed: np.ndarray
    # Seconds since 1970 on the local clock, if the times are dates.
    wall: np.ndarray | None

    @classmethod
    def of(cls, series: Sequence[Series], height: int) -> "Timeline":
        timeless = np.ones(height, dtype=bool)
        for one in series:
            timeless[one.rows] = False
        rest = np.flatnonzero(timeless)
        sizes = np.concatenate([[0, *(len(one.rows) for one in series)], np.ones(len(rest), dtype=np.intp)])
        walls = [one.wall for one in series if one.wall is not None]
        return cls(
            order=np.concatenate([*(one.rows for one in series), rest]),
            bounds=np.cumsum(sizes),
            elapsed=np.concatenate([*(one.seconds for one in series), np.zeros(len(rest))]),
            wall=np.concatenate([*walls, np.full(len(rest), np.nan)]) if walls else None,
        )

    def series_of(self, cells: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, cells, side="right") - 1

    def usual_step(self) -> float:
        steps = np.diff(self.elapsed)
        steps = steps[steps > 0]
        return float(np.median(steps[:: len(steps) // 10_000 | 1])) if len(steps) else 1.0

    @cached_property
    def clock(self) -> np.ndarray:
        """A time that rises across all series, to search in."""
        lengths = self.elapsed[self.bounds[1:] - 1]
        return self.elapsed + np.repeat(np.cumsum(lengths) - lengths, np.diff(self.bounds))

    def spans(
        self, known: np.ndarray, cells: np.ndarray, before: np.ndarray | int = 1, after: np.ndarray | int = 1
    ) -> "Spans":
        """For each cell, the nearest `known` positions of its series at least so many rows before and after."""
        series = self.series_of(cells)
        first, last = self.bounds[series], self.bounds[series + 1] - 1
        fenced = np.concatenate([[-1], known, [len(self.order)]])
        left = fenced[np.searchsorted(known, cells - before, side="right")]
        right = fenced[np.searchsorted(known, cells + after) + 1]
        has_left, has_right = left >= first, right <= last
        # A side without a reading borrows the other's, so that every position is valid.
        left = np.where(has_left, left, np.where(has_right, right, cells))
        right = np.where(has_right, right, left)
        since = np.where(has_left, self.elapsed[cells] - self.elapsed[left], np.inf)
        until = np.where(has_right, self.elapsed[right] - self.elapsed[cells], np.inf)
        return Spans(cells, left, right, first, last, since, until)


@dataclass(frozen=True, eq=False)
class Spans:
    """Cells, each with the readings that flank it and the ends of its series, all as positions on a timeline."""

    cells: np.ndarray
    left: np.ndarray
    right: np.ndarray
    first: np.ndarray
    last: np.ndarray
    # The time from the left reading and to the right one; infinite where there is none.
    since: np.ndarray
    until: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Spans":
        parts = (self.cells, self.left, self.right, self.first, self.last, self.since, self.until)
        return Spans(*(part[chosen] for part in parts))

    @cached_property
    def closed(self) -> np.ndarray:
        """Whether there is a reading on both sides."""
        return np.isfinite(self.since + self.until)

    @cached_property
    def anchored(self) -> np.ndarray:
        """Whether there is a reading on any side."""
        return np.isfinite(np.minimum(self.since, self.until))

    @property
    def rows(self) -> np.ndarray:
        """How many rows each cell's gap has."""
        start = np.where(np.isfinite(self.since), self.left + 1, self.first)
        return np.where(np.isfinite(self.until), self.right, self.last + 1) - start

    @cached_property
    def share(self) -> np.ndarray:
        """The right reading's weight on the straight line: how far across its gap the cell lies."""
        whole = self.since + self.until
        tied = np.where(self.closed, 0.5, np.isinf(self.since))
        return np.divide(self.since, whole, out=tied, where=self.closed & (whole > 0))

    @cached_property
    def remoteness(self) -> np.ndarray:
        """The variance at the cell of a random walk that is tied to the readings, in units of time."""
        with np.errstate(divide="ignore"):
            return 1 / (1 / self.since + 1 / self.until)

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The straight line at each cell, from rows of values for the two sides."""
        return left + (right - left) * self.share.reshape(-1, *[1] * (left.ndim - 1))

    def line(self, values: np.ndarray) -> np.ndarray:
        return self.between(values[self.left], values[self.right])

    def smooth_lines(self, sums: Sequence[np.ndarray], window: int) -> np.ndarray:
        """(series, cells): the line between the means of so many rows on each side, from running totals."""
        stop = self.left + 1
        start, end = np.maximum(stop - window, self.first), np.minimum(self.right + window, self.last + 1)
        to_left, to_right = (1 - self.share) / (stop - start), self.share / (end - self.right)
        lines = [(one[stop] - one[start]) * to_left + (one[end] - one[self.right]) * to_right for one in sums]
        return np.reshape(lines, (len(sums), len(self.cells)))


def interpolated(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """A copy with straight lines across the gaps and level ends. A series without values becomes zeros."""
    missing = np.isnan(values)
    filled = values.copy()
    filled[missing] = np.nan_to_num(timeline.spans(np.flatnonzero(~missing), np.flatnonzero(missing)).line(values))
    return filled
