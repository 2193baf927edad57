from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, replace
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import RowStep, TimeStep
from tabwash.core import text
from tabwash.core.clock import DAY
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.frames import free_name
from tabwash.core.marks import Flag
from tabwash.core.messages import msg, plural
from tabwash.core.parameters import Count, Positive, Share
from tabwash.core.quantity import Quantity
from tabwash.core.rules import parse_rule
from tabwash.core.table import Table
from tabwash.numerics import angles, repeats
from tabwash.profile import kind_of, quantities_of
from tabwash.profile.long_layout import quantities_by_label
from tabwash.rows.resampling import periods
from tabwash.rows.resampling.aggregates import REASONS, Choice, choose_aggregates, sentences_on
from tabwash.rows.resampling.axis import axis_of, with_clocks
from tabwash.rows.resampling.calendar import Holiday, working_days
from tabwash.rows.resampling.grid import Grid
from tabwash.rows.resampling.increase import gains
from tabwash.rows.resampling.quality import NEARLY_WHOLE, period_quality
from tabwash.rows.resampling.summaries import FOR_NUMBERS, FULL_TURN, Aggregate, summarise

ASKED = "asked"
_NEVER_FILLED = ("sum", "increase", "count")
_ANY_COUNTER = Quantity("counter", resets="irregularly")


