"""Departures from a series' forecast as findings: a sentence for each, and one finding for one occasion."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from tabwash.core import text
from tabwash.core.clock import DAY, HOUR, Series, stretches
from tabwash.core.findings import Finding, Kind, Level
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.detect.series import runs
from tabwash.detect.series.discords import despiked
from tabwash.detect.series.event_segmentation import LEAST_READINGS, LEAST_SHIFT, Departure
from tabwash.detect.series.faults.excursions import ABRUPT, EDGE
from tabwash.detect.series.faults.offset_steps import LEAST_HABIT, MOST_HABIT
from tabwash.numerics import angles, robust, schedule
from tabwash.numerics.seasons import LEAST_SEASONS

# Readings of a new level that are flagged. After those it is the series' level.
ONSET = 48
# A departure or a jump must be this many times a usual one.
OVER_USUAL = 1.5


@dataclass(eq=False)
class Event:
    key: str
    # Positions in the series.
    start: int
    stop: int
    finding: Finding
    is_gradual: bool
    companions: list[str] = field(default_factory=list)


def describe(
    table: Table, name: str, series: Series, grid: np.ndarray, values: np.ndarray, found: Departure, swing: float
) -> Event | None:
    """`values` lie on the even grid, where `grid` has the place of each of the series' rows.

    `swing` is the range of a fitted day, or 0.
    """
    start, stop = np.searchsorted(grid, [found.start, found.stop]).tolist()
    rows, seen, quantity = series.rows[start:stop], values[found.start : found.stop], table.quantity(name)
    if not len(rows) or np.isnan(seen).all() or _has_offset(table, name, series, start, stop):
        return None
    miss = float(np.nanmedian(np.abs(seen - found.expected)))
    is_gradual = _is_gradual(values, found, miss) or bool(quantity.turn)
    # What a meter counts varies with the weather and the work; only a sudden new rate is the meter's matter.
    if quantity.sort == "counter" and (is_gradual or found.kind == "pattern" or quantity.nightly_zero):
        return None
    if series.wall is not None and series.seconds[-1] < LEAST_SEASONS * DAY:
        # With no other days to compare with, this may be the daily cycle itself.
        takes_hours = series.seconds[stop - 1] - series.seconds[start] > HOUR
        if miss < OVER_USUAL * swing or (takes_hours and (is_gradual or quantity.nightly_zero)):
            return None
    if found.kind == "shift" and abs(np.nanmean(seen - found.expected)) < miss / 2:
        # The level is as before, so it is the cycle that has moved, as it does when the clocks change.
        if series.wall is not None and schedule.crosses_clock_change(series.wall[max(start - ONSET, 0) :][: 2 * ONSET]):
            return None
        found, rows = replace(found, kind="pattern"), rows[:ONSET]
    written = table.frame[name][series.rows[max(start - ONSET, 0) : stop]].cast(float).to_numpy()
    signed = bool(quantity.turn and (written < 0).any())
    medians = angles.wrapped(np.array([np.nanmedian(seen), np.nanmedian(found.expected)]), quantity.turn, signed)
    value, expected = (runs.to_show(median, miss, robust.decimals(written)) for median in medians)
    subject = runs.subject(msg("the gain of {column}", column=name) if quantity.sort == "counter" else name, series.key)
    facts = {"subject": subject, "value": value, "expected": expected}
    if found.kind == "shift":
        reason = msg(
            "{subject} shifts to about {value} at {time} and stays for at least {n:,} readings, "
            "where about {expected} is expected",
            **facts,
            time=when(table, rows[0]),
            n=len(rows),
        )
        rows = rows[:ONSET]
    elif found.kind == "level":
        extent = runs.extent(table, rows)
        reason = msg("{subject} is about {value} {extent}, where about {expected} is expected", **facts, extent=extent)
    else:
        reason = msg(
            "{subject} leaves its pattern {extent}: it is off by about {miss}, against the usual {usual}",
            subject=subject,
            extent=runs.extent(table, rows),
            miss=text.about(miss),
            usual=text.about(found.usual_error * robust.MAD_PER_SIGMA),
        )
    kind: Kind = "shift" if found.kind == "shift" else "event"
    # The score grows slowly, since even a vast event is less surely wrong than a wild value.
    score = 1 + float(np.log1p(miss / found.usual_error)) / 4
    finding = Finding(rows, name, kind, reason, score=score, value=value, expected=expected, actionable=False)
    return Event(series.key, start, start + len(rows), finding, is_gradual)


def _has_offset(table: Table, name: str, series: Series, start: int, stop: int) -> bool:
    """Whether an earlier check has found the jump that it begins with, holds or ends with."""
    around = series.rows[max(start - LEAST_SHIFT, 0) : stop + LEAST_SHIFT]
    return bool(np.isin(around, table.marks.events.get(name, [])).any())


def _is_gradual(values: np.ndarray, found: Departure, miss: float) -> bool:
    """Whether a new level is reached, or a passing one left, by degrees. Weather may set in at once, but it fades.

    A jump that the series makes again and again is no sign of a fault either. A burst of noise is.
    """
    if found.kind == "pattern" and np.nanmedian(np.abs(np.diff(values[found.start : found.stop]))) > miss / 2:
        return False
    edge = found.start if found.kind == "shift" or found.stop >= len(values) - LEAST_READINGS else found.stop
    width = int(np.clip(EDGE * (found.stop - found.start), 1, LEAST_READINGS))
    smooth = despiked(values)
    changes = np.nan_to_num(smooth[width:] - smooth[:-width])
    near = changes[max(edge - 3 * LEAST_READINGS, 0) : edge + 2 * LEAST_READINGS]
    jump = near[np.abs(near).argmax()]
    alike = len(stretches(np.sign(jump) * changes > abs(jump) / OVER_USUAL)[0])
    return bool(abs(jump) < ABRUPT * miss) or alike >= (LEAST_HABIT if found.kind == "shift" else MOST_HABIT // 2)


def merged(events: list[Event], natural: Level) -> list[Finding]:
    """An event that lies mostly within a stronger one of its series is only named there."""
    leaders: dict[str, list[Event]] = defaultdict(list)
    for event in sorted(events, key=lambda event: -event.finding.score):
        for leader in leaders[event.key]:
            if min(leader.stop, event.stop) - max(leader.start, event.start) > (event.stop - event.start) / 2:
                leader.companions.append(str(event.finding.column))
                break
        else:
            leaders[event.key].append(event)
    findings = []
    for leader in (event for of_series in leaders.values() for event in of_series):
        found = leader.finding
        if others := [name for name in dict.fromkeys(leader.companions) if name != found.column]:
            found.reason = text.clauses(found.reason, msg("also unusual then: {others}", others=text.listing(others)))
        if others or leader.is_gradual:
            found.level = natural
        findings.append(found)
    return findings
