"""What the detectors of whole runs share: many series in one matrix, and the words for where a run lies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from tabwash.base import Detector
from tabwash.core import clock, text
from tabwash.core.clock import Series
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.time_text import moment
from tabwash.numerics import robust
from tabwash.numerics.compiled import Result, in_chunks, thread_count

# Cells in one matrix. More saves calls; fewer stay in the processor's cache.
BATCH_CELLS = 200_000
# Rows from which threads repay themselves, and the readings that all threads may hold: each needs about 100 bytes.
THREADS_FROM, READINGS_AT_ONCE = 20_000, 2_000_000


def batches(series: Sequence[np.ndarray]) -> Iterator[tuple[list[int], np.ndarray]]:
    """The positions of series of about one length, and those series as rows, padded with NaN.

    A row's width depends on its own length alone, so a series is judged the same in any company.
    """
    by_width = defaultdict(list)
    for position, values in enumerate(series):
        grain = 1 << max(len(values).bit_length() - 5, 0)
        by_width[-(-len(values) // grain) * grain].append(position)
    for width, positions in by_width.items():
        size = max(BATCH_CELLS // max(width, 1), 1)
        for start in range(0, len(positions), size):
            chosen = positions[start : start + size]
            matrix = np.full((len(chosen), width), np.nan)
            for row, position in zip(matrix, chosen, strict=True):
                row[: len(series[position])] = series[position]
            yield chosen, matrix


def long_series(table: Table, least: int) -> list[Series]:
    """The series that could hold a run. Leaving out the rest keeps a table of many small groups quick."""
    return [series for series in table.series if len(series.rows) >= least]


def in_column_chunks(job: Callable[[int, int], Result], table: Table, n_jobs: int | None) -> list[Result]:
    """Call job(start, stop) for as many columns at once as fill a matrix."""
    return in_chunks(job, len(table.columns), max(BATCH_CELLS // max(table.height, 1), 1), threads(table, n_jobs))


def threads(table: Table, n_jobs: int | None) -> int:
    """How many columns to work on side by side."""
    return 1 if table.height < THREADS_FROM else min(thread_count(n_jobs), max(READINGS_AT_ONCE // table.height, 1))


def sound_values(table: Table, name: str) -> np.ndarray:
    """A copy of the column without the cells that are known to be wrong, unless it is broken as a whole."""
    values, bad = robust.bounded(table.values(name)), table.marks.bad.get(name, np.empty(0, np.intp))
    values[bad if len(bad) < table.height else []] = np.nan
    return values


def scored(step: Detector, table: Table, findings: list[Finding]) -> Effect:
    """For a detector whose rows score what their findings do."""
    scores, flagged = np.zeros(table.height), [found for found in findings if found.level != "unusual"]
    for found in flagged:
        scores[found.rows] = np.maximum(scores[found.rows], found.score)
    findings = [found for found in findings if found.score > step.threshold_]
    return Effect(table.frame, findings=findings, scores=scores, threshold=step.threshold_)


def key_at(table: Table, row: int) -> str:
    return next(iter(clock.groups(table.frame.slice(row, 1), table.by))) if table.by else ""


def subject(name: str, key: str) -> str:
    return msg("{column} of {series}", column=name, series=key) if key else name


def to_show(value: float, change: float, places: int | None) -> str:
    """The value, with the digits that show the change: a small one on a large level needs more than usual."""
    wanted = 1 - int(np.floor(np.log10(min(change, abs(value) / 10) or change or 1)))
    return text.number(round(float(value), wanted if places is None else min(wanted, places)))


def when(table: Table, row: int) -> str:
    if table.stamps is None:
        return msg("row {row}", row=int(row))
    if table.frame.schema[table.time[0]] == pl.Time:
        return str(table.frame[table.time[0]][int(row)])
    written = moment(table.stamps[int(row)])
    # Midnight is a time like any other unless the rows around it are whole days too.
    timed = any(" " in moment(stamp) for stamp in table.stamps[max(row - 2, 0) : row + 3])
    return f"{written} 00:00" if timed and " " not in written else written


def extent(table: Table, rows: np.ndarray) -> str:
    """For 60 readings, from ... to ..."""
    if len(rows) == 1:
        return msg("at {time}", time=when(table, rows[0]))
    first, last = when(table, rows[0]), when(table, rows[-1])
    return msg("for {n:,} readings, from {first} to {last}", n=len(rows), first=first, last=last)
