from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from tabwash.base.per_series import times_of
from tabwash.core import text
from tabwash.core.clock import DAY, HOUR
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.detect.series import runs
from tabwash.detect.series.correlated_sensors import fit_partners
from tabwash.detect.series.faults import clock_shift
from tabwash.detect.series.faults.baseline import Baseline, fit_baseline, has_days
from tabwash.detect.series.faults.clipping import SHORTEST
from tabwash.detect.series.faults.inspection import Inspection, as_real
from tabwash.detect.series.faults.offset_steps import REACH, lasting_jumps, offset_scores
from tabwash.detect.series.faults.usual import Usual
from tabwash.detect.series.runs import RunDetector
from tabwash.numerics import robust, schedule
from tabwash.numerics.compiled import on_threads
from tabwash.numerics.track import Track


class Faults(RunDetector):
    """Find a sensor's faults from their first reading to their last, and judge a new file against the fitted one.

    A stretch far outside what the sensor otherwise reads is a `fault` if it ends abruptly, as weather does not.
    Where a conversion joins it to the rest, it is in another unit. A lasting jump between calm readings is an
    offset (`shift`). A change that related sensors or other stations share is only `unusual`. Readings piled up at
    an extreme are `clipped`, a counter must not fall, and a daily cycle that moves by whole hours shows a shifted
    `clock`. The fit keeps each series' steps, range, daily shape and last level, so a new file in another unit, or
    with an offset against the day before, is found, while the seasons may move its level.

    An offset that leaves the earlier range, or is undone within three days, covers its readings and proposes them
    without it. Of any other either side may be the wrong one, so the finding is the first reading after it.

    A far stretch has at least four readings, four daily swings or a whole range outside the range; bouts close together
    are one. A level reached ten times, or three times and for a fifth of the log, is real. Conversions are °F, kelvin,
    powers of ten and common factors such as 3.6, and the unit of most readings counts as right. An offset is a jump of
    six large ordinary steps, unless the series makes such jumps by habit. A clipped value is read five times as often
    as its neighbours, and is not 0, 1, 100, a physical limit or a floor near zero. A clock shift needs five days on
    each side that keep time to 12 minutes; daylight saving is none.

    >>> water = 12 + np.sin(np.arange(600) / 15).round(2)
    >>> water[200:260] += 33
    >>> Faults().fit(water[:, None]).detect(water[:, None])["row", "last_row", "kind"].rows()
    [(200, 259, 'fault')]
    """

    def _fit_series(self, table: Table) -> None:
        names = [name for name in table.columns if _has_level(table.quantity(name))]
        origins, dated = _origins(table), table.timeline.wall is not None
        self.keys_ = list(table.timeline.keys)
        threads = runs.threads(table, self.n_jobs)
        baselines = on_threads(lambda name: fit_baseline(runs.readings_of(table, name), origins, dated), names, threads)
        self.baselines_ = dict(zip(names, baselines, strict=True))
        self.partners_ = fit_partners(table, names, self._rng(), reach=REACH)
        self.decimals_ = {name: robust.decimals(table.values(name)) for name in table.columns}

    def _find(self, table: Table) -> list[Finding]:
        origins, places = _origins(table), runs.places_among(self.keys_, table.timeline.keys)
        names = [name for name in table.columns if name in self.baselines_ or table.quantity(name).sort == "counter"]

        def check(name: str) -> tuple[list[Finding], clock_shift.Phases | None]:
            track = runs.readings_of(table, name)
            if name not in self.baselines_ or not len(track.values):
                inspected = (self._inspection(table, name, track, origins, series) for series in np.unique(track.owner))
                return [found for one in inspected for found in one.counter()], None
            found = _shared_by_series(table, list(self._search(table, name, track, places, origins)))
            keeps_hours = has_days(track, table.timeline.wall is not None) and track.pace <= HOUR
            return found, clock_shift.daily_phases(track, table.quantity(name).nightly_zero) if keeps_hours else None

        checked = dict(zip(names, on_threads(check, names, runs.threads(table, self.n_jobs)), strict=True))
        findings = [found for own, _ in checked.values() for found in own]
        findings += _clock_findings(table, {name: phases for name, (_, phases) in checked.items() if phases})
        return [found for found in findings if _is_news(table, found)]

    def _inspection(self, table: Table, name: str, track: Track, origins: np.ndarray, series: int) -> Inspection:
        part = slice(*track.edges[series : series + 2])
        readings = track.values[part], track.rows[part], track.seconds[part] + np.nan_to_num(origins[series])
        return Inspection(
            table,
            name,
            table.timeline.keys[series],
            *readings,
            self.baselines_[name].window if name in self.baselines_ else DAY,
            self.decimals_[name],
            partial(self._witnesses, table, name),
        )

    def _search(
        self, table: Table, name: str, track: Track, places: np.ndarray, origins: np.ndarray
    ) -> Iterator[Finding]:
        fitted = self.baselines_[name].take(places)
        known, usual = _completed(fitted, track, origins, table.timeline.wall is not None)
        jumps = lasting_jumps(track, usual.step)
        scores = offset_scores(jumps, track, usual, fitted.window)
        sizes, jumpy = np.diff(track.edges), set(track.owner[jumps.at].tolist())
        ends = track.seconds[np.maximum(track.edges[1:] - 1, 0)] + origins
        is_new = known & (sizes > 0) & ((origins > usual.last) | (ends < usual.first))
        limits = _held_extremes(track, usual)
        rests = (usual.low == 0) & (usual.step > 0) & (sizes > 0) & (fitted.window == DAY)
        for series in sorted({*jumpy, *limits, *np.flatnonzero(is_new | rests).tolist()}):
            one, facts = self._inspection(table, name, track, origins, series), Usual(*(of[series] for of in usual))
            own = np.arange(*np.searchsorted(jumps.at, track.edges[series : series + 2]))
            own_jumps = jumps.take(own)._replace(at=jumps.at[own] - track.edges[series])
            if rests[series]:
                yield from one.rescaled_days()
            if len(own):
                yield from one.excursions(facts, known[series])
            if is_new[series]:
                yield from one.against_history(fitted, series, track.pace, own_jumps.at[scores[own] > 1])
            yield from one.offsets(own_jumps, scores[own], facts)
            for limit in limits.get(series, ()):
                yield from one.clipping(limit)

    def _witnesses(self, table: Table, name: str, before: np.ndarray, after: np.ndarray, change: float) -> list[str]:
        """The related sensors, if their own changes predict most of this one."""
        shares = {}
        for other, slope in self.partners_[name].items():
            old, new = (table.frame[other].gather(rows).cast(pl.Float64).median() for rows in (before, after))
            if isinstance(old, float) and isinstance(new, float) and change:
                shares[other] = slope * (new - old) / change
        return [other for other, share in shares.items() if share > 0.1] if 0.5 <= sum(shares.values()) <= 2 else []

    def _learned(self) -> pl.DataFrame:
        shown = ("step", "swing", "low", "high", "level")
        rows = [
            (name, key, *(getattr(Usual(*facts), field) for field in shown))
            for name, fitted in self.baselines_.items()
            for key, facts in zip(self.keys_, fitted.facts.tolist(), strict=True)
        ]
        schema = {"column": pl.String, "series": pl.String} | dict.fromkeys(shown, pl.Float64)
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)


