"""One series put through the checks, with what they find as findings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tabwash.core import text
from tabwash.core.clock import DAY
from tabwash.core.findings import Cause, Finding, Kind
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.detect.series import runs
from tabwash.detect.series.faults.baseline import Baseline
from tabwash.detect.series.faults.clipping import clipped_runs
from tabwash.detect.series.faults.conversions import (
    FINE,
    GROSS,
    Conversion,
    best_conversion,
    is_convincing,
    rescaled_peaks,
    rescaled_readings,
    scales_the_steps,
)
from tabwash.detect.series.faults.counter_steps import falls, leaps
from tabwash.detect.series.faults.excursions import SOUND, Excursion, find_excursions
from tabwash.detect.series.faults.history import NEAR, break_with_history
from tabwash.detect.series.faults.offset_steps import FLANK, JUMP, REACH, Jumps
from tabwash.detect.series.faults.usual import Usual
from tabwash.numerics import robust

# A level that holds to either end of the log for more than this share of it may as well be the right one.
MOST_FAULTY = 1 / 3

# An offset that is undone within so many days is one stretch, and a fault if it is so many daily swings.
LONGEST_OFFSET, FAULTY_SWINGS = 3, 3
# Given the rows before and after a change, and its size: the related sensors that share it.
Witnesses = Callable[[np.ndarray, np.ndarray, float], list[str]]


@dataclass(eq=False)
class Inspection:
    table: Table
    name: str
    key: str
    # The series' known readings, oldest first.
    values: np.ndarray
    rows: np.ndarray
    times: np.ndarray
    # A day, or the time that stands in for one.
    window: float
    decimals: int | None
    witnesses: Witnesses
    # The readings that a finding has already explained.
    taken: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.taken = np.zeros(len(self.values), bool)

    def excursions(self, usual: Usual, is_fitted: bool) -> Iterator[Finding]:
        days = (self.times - self.times[0]) / self.window
        for one in find_excursions(self.values, days, usual, usual if is_fitted else None):
            if not self.taken[one.start : one.stop].any() and (found := self._excursion(one)):
                yield found

    def _excursion(self, one: Excursion) -> Finding | None:
        start, stop, usual = one
        inside = self.values[start:stop]
        level, flanks = np.median(inside), self._flanks(start, stop)
        height = max(float(np.median(usual.beyond(inside))), usual.margin)
        score = 1 + height / usual.margin
        if unit := self._unit_at_edges(start, stop, usual):
            return self._in_other_unit(start, stop, unit, score)
        if len(flanks) < 2 and stop - start > MOST_FAULTY * len(self.values) and height < NEAR * usual.width:
            return None
        expected = np.mean([np.median(self.values[flank]) for flank in flanks])
        low, high = (self._about(end) for end in (usual.low, usual.high))
        facts = self._facts(start, stop, level) | {"low": low, "high": high}
        least, most = np.quantile(inside, [0.1, 0.9])
        reason = (
            msg("{subject} is about {value} {extent}, far outside the {low} to {high} that it otherwise reads", **facts)
            if most - least < height
            else msg(
                "{subject} ranges from {least} to {most} {extent}, where it otherwise reads {low} to {high}",
                **facts,
                least=self._about(least),
                most=self._about(most),
            )
        )
        others = self.witnesses(self.rows[np.concatenate(flanks)], self.rows[start:stop], level - expected)
        if others and height < NEAR * usual.width:
            return as_real(self._finding(start, stop, "event", reason, score, level, expected), others)
        found = self._finding(start, stop, "fault", reason, score, level, expected)
        found.cause = self._far()
        # A logger's code is told as it is written.
        found.value = text.number(level) if np.mean(inside == level) > 0.5 else found.value
        return found

    def _far(self) -> Cause:
        return Cause("far", msg("{column} reads far outside its range for a while", column=self.name))

    def _unit_at_edges(self, start: int, stop: int, usual: Usual) -> Conversion | None:
        """The conversion under which the stretch joins its flanks."""
        if len(self.values) - (stop - start) < 2:
            return None
        edges = [(start, start - 1)] * (start > 0) + [(stop - 1, stop)] * (stop < len(self.values))
        levels, wanted = self.values[np.transpose(edges)]
        inside, others = self.values[start:stop], np.delete(self.values, np.s_[start:stop])
        # A long stretch has lent the series its own steps.
        step = np.quantile(np.abs(np.diff(others)), 0.9) or usual.step
        liveliness = self._liveliness(start, stop)
        unit, miss = best_conversion([*GROSS, *FINE], levels, wanted, liveliness)
        if not unit or len(inside) < REACH or not is_convincing(unit, miss, levels, wanted, JUMP * step):
            return None
        level, usual_level = np.median(inside), np.median(others)
        is_nearer = 2 * abs(unit.undone(level) - usual_level) < abs(level - usual_level)
        return unit if is_nearer and scales_the_steps(unit, liveliness) else None

    def _liveliness(self, start: int, stop: int) -> float:
        """The stretch's mean step over that of the same hours on the days around it."""
        steps, since = np.abs(np.diff(self.values, prepend=np.nan)), self.times - self.times[start]
        length = since[stop - 1]
        is_alike = (since % self.window <= length) & (np.abs(since - length / 2) < 1.5 * length + NEAR * self.window)
        is_alike[start : stop + 1] = is_alike[0] = False
        sides = steps[start + 1 : stop], steps[is_alike & ~self.taken]
        own, usual = (np.minimum(side, np.quantile(side, 0.98)).mean() if len(side) else np.nan for side in sides)
        return float(own / usual) if usual else np.nan

    def rescaled_days(self) -> Iterator[Finding]:
        """A series that rests at zero may change its unit overnight, without a jump."""
        starts = np.flatnonzero(np.diff(self.times // DAY, prepend=np.nan))
        for first, last, unit in rescaled_peaks(np.maximum.reduceat(np.abs(self.values), starts)):
            start, stop = starts[first], np.append(starts, len(self.values))[last]
            start, stop = rescaled_readings(self.values, self.times, start, stop, unit)
            others = np.delete(self.values, np.s_[start:stop])
            # Snow makes a panel's power small too, but does not give its meter more digits.
            if unit.factor > 1 or robust.resolution(self.values[start:stop]) < robust.resolution(others) / JUMP:
                yield self._in_other_unit(start, stop, unit, JUMP)

    def _in_other_unit(self, start: int, stop: int, unit: Conversion, score: float) -> Finding:
        inside = self.values[start:stop]
        level = np.median(inside[inside != 0] if inside.any() else inside)
        reason = msg(
            "{subject} is about {value} {extent}, so it seems to be {unit}; converted, it is about {expected}",
            **self._facts(start, stop, level),
            unit=unit.said,
            expected=self._about(float(unit.undone(level))),
        )
        found = self._finding(start, stop, "fault", reason, score, level, float(unit.undone(level)))
        self._propose(found, unit.undone(self.values[start:stop]))
        headline = msg("{column} seems to be {unit} for a while", column=self.name, unit=unit.said)
        found.cause = Cause(f"unit {unit.factor:g} {unit.offset:g}", headline)
        return found

    def offsets(self, jumps: Jumps, scores: np.ndarray, usual: Usual) -> Iterator[Finding]:
        chosen = scores > 1
        for at, size, score in zip(jumps.at[chosen].tolist(), jumps.size[chosen], scores[chosen], strict=True):
            # A lively series that stood quite still has only ended a freeze or a rest.
            was_held = usual.step > 2 * usual.move and not np.ptp(self.values[max(at - REACH, 0) : at])
            if was_held or self.taken[max(at - FLANK, 0) : at + FLANK].any():
                continue
            next_fault = at + int(np.append(self.taken[at:], True).argmax())
            undoing = jumps.at[(jumps.at > at) & (np.abs(jumps.size + size) < abs(size) / JUMP)]
            stop = min([next_fault, *undoing[:1].tolist()])
            if unit := self._unit_at_edges(at, stop, usual):
                yield self._in_other_unit(at, stop, unit, score)
            elif self._is_passing(at, stop, size):
                is_far = abs(size) > FAULTY_SWINGS * usual.swing or not np.ptp(self.values[at:stop])
                yield self._passing_offset(at, stop, size, score, is_far)
            else:
                stop = min([stop, *jumps.at[chosen & (jumps.at > at)][:1].tolist()])
                yield self._lasting_offset(at, stop, size, score)

    def _is_displaced(self, start: int, stop: int, size: float) -> bool:
        """Whether the readings after a jump are the wrong ones: only without it are they where the series has been."""
        before = self.values[:start][~self.taken[:start]]
        if len(before) < (stop - start) / 2:
            return False
        low, high = np.quantile(before, [SOUND, 1 - SOUND])
        level = np.median(self.values[start:stop])
        # A season may add to a small jump, which is as likely a calibration that ends a drift.
        is_clear = max(low - level, level - high) > (high - low) / JUMP and abs(size) > (high - low) / 2
        return bool(is_clear and low <= level - size <= high)

    def _is_passing(self, start: int, stop: int, size: float) -> bool:
        """Whether the stretch is short and away from the level around it, not a return to that between two faults."""
        if stop == len(self.values) or self.times[stop] - self.times[start] >= LONGEST_OFFSET * self.window:
            return False
        around = np.concatenate(self._flanks(start, stop, 2 * (stop - start) + REACH))
        return bool((np.median(self.values[start:stop]) - np.median(self.values[around])) / size > 0.5)

    def _passing_offset(self, start: int, stop: int, size: float, score: float, is_far: bool) -> Finding:
        level, before = np.median(self.values[start:stop]), np.arange(max(start - FLANK, 0), start)
        reason = msg(
            "{subject} jumps by {size} and is about {value} {extent}, where about {expected} is expected",
            **self._facts(start, stop, level),
            size=runs.to_show(size, abs(size), self.decimals),
            expected=self._about(level - size),
        )
        others = self.witnesses(self.rows[before], self.rows[start:stop][:FLANK], size)
        kind: Kind = "fault" if is_far and not others else "event"
        found = self._finding(start, stop, kind, reason, score, level, level - size)
        if not is_far:
            self._propose(found, self.values[start:stop] - size)
        headline = msg("{column} jumps to another level and back", column=self.name)
        found.cause = self._far() if is_far else Cause("offset", headline)
        return as_real(found, others) if others else found

    def _lasting_offset(self, at: int, stop: int, size: float, score: float) -> Finding:
        before, after = np.arange(max(at - FLANK, 0), at), np.arange(at, min(at + FLANK, len(self.values)))
        old, new = (float(np.median(self.values[side])) for side in (before, after))
        reason = msg(
            "{subject} jumps from about {old} to {new} at {time} and stays there",
            subject=runs.subject(self.name, self.key),
            old=runs.to_show(old, abs(new - old), self.decimals),
            new=runs.to_show(new, abs(new - old), self.decimals),
            time=when(self.table, self.rows[at]),
        )
        others = self.witnesses(self.rows[before], self.rows[after], new - old)
        is_displaced = not others and self._is_displaced(at, stop, size)
        found = self._finding(at, stop if is_displaced else at + 1, "shift", reason, score, new, old)
        if is_displaced:
            found.reason = text.clauses(reason, msg("it lasts {extent}", extent=runs.extent(self.table, found.rows)))
            self._propose(found, self.values[at:stop] - size)
            # The jump at its end, and any clipping within it, are still to be found.
            self.taken[at + 1 : stop] = False
        elif not others:
            either = msg("either side may be the wrong one; to correct it, give sensors.drift this time")
            found.reason = text.clauses(reason, either)
        found.cause = Cause("offset", msg("{column} jumps to another level and stays there", column=self.name))
        return as_real(found, others) if others else found

    def against_history(self, fitted: Baseline, series: int, pace: float, offsets: np.ndarray) -> Iterator[Finding]:
        """The readings up to the first offset or fault, which was found against them."""
        stop = int(min([len(self.values), *offsets[:1], *np.flatnonzero(self.taken)[:1]]))
        if not stop or not (one := break_with_history(self.values[:stop], self.times[:stop], fitted, series, pace)):
            return
        if one.conversion:
            yield self._in_other_unit(0, stop, one.conversion, one.score)
        elif one.sort == "level":
            reason = msg(
                "{subject} is about {value} {extent}, far outside the {low} to {high} of the fitted readings",
                **self._facts(0, stop, one.value),
                low=self._about(fitted.of.low[series]),
                high=self._about(fitted.of.high[series]),
            )
            yield self._finding(0, stop, "fault", reason, one.score, one.value, one.expected)
        else:
            change = abs(one.value - one.expected)
            reason = msg(
                "{subject} begins at about {value} at {time}, where the fitted readings lead to {expected}, "
                "so it seems to have an offset",
                subject=runs.subject(self.name, self.key),
                value=runs.to_show(one.value, change, self.decimals),
                expected=runs.to_show(one.expected, change, self.decimals),
                time=when(self.table, self.rows[0]),
            )
            stop = min(stop, int(np.searchsorted(self.times, self.times[0] + self.window)))
            yield self._finding(0, stop, "shift", reason, one.score, one.value, one.expected)

    def clipping(self, limit: float) -> Iterator[Finding]:
        headline = msg("{column} is clipped at {value}", column=self.name, value=text.number(limit))
        for start, stop in clipped_runs(self.values, limit, self.table.quantity(self.name)):
            if not self.taken[start:stop].any():
                reason = msg(
                    "{subject} stays at {value} {extent}; it never passes that, so the true values may lie beyond",
                    **self._facts(start, stop, limit) | {"value": text.number(limit)},
                )
                found = self._finding(start, stop, "clipped", reason, 1 + np.log10(stop - start), limit, None)
                found.cause, found.value = Cause(text.number(limit), headline), text.number(limit)
                yield found

    def counter(self) -> Iterator[Finding]:
        for sort, start, stop in [*falls(self.values, self.table.quantity(self.name)), *leaps(self.values, self.times)]:
            if sort == "ahead" and self.taken[start - 1 : stop].any():
                continue
            value, before = self.values[start], self.values[start - 1]
            facts = self._facts(start, stop, value) | {"value": text.number(value), "before": text.number(before)}
            if sort in ("back", "ahead"):
                reason = (
                    msg("{subject} is a running total, but steps back from {before} to {value} {extent}", **facts)
                    if sort == "back"
                    else msg("{subject} leaps from {before} to {value} {extent}, far more than it ever gains", **facts)
                )
                found = self._finding(start, stop, "shift", reason, 2, value, before)
                found.cause = Cause("break", msg("{column} is a running total with breaks in it", column=self.name))
            else:
                reason = msg(
                    "{subject} is {value} {extent}, though it is a running total that goes from {before} to {after}",
                    **facts,
                    after=text.number(self.values[stop]),
                )
                found = self._finding(start, stop, "fault", reason, 3, value, before)
                found.cause = Cause("off", msg("{column} leaves its running total and comes back", column=self.name))
                if stop - start < FLANK:
                    ends = [start - 1, stop]
                    self._propose(found, np.interp(self.times[start:stop], self.times[ends], self.values[ends]))
            found.value, found.expected = text.number(value), text.number(before)
            yield found

    def _propose(self, found: Finding, values: np.ndarray) -> None:
        found.replacements = found.bounds = robust.to_decimals(values, self.decimals)

    def _flanks(self, start: int, stop: int, reach: int = FLANK) -> list[np.ndarray]:
        sides = np.arange(max(start - reach, 0), start), np.arange(stop, min(stop + reach, len(self.values)))
        return [side for side in sides if len(side)]

    def _about(self, value: float) -> str:
        return text.about(float(value), self.decimals)

    def _facts(self, start: int, stop: int, value: float) -> dict[str, str]:
        subject, extent = runs.subject(self.name, self.key), runs.extent(self.table, self.rows[start:stop])
        return {"subject": subject, "value": self._about(value), "extent": extent}

    def _finding(
        self, start: int, stop: int, kind: Kind, reason: str, score: float, value: float, expected: float | None
    ) -> Finding:
        self.taken[start:stop] = True
        change = abs(value - (expected or 0))
        return Finding(
            self.rows[start:stop],
            self.name,
            kind,
            reason,
            score=float(score),
            value=runs.to_show(value, change, self.decimals),
            expected=None if expected is None else runs.to_show(expected, change, self.decimals),
            # An offset does not say which side of it is right, and a clipped value is better than none.
            actionable=kind == "fault",
            evidence=self.rows[np.concatenate([np.empty(0, np.intp), *self._flanks(start, stop, REACH // 4)])],
        )


def as_real(found: Finding, others: list[str]) -> Finding:
    found.level, found.cause = "unusual", None
    found.reason = text.clauses(
        found.reason, msg("it shows in {others} too, so it may be real", others=text.listing(others))
    )
    return found
