from collections.abc import Iterator

import numpy as np

from tabwash.base import Detector, TimeStep
from tabwash.core.clock import Series
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.table import Table
from tabwash.core.timeline import interpolated
from tabwash.detect.series import discords, gridded, runs
from tabwash.detect.series.changepoint import level_steps
from tabwash.detect.series.event_findings import Event, describe, merged
from tabwash.detect.series.event_segmentation import LEAST_SHIFT, Departure, departures, remarkable
from tabwash.numerics import angles, schedule
from tabwash.numerics.compiled import in_chunks

# Standard deviations of a series' window distances at which a score comes close to the threshold.
SURPRISING = 4

# A series, and the place of each of its rows on an even grid.
Gridded = tuple[Series, np.ndarray]


class AutoEvents(TimeStep, Detector):
    """Find unusual stretches and level shifts: the default for events in a series.

    Windows of 16 to 432 readings are scored by their distance from the most similar windows elsewhere in the
    same series, so seasons and whatever else recurs are ordinary. A stretch that stands far out is an event if
    it also leaves the forecast made from similar run-ups. Scores rank the rows of a series, and pass 1 in an
    event. Columns with an event at the same time share one finding. The values may well be right, so no
    action touches them unless they are confirmed.

    >>> level = np.random.default_rng(0).normal(20, 1, (600, 1)).round(1)
    >>> level[300:340] += 8
    >>> AutoEvents().fit(level).detect(level)["row", "last_row", "kind", "value"].rows()
    [(300, 339, 'event', '28.1')]
    """

    local = True
    routine = True
    yields_to_definite = True

    def _fit(self, table: Table) -> None:
        self.turns_ = {name: table.quantity(name).turn for name in table.columns}
        self.bar_ = discords.bar_for(len(table.columns) * len(table.groups))
        self._set_threshold(1.0, None if self.contamination is None else self._row_scores(table))

    def _row_scores(self, table: Table) -> np.ndarray:
        return self._search(table)[0]

    def _run(self, table: Table) -> Effect:
        scores, findings = self._search(table)
        if self.contamination is not None:
            findings = list(_fixed_share(table, scores > self.threshold_, findings))
        return self._effect(table, scores, findings)

    def _search(self, table: Table) -> tuple[np.ndarray, list[Finding]]:
        long = runs.long_series(table, 2 * LEAST_SHIFT)
        grids = [(series, schedule.grid_positions(series.seconds, discords.WINDOWS[0])) for series in long]

        def scan(start: int, stop: int) -> tuple[np.ndarray, list[Event]]:
            return self._scan(table, table.columns[start:stop], grids)

        parts = in_chunks(scan, len(table.columns), runs.column_chunk(table), self.n_jobs)
        scores = np.zeros(table.height)
        if not parts:
            return scores, []
        surprise = np.max([part for part, _ in parts], axis=0).astype(float)
        for series in long:
            own = surprise[series.rows] - min(surprise[series.rows].min(), 0)
            scores[series.rows] = 0.99 * own / max(own.max(), SURPRISING)
        findings = merged([event for _, events in parts for event in events])
        inside = np.concatenate([np.empty(0, int), *(found.rows for found in findings)])
        scores[inside] = 1.001 + scores[inside] / 100
        return scores, findings

    def _scan(self, table: Table, names: list[str], grids: list[Gridded]) -> tuple[np.ndarray, list[Event]]:
        """Each row's greatest surprise in these columns, and their events."""
        surprises = np.full(table.height, -np.inf, np.float32)
        events: list[Event] = []
        columns = {name: table.values(name) for name in names}
        owners = [(name, series, grid) for name in names for series, grid in grids]
        spaced = [
            gridded.on_grid(angles.about_mean(columns[name][series.rows], self.turns_[name]), grid)
            for name, series, grid in owners
        ]
        for positions, matrix in runs.batches(spaced):
            matrix = interpolated(matrix, longest=discords.WINDOWS[0] // 2 - 1)
            for position, values, (surprise, found) in zip(positions, matrix, _judge(matrix, self.bar_), strict=True):
                name, series, grid = owners[position]
                surprises[series.rows] = np.maximum(surprises[series.rows], surprise[grid])
                for one in found:
                    events += describe(table, name, series, grid, values, one, self.turns_[name])
        return surprises, events


def _judge(matrix: np.ndarray, bar: float) -> Iterator[tuple[np.ndarray, list[Departure]]]:
    """Each series' surprise at every place, and its departures."""
    resolution = gridded.resolutions(matrix)
    marks, steps = discords.standing_out(matrix, resolution, bar), level_steps(matrix)
    marked = marks.max(axis=1)
    for row, surprise in enumerate(discords.stretch_scores(matrix)):
        found = []
        if marked[row]:
            end = np.flatnonzero(~np.isnan(matrix[row]))[-1] + 1
            found = remarkable(departures(matrix[row, :end], marks[row, :end], resolution[row]), surprise)
        if step := steps.get(row):
            found = [step, *(one for one in found if abs(one.start - step.start) > LEAST_SHIFT)]
        yield surprise, found


def _fixed_share(table: Table, flagged: np.ndarray, events: list[Finding]) -> Iterator[Finding]:
    """The flagged parts of the events, and then the other flagged stretches."""
    others = flagged.copy()
    for found in events:
        found.rows = found.rows[flagged[found.rows]]
        others[found.rows] = False
        if len(found.rows):
            yield found
    for rows in table.runs(others):
        reason = f"the readings are among the least like any others {runs.extent(table, rows)}"
        yield Finding(rows, None, "event", reason, actionable=False)
