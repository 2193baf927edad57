from collections.abc import Iterator
from functools import reduce
from typing import Literal

import numpy as np

from tabwash.base import Detector, TimeStep
from tabwash.core.clock import DAY, JITTER, Series
from tabwash.core.counters import increments
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.timeline import interpolated
from tabwash.detect.series import discords, runs
from tabwash.detect.series.changepoint import level_steps
from tabwash.detect.series.event_findings import Event, describe, merged
from tabwash.detect.series.event_segmentation import LEAST_SHIFT, Departure, departures, remarkable
from tabwash.detect.series.faults.baseline import RESTING, Windows, has_days
from tabwash.numerics import angles, repeats, robust, schedule
from tabwash.numerics.track import track_of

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
    action touches them unless they are confirmed. A counter is judged by its gains; rain, states and codes are not
    judged. A file of a day or two has no other days to compare with, so a departure must exceed the fitted days' range.

    A `shift` covers the first 48 readings of the new level. The more columns and series there are, the further a
    stretch must stand out. A seasonal series needs about six cycles, and under 96 readings only a change between two
    steady levels is found.

    Parameters:
        natural: The level of events that look like weather: they pass by degrees, or several columns share them.

    >>> level = np.random.default_rng(0).normal(20, 1, (600, 1)).round(1)
    >>> level[300:340] += 8
    >>> AutoEvents().fit(level).detect(level)["row", "last_row", "kind", "value"].rows()
    [(300, 339, 'event', '28.1')]
    """

    natural: Literal["suspect", "unusual"] = "suspect"

    local = True
    routine = True
    yields_to_definite = True

    def _fit(self, table: Table) -> None:
        # By column and series, the range of a day.
        self.swings_: dict[str, dict[str, float]] = {}
        for name in table.columns if table.timeline.wall is not None else ():
            if has_days(track := track_of(table.timeline, _searched(table, name)), dated=True):
                swings = Windows.of(track, DAY).swings(track).tolist()
                self.swings_[name] = dict(zip(table.timeline.keys, swings, strict=True))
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
        is_copy = np.zeros(table.height, dtype=bool)
        is_copy[table.timeline.rows] = repeats.copies(table, table.columns)
        grids = [(series, _grid(series, is_copy[series.rows])) for series in long]

        def scan(start: int, stop: int) -> tuple[np.ndarray, list[Event]]:
            return self._scan(table, table.columns[start:stop], grids)

        parts = runs.in_column_chunks(scan, table, self.n_jobs)
        scores = np.zeros(table.height)
        if not parts:
            return scores, []
        surprise = reduce(np.maximum, (part for part, _ in parts)).astype(float)
        for series in long:
            own = surprise[series.rows] - min(surprise[series.rows].min(), 0)
            scores[series.rows] = 0.99 * own / max(own.max(), SURPRISING)
        findings = merged([event for _, events in parts for event in events], self.natural)
        flagged = (found.rows for found in findings if found.level != "unusual")
        inside = np.concatenate([np.empty(0, int), *flagged])
        scores[inside] = 1.001 + scores[inside] / 100
        return scores, findings

    def _scan(self, table: Table, names: list[str], grids: list[Gridded]) -> tuple[np.ndarray, list[Event]]:
        """Each row's greatest surprise in these columns, and their events."""
        surprises = np.full(table.height, -np.inf, np.float32)
        events: list[Event] = []
        columns = {name: _searched(table, name) for name in names}
        owners = [(name, series, grid) for name in names for series, grid in grids]
        spaced = [
            _on_grid(angles.about_mean(columns[name][series.rows], table.quantity(name).turn), grid)
            for name, series, grid in owners
        ]
        for positions, matrix in runs.batches(spaced):
            matrix = interpolated(matrix, longest=discords.WINDOWS[0] // 2 - 1)
            for position, values, (surprise, found) in zip(positions, matrix, _judge(matrix, self.bar_), strict=True):
                name, series, grid = owners[position]
                surprises[series.rows] = np.maximum(surprises[series.rows], surprise[grid])
                swing = self.swings_.get(name, {}).get(series.key, 0.0)
                events += filter(None, (describe(table, name, series, grid, values, one, swing) for one in found))
        return surprises, events


def _searched(table: Table, name: str) -> np.ndarray:
    """The column without its known faults, a counter's gains, or only gaps where events mean nothing."""
    quantity, values = table.quantity(name), runs.sound_values(table, name)
    for series in table.series if quantity.sort == "counter" else ():
        # What accrued across a gap or a pause is no one reading's gain.
        total, steps = values[series.rows], np.diff(series.seconds, prepend=0)
        is_late = np.roll(np.isnan(total), 1) | (steps > (1 + JITTER) * series.step)
        values[series.rows] = np.where(is_late, np.nan, increments(total, quantity))
    # Zeros and bursts are the nature of rain.
    is_bursty = not quantity.is_continuous and (values == 0).sum() > RESTING * (~np.isnan(values)).sum()
    return np.full(len(values), np.nan) if quantity.is_discrete or is_bursty else values


def _grid(series: Series, is_copy: np.ndarray) -> np.ndarray:
    """Each row's place on an even grid. A copy shares its reading's, or it would put the seasons out of step."""
    return schedule.grid_positions(series.seconds[~is_copy], discords.WINDOWS[0])[np.cumsum(~is_copy) - 1]


def _on_grid(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The first reading at each place of an even grid, with NaN between."""
    is_first = np.diff(grid, prepend=-1) > 0
    if grid[-1] + 1 == len(values) and is_first.all():
        return values
    spaced = np.full(grid[-1] + 1, np.nan)
    spaced[grid[is_first]] = values[is_first]
    return spaced


def _judge(matrix: np.ndarray, bar: float) -> Iterator[tuple[np.ndarray, list[Departure]]]:
    """Each series' surprise at every place, and its departures."""
    resolution = robust.least_differences(matrix)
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
        reason = msg("the readings are among the least like any others {extent}", extent=runs.extent(table, rows))
        yield Finding(rows, None, "event", reason, actionable=False)
