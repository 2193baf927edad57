from dataclasses import KW_ONLY, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from tabwash.base import TimeStep, Transformer
from tabwash.base.per_series import times_of
from tabwash.core import text
from tabwash.core.effect import CellReason, Effect
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative
from tabwash.core.records import Record, insist
from tabwash.core.rules import parse_rule
from tabwash.core.table import Table
from tabwash.numerics import angles, robust
from tabwash.numerics.unskew import logarithm
from tabwash.sensors import charts
from tabwash.sensors.jumps import jumps_at, widened
from tabwash.sensors.maintenance import Visits, visits_in

# A jump counts from this many times the error with which it is known.
CLEAR = 3.5
# Two jumps undo each other if what is left of them is within their errors, or this share.
UNDONE = 0.1
# One sensor's visits: their starts, their ends, and the log's numbers by role.
_Merged = tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]


class ErrorCurve(Record):
    """A sensor's error as each visit found it and left it. In between it is linear in time."""

    # Where the record begins, and the error is 0.
    first: float
    starts: np.ndarray
    ends: np.ndarray
    # Half a step: a visit takes the readings nearest to its ends, whichever clock they were put on.
    margin: float
    found: np.ndarray
    left: np.ndarray
    # Whether the errors are those of the logarithm.
    scales: bool

    def __post_init__(self) -> None:
        insist(self.starts.shape == self.ends.shape == self.found.shape == self.left.shape, "the visits' shapes")

    def during(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts - self.margin, times, "right") > np.searchsorted(
            self.ends + self.margin, times
        )

    def at(self, times: np.ndarray) -> np.ndarray:
        knots = np.append(min(self.first, *self.starts[:1], np.inf), np.column_stack([self.starts, self.ends]))
        return np.interp(times, knots, np.append(0, np.column_stack([self.found, self.left])))