class Resample(TimeStep, RowStep):
    """Put each series on an even or calendar grid, with an aggregate that suits each column.

    A period without readings is missing, never 0. Amounts such as rain add up, counters take their last value or,
    across resets, their increase, directions average on the circle, and states and categories take their mode.
    Rules and sides are those of pandas. Every column is carried to the new grid.

    Rules are durations (h, min, s, ms, us, ns, or H, T, S, L, U, N); days (D, B for business, C for custom); business
    hours from 9 to 17 (BH); weeks (W, W-MON); and half months, months, quarters and years by their start (SMS, MS, QS,
    YS or AS) or end (SM, M, Q, Y or A, also with E), with B or CB in front for business months, and B for quarters and
    years. A reading outside business time counts toward the period before. Multiples count from the first fitted day,
    so a replay lands on the same grid. A mode's tie goes to the earliest, and opposite directions have no mean. A
    linear fill carries states, counters and categories forward, and nothing is extrapolated.

    Parameters:
        rule: The period: 100ms, 15min, 1h30min, D, B, W-MON, MS, M, Q, Y, ... A plain number for a time that is
            one; without a time it counts rows.
        aggregates: A table by column, or one for all of `columns`: mean, sum, increase (of a counter), first, last,
            min, max, median, mode, count, circular, circular_radians, instant (the value at the label), or worst
            (of the flags that --flags writes). By default, what suits the quantity.
        by_label: For a long table, by column, the aggregate of each series whose label names another quantity.
        closed: The side of a period that belongs to it. Left, but right for W and month, quarter and year ends.
        label: The side that names a period, with the same default.
        fill: On a grid finer than the readings, how values are found at each label; on a coarser one, how empty
            periods are filled. auto is linear on a finer grid and none otherwise. Sums and counts are never filled.
        max_gap: The longest gap that is filled, in median steps of the column.
        repeats: With once, a reading that overlapping downloads repeat counts once; the later value holds.
        flags: Add to each measured column its flag, the worst of its readings', and the share of good readings.
        coverage: Add a column with the share of its expected readings that each period has.
        min_coverage: A column's value is missing where it rests on less than this share of the expected readings.
        weekmask: The working days of the rules C, CBM and CBMS.
        holidays: The dates that those rules skip.
        max_rows: The largest grid allowed. By default ten million rows, or fewer for a wide table.

    >>> from datetime import date
    >>> log = pl.DataFrame({"day": [date(2024, 1, 1), date(2024, 1, 3)], "rain": [3, 4]})
    >>> Resample("D", time="day").fit_apply(log)["rain"].to_list()
    [3, None, 4]
    """

    rule: str | Positive = "D"
    aggregates: Aggregate | Mapping[str, Aggregate] | None = None
    _: KW_ONLY
    by_label: Mapping[str, Mapping[str, Aggregate]] | None = None
    closed: Literal["left", "right"] | None = None
    label: Literal["left", "right"] | None = None
    fill: Literal["none", "auto", "linear", "forward", "backward", "nearest"] = "none"
    max_gap: Positive = 2.5
    repeats: Literal["all", "once"] = "all"
    flags: bool = False
    coverage: bool = False
    min_coverage: Share = 0.0
    weekmask: str = "Mon Tue Wed Thu Fri"
    holidays: Sequence[Holiday] = ()
    max_rows: Count | None = None

    def _fit(self, table: Table) -> None:
        self.origin_day_ = periods.first_day(axis_of(self._dated(table)))
        self._grid(self._dated(table))
        self._resolve(list(self.by_label or ()), table.frame)
        chosen = self._suited(table, self._carried(table)) | self._asked(table)
        self.aggregates_ = {name: how for name, (how, _) in chosen.items()}
        self.reasons_ = {name: why for name, (_, why) in chosen.items()}
        circular = [name for name, how in self.aggregates_.items() if how in FULL_TURN]
        self.signed_ = [name for name in circular if (table.frame[name] < 0).any()]

    def _carried(self, table: Table) -> list[str]:
        return [name for name in table.frame.columns if name not in (*table.time, *table.by)]

    def _suited(self, table: Table, names: list[str]) -> dict[str, Choice]:
        kinds = {name: table.kinds.get(name) or kind_of(table.frame[name]) for name in names}
        unasked = [name for name, kind in kinds.items() if kind == "number" and name not in table.quantities]
        quantities = {**table.quantities, **quantities_of(table, unasked)}
        return choose_aggregates(table.frame, kinds, quantities, parse_rule(self.rule).seconds)

    def _asked(self, table: Table) -> dict[str, Choice]:
        asked: Mapping[str, str] = self.aggregates or {}  # type: ignore[assignment]
        if isinstance(asked, str):
            suited = [name for name in table.columns if asked not in FOR_NUMBERS or _is_number(table.frame[name])]
            asked = dict.fromkeys(suited, asked)
        if keys := set(self._resolve(list(asked), table.frame)) - set(self._carried(table)):
            raise InputError(f"Resample: {min(keys)!r} is the time or a group, and has no aggregate. Leave it out.")
        for name, how in asked.items():
            _check_suits(table.frame[name], how)
        return {name: Choice(how, ASKED) for name, how in asked.items()}

    def _dated(self, table: Table) -> Table:
        seconds = parse_rule(self.rule).seconds
        is_by_days = seconds >= DAY and (not parse_rule(self.rule).is_fixed or round(seconds) % DAY == 0)
        return with_clocks(table) if is_by_days else table

    def _grid(self, table: Table) -> Grid:
        rule = parse_rule(self.rule)
        axis = axis_of(table, rule.finest_nanoseconds)
        closed, label = ((side or rule.default_side) == "right" for side in (self.closed, self.label))
        cuts = periods.cut(axis, rule, self.origin_day_, closed, working_days(self.weekmask, self.holidays))
        grid = Grid(axis, cuts, label)
        periods.refuse_absurd(sum(grid.sizes), axis, self.rule, self.max_rows)
        return grid

    def _run(self, table: Table) -> Effect:
        carried = self._carried(table)
        unseen = self._suited(table, [name for name in carried if name not in self.aggregates_])
        aggregates = {name: self.aggregates_.get(name) or unseen[name].aggregate for name in carried}
        for name, how in aggregates.items():
            _check_suits(table.frame[name], how)
        measured = [name for name in table.numbers if table.quantity(name).sort != "code"]
        repeated = repeats.copies(table, measured) if self.repeats == "once" else np.zeros(0, dtype=bool)
        if repeated.any():
            table = replace(table, frame=repeats.counted_once(table, repeated, carried))
        grid, frame = self._grid(self._dated(table)), table.frame
        keys = [*grid.axis.columns(grid.labels), *(frame[name][grid.leaders] for name in table.by)]
        outputs = {column.name: [column] for column in keys}
        outputs |= self._summaries(grid, aggregates, measured, table.quantity)
        for name in carried:
            for other, counter, is_other in self._others(grid, name):
                own = self._summaries(grid, {name: other}, measured, {name: counter}.__getitem__)[name]
                outputs[name] = [new.zip_with(is_other, old) for old, new in zip(outputs[name], own, strict=True)]
        if self.coverage:
            known = np.any([frame[name].is_not_null().to_numpy() for name in carried or table.time], axis=0)
            name = free_name("coverage", frame)
            outputs[name] = [pl.Series(name, grid.coverage(known))]
        order = dict.fromkeys([*frame.columns, *outputs])
        result = pl.DataFrame([column for name in order for column in outputs[name]])
        reasons: dict[str | None, str] = {None: msg("resampled by the rule {rule}", rule=self.rule)}
        chosen = ((name, Choice(how, self.reasons_.get(name, ASKED))) for name, how in aggregates.items())
        notes = sentences_on((name, one) for name, one in chosen if one.why != ASKED and one.aggregate != "mean")
        notes += self._remarks(grid, aggregates, int(repeated.sum()))
        return Effect(result, reasons=reasons, regridded=True, notes=notes)

    def _others(self, grid: Grid, name: str) -> Iterator[tuple[str, Quantity, pl.Series]]:
        """For each label in a column's `by_label`: its aggregate, how it counts, and the periods that are its own."""
        table, asked = grid.axis.table, (self.by_label or {}).get(name, {})
        found = quantities_by_label(table) if table.by and "increase" in asked.values() else ()
        counters = {label: one for column, label, _, one in found if column == name and one.sort == "counter"}
        for label, how in asked.items() if table.by else ():
            _check_suits(table.frame[name], how)
            named = [(table.labels(key)[grid.leaders] == label).fill_null(False).to_numpy() for key in table.by]
            yield how, counters.get(label, _ANY_COUNTER), pl.Series(np.any(named, axis=0))

    def _summaries(
        self, grid: Grid, aggregates: Mapping[str, str], measured: list[str], quantity: Callable[[str], Quantity]
    ) -> dict[str, list[pl.Series]]:
        """Each column's value in each period, with its flag and share of good readings if those are asked for."""
        frame = grid.axis.table.frame
        values = pl.DataFrame(
            [
                gains(grid, frame[name], quantity(name)) if how == "increase" else frame[name]
                for name, how in aggregates.items()
            ]
        )
        summaries, outputs = summarise(values, grid, aggregates), {}
        for name, how in aggregates.items():
            outputs[name] = [summary := self._finished(grid, frame[name], summaries[name], how)]
            outputs[name] += self._quality(grid, values[name], summary, how) if self.flags and name in measured else []
        return outputs

    def _quality(self, grid: Grid, source: pl.Series, summary: pl.Series, how: str) -> list[pl.Series]:
        table = grid.axis.table
        is_sampled = (grid.is_finer & (self.fill != "none" and how not in _NEVER_FILLED)) | (how == "instant")
        flags = table.marks.flags(source)
        flag, share = period_quality(grid, flags, summary, is_sum=how == "sum", is_sampled=is_sampled)
        names = (free_name(f"{source.name}_{suffix}", table.frame) for suffix in ("flag", "good_share"))
        return [column.alias(name) for column, name in zip((flag, share), names, strict=True)]

    def _finished(self, grid: Grid, source: pl.Series, summary: pl.Series, how: str) -> pl.Series:
        if self.min_coverage and how != "count":
            covered = grid.coverage(source.is_not_null().to_numpy()) >= self.min_coverage
            summary = pl.select(pl.when(pl.Series(covered)).then(summary)).to_series().alias(source.name)
        if how not in _NEVER_FILLED:
            summary = self._filled(grid, source, summary, how)
        if how == "worst":
            return summary.cast(pl.String).fill_null(Flag.missing.name)
        if how not in FULL_TURN:
            return summary
        directions = angles.wrapped(summary.to_numpy(), FULL_TURN[how], source.name in self.signed_)
        return pl.Series(source.name, directions, nan_to_null=True)

    def _filled(self, grid: Grid, source: pl.Series, summary: pl.Series, how: str) -> pl.Series:
        table = grid.axis.table
        method = self.fill if self.fill in ("forward", "backward", "nearest") else "linear"
        holds = how in ("mode", "first", "last") or table.quantity(source.name).is_discrete
        if method == "linear" and (holds or not source.dtype.is_numeric()):
            method = "forward"
        options = (method, self.max_gap, FULL_TURN.get(how))
        if how == "instant":
            return grid.sample(source, *options)
        if self.fill not in ("none", "auto") and not grid.is_finer.all():
            summary = summary.fill_null(grid.bridge(summary, *options))
        if self.fill != "none" and grid.is_finer.any():
            if len(unsound := np.setdiff1d(table.marks.unsound(source.name), table.marks.filled.get(source.name, []))):
                source = source.clone().scatter(unsound, None)
            # A reading with no neighbour in reach still counts for its own period.
            sampled = grid.sample(source, *options).fill_null(summary)
            summary = sampled.zip_with(pl.Series(grid.is_finer), summary)
        return summary

    def _remarks(self, grid: Grid, aggregates: Mapping[str, str], repeated: int) -> Iterator[str]:
        table = grid.axis.table
        if timeless := table.height - len(grid.rows):
            yield msg("Resampling left out {rows} without a time.", rows=text.count(timeless, "row"))
        if repeated:
            yield plural(
                "{n:,} row repeats an earlier reading, as overlapping downloads do. Resampling counts it once.",
                "{n:,} rows repeat earlier readings, as overlapping downloads do. Resampling counts each once.",
                repeated,
            )
        if empty := len(grid.labels) - len(np.unique(grid.places)):
            stay = self.fill == "none" or (self.fill == "auto" and not grid.is_finer.any())
            yield text.sentences(
                msg(
                    "No reading falls in {empty:,} of the {periods:,} periods of {rule}.",
                    empty=empty,
                    periods=len(grid.labels),
                    rule=self.rule,
                ),
                msg("They stay missing.")
                if stay
                else msg("Their values come from the readings around them; sums and long gaps stay missing."),
            )
        for name in (name for name, how in aggregates.items() if how == "sum"):
            shares = grid.coverage(table.frame[name].is_not_null().to_numpy())
            shares = shares[(shares > 0) & (shares >= self.min_coverage)]
            if len(shares) and (short := int((shares < NEARLY_WHOLE * np.median(shares)).sum())):
                yield msg(
                    "In {periods} the sum of {column} rests on fewer readings than usual and may be low; "
                    "min_coverage blanks such periods.",
                    periods=text.count(short, "period"),
                    column=name,
                )

    def wording(self) -> list[str]:
        return list(REASONS.values())

    def _learned(self) -> pl.DataFrame:
        rows = [(name, how, REASONS[self.reasons_[name]]) for name, how in self.aggregates_.items()]
        return pl.DataFrame(rows, schema=dict.fromkeys(["column", "aggregate", "why"], pl.String), orient="row")


def _is_number(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)


def _check_suits(column: pl.Series, how: str) -> None:
    if how in FOR_NUMBERS and column.count() and not _is_number(column):
        raise InputError(f"Resample: {column.name!r} holds no numbers, so it has no {how}. Use mode, first or last.")
