from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.per_group import PerGroup
from tabwash.core import text
from tabwash.core.errors import InputError, suggest
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Names, Within
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.numerics.unskew import logarithm
from tabwash.sensors.biweight import biweight_regression

# A factor with more labels than this is an id: each row would explain itself.
MOST_LABELS = 100


class Condition(Record):
    """A factor's standard value, and its fitted range or labels."""

    standard: float | str
    low: float
    high: float
    labels: list[str]


class Compensate(PerGroup, Transformer):
    """Remove the effect of outside conditions, such as temperature, pressure, wind or terrain, from each sensor.

    Each reading becomes what it would have been under standard conditions. The effect is a polynomial in each
    numeric factor and a constant for each label, fitted by Tukey's biweight. With a reference only the sensor's
    error is put down to the factors; without one, so is any part of the quantity itself that moves with them.

    Parameters:
        factors: The columns of conditions: numbers, or labels such as the kind of terrain.
        reference: The column that holds the truth, in as few rows as were measured. Replay does without it.
        at: The standard conditions, a table by factor. By default the median, or the commonest label.
        slopes: Known effects per unit, a table by factor, such as -0.0065 per metre of height. The rest are fitted.
        degree: The degree of the polynomials. Above 1, they do not reach beyond the fitted conditions.
        effect: Whether the factors add to a reading or multiply it. Slopes are then those of its logarithm.

    >>> log = pl.DataFrame({"strain": [100, 102, 104, 106], "T": [20, 21, 22, 23]})
    >>> Compensate("T", at={"T": 20}).fit_transform(log)["strain"].round(9).to_list()
    [100.0, 100.0, 100.0, 100.0]
    """

    factors: Names = None
    _: KW_ONLY
    reference: str | int | None = None
    at: Mapping[str, float | str] | None = None
    slopes: Mapping[str, float] | None = None
    degree: Annotated[int, Within(1, 5)] = 1
    effect: Literal["additive", "multiplicative"] = "additive"

    context = frozenset({"time", "by"})

    def needs(self) -> list[str]:
        return [*super().needs(), *self.factors_]

    def references(self) -> list[str]:
        return self.reference_

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        self.factors_ = list(
            dict.fromkeys(self._resolve(self.factors, frame) + self._resolve([*(self.slopes or ())], frame))
        )
        self.reference_ = self._resolve(self.reference, frame)
        if not self.factors_:
            raise InputError("Compensate needs `factors`: the columns of conditions, such as the temperature.")
        if unknown := [name for name in self.at or () if name not in self.factors_]:
            raise InputError(f"Compensate: `at` names {unknown[0]!r}, no factor. {suggest(unknown[0], self.factors_)}")
        others = {*self.factors_, *self.reference_}
        return {name: kind for name, kind in super()._choose(frame).items() if name not in others}

    def _fit(self, table: Table) -> None:
        self.conditions_ = {name: self._condition(table, name) for name in self.factors_}
        self.terms_ = list(self._terms(table.slice(0, 1)))
        super()._fit(table)

    def _condition(self, table: Table, name: str) -> Condition:
        standard = (self.at or {}).get(name)
        if table.frame[name].dtype.is_numeric() or name in (self.slopes or ()):
            values = robust.known(table.values(name))
            if isinstance(standard, str):
                raise InputError(f"Compensate: `at` must give a number for {name!r}, not {standard!r}.")
            standard = robust.centre(values) if standard is None else standard
            return Condition(standard, values.min(initial=standard), values.max(initial=standard), [])
        labels = table.levels(name)
        if len(labels) > MOST_LABELS:
            raise InputError(f"Compensate: {name!r} has {len(labels):,} labels; a factor may have {MOST_LABELS}.")
        if standard is not None and standard not in labels:
            raise InputError(f"Compensate: {name!r} is never {standard!r}. {suggest(str(standard), labels)}")
        return Condition(standard or next(iter(labels), ""), np.nan, np.nan, labels)

    def _terms(self, table: Table) -> dict[str, np.ndarray]:
        """Each term's departure from standard conditions; NaN where its factor is missing or a new label."""
        terms: dict[str, np.ndarray] = {}
        for name, condition in self.conditions_.items():
            standard, labels = condition.standard, condition.labels
            if isinstance(standard, str):
                codes = table.codes(name, labels)
                unknown = np.where((codes < 0) | (codes == len(labels)), np.nan, 0)
                terms |= {f"{name}={x}": unknown + (codes == n) for n, x in enumerate(labels) if x != standard}
            elif self.degree == 1 or name in (self.slopes or ()):
                terms[name] = table.values(name) - standard
            else:
                departure = np.clip(table.values(name), condition.low, condition.high) - standard
                terms |= {name + f"^{power}" * (power > 1): departure**power for power in range(1, self.degree + 1)}
        return terms

    def _design(self, table: Table) -> np.ndarray:
        return np.column_stack([np.empty((table.height, 0)), *self._terms(table).values()])

    def _fit_state(self, table: Table) -> np.ndarray:
        """The slopes: (sensors, terms)."""
        design, known = self._design(table), np.array([(self.slopes or {}).get(name, np.nan) for name in self.terms_])
        slopes, free = np.tile(known, (len(table.columns), 1)), np.isnan(known)
        # The truth is a term of its own, so that a wrong gain is not put down to the conditions.
        terms = np.column_stack([design[:, free], *(self._scale(table, name) for name in self.reference_)])
        rows = table.timeline.rows
        for place, name in enumerate(table.columns if free.any() else ()):
            rest = self._scale(table, name) - design[:, ~free] @ known[~free]
            slopes[place, free] = biweight_regression(terms[rows], rest[rows], may_fail=bool(self.reference_))[
                : free.sum()
            ]
        return slopes

    def _scale(self, table: Table, name: str) -> np.ndarray:
        values = table.values(name)
        return values if self.effect == "additive" else logarithm(values)

    def _transform(self, table: Table) -> pl.DataFrame:
        design = np.nan_to_num(self._design(table))
        effects = np.empty((table.height, len(table.columns)))
        for key, rows in table.groups.items():
            own = self._state(key)
            effects[rows] = design[rows] @ np.nan_to_num(np.where(np.isnan(own), self.states_, own)).T
        readings = table.matrix() - effects if self.effect == "additive" else table.matrix() * np.exp(-effects)
        return self._replace(
            table.frame, {n: [pl.Series(n, x)] for n, x in zip(table.columns, readings.T, strict=True)}
        )

    def _reason(self, name: str) -> str:
        conditions = text.listing([f"{n} = {text.cell(c.standard)}" for n, c in self.conditions_.items()])
        return msg("brought to {conditions}", conditions=conditions)

    def _notes(self, table: Table) -> list[str]:
        notes, factors = list[str](), text.listing(self.factors_)
        if blind := int(np.isnan(sum(self._terms(table).values(), np.zeros(table.height))).sum()):
            notes.append(
                msg(
                    "In {rows} a factor is missing or a new label, so its effect remains.",
                    rows=text.count(blind, "row"),
                )
            )
        if unfitted := [name for name, row in zip(self.kinds_, self.states_, strict=True) if np.isnan(row).any()]:
            notes.append(
                msg(
                    "There are too few rows to tell how {factors} affect {columns}.",
                    factors=factors,
                    columns=text.listing(unfitted),
                )
            )
        elif not self.reference_ and set(self.factors_) - set(self.slopes or ()):
            notes.append(
                msg("Without a reference, all that moves with {factors} was taken for sensor error.", factors=factors)
            )
        return notes

    def _learned(self) -> pl.DataFrame:
        rows = [
            (key, name, term, slope)
            for key, slopes in (self.group_states_ or {"": self.states_}).items()
            for name, row in zip(self.kinds_, slopes.tolist(), strict=True)
            for term, slope in zip(self.terms_, row, strict=True)
        ]
        schema = {"group": pl.String, "column": pl.String, "term": pl.String, "slope": pl.Float64}
        return pl.DataFrame(rows, schema, orient="row").drop([] if self.by_ else "group").fill_nan(None)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [
            TableExhibit(
                msg("Effects removed"), self._learned(), caption=msg("The readings were {how}.", how=self._reason(""))
            )
        ]
