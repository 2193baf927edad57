from collections.abc import Sequence
from dataclasses import KW_ONLY, replace

import numpy as np
import polars as pl

from tabwash.base import RowStep, TimeStep
from tabwash.core import text
from tabwash.core.clock import DAY, JITTER, YEAR, Series
from tabwash.core.effect import Effect
from tabwash.core.max_gap import longest_gap
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Positive
from tabwash.core.rules import Rule, parse_rule
from tabwash.core.table import Table
from tabwash.numerics import schedule
from tabwash.rows.resampling import periods
from tabwash.rows.resampling.axis import Axis, axis_of
from tabwash.rows.resampling.calendar import Holiday, working_days
from tabwash.rows.resampling.grid import Grid

# New stamps, and for each a row of the series that it belongs to.
Absent = tuple[np.ndarray, np.ndarray]


class Regrid(TimeStep, RowStep):
    """Insert an empty row for each absent time stamp.

    No reading is moved, merged or dropped. Each series comes out oldest first, and rows without a time come last.

    Parameters:
        rule: The step, as for rows.resample. By default each series' own schedule, which leaves out the hours and
            days of the week when it is always silent.
        max_gap: The longest pause in a series' own schedule that gets rows: a number of steps, a time such as 4h, or
            short, for what --fill safe bridges. By default, any.
        weekmask: The working days of the rules C, CBM and CBMS.
        holidays: The dates that those rules skip.
        max_rows: The largest result allowed. By default ten million rows, or fewer for a wide table.

    >>> Regrid(time="t").fit_apply(pl.DataFrame({"t": [0, 10, 20, 40], "x": [1, 2, 3, 5]})).rows()
    [(0, 1), (10, 2), (20, 3), (30, None), (40, 5)]
    """

    rule: str | Positive | None = None
    _: KW_ONLY
    max_gap: str | int | None = None
    weekmask: str = "Mon Tue Wed Thu Fri"
    holidays: Sequence[Holiday] = ()
    max_rows: Count | None = None

    def _run(self, table: Table) -> Effect:
        rule = None if self.rule is None else parse_rule(self.rule)
        axis = axis_of(table, rule.finest_nanoseconds if rule else None)
        ticks, leaders = self._by_rule(axis, rule) if rule else self._by_schedule(axis)
        if not (len(ticks) and table.time):
            return Effect(table.frame)
        notes: list[str] = [
            msg("Regrid inserted {rows} for absent time stamps.", rows=text.count(len(ticks), "empty row"))
        ]
        new = pl.DataFrame([*axis.columns(ticks), *(table.frame[name][leaders] for name in table.by)])
        old = table.frame.with_columns(c for c in axis.columns(axis.ticks) if c.name not in table.frame)
        # Rows of no series sort last.
        owner = np.full(table.height, len(table.series))
        owner[table.timeline.rows] = table.timeline.owner
        order = np.lexsort((np.append(axis.ticks, ticks), np.append(owner, owner[leaders])))
        frame = pl.concat([old, new], how="diagonal_relaxed")[order]
        sources = np.where(order < table.height, order, -1)
        return Effect(
            frame, reasons={None: msg("absent time stamps inserted")}, regridded=True, sources=sources, notes=notes
        )

    def _by_rule(self, axis: Axis, rule: Rule) -> Absent:
        if (width := periods.width_of(rule, axis)) is not None:
            rows = [series.rows for series in axis.table.series]
            lacking = [np.floor(np.diff(axis.ticks[part]) / width + 0.5).clip(1) - 1 for part in rows]
            self._check_size(axis, sum(int(part.sum()) for part in lacking))
            return _joined(axis, [_after(axis, r[:-1], n, width) for r, n in zip(rows, lacking, strict=True)])
        right, working = rule.default_side == "right", working_days(self.weekmask, self.holidays)
        grid = Grid(axis, periods.cut(axis, rule, periods.first_day(axis), right, working), right)
        self._check_size(axis, sum(grid.sizes) - len(np.unique(grid.places)))
        empty = np.setdiff1d(np.arange(len(grid.labels)), grid.places)
        ticks, leaders = grid.labels[empty], grid.leaders[empty]
        if rule.code != "BH":
            # A log that is read every morning at eight lacks a row at eight.
            began = axis.wall(axis.ticks[leaders])
            ticks = axis.from_wall(axis.wall(ticks) + (began - began.astype("datetime64[D]")))
        return ticks, leaders

    def _by_schedule(self, axis: Axis) -> Absent:
        naive = not axis.table.zone
        found = [(series, schedule.pauses(series.seconds, series.wall, naive)) for series in axis.table.series]
        found = [(series, self._short(pauses, axis)) for series, pauses in found]
        self._check_size(axis, sum(int(pauses.absent.sum()) for _, pauses in found))
        return _joined(axis, [_in_pauses(axis, series, pauses) for series, pauses in found if pauses.absent.any()])

    def _short(self, pauses: schedule.Pauses, axis: Axis) -> schedule.Pauses:
        if self.max_gap is None:
            return pauses
        step = pauses.step * (YEAR / 12 if pauses.unit == "month" else 1)
        kept = pauses.absent <= longest_gap(None if self.max_gap == "short" else self.max_gap, step, axis.has_unit)[0]
        return replace(pauses, after=pauses.after[kept], absent=pauses.absent[kept])

    def _check_size(self, axis: Axis, inserted: int) -> None:
        periods.refuse_absurd(axis.table.height + inserted, axis, self.rule or "of its own step", self.max_rows)


def _joined(axis: Axis, parts: list[Absent]) -> Absent:
    ticks, rows = zip((axis.ticks[:0], np.empty(0, np.intp)), *parts, strict=True)
    return np.concatenate(ticks), np.concatenate(rows)


def _counted(rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row so many times, beside the numbers 1, 2, ... up to its count."""
    counts = counts.astype(np.intp)
    return np.repeat(rows, counts), 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _after(axis: Axis, rows: np.ndarray, counts: np.ndarray, step: float) -> Absent:
    rows, turns = _counted(rows, counts)
    return axis.ticks[rows] + turns * (round(step) if axis.dtype else step), rows


def _in_pauses(axis: Axis, series: Series, pauses: schedule.Pauses) -> Absent:
    before, after = series.rows[pauses.after], series.rows[pauses.after + 1]
    if not axis.dtype:
        return _after(axis, before, pauses.absent, pauses.step)
    if pauses.unit == "month":
        rows, turns = _counted(before, pauses.absent)
        dates, own = axis.dates(axis.ticks[rows]), axis.dates(axis.ticks[series.rows])
        dates = dates.dt.offset_by(pl.Series(turns * round(pauses.step)).cast(pl.String) + "mo")
        at_month_ends = (own == own.dt.month_end()).all()
        return (dates.dt.month_end() if at_month_ends else dates).to_physical().to_numpy(), rows
    step = pauses.step * 1e9 / axis.tick_nanoseconds
    room = np.floor((axis.ticks[after] - axis.ticks[before]) / step + JITTER) - 1
    ticks, rows = _after(axis, before, room, step)
    if pauses.step % DAY == 0:
        # Whole days keep the time of day when the clocks change.
        ticks = axis.from_wall(axis.wall(axis.ticks[rows]) + (ticks - axis.ticks[rows]))
    partly_closed = np.repeat(pauses.absent < room, room.astype(np.intp))
    wanted = (axis.wall(ticks) - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    assert series.wall is not None
    kept = ~partly_closed | schedule.opening_hours(series.wall, pauses.step).is_open(wanted)
    return ticks[kept], rows[kept]
