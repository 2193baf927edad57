"""A column's known readings along the timeline, with their windows and lags."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwash.core.clock import usual_step
from tabwash.core.sampling import stride
from tabwash.core.timeline import Timeline

# Floats in one batch of windows: 4 MB.
BATCH_FLOATS = 500_000
# Readings that are enough for quantiles: in all, and of each series.
SAMPLE, LEAST_SAMPLE = 20_000, 150
# Ten years, in seconds.
LONGEST_LAG = 3.2e8


@dataclass(frozen=True, eq=False)
class Track:
    """The known readings of one column, each series oldest first."""

    values: np.ndarray
    rows: np.ndarray
    # Since the series began: on the wall clock where the time is a date, else in the time's own unit.
    seconds: np.ndarray
    # Each reading's series, and the position where each series starts, with the end as the last.
    owner: np.ndarray
    edges: np.ndarray

    def gather(self, values: np.ndarray, at: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The values at (readings, places), with NaN outside each reading's series."""
        owner = self.owner[at, None]
        inside = (places >= self.edges[owner]) & (places < self.edges[owner + 1])
        return np.where(inside, values.take(places, mode="clip"), np.nan)

    @cached_property
    def pace(self) -> float:
        """The usual time from one known reading to the next."""
        at = np.arange(1, len(self.seconds), stride(len(self.seconds), 2000))
        return usual_step(self.seconds[at] - self.seconds[at - 1])[0]

    @cached_property
    def span(self) -> float:
        return float(self.seconds.max(initial=0))

    @cached_property
    def _clock(self) -> np.ndarray:
        """Rises through all series, with more than any lag between two."""
        return self.seconds + self.owner * (self.span + LONGEST_LAG)

    def lagged(self, values: np.ndarray | None, at: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """(readings, lags): the values so many seconds from each reading in its series; NaN where none was taken.

        Without values, the positions of those readings.
        """
        clock, slack = self._clock, self.pace / 2
        wanted = clock[at] + lags[:, None]
        # Searching only the stretch in question keeps it in the cache.
        first, last = np.searchsorted(clock, [wanted.min(initial=np.inf) - slack, wanted.max(initial=0) + slack])
        found = (first + np.searchsorted(clock[first:last], wanted - slack, side="right")).clip(max=len(clock) - 1)
        return np.where(np.abs(clock[found] - wanted) <= slack, found if values is None else values[found], np.nan).T

    def steps(self) -> np.ndarray:
        """Each reading less the one before; NaN for a series' first."""
        steps = np.diff(self.values, prepend=np.nan)
        steps[self.edges[self.edges < len(steps)]] = np.nan
        return steps

    def bumps(self) -> np.ndarray:
        """Each reading less the mean of its two neighbours; NaN at a series' ends."""
        return np.diff(self.steps(), append=np.nan) / -2

    def map_windows(self, summary: Callable[[np.ndarray], np.ndarray], before: int, after: int) -> np.ndarray:
        """A summary of the window around every reading. Windows are padded with NaN at a series' ends."""
        longest = int(np.diff(self.edges).max(initial=1))
        offsets = np.arange(-min(before, longest), min(after, longest) + 1)
        batches = np.array_split(np.arange(len(self.values)), 1 + len(self.values) * len(offsets) // BATCH_FLOATS)
        return np.concatenate([summary(self.gather(self.values, at, at[:, None] + offsets)) for at in batches], axis=-1)

    def scatter(self, values: np.ndarray, height: int) -> np.ndarray:
        """Values per reading as values per row of the table, with NaN for the other rows."""
        by_row = np.full((*values.shape[:-1], height), np.nan)
        by_row[..., self.rows] = values
        return by_row


def track_of(timeline: Timeline, column: np.ndarray) -> Track:
    values = column[timeline.rows]
    known = slice(None) if not (gaps := np.isnan(values)).any() else np.flatnonzero(~gaps)
    owner = timeline.owner[known]
    edges = np.searchsorted(owner, np.arange(len(timeline.keys) + 1, dtype=owner.dtype))
    return Track(values[known], timeline.rows[known], timeline.local[known], owner, edges)


def quantiles_by(owner: np.ndarray, values: np.ndarray, count: int, shares: list[float]) -> np.ndarray:
    """(shares, series): the lower quantiles of each series' known values, from a sample where there are very many."""
    every = stride(len(values), max(SAMPLE, LEAST_SAMPLE * count), odd=True)
    owner, values = owner[::every], values[::every]
    known = ~np.isnan(values)
    owner, values = owner[known], values[known]
    sizes = np.bincount(owner, minlength=count)
    ordered = np.append(np.sort(values) if count == 1 else values[_by_owner(values, owner, count)], np.nan)
    places = np.cumsum(sizes) - sizes + (np.outer(shares, sizes - 1) + 1e-9).astype(np.intp)
    return ordered[np.where(sizes > 0, places, -1)]


def _by_owner(values: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    """`np.lexsort((values, owner))`, several times quicker: small integers are sorted by radix."""
    order = np.argsort(values)
    return order[np.argsort(owner.astype(np.min_scalar_type(count))[order], kind="stable")]
