from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl

from tabwash.base import Detector, TimeStep
from tabwash.core import text
from tabwash.core.clock import Series
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.parameters import NonNegative, Within
from tabwash.core.table import Table
from tabwash.detect.series import flat_runs, runs
from tabwash.detect.series.flat_runs import FlatlineThresholds, FlatRun
from tabwash.numerics.compiled import in_chunks


class Stuck(TimeStep, Detector):
    """Find sensors that froze: runs that stay put for far longer than their series otherwise does.

    Each series' usual steps and runs are learned at fit, so a new file that is frozen throughout is caught.
    A last digit may flicker. A level that the series sinks or climbs to (no rain, saturated air) or often
    rests at (standby) is real, and so is a column that is mostly held (a set point). The score is the run's
    length over the longest that passes.

    Parameters:
        min_length: The shortest run to report, in readings. By default, three times what chance would give.
        tolerance: How far a frozen reading may jitter. By default, a twentieth of a large ordinary step.

    >>> readings = np.random.default_rng(0).normal(20, 1, 200).round(1)
    >>> readings[70:130] = 20.4
    >>> Stuck().fit(readings[:, None]).detect(readings[:, None])["reason"].item()
    'x0 stays at 20.4 for 60 readings, from row 70 to row 129; up to 11 would pass as chance'
    """

    min_length: Annotated[int, Within(2)] | None = None
    tolerance: NonNegative | None = None

    local = True
    routine = True

    def _fit(self, table: Table) -> None:
        long = self._series(table)

        def learn(start: int, stop: int) -> np.ndarray:
            return self._learn([values for *_, values in _readings(table, table.columns[start:stop], long)])

        learned = in_chunks(learn, len(table.columns), runs.column_chunk(table), self.n_jobs)
        self.keys_ = [series.key for series in long]
        shape = len(table.columns), len(self.keys_), len(FlatlineThresholds._fields)
        self.habits_ = np.concatenate(learned).reshape(shape) if learned else np.empty(shape)
        self.threshold_ = 1.0
        self._set_threshold(1.0, None if self.contamination is None else self._row_scores(table))

    def _series(self, table: Table) -> list[Series]:
        return runs.long_series(table, self.min_length or flat_runs.SHORTEST)

    def _learn(self, series: list[np.ndarray]) -> np.ndarray:
        habits = np.empty((len(series), len(FlatlineThresholds._fields)))
        for positions, matrix in runs.batches(series):
            habits[positions] = flat_runs.fit_thresholds(matrix, self.tolerance, self.min_length)
        return habits

    def _run(self, table: Table) -> Effect:
        long = self._series(table)

        def search(start: int, stop: int) -> list[Finding]:
            return list(self._search(table, start, stop, long))

        parts = in_chunks(search, len(table.columns), runs.column_chunk(table), self.n_jobs)
        scores, findings = np.zeros(table.height), [found for part in parts for found in part]
        for found in findings:
            scores[found.rows] = np.maximum(scores[found.rows], found.score)
        return self._effect(table, scores, [found for found in findings if found.score > self.threshold_])

    def _row_scores(self, table: Table) -> np.ndarray:
        return np.asarray(self._run(table).scores)

    def _search(self, table: Table, start: int, stop: int, long: list[Series]) -> Iterator[Finding]:
        readings = list(_readings(table, table.columns[start:stop], long))
        series = [values for *_, values in readings]
        habits = self._habits(start, stop, [one.key for one in long], series)
        for positions, matrix in runs.batches(series):
            for position in np.compress(flat_runs.may_be_stuck(matrix, habits[positions]), positions):
                name, key, rows, values = readings[position]
                for run in flat_runs.stuck_runs(values, FlatlineThresholds(*habits[position])):
                    yield _finding(table, name, key, rows, values, run)

    def _habits(self, start: int, stop: int, keys: list[str], series: list[np.ndarray]) -> np.ndarray:
        """The fitted habits. A series that the fit did not see enough of is judged by its own."""
        places = {key: place for place, key in enumerate(self.keys_)}
        unseen = np.full((stop - start, 1, len(FlatlineThresholds._fields)), np.nan)
        fitted = np.concatenate([self.habits_[start:stop], unseen], axis=1)
        habits = fitted[:, [places.get(key, -1) for key in keys]].reshape(-1, len(FlatlineThresholds._fields))
        new = np.flatnonzero(np.isnan(FlatlineThresholds(*habits.T).low))
        habits[new] = self._learn([series[position] for position in new])
        return habits

    def _learned(self) -> pl.DataFrame:
        of = FlatlineThresholds(*self.habits_.reshape(-1, len(FlatlineThresholds._fields)).T)
        names = {"column": np.repeat(list(self.kinds_), len(self.keys_)), "series": self.keys_ * len(self.kinds_)}
        limits = {"tolerance": of.jitter, "min_length": np.ceil(of.exact_limit), "rests_at": of.rest}
        return pl.DataFrame(names | limits).fill_nan(None)


def _readings(table: Table, names: list[str], long: list[Series]) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Each series of each column without its gaps: name, key, rows and values."""
    for name in names:
        column = table.values(name)
        for series in long:
            values = column[series.rows]
            known = ~np.isnan(values)
            yield name, series.key, series.rows[known], values[known]


def _finding(table: Table, name: str, key: str, rows: np.ndarray, values: np.ndarray, run: FlatRun) -> Finding:
    rows, held = rows[run.start : run.stop], values[run.start : run.stop]
    low, high = np.quantile(held, [0.01, 0.99], method="nearest")
    level = f"at {text.number(low)}" if low == high else f"between {text.number(low)} and {text.number(high)}"
    passes = int(np.ceil(run.limit)) - 1
    reason = (
        f"{runs.subject(name, key)} stays {level} {runs.extent(table, rows)}; up to {passes:,} would pass as chance"
    )
    return Finding(rows, name, "stuck", reason, score=len(rows) / passes, value=text.number(run.level))
