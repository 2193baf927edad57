"""A table's series laid end to end, so that a thousand short ones cost no more than one long, and their gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwash.core.clock import Series, usual_step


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
    # The keys of the series that have a time, which come first.
    keys: Sequence[str]

    @classmethod
    def of(cls, series: Sequence[Series], height: int) -> "Timeline":
        timeless = np.ones(height, dtype=bool)
        for one in series:
            timeless[one.rows] = False
        rest = np.flatnonzero(timeless)
        sizes = np.concatenate([[0, *(len(one.rows) for one in series)], np.ones(len(rest), dtype=np.intp)])
        walls = [one.wall for one in series if one.wall is not None]
        return cls(
            order=_joined([*(one.rows for one in series), rest]),
            bounds=np.cumsum(sizes),
            elapsed=_joined([*(one.seconds for one in series), np.zeros(len(rest))]),
            wall=_joined([*walls, np.full(len(rest), np.nan)]) if walls else None,
            keys=[one.key for one in series],
        )

    @classmethod
    def even(cls, count: int, length: int) -> "Timeline":
        """So many evenly spaced series of one length."""
        elapsed = np.tile(np.arange(float(length)), count)
        return cls(np.arange(count * length), np.arange(count + 1) * length, elapsed, None, [""] * count)

    @property
    def rows(self) -> np.ndarray:
        """The rows that have a time, series by series, oldest first in each."""
        return self.order[: self.bounds[len(self.keys)]]

    @cached_property
    def owner(self) -> np.ndarray:
        """The series of each of `rows`."""
        return np.repeat(np.arange(len(self.keys), dtype=np.int32), np.diff(self.bounds[: len(self.keys) + 1]))

    @cached_property
    def local(self) -> np.ndarray:
        """For each of `rows`, the time since its series began, on the wall clock if there is one."""
        if self.wall is None:
            return self.elapsed[: len(self.rows)]
        # An hour that the clocks repeat in autumn stands still here.
        walls = np.split(self.wall[: len(self.rows)], self.bounds[1 : len(self.keys)])
        return np.concatenate([np.maximum.accumulate(wall - wall[0]) for wall in walls])

    def series_of(self, cells: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, cells, side="right") - 1

    @cached_property
    def step(self) -> float:
        """The usual time from one reading to the next; 1 if there is none."""
        return usual_step(np.diff(self.elapsed))[0]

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
        known = known if len(known) else np.array([-1])
        left = known.take(np.searchsorted(known, cells - before, side="right") - 1, mode="clip")
        right = known.take(np.searchsorted(known, cells + after), mode="clip")
        has_left, has_right = (first <= left) & (left <= cells - before), (cells + after <= right) & (right <= last)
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


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """One long series is not copied."""
    return parts[0] if len(parts) == 2 and not len(parts[1]) else np.concatenate(parts)


def interpolated(values: np.ndarray, timeline: Timeline | None = None, longest: int | None = None) -> np.ndarray:
    """A copy with straight lines across the gaps and level ends. A series without values becomes zeros.

    Without a timeline, the series run evenly along the last axis. With `longest`, only gaps of at most so many rows
    between two readings are filled.
    """
    filled = values.flatten()
    if (missing := np.isnan(filled)).any():
        timeline = timeline or Timeline.even(values.size // values.shape[-1], values.shape[-1])
        spans = timeline.spans(np.flatnonzero(~missing), np.flatnonzero(missing))
        if longest is not None:
            spans = spans.take(spans.closed & (spans.rows <= longest))
        filled[spans.cells] = np.nan_to_num(spans.line(filled))
    return filled.reshape(values.shape)
