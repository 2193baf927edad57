"""Series cut into windows of one length, as the networks read them. Arrays run by step, window and column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabwash.core.clock import DAY
from tabwash.core.progress import track
from tabwash.core.timeline import Timeline

# Standard deviations from its window's level past which a reading tells a network nothing more.
FARTHEST = 10
# Chances, in training, that a cell is hidden, that a column loses a block, and that all columns lose one.
POINTS, BLOCKS, OUTAGES = 0.1, 0.25, 0.1
# Values in one batch of windows when filling: enough to hide the interpreter's cost per step.
BATCH_CELLS = 2_000_000


class Batch(NamedTuple):
    # Each column's mean in its window, and the readings less that level, with a line drawn through each gap.
    level: np.ndarray
    bridged: np.ndarray
    known: np.ndarray
    # The logarithm of one plus the time, in usual steps, since the last reading and until the next.
    since: np.ndarray
    until: np.ndarray
    # The time of day, as a point on a circle.
    clock: np.ndarray


@dataclass(eq=False)
class Windows:
    """All series end to end, each padded with gaps to at least one window."""

    length: int
    values: np.ndarray
    times: np.ndarray
    day_angle: np.ndarray
    # Each position's row in the table (-1 for padding), and where each series starts, then the end.
    rows: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, timeline: Timeline, step: float, length: int) -> "Windows":
        bounds = timeline.bounds[: len(timeline.keys) + 1]
        sizes = np.maximum(np.diff(bounds), length)
        edges = np.append(0, np.cumsum(sizes))
        wanted = np.arange(edges[-1]) + np.repeat(bounds[:-1] - edges[:-1], sizes)
        places = np.minimum(wanted, np.repeat(bounds[1:] - 1, sizes))
        padding = wanted - places
        rows, times = np.where(padding, -1, timeline.order[places]), timeline.elapsed[places] / step + padding
        wall = np.nan if timeline.wall is None else timeline.wall[places]
        day_angle = np.where(padding, np.nan, wall % DAY * (2 * np.pi / DAY))
        return cls(length, np.where(rows[:, None] < 0, np.nan, values[rows]), times, day_angle, rows, edges)

    def starts(self, stride: int) -> np.ndarray:
        """Where windows begin, so that they cover each series and cross into no other."""
        spans = zip(self.edges[:-1], self.edges[1:] - self.length, strict=True)
        return np.concatenate([np.append(np.arange(first, last, stride), last) for first, last in spans])

    def places(self, starts: np.ndarray) -> np.ndarray:
        return np.arange(self.length)[:, None] + starts

    def batch(self, starts: np.ndarray, hidden: np.ndarray | bool = False) -> Batch:
        at = self.places(starts)
        values, times = self.values[at], (self.times[at] - self.times[starts])[..., None]
        known = ~(np.isnan(values) | hidden)
        values = np.where(known, values, 0)
        before, after = _last_known(known), self.length - 1 - _last_known(known[::-1])[::-1]
        has_before, has_after = before >= 0, after < self.length
        ends = np.where(has_before, before, after) % self.length, np.where(has_after, after, before) % self.length
        (first, last), (start, stop) = ([np.take_along_axis(of, end, 0) for end in ends] for of in (values, times))
        bridged = first + (last - first) * (times - start) / np.where(stop > start, stop - start, 1)
        level = bridged.mean(axis=0)
        # A reading is itself one step after the row before it, so absent rows count as a gap too.
        steps = np.diff(times, axis=0, prepend=-1, append=times[-1:] + 1)
        since = np.where(known, steps[:-1], np.where(has_before, times - start, self.length))
        until = np.where(known, steps[1:], np.where(has_after, stop - times, self.length))
        clock = np.nan_to_num(np.stack([np.sin(self.day_angle[at]), np.cos(self.day_angle[at])], axis=-1))
        parts = _clipped(bridged - level), known, np.log1p(since), np.log1p(until), clock
        return Batch(level, *(part.astype(np.float32) for part in parts))

    def truth(self, starts: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The readings, hidden ones included, about the batch's level (0 at gaps), and which there are."""
        values = _clipped(self.values[self.places(starts)] - batch.level)
        return np.nan_to_num(values).astype(np.float32), (~np.isnan(values)).astype(np.float32)

    def fill(self, predict: Callable[[Batch], np.ndarray], width: int, label: str) -> np.ndarray:
        """An estimate for each position near a gap: the mean over the windows that hold it."""
        gaps = np.concatenate([[0], np.cumsum(np.isnan(self.values).any(axis=1) & (self.rows >= 0))])
        starts = self.starts(max(self.length // 4, 1))
        starts = starts[gaps[starts + self.length] > gaps[starts]]
        sums, weights = np.zeros((2, *self.values.shape))
        # A window sees best at its middle, and where it has readings of the column.
        taper = np.hanning(self.length + 2)[1:-1, None, None]
        size = max(BATCH_CELLS // (self.length * max(width, self.values.shape[1])), 1)
        for first in track(range(0, len(starts), size), label):
            chosen = starts[first : first + size]
            batch = self.batch(chosen)
            weight = taper * (batch.known.mean(axis=0) + 1e-3)
            for at, estimate, share in zip(self.places(chosen), predict(batch) + batch.level, weight, strict=True):
                sums[at] += estimate * share
                weights[at] += share
        return sums / np.where(weights > 0, weights, np.nan)


def hide(shape: tuple[int, int, int], rng: np.random.Generator) -> np.ndarray:
    """Cells to hide in training: single ones, blocks in one column, and blocks in all at once."""
    length, windows, columns = shape
    hidden = rng.random(shape) < 2 * POINTS * rng.random((windows, 1))
    for chance, across in ((BLOCKS, columns), (OUTAGES, 1)):
        reach = length * rng.random((windows, across)) ** 2 / 2 * (rng.random((windows, across)) < chance)
        hidden |= np.abs(np.arange(length)[:, None, None] - length * rng.random((windows, across))) < reach
    # Now and then a sensor is dead throughout.
    return hidden | (rng.random((windows, columns)) < BLOCKS / 10)


def _last_known(known: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.where(known, np.arange(len(known))[:, None, None], -1))


def _clipped(values: np.ndarray) -> np.ndarray:
    return np.clip(values, -FARTHEST, FARTHEST)
