"""The target as supervised steps see it, and a table's columns as the association scores see them."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base.step import Step
from tabwash.core import clock, text
from tabwash.core.errors import InputError
from tabwash.core.frames import holds_numbers
from tabwash.core.messages import msg
from tabwash.core.progress import track
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.numerics.association import SCORED_ROWS, Association, Score, Variable, associate, strength

Task = Literal["auto", "classification", "regression"]

# Whole numbers with no more distinct values than this are taken for classes; counts with more are amounts.
FEW_CLASSES = 10
# Steps hold a count or a column per class, so more than this is a mistaken target, such as an id.
MOST_CLASSES = 100
MOSTLY_NUMBERS = 0.9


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

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.name, self.values[rows], self.classes)

    def responses(self) -> np.ndarray:
        """(rows, responses): the target itself, or an indicator for each of several classes."""
        values = self.values[:, None]
        return values == np.arange(len(self.classes)) if len(self.classes) > 2 else values

    def endings(self) -> list[str]:
        """Of the names of columns that stand for the responses."""
        return [f"_{label}" for label in self.classes] if len(self.classes) > 2 else [""]

    def folds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Dealt in the target's order, the folds have like means, so a row's fold says nothing of its target."""
        fold = np.empty(len(self.values), dtype=np.intp)
        fold[np.lexsort((rng.random(len(fold)), self.values))] = np.arange(len(fold)) % count
        return fold


class TargetSummary(Record):
    name: str
    classes: list[str]
    distinct: int
    unknown: int

    @classmethod
    def of(cls, target: Target) -> "TargetSummary":
        known = robust.known(target.values)
        return cls(target.name, target.classes, len(np.unique(known)), len(target.values) - len(known))

    def note(self) -> str:
        if self.classes:
            task = msg(
                "Predicting the target {name} is taken as classification, with {count} ({classes}).",
                name=self.name,
                count=text.count(len(self.classes), "class", "classes"),
                classes=text.listing(self.classes),
            )
        else:
            task = msg(
                "Predicting the target {name} is taken as regression, since it holds {count}.",
                name=self.name,
                count=text.count(self.distinct, "different number"),
            )
        left_out = msg("Nothing is learned about it from the {rows} without one.", rows=text.count(self.unknown, "row"))
        return text.sentences(task, left_out if self.unknown else None)


def read_target(target: pl.Series, task: Task = "auto") -> Target:
    """Labels, two values and a few repeated whole numbers are classes; other numbers are amounts."""
    if target.dtype == pl.String and task != "classification":
        # A stray such as "<400" keeps a whole target as text. It is no class of its own.
        amounts = target.str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None)
        if amounts.count() >= MOSTLY_NUMBERS * target.count() and amounts.n_unique() > 2 * FEW_CLASSES:
            target = amounts if amounts.null_count() > target.null_count() else target
    name, known = target.name, target.drop_nulls()
    if not len(known):
        raise InputError(f"The target {name!r} is missing in every row. Name a column with values in --target.")
    distinct = known.unique().sort()
    if target.dtype.is_temporal() and task != "classification":
        return Target(name, target.to_physical().cast(pl.Float64).to_numpy(), [])
    if holds_numbers(target.dtype):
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


def scores_against(
    table: Table, target: Target, score: Score, rng: np.random.Generator, test: bool = True
) -> dict[str, Association]:
    """Each column's relation to the target on a sample of the rows, the strongest first."""
    rows = target.known_rows(SCORED_ROWS[score], rng)
    sample, outcome = table.take(rows), target.variable().take(rows)
    names = track(table.columns, "Scoring columns")
    found = {name: associate(score, variable_of(sample, name), outcome, test=test) for name in names}
    return dict(sorted(found.items(), key=lambda item: strength(score, item[1])))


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
        self.target_ = TargetSummary.of(outcome)
        return outcome

    def _notes(self, table: Table) -> list[str]:
        return [*([self.target_.note()] if hasattr(self, "target_") else []), *super()._notes(table)]
