"""A reading against its neighbours in time."""

from collections.abc import Iterator

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.progress import track
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.detect.bases.cell_detector import Cells, Hit
from tabwash.detect.cells.decimal_shift import mend_slips, slip_remark
from tabwash.detect.cells.temporal.series_stats import SeriesStats, fit_series_stats
from tabwash.detect.cells.temporal.spikes import find_spikes
from tabwash.detect.series import runs
from tabwash.detect.series.correlated_sensors import bumps_at, fit_partners
from tabwash.numerics.compiled import on_threads


class TimeCheck(Record):
    series: list[str]
    # For the columns that are series.
    habits: dict[str, SeriesStats]
    # The other sensors whose bumps predict a column's, with their slopes.
    partners: dict[str, dict[str, float]]

    def judge(self, table: Table, threshold: float, n_jobs: int | None) -> Iterator[Cells]:
        names, threads = list(self.habits), runs.threads(table, n_jobs)
        series = runs.places_among(self.series, table.timeline.keys)
        for first in track(range(0, len(names), threads), "Looking for spikes"):
            yield from on_threads(
                lambda name: self._judge_column(table, name, series, threshold), names[first : first + threads], threads
            )

    def _judge_column(self, table: Table, name: str, series: np.ndarray, threshold: float) -> Cells:
        readings, habits = runs.readings_of(table, name), self.habits[name]
        # A counter has its own check, and a state jumps by nature.
        quantity = table.quantity(name)
        if not len(readings.values) or quantity.is_discrete or quantity.sort == "counter":
            return Cells(name, np.full(table.height, np.nan))

        def others(rows: np.ndarray) -> np.ndarray:
            slopes = self.partners[name]
            return np.nan_to_num(bumps_at(table, list(slopes), rows)) @ np.array(list(slopes.values()))

        found = find_spikes(readings, habits, series, table.timeline.wall is not None, others)
        at = np.flatnonzero(found.score > threshold)
        at = at[np.argsort(readings.rows[at])]
        rows, value = readings.rows[at], readings.values[at]
        # A season's pattern must not carry an expected amount below zero.
        expected = np.maximum(found.expected[at], 0 if readings.values.min() >= 0 else -np.inf)
        scale = np.abs(value - expected) / found.score[at]
        band = expected - threshold * scale, expected + threshold * scale
        mended = mend_slips(value, expected - 2 * scale, expected, expected + 2 * scale)
        lone = np.diff(readings.edges)[readings.owner[at]] < 3
        alone = set(rows[lone].tolist())

        def explain(hit: Hit) -> str:
            facts = {"subject": runs.subject(name, runs.key_at(table, hit.row)), "value": hit.value}
            facts |= {"time": when(table, hit.row), "expected": hit.expected or ""}
            if hit.row in alone:
                reason = msg(
                    "{subject} is {value} at {time}; about {expected} is expected from the fitted readings", **facts
                )
            elif habits.period:
                reason = msg(
                    "{subject} is {value} at {time}; about {expected} is expected from the readings around it "
                    "and their cycle",
                    **facts,
                )
            else:
                reason = msg(
                    "{subject} is {value} at {time}; about {expected} is expected from the readings around it", **facts
                )
            return text.clauses(reason, slip_remark(hit.mended))

        score = readings.scatter(found.score, table.height)
        return Cells(name, score, expected, *band, kind="spike", explain=explain, mended=mended, rows=rows)


def fit_time_check(table: Table, names: list[str], rng: np.random.Generator) -> TimeCheck:
    habits, dated = {}, table.timeline.wall is not None
    for name in track(names, "Learning each series' habits"):
        if found := fit_series_stats(runs.readings_of(table, name), dated, table.quantity(name)):
            habits[name] = found
    return TimeCheck(list(table.timeline.keys), habits, fit_partners(table, list(habits), rng))
