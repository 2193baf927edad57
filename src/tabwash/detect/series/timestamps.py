from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from tabwash.base import Finder, TimeStep
from tabwash.core import text
from tabwash.core.clock import stretches
from tabwash.core.effect import Effect
from tabwash.core.findings import Cause, Finding, Kind
from tabwash.core.messages import msg, plural
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.core.time_text import duration, moment, when
from tabwash.detect.series.stamp_faults import Audit, Places, audit

KINDS: tuple[Kind, ...] = ("absent", "silence", "repeated", "order", "stray")


class Timestamps(TimeStep, Finder):
    """Report absent, repeated, out-of-order, stray and blank time stamps.

    Each series' schedule comes from its own stamps: any fixed step, calendar months, working days and opening
    hours. Holidays, changes of the clocks and newest-first order are not faults. Where there is no schedule,
    only an exceptionally long silence is reported. A stamp that is out of line where the schedule has room for one is
    mistyped, and that one is proposed. Series with a fault at the same time share one finding.

    A holiday is up to seven working days, in a series that rests at weekends. A silence is 20 times longer than 99% of
    the steps. Neither a change of rate is reported, nor repeats where over a quarter of the times repeat, nor the order
    of a table that is not sorted by time at all.

    Parameters:
        most: The findings of each kind to list one by one, largest first. One more sums up the rest.

    >>> log = pl.DataFrame({"minute": [0, 10, 20, 50, 60, 70], "level": [3, 4, 4, 5, 4, 3]})
    >>> Timestamps(time="minute").fit(log).detect(log)["reason"].item()
    '2 stamps are absent between 20 and 50; the usual step is 10'
    """

    most: Count = 5

    takes = frozenset()
    local = True
    routine = True

    def _run(self, table: Table) -> Effect:
        if table.stamps is None:
            return Effect(table.frame)
        audits = [audit(series, naive=not table.zone) for series in table.series]
        findings = [found for kind in KINDS for found in self._findings(table, audits, kind)]
        findings += [_mistyped(table, table.stamps, *rows) for one in audits for rows in one.mistyped]
        findings += _timeless(table, table.stamps)
        habits = Counter(habit for one in audits for habit in one.habits)
        notes = [
            note
            if times == len(audits)
            else msg("In {n:,} of {all:,} series: {note}", n=times, all=len(audits), note=note)
            for habit, note in _habit_notes().items()
            if (times := habits[habit])
        ]
        return Effect(table.frame, findings=findings, notes=notes)

    def _findings(self, table: Table, audits: list[Audit], kind: Kind) -> Iterator[Finding]:
        owners = [place for place, one in enumerate(audits) if kind in one.faults]
        if not owners or table.stamps is None:
            return
        parts = [audits[place].faults[kind] for place in owners]
        first, last, size = map(np.concatenate, zip(*parts, strict=True))
        owner = np.repeat(owners, [len(part.size) for part in parts])
        keys = pl.DataFrame({"from": table.stamps[first], "to": table.stamps[last], "size": size}).with_row_index()
        grouped = keys.group_by("from", "to", "size", maintain_order=True).agg("index")
        alike = grouped.sort("size", pl.col("index").list.len(), descending=True, maintain_order=True)["index"]
        listed = len(alike) if len(alike) <= self.most + 1 else self.most
        for members in alike[:listed]:
            at = members.to_numpy()
            fault = Places(first[at], last[at], size[at])
            names = text.listing([table.series[place].key for place in owner[at]], 3)
            reason = _reason(table, kind, fault, audits[owner[at[0]]])
            reason = msg("in {series}, {reason}", series=names, reason=reason) if table.by else reason
            # The time nearest to a stray is sound, and may be at the other end of the file.
            rows = np.union1d(fault.first, fault.first if kind == "stray" else fault.last)
            yield _finding(table, kind, rows, reason, fault.size[0])
        if listed < len(alike):
            at = alike[listed:].explode().to_numpy()
            yield _finding(table, kind, last[at[:1]], _total(kind, len(at), int(size[at].sum())), 0)


