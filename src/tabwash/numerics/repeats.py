"""The readings that overlapping downloads repeat."""

import numpy as np
import polars as pl

from tabwash.core.clock import DAY, stretches
from tabwash.core.table import Table
from tabwash.numerics import schedule

# So many stamps in a row that the file comes back to are another download, even if its values were revised.
LEAST_OVERLAP = 3
# Where more of the repeats on neighbouring lines differ, the stamps are coarser than the readings.
MOST_DIFFERING = 0.1


def copies(table: Table, measured: list[str]) -> np.ndarray:
    """For each of the timeline's rows, whether it is the reading before it over again."""
    timeline = table.timeline
    rows, found = timeline.rows, np.zeros(len(timeline.rows), dtype=bool)
    at = 1 + np.flatnonzero((np.diff(timeline.elapsed[: len(rows)]) == 0) & (np.diff(timeline.owner) == 0))
    if not len(at):
        return found
    earlier, later = rows[at - 1], rows[at]
    agrees = np.ones(len(at), dtype=bool)
    for column in (table.frame[name] for name in measured):
        was_filled = np.isin([earlier, later], table.marks.filled.get(column.name, [])).any(axis=0)
        agrees &= was_filled | (column[earlier] == column[later]).fill_null(True).to_numpy()
    # Lines count within their series, since stations may take turns.
    line = np.empty(table.height, dtype=np.intp)
    line[rows[np.lexsort((rows, timeline.owner))]] = np.arange(len(rows))
    is_next = line[later] - line[earlier] == 1
    if (is_next & ~agrees).sum() > MOST_DIFFERING * is_next.sum():
        agrees &= ~is_next
    found[at] = agrees | _in_a_row(at, ~is_next)
    if timeline.wall is not None and not table.zone:
        # The hour that the clocks repeat in autumn is no overlap, unless more of that day is repeated.
        wall = timeline.wall[at]
        is_twice = schedule.clocks_change(wall, "back")
        found[at[is_twice & ~np.isin(wall // DAY, wall[~is_twice] // DAY)]] = False
    return found


def _in_a_row(at: np.ndarray, comes_back: np.ndarray) -> np.ndarray:
    """Which of the repeats at these positions belong to a run of successive stamps that the file comes back to."""
    stamp = at - np.arange(1, len(at) + 1)
    marked = np.zeros(stamp[-1] + 1, dtype=bool)
    marked[stamp[comes_back]] = True
    for start, stop in zip(*stretches(marked), strict=True):
        marked[start:stop] = stop - start >= LEAST_OVERLAP
    return comes_back & marked[stamp]


def counted_once(table: Table, is_copy: np.ndarray, columns: list[str]) -> pl.DataFrame:
    """The frame with one value for each reading: the latest that was measured, or else one that was filled."""
    involved = np.flatnonzero(is_copy | np.append(is_copy[1:], False))
    rows, reading = table.timeline.rows[involved], np.cumsum(~is_copy)[involved]
    is_last = np.append(np.diff(reading) > 0, True)
    blanked = []
    for column in (table.frame[name] for name in columns):
        worth = column[rows].is_not_null().to_numpy() * (2 - np.isin(rows, table.marks.filled.get(column.name, [])))
        kept = np.ones(table.height, dtype=bool)
        kept[rows[np.lexsort((worth, reading))][~is_last]] = False
        blanked.append(column.gather(pl.select(pl.when(pl.Series(kept)).then(pl.int_range(len(kept)))).to_series()))
    return table.frame.with_columns(blanked)
