"""Departures from a series' forecast as findings: a sentence for each, and one finding for one occasion."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from tabwash.core import text
from tabwash.core.clock import Series
from tabwash.core.findings import Finding, Kind
from tabwash.core.table import Table
from tabwash.detect.series import runs
from tabwash.detect.series.event_segmentation import Departure
from tabwash.numerics import angles, robust, schedule

# Readings of a new level that are flagged. After those it is the series' level.
ONSET = 48


@dataclass(eq=False)
class Event:
    key: str
    # Positions in the series.
    start: int
    stop: int
    finding: Finding
    companions: list[str] = field(default_factory=list)


def describe(
    table: Table, name: str, series: Series, grid: np.ndarray, values: np.ndarray, found: Departure, turn: float
) -> list[Event]:
    """`values` lie on the even grid, where `grid` has the place of each of the series' rows."""
    start, stop = np.searchsorted(grid, [found.start, found.stop]).tolist()
    rows, seen = series.rows[start:stop], values[found.start : found.stop]
    if not len(rows) or np.isnan(seen).all():
        return []
    written = table.frame[name][series.rows[max(start - ONSET, 0) : stop]].cast(float).to_numpy()
    miss = float(np.nanmedian(np.abs(seen - found.expected)))
    if found.kind == "shift" and abs(np.nanmean(seen - found.expected)) < miss / 2:
        # The level is as before, so it is the cycle that has moved, as it does when the clocks change.
        if series.wall is not None and schedule.crosses_clock_change(
            series.wall[max(start - ONSET, 0) : start + ONSET]
        ):
            return []
        found, rows = replace(found, kind="pattern"), rows[:ONSET]
    signed = bool(turn and (written < 0).any())
    medians = angles.wrapped(np.array([np.nanmedian(seen), np.nanmedian(found.expected)]), turn, signed)
    value, expected = (_to_show(median, miss, robust.decimals(written)) for median in medians)
    if found.kind == "shift":
        since = f"at {runs.when(table, rows[0])} and stays for at least {text.count(len(rows), 'reading')}"
        what, rows = f"shifts to about {value} {since}, where about {expected} is expected", rows[:ONSET]
    elif found.kind == "level":
        what = f"is about {value} {runs.extent(table, rows)}, where about {expected} is expected"
    else:
        by, usually = text.about(miss), text.about(found.usual_error * robust.MAD_PER_SIGMA)
        what = f"leaves its pattern {runs.extent(table, rows)}: it is off by about {by}, against the usual {usually}"
    kind: Kind = "shift" if found.kind == "shift" else "event"
    reason = f"{runs.subject(name, series.key)} {what}"
    # The score grows slowly, since even a vast event is less surely wrong than a wild value.
    score = 1 + float(np.log1p(miss / found.usual_error)) / 4
    finding = Finding(rows, name, kind, reason, score=score, value=value, expected=expected, actionable=False)
    return [Event(series.key, start, start + len(rows), finding)]


def _to_show(value: float, change: float, places: int | None) -> str:
    """The value, with the digits that show the change: a small one on a large level needs more than usual."""
    wanted = 1 - int(np.floor(np.log10(change or 1)))
    return text.number(round(float(value), wanted if places is None else min(wanted, places)))


def merged(events: list[Event]) -> list[Finding]:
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
        if others := [name for name in dict.fromkeys(leader.companions) if name != leader.finding.column]:
            leader.finding.reason += f"; also unusual then: {text.listing(others)}"
        findings.append(leader.finding)
    return findings