def _mistyped(table: Table, stamps: pl.Series, before: int, row: int, after: int) -> Finding:
    name = table.time[0]
    reason = msg(
        "{time} stands between {first} and {last}, so it seems mistyped",
        time=when(table, row),
        first=when(table, before),
        last=when(table, after),
    )
    found = _finding(table, "stray", np.array([row]), reason, 1)
    found.cause = Cause("mistyped", msg("{column} has times that seem mistyped", column=name))
    found.evidence = np.array([before, after])
    if len(table.time) == 1 and table.frame.schema[name] in (pl.Date, pl.Datetime):
        half = (stamps[after] - stamps[before]) / 2
        # Months differ in length, so halfway between two of them is no month's day.
        if abs(half).days < 28:
            found.value, found.expected = moment(stamps[row]), moment(stamps[before] + half)
    return found


def _timeless(table: Table, stamps: pl.Series) -> Iterator[Finding]:
    """Text that is no time has been reported already."""
    is_blank, name = stamps.is_null().to_numpy().copy(), table.time[0]
    is_blank[table.marks.bad.get(name, [])] = False
    cause = Cause("blank", msg("rows have no time, and so no place in any series"))
    for start, stop in zip(*stretches(is_blank), strict=True):
        reason = plural(
            "{n:,} row has no time, and so no place in any series",
            "{n:,} rows have no time, and so no place in any series",
            int(stop - start),
        )
        yield Finding(np.arange(start, stop), name, "blank", reason, actionable=False, cause=cause)


def _habit_notes() -> dict[str, str]:
    return {
        "newest first": msg("The rows run newest first. They are read in time order and keep their places."),
        "unsorted": msg("The rows are not sorted by time. They are read in time order and keep their places."),
        "shared": msg("Many rows share a time, so repeats are not reported. If they are several series, use --by."),
        "irregular": msg("The times keep no schedule, so only a very long silence is reported."),
        "closed": msg("Days or hours that never have readings, and holidays, are not reported as absent."),
        "clocks": msg("An hour that daylight saving skips or repeats is not reported."),
    }


def _total(kind: Kind, places: int, stamps: int) -> str:
    """Of two places or more."""
    return {
        "absent": msg("{stamps:,} stamps are absent in {n:,} more places", stamps=stamps, n=places),
        "silence": msg("the log falls silent in {n:,} more places", n=places),
        "repeated": msg("{stamps:,} stamps are repeated in {n:,} more places", stamps=stamps, n=places),
        "order": msg("the time steps the wrong way in {n:,} more places", n=places),
        "stray": msg("{stamps:,} stamps are far from all others, in {n:,} more places", stamps=stamps, n=places),
    }[kind]


def _reason(table: Table, kind: Kind, fault: Places, of: Audit) -> str:
    first, last, size = when(table, fault.first[0]), when(table, fault.last[0]), int(fault.size[0])
    dated = table.series[0].wall is not None or table.frame.schema[table.time[0]] == pl.Time
    step = text.count(round(of.step), "month") if of.monthly else duration(of.step) if dated else text.about(of.step)
    ends = {"first": first, "last": last}
    once = msg("{n:,} rows have the time {time}", n=size + 1, time=first)
    return {
        "absent": plural(
            "{n:,} stamp is absent between {first} and {last}; the usual step is {step}",
            "{n:,} stamps are absent between {first} and {last}; the usual step is {step}",
            size,
            **ends,
            step=step,
        ),
        "silence": msg(
            "there is no reading between {first} and {last}; the usual step is about {step}", **ends, step=step
        ),
        "repeated": once if first == last else msg("{n:,} stamps are repeated from {first} to {last}", **ends, n=size),
        "order": msg("{last} follows {first}, against the order of the other rows", **ends),
        "stray": msg("{first} is far from every other time; the nearest is {last}", **ends),
    }[kind]


def _finding(table: Table, kind: Kind, rows: np.ndarray, reason: str, size: int) -> Finding:
    # The score grows slowly, so that a long outage ranks above a short one but not above a wrong value.
    return Finding(rows, table.time[0], kind, reason, score=1 + np.log10(1 + size) / 10, actionable=False)
