"""The target as supervised steps see it, and a table's columns as the association scores see them."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base.step import Step
from tabwash.core import clock, text
from tabwash.core.errors import InputError
from tabwash.core.table import Table
from tabwash.numerics.association import Variable

Task = Literal["auto", "classification", "regression"]

# Whole numbers with no more distinct values than this are taken for classes; counts with more are amounts.
FEW_CLASSES = 10
# Steps hold a count or a column per class, so more than this is a mistaken target, such as an id.
MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    # The amounts, or each row's position among the classes; NaN where the target is missing.
    values: np.ndarray
    # In ascending order, so that of two the second is the event: 1, true, Yes. Empty for regression.
    classes: list[str]

    def known_rows(self, most: int, rng: np.random.Generator, balanced: bool = False) -> np.ndarray:
        """At most so many rows that have a target. `balanced` thins the common classes and spares the rare."""
        rows = np.flatnonzero(~np.isnan(self.values))
        if len(rows) <= most:
            return rows
        rows = rng.permutation(rows)
        if balanced and self.classes:
            turn = pl.DataFrame({"c": self.values[rows]}).select(pl.int_range(pl.len()).over("c")).to_series()
            rows = rows[np.argsort(turn.to_numpy(), kind="stable")]
        return np.sort(rows[:most])

    def variable(self) -> Variable:
        """Two classes count as 0 and 1, so that a correlation with them has a sign."""
        return Variable(self.values, len(self.classes) > 2)

    def note(self) -> str:
        known = self.values[~np.isnan(self.values)]
        if self.classes:
            task = f"classification, with {text.count(len(self.classes), 'class', 'classes')}"
            task += f" ({text.listing(self.classes)})"
        else:
            task = f"regression, since it holds {text.count(len(np.unique(known)), 'different number')}"
        unknown = len(self.values) - len(known)
        left_out = f" Nothing is learned about it from the {text.count(unknown, 'row')} without one." if unknown else ""
        return f"Predicting the target {self.name} is taken as {task}.{left_out}"


def read_target(target: pl.Series, task: Task = "auto") -> Target:
    """Labels, two values and a few repeated whole numbers are classes; other numbers are amounts."""
    name, known = target.name, target.drop_nulls()
    if not len(known):
        raise InputError(f"The target {name!r} is missing in every row. Name a column with values in --target.")
    distinct = known.unique().sort()
    if target.dtype.is_temporal() and task != "classification":
        return Target(name, target.to_physical().cast(pl.Float64).to_numpy(), [])
    if target.dtype.is_numeric() or target.dtype == pl.Boolean:
        values = target.cast(pl.Float64).to_numpy()
        if np.isinf(values).any():
            raise InputError(f"The target {name!r} holds infinity. Make those cells missing first.")
        few = len(distinct) <= min(FEW_CLASSES, len(known) / 2) and bool((distinct.cast(pl.Float64) % 1 == 0).all())
        if task == "regression" or (task == "auto" and len(distinct) > 2 and not few):
            return Target(name, values, [])
    elif task == "regression":
        raise InputError(f"The target {name!r} holds labels, but regression needs numbers. Leave `task` at auto.")
    if len(distinct) > MOST_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(distinct):,} different labels; the limit is {MOST_CLASSES}. "
            "Merge the rare ones, or name another column with --target."
        )
    classes = clock.label_text(distinct).to_list()
    return Target(name, clock.label_text(target).cast(pl.Enum(classes)).to_physical().cast(float).to_numpy(), classes)


def variable_of(table: Table, name: str) -> Variable:
    if table.kinds[name] == "number":
        return Variable(table.values(name))
    if table.kinds[name] == "time":
        return Variable(table.frame[name].to_physical().cast(pl.Float64).to_numpy())
    return Variable(table.labels(name).rank("dense").cast(pl.Float64).to_numpy() - 1, is_category=True)


class Supervised(Step):
    """A step that learns from the target, and says how it read it. Rows without a target teach it nothing.

    Parameters:
        task: auto takes labels, two values and up to ten repeated whole numbers as classes, else regression.
    """

    _: KW_ONLY
    task: Task = "auto"

    needs_target = True

    def _outcome(self, table: Table) -> Target:
        assert table.y is not None
        outcome = read_target(table.y, self.task)
        self.target_note_ = outcome.note()
        return outcome

    def _notes(self, table: Table) -> list[str]:
        return [*([self.target_note_] if hasattr(self, "target_note_") else []), *super()._notes(table)]