class Drift(TimeStep, Transformer):
    """Blank the visits in a maintenance log, and correct each sensor's drift and offsets between them.

    The jump at a visit shows the error that had built up. It is taken out in proportion to the time since the visit
    before (linear drift correction). A jump that the next one undoes is a constant offset instead. Where the log
    has no readings, the jump is measured in the series, and counts only if it is clear. After the last visit
    nothing is known of drift, so fit again when the log has grown.

    Parameters:
        log: The maintenance log: a file, a frame, or a list of [start, end]. Its first two times are a visit's start
            and end; a date alone is the whole day. It may have columns for the sensor and the `by` groups, and the
            numbers before and after (the sensor's readings), jump (their difference) or reference (the truth).
        correct: auto; drift or offset, to take every jump for that; or none, to blank the visits only.
        settle: How long after each visit the readings are blanked too, such as 30min, or in the time's own unit.
        effect: Whether the error adds to a reading or multiplies it. By default it multiplies only what is zero at
            night.

    >>> fouled = pl.DataFrame({"t": range(7), "x": [5.0, 5.1, 5.2, 5.3, 0.0, 5.0, 5.0]})
    >>> Drift([{"start": 4, "jump": -0.4}], time="t").fit_transform(fouled)["x"].to_list()
    [5.0, 5.0, 5.0, 5.0, None, 5.0, 5.0]
    """

    log: Any = None
    _: KW_ONLY
    correct: Literal["auto", "drift", "offset", "none"] = "auto"
    settle: str | NonNegative = 0
    effect: Literal["additive", "multiplicative"] | None = None

    def _settling(self, table: Table) -> float:
        """`settle` in the units of the table's time."""
        if not isinstance(self.settle, str):
            return self.settle
        rule = parse_rule(self.settle)
        has_unit = table.timeline.wall is not None or any(table.frame[name].dtype.is_temporal() for name in table.time)
        if rule.seconds and not has_unit:
            raise InputError(f"Drift: settle={self.settle} is a time, but this file's time is plain numbers.")
        return rule.seconds or rule.count

    def _fit(self, table: Table) -> None:
        if self.log is None:
            raise InputError("Drift needs `log`: a file with the start and end of each visit, as in log=visits.csv.")
        visits = visits_in(self.log, table)
        settle = self._settling(table)
        self.is_dated_ = table.timeline.wall is not None
        self.curves_: dict[str, dict[str, ErrorCurve]] = {series.key: {} for series in table.series}
        columns = {name: table.values(name) for name in table.columns}
        to_sensor = {name: visits.to_sensor(name) for name in table.columns}
        for series in table.series:
            to_series, times = visits.to_series(table, int(series.rows[0])), times_of(table, series)
            for name, values in columns.items():
                if len(own := np.flatnonzero(to_series & to_sensor[name])):
                    curve = self._curve(table, name, times, values[series.rows], _merged(visits, own, settle))
                    self.curves_[series.key][name] = curve

    def _curve(self, table: Table, name: str, times: np.ndarray, values: np.ndarray, visits: _Merged) -> ErrorCurve:
        quantity = table.quantity(name)
        scales = quantity.nightly_zero if self.effect is None else self.effect == "multiplicative"
        starts, ends, told = visits
        if quantity.is_continuous and not (quantity.turn or quantity.nightly_zero):
            starts, ends = widened(times[~np.isnan(values)], robust.known(values), starts, ends)
        none = np.zeros(len(starts))
        blank = ErrorCurve(float(times[0]), starts, ends, table.timeline.step / 2, none, none, scales)
        if self.correct == "none" or not quantity.is_continuous:
            return blank
        values = angles.unwrapped(np.where(blank.during(times), np.nan, values), quantity.turn)
        if scales:
            # The noise around zero says nothing of a gain.
            values = logarithm(values, np.nanmax(values, initial=0) / 20)
            told["after"] = np.where(np.isnan(told["after"]), told["before"] + told["jump"], told["after"])
            told = {role: logarithm(numbers) for role, numbers in told.items()} | {"jump": none * np.nan}
        before, jumps, errors = np.array(jumps_at(times[~np.isnan(values)], robust.known(values), starts)).T
        given = np.where(np.isnan(told["jump"]), told["after"] - told["before"], told["jump"])
        # Without a clear jump, the best guess of the level is half-way.
        is_clear = np.abs(jumps) > CLEAR * errors
        before = np.where(np.isnan(told["before"]), before + jumps / 2 * ~is_clear, told["before"])
        jumps = np.where(np.isnan(given), np.where(is_clear, jumps, 0), given)
        off = angles.wrapped(before - told["reference"], quantity.turn, signed=True)
        found, left = self._errors(jumps, np.where(np.isnan(given), errors, 0), off)
        return replace(blank, found=found, left=left)

    def _errors(self, jumps: np.ndarray, errors: np.ndarray, off: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The error before and after each visit. `off` is the former where a reference shows it."""
        found, left = np.zeros((2, len(jumps)))
        standing = 0.0
        for visit, jump in enumerate(jumps):
            later = visit + 1 + np.flatnonzero(jumps[visit + 1 :])[:1]
            slack = np.maximum(CLEAR * np.hypot(errors[visit], errors[later]) / 2, UNDONE * abs(jump))
            is_undone = bool((np.abs(jump + jumps[later]) <= slack).any()) and self.correct == "auto"
            if not np.isnan(off[visit]):
                found[visit] = off[visit]
            elif self.correct == "offset" or (self.correct == "auto" and not jump) or (is_undone and not standing):
                found[visit] = standing
            else:
                found[visit] = -jump
            standing = left[visit] = found[visit] + jump
        return found, left

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for name in table.columns:
            old, quantity = table.values(name), table.quantity(name)
            new, places = old.copy(), robust.decimals(np.array([quantity.resolution])) if quantity.resolution else None
            signed = bool((old < 0).any())
            for series in (series for series in table.series if name in self.curves_.get(series.key, {})):
                rows, times, curve = series.rows, times_of(table, series), self.curves_[series.key][name]
                error = curve.at(times)
                corrected = old[rows] * np.exp(-error) if curve.scales else old[rows] - error
                corrected = angles.wrapped(corrected, quantity.turn, signed)
                # A correction adds no digits to what the sensor records.
                corrected = np.where(error == 0, old[rows], robust.to_decimals(corrected, places))
                new[rows] = np.where(curve.during(times), np.nan, corrected)
            if not np.array_equal(new, old, equal_nan=True):
                column = pl.Series(name, new, nan_to_null=True)
                outputs[name] = [
                    column.cast(pl.Int64) if table.frame[name].dtype.is_integer() and places == 0 else column
                ]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        frame = self._transform(table)
        reasons: dict[str | None, str] = {name: self._summary(table, frame, name) for name in table.columns}
        changed = [name for name in table.columns if not frame[name].equals(table.frame[name])]
        notes: list[str] = [msg("{column}: {what}.", column=name, what=reasons[name]) for name in changed]
        if not changed:
            notes.append(msg("No visit of the maintenance log falls in this file, so no drift was corrected."))
        emptied = {name: (frame[name].is_null() & table.frame[name].is_not_null()).arg_true() for name in changed}
        why = msg("the reading was taken during a maintenance visit")
        cells = [CellReason(rows.to_numpy(), name, why) for name, rows in emptied.items() if len(rows)]
        return Effect(frame, reasons=reasons, cell_reasons=cells, notes=notes, keeps_quantities=True)

    def _summary(self, table: Table, frame: pl.DataFrame, name: str) -> str:
        blanked = frame[name].null_count() - table.frame[name].null_count()
        moved = frame[name].cast(pl.Float64).to_numpy() - table.values(name)
        moved = np.abs(angles.wrapped(moved, table.quantity(name).turn, signed=True))
        return text.clauses(
            msg("{readings} taken during visits blanked", readings=text.count(blanked, "reading")),
            msg(
                "{readings} corrected by up to {most}",
                readings=text.count(int((moved > 0).sum()), "reading"),
                most=text.about(np.nanmax(moved)),
            )
            if (moved > 0).any()
            else None,
        )

    def _learned(self) -> pl.DataFrame:
        rows = [
            (key, name, start, end, *(np.expm1(errors) if curve.scales else errors), curve.scales)
            for key, curves in self.curves_.items()
            for name, curve in curves.items()
            for start, end, *errors in zip(curve.starts, curve.ends, curve.found, curve.left, strict=True)
        ]
        numbers = dict.fromkeys(["start", "end", "error before", "error after"], pl.Float64)
        schema = {"group": pl.String, "column": pl.String, **numbers, "as a share": pl.Boolean}
        learned = pl.DataFrame(rows, schema, orient="row").drop([] if self.by_ else "group")
        return (
            learned.with_columns((pl.col("start", "end") * 1e3).cast(pl.Datetime("ms"))) if self.is_dated_ else learned
        )

    def _exhibits(self, table: Table) -> list[Exhibit]:
        corrected, shown = self._transform(table), []
        for name in table.columns[: charts.MOST_SERIES]:
            both: dict[str, np.ndarray] = {
                msg("as read"): table.values(name),
                msg("corrected"): corrected[name].cast(pl.Float64).to_numpy(),
            }
            shown += charts.lines(table, msg("Drift of {column}", column=name), both, "")
        return [TableExhibit(msg("The error at each visit"), self._learned()), *shown]


def _merged(visits: Visits, own: np.ndarray, settle: float) -> _Merged:
    """Visits that overlap are one, and their lines may each hold some of its numbers."""
    own = own[np.argsort(visits.starts[own], kind="stable")]
    starts, ends = visits.starts[own], np.maximum.accumulate(visits.ends[own] + settle)
    firsts = np.flatnonzero(np.append(True, starts[1:] > ends[:-1]))
    told = {role: np.fmax.reduceat(numbers[own], firsts) for role, numbers in visits.numbers.items()}
    return starts[firsts], np.maximum.reduceat(ends, firsts), told
