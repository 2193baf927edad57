from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.clock import DAY, Series
from tabwash.core.counters import increments
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative, Within
from tabwash.core.table import Table
from tabwash.detect.series import flat_runs, runs
from tabwash.detect.series.flat_runs import FlatlineThresholds, FlatRun
from tabwash.detect.series.runs import RunDetector


class Readings(NamedTuple):
    """One series of one column, without its gaps."""

    name: str
    series: Series
    rows: np.ndarray
    values: np.ndarray


class Stuck(RunDetector):
    """Find sensors that froze: runs that stay put for far longer than their series otherwise does.

    Each series' usual steps and runs are learned at fit, so a new file that is frozen throughout is caught.
    A last digit may flicker. A level that the series sinks or climbs to (no rain, saturated air) or often
    rests at (standby, the night) is real, and so is a column that is mostly held (a set point). A night must not
    last all day. A counter is judged by its gains. The score is the run's length over the longest that passes.

    A run has at least 12 readings, or fills a day in a series that never stays put for one. Gaps and a single glitch do
    not end it. Zero or an end of the range is no excuse if the series leapt there and does not do so often.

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

    def _fit_series(self, table: Table) -> None:
        long = self._series(table)

        def learn(start: int, stop: int) -> np.ndarray:
            return self._learn(table, list(_readings(table, table.columns[start:stop], long)))

        learned = runs.in_column_chunks(learn, table, self.n_jobs)
        self.keys_ = [series.key for series in long]
        shape = len(table.columns), len(self.keys_), len(FlatlineThresholds._fields)
        self.habits_ = np.concatenate(learned).reshape(shape) if learned else np.empty(shape)

    def _series(self, table: Table) -> list[Series]:
        return runs.long_series(table, self.min_length or flat_runs.SHORTEST)

    def _learn(self, table: Table, readings: list[Readings]) -> np.ndarray:
        habits = np.empty((len(readings), len(FlatlineThresholds._fields)))
        per_day = np.array([_per_day(one.series) for one in readings])
        nightly = np.array([table.quantity(one.name).nightly_zero for one in readings])
        for at, matrix in runs.batches([one.values for one in readings]):
            habits[at] = flat_runs.fit_thresholds(matrix, per_day[at], nightly[at], self.tolerance, self.min_length)
        return habits

    def _find(self, table: Table) -> list[Finding]:
        long = self._series(table)

        def search(start: int, stop: int) -> list[Finding]:
            return list(self._search(table, start, stop, long))

        parts = runs.in_column_chunks(search, table, self.n_jobs)
        return [found for part in parts for found in part]

    def _search(self, table: Table, start: int, stop: int, long: list[Series]) -> Iterator[Finding]:
        readings = list(_readings(table, table.columns[start:stop], long))
        habits = self._habits(table, start, stop, [one.key for one in long], readings)
        for positions, matrix in runs.batches([one.values for one in readings]):
            for position in np.compress(flat_runs.may_be_stuck(matrix, habits[positions]), positions):
                one = readings[position]
                for run in flat_runs.stuck_runs(one.values, FlatlineThresholds(*habits[position])):
                    # A counter is stuck when it gains nothing, not when it gains the same.
                    if table.quantity(one.name).sort != "counter" or not run.level:
                        yield _finding(table, one, run)

    def _habits(self, table: Table, start: int, stop: int, keys: list[str], readings: list[Readings]) -> np.ndarray:
        """The fitted habits. A series that the fit did not see enough of is judged by its own."""
        unseen = np.full((stop - start, 1, len(FlatlineThresholds._fields)), np.nan)
        fitted = np.concatenate([self.habits_[start:stop], unseen], axis=1)
        habits = fitted[:, runs.places_among(self.keys_, keys)].reshape(-1, len(FlatlineThresholds._fields))
        new = np.flatnonzero(np.isnan(FlatlineThresholds(*habits.T).low))
        habits[new] = self._learn(table, [readings[position] for position in new])
        return habits

    def _learned(self) -> pl.DataFrame:
        of = FlatlineThresholds(*self.habits_.reshape(-1, len(FlatlineThresholds._fields)).T)
        names = {"column": np.repeat(list(self.kinds_), len(self.keys_)), "series": self.keys_ * len(self.kinds_)}
        limits = {"tolerance": of.jitter, "min_length": np.ceil(of.exact_limit), "rests_at": of.rest}
        return pl.DataFrame(names | limits).fill_nan(None)


def _readings(table: Table, names: list[str], long: list[Series]) -> Iterator[Readings]:
    """Each series of each column. A state or a code is meant to stay, so it has none to judge."""
    for name in names:
        column, quantity = runs.sound_values(table, name), table.quantity(name)
        for series in long:
            values = column[series.rows]
            if quantity.sort == "counter":
                values = increments(values, quantity)
            known = ~np.isnan(values) & (not quantity.is_discrete)
            yield Readings(
                name, series, *((series.rows, values) if known.all() else (series.rows[known], values[known]))
            )


def _per_day(series: Series) -> float:
    return np.inf if series.wall is None else DAY / series.step


def _finding(table: Table, one: Readings, run: FlatRun) -> Finding:
    rows, passes = one.rows[run.start : run.stop], int(np.ceil(run.limit)) - 1
    held = table.frame[one.name].gather(rows).cast(pl.Float64).to_numpy()
    low, level, high = map(text.number, np.quantile(held, [0.01, 0.5, 0.99], method="nearest"))
    facts = {"subject": runs.subject(one.name, one.series.key), "extent": runs.extent(table, rows), "passes": passes}
    reason = (
        msg("{subject} stays at {value} {extent}; up to {passes:,} would pass as chance", value=low, **facts)
        if low == high
        else msg(
            "{subject} stays between {low} and {high} {extent}; up to {passes:,} would pass as chance",
            low=low,
            high=high,
            **facts,
        )
    )
    cause = Cause("frozen", msg("{column} freezes", column=one.name))
    return Finding(rows, one.name, "stuck", reason, score=len(rows) / passes, value=level, cause=cause)
