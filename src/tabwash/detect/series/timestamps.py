from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Finder, TimeStep
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.core.time_text import duration
from tabwash.detect.series.runs import when
from tabwash.detect.series.stamp_faults import Audit, Faults, audit

HABITS = {
    "newest first": "The rows run newest first{where}. They are read in time order and keep their places.",
    "unsorted": "The rows are not sorted by time{where}. They are read in time order and keep their places.",
    "shared": "Many rows share a time{where}, so repeats are not reported. If they are several series, use --by.",
    "irregular": "The times keep no schedule{where}, so only a very long silence is reported.",
    "closed": "Days or hours that never have readings{where}, and holidays, are not reported as absent.",
    "clocks": "An hour that daylight saving skips or repeats{where} is not reported.",
}
TOTALS = {
    "absent": "{stamps} absent in {places}",
    "silence": "the log falls silent in {places}",
    "repeated": "{stamps} repeated in {places}",
    "order": "the time steps the wrong way in {places}",
    "stray": "{stamps} far from all others, in {places}",
}


class Timestamps(TimeStep, Finder):
    """Report absent, repeated, out-of-order, stray and blank time stamps.

    Each series' schedule comes from its own stamps: any fixed step, calendar months, working days and opening
    hours. Holidays, changes of the clocks and newest-first order are not faults. Where there is no schedule,
    only an exceptionally long silence is reported. Series with a fault at the same time share one finding.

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
        naive = getattr(table.stamps.dtype, "time_zone", None) is None
        audits = [audit(series, naive) for series in table.series]
        findings = [found for kind in TOTALS for found in self._findings(table, audits, kind)]
        if len(blank := np.flatnonzero(table.stamps.is_null().to_numpy())):
            reason = f"{text.count(len(blank), 'row has', 'rows have')} no time, and so no place in any series"
            findings.append(Finding(blank, table.time[0], "blank", reason, actionable=False))
        habits = Counter(habit for one in audits for habit in one.habits)
        where = {
            habit: f" in {times:,} of {len(audits):,} series" * (times < len(audits)) for habit, times in habits.items()
        }
        notes = [note.format(where=where[habit]) for habit, note in HABITS.items() if habit in habits]
        return Effect(table.frame, findings=findings, notes=notes)

    def _findings(self, table: Table, audits: list[Audit], kind: str) -> Iterator[Finding]:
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
            fault = Faults(first[at], last[at], size[at])
            names = text.listing([table.series[place].key for place in owner[at]], 3)
            reason = f"in {names}, " * bool(table.by) + _reason(table, kind, fault, audits[owner[at[0]]])
            yield _finding(table, kind, np.union1d(fault.first, fault.last), reason, fault.size[0])
        if listed < len(alike):
            at = alike[listed:].explode().to_numpy()
            places = text.count(len(at), "more place")
            reason = TOTALS[kind].format(stamps=text.count(size[at].sum(), "stamp is", "stamps are"), places=places)
            yield _finding(table, kind, np.unique(last[at]), reason, 0)


def _reason(table: Table, kind: str, fault: Faults, of: Audit) -> str:
    first, last, size = when(table, fault.first[0]), when(table, fault.last[0]), int(fault.size[0])
    dated = table.series[0].wall is not None or table.frame.schema[table.time[0]] == pl.Time
    step = text.count(round(of.step), "month") if of.monthly else duration(of.step) if dated else text.about(of.step)
    stamps, once = text.count(size, "stamp is", "stamps are"), f"{size + 1:,} rows have the time {first}"
    return {
        "absent": f"{stamps} absent between {first} and {last}; the usual step is {step}",
        "silence": f"there is no reading between {first} and {last}; the usual step is about {step}",
        "repeated": once if first == last else f"{stamps} repeated from {first} to {last}",
        "order": f"{last} follows {first}, against the order of the other rows",
        "stray": f"{first} is far from every other time; the nearest is {last}",
    }[kind]


def _finding(table: Table, kind: Any, rows: np.ndarray, reason: str, size: int) -> Finding:
    # The score grows slowly, so that a long outage ranks above a short one but not above a wrong value.
    return Finding(rows, table.time[0], kind, reason, score=1 + np.log10(1 + size) / 10, actionable=False)