def _has_level(quantity: Quantity) -> bool:
    """A direction may point anywhere, and a week of high sales is no fault. What the sun makes is a sensor's matter."""
    return (quantity.is_continuous and not quantity.turn) or (quantity.sort == "amount" and quantity.nightly_zero)


def _is_news(table: Table, found: Finding) -> bool:
    """Not if earlier checks have found nearly all its cells wrong. But a broken column needs a finding to act on."""
    bad = table.marks.bad.get(found.column or "", np.empty(0, np.intp))
    return found.replacements is not None or len(bad) == table.height or np.isin(found.rows, bad).mean() < 0.9


def _origins(table: Table) -> np.ndarray:
    """When each series begins. Rows without a time cannot be placed after those of another file."""
    return np.array([times_of(table, series)[0] if table.time else np.nan for series in table.series])


def _completed(fitted: Baseline, track: Track, origins: np.ndarray, dated: bool) -> tuple[np.ndarray, Usual]:
    """Which series have a history, and the facts of all: one that the fit did not see is judged by its own."""
    known = ~np.isnan(fitted.of.step)
    if known.all():
        return known, fitted.of
    return known, Usual(*np.where(known[:, None], fitted.facts, fit_baseline(track, origins, dated).facts).T)


def _held_extremes(track: Track, usual: Usual) -> dict[int, list[float]]:
    """By series, its highest and lowest value if it is read again and again, and the fitted ones went no further."""
    present = np.flatnonzero(np.diff(track.edges))
    held = defaultdict(list)
    for side, extreme, fitted in ((1, np.maximum, usual.high), (-1, np.minimum, usual.low)):
        limits = np.full(len(fitted), np.nan)
        limits[present] = extreme.reduceat(track.values, track.edges[present])
        counts = np.bincount(track.owner[track.values == limits[track.owner]], minlength=len(limits))
        for series in np.flatnonzero((counts >= 2 * SHORTEST) & (side * (limits - fitted) >= 0)).tolist():
            held[series].append(float(limits[series]))
    return held


def _shared_by_series(table: Table, findings: list[Finding]) -> list[Finding]:
    """A jump that most of a column's series make at one time, to the same side, is likely real."""
    together = defaultdict(list)
    for found in findings:
        if table.stamps is not None and (found.kind, found.level) == ("shift", "suspect") and found.cause:
            rises = float(found.value or 0) > float(found.expected or 0)
            together[table.stamps[int(found.rows[0])], rises].append(found)
    for alike in together.values():
        for found in alike if 2 * len(alike) > max(len(table.series), 2) else ():
            as_real(found, [text.count(len(alike) - 1, "other series", "other series")])
    return findings


def _clock_findings(table: Table, phases: dict[str, clock_shift.Phases]) -> Iterator[Finding]:
    if not any(np.round(one.delay).any() for one in phases.values()):
        return
    timeline = table.timeline
    times, owners = np.empty(table.height), np.empty(table.height, np.intp)
    times[timeline.order], owners[timeline.rows] = timeline.wall, timeline.owner
    for row, hours, names in clock_shift.clock_shifts(phases, times):
        facts = {
            "subject": runs.subject(text.listing(names), timeline.keys[owners[row]]),
            "hours": text.count(abs(hours), "hour"),
            "time": when(table, row),
        }
        reason = (
            msg("from about {time}, the daily cycle of {subject} comes {hours} later", **facts)
            if hours > 0
            else msg("from about {time}, the daily cycle of {subject} comes {hours} earlier", **facts)
        )
        found = Finding(np.array([row]), table.time[0], "clock", reason, score=2.0, actionable=False)
        if abs(hours) == 1 and schedule.crosses_clock_change(times[row] + np.array([-DAY, DAY])):
            found.level, found.reason = "unusual", text.clauses(reason, msg("daylight saving begins or ends then"))
        else:
            found.reason = text.clauses(reason, msg("the logger's clock may have been changed"))
        yield found
