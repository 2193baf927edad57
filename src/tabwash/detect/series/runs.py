"""What the detectors of whole runs share: many series in one matrix, and the words for where a run lies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tabwash.base import Detector, TimeStep
from tabwash.core import clock, text
from tabwash.core.clock import Series
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.numerics import robust
from tabwash.numerics.compiled import Result, in_chunks, thread_count
from tabwash.numerics.track import Track, track_of

# Cells in one matrix. More saves calls; fewer stay in the processor's cache.
BATCH_CELLS = 200_000
# Rows from which threads repay themselves, and the readings that all threads may hold: each needs about 100 bytes.
THREADS_FROM, READINGS_AT_ONCE = 20_000, 2_000_000


class RunDetector(TimeStep, Detector):
    """A default check whose rows score what their findings do."""

    local = True
    routine = True

    def _fit_series(self, table: Table) -> None:
        raise NotImplementedError

    def _find(self, table: Table) -> list[Finding]:
        raise NotImplementedError

    def _fit(self, table: Table) -> None:
        self._fit_series(table)
        self.threshold_ = 1.0
        self._set_threshold(1.0, None if self.contamination is None else self._row_scores(table))

    def _row_scores(self, table: Table) -> np.ndarray:
        return np.asarray(self._run(table).scores)

    def _run(self, table: Table) -> Effect:
        scores, findings = np.zeros(table.height), self._find(table)
        for found in (found for found in findings if found.level != "unusual"):
            scores[found.rows] = np.maximum(scores[found.rows], found.score)
        return self._effect(table, scores, [found for found in findings if found.score > self.threshold_])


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


def readings_of(table: Table, name: str) -> Track:
    return track_of(table.timeline, robust.bounded(table.values(name)))


def places_among(fitted: Sequence[str], keys: Sequence[str]) -> np.ndarray:
    """Each series' position among the fitted ones, or -1."""
    places = {key: place for place, key in enumerate(fitted)}
    return np.array([places.get(key, -1) for key in keys], dtype=np.intp)


def key_at(table: Table, row: int) -> str:
    return clock.group_keys(table.frame.slice(row, 1), table.by).item()


def subject(name: str, key: str) -> str:
    return msg("{column} of {series}", column=name, series=key) if key else name


def to_show(value: float, change: float, places: int | None) -> str:
    """The value, with the digits that show the change: a small one on a large level needs more than usual."""
    wanted = 1 - int(np.floor(np.log10(min(change, abs(value) / 10) or change or 1)))
    return text.number(round(float(value), wanted if places is None else min(wanted, places)))


def extent(table: Table, rows: np.ndarray) -> str:
    """For 60 readings, from ... to ..."""
    if len(rows) == 1:
        return msg("at {time}", time=when(table, rows[0]))
    first, last = when(table, rows[0]), when(table, rows[-1])
    return msg("for {n:,} readings, from {first} to {last}", n=len(rows), first=first, last=last)
