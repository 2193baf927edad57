"""A row against the formulas that the other rows obey."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.cells.decimal_shift import mend_slips
from tabwash.detect.cells.formulas import Equation, find_formulas
from tabwash.numerics.robust import bounded

# In squared deviations, how much each fact speaks for a repair: that it mends one more formula, that it only moves
# a decimal point, that it lands on a whole number by itself, and that the cell is the formula's result.
FORMULA_CREDIT, SLIP_CREDIT, WHOLE_CREDIT, RESULT_CREDIT = 60.0, 12.0, 8.0, 3.0
# Cells that may be blamed in one row. Each costs another pass over the formulas.
MOST_REPAIRS = 2
# The smallest breach scores this multiple of the usual limit; a relatively larger one scores more.
LEAST_SCORE = 1.5


class Breach(NamedTuple):
    row: int
    column: str
    expected: float
    # The value with its decimal point moved, where that is what is expected; otherwise NaN.
    mended: float
    # As a multiple of the usual limit.
    score: float
    formula: str


class FormulaCheck(Record):
    # The columns that the formulas count in, and those of them that never were below zero.
    names: list[str]
    positive: np.ndarray
    formulas: list[Equation]

    def results(self) -> dict[str, str]:
        return {self.names[formula.columns[0]]: self._written(formula) for formula in self.formulas}

    def summed(self) -> list[str]:
        sums = (formula for formula in self.formulas if not formula.product and len(formula.columns) > 2)
        return [self.names[column] for formula in sums for column in formula.columns]

    def untestable(self, table: Table, result: str) -> np.ndarray:
        """The rows in which a gap or a zero keeps a result's formula from being worked out."""
        formula = next(formula for formula in self.formulas if self.names[formula.columns[0]] == result)
        values = bounded(table.matrix([self.names[column] for column in formula.columns]))
        return np.flatnonzero(np.isnan(replace(formula, columns=np.arange(values.shape[1])).solved(values, 0)))

    def broken_rows(self, values: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self._broken(values))

    def repair(self, values: np.ndarray, surprise: Callable[[np.ndarray], np.ndarray]) -> list[Breach]:
        """Blame, and mend in place, the cell whose repair leaves the most ordinary row."""
        breaches: dict[tuple[int, int], Breach] = {}
        options = [(formula, member) for formula in self.formulas for member in range(len(formula.columns))]
        for _ in range(MOST_REPAIRS):
            costs, repairs = np.array([self._try(values, *option, surprise) for option in options]).swapaxes(0, 1)
            choice = np.where(np.isfinite(costs).any(axis=0), costs.argmin(axis=0), -1)
            for option in np.unique(choice[choice >= 0]):
                (formula, member), rows = options[option], np.flatnonzero(choice == option)
                column, expected, written = int(formula.columns[member]), repairs[option, rows], self._written(formula)
                given, values[rows, column] = values[rows, column], expected
                score = LEAST_SCORE + np.sqrt(np.minimum(np.abs(given - expected) / (np.abs(expected) + 1e-100), 10))
                facts = (rows, expected, _slipped(given, expected), score)
                for row, *own in zip(*(part.tolist() for part in facts), strict=True):
                    breaches.setdefault((row, column), Breach(row, self.names[column], own[0], own[1], own[2], written))
        return list(breaches.values())

    def _broken(self, values: np.ndarray) -> np.ndarray:
        return np.sum([formula.misfit(values) > 1 for formula in self.formulas], axis=0)

    def _try(
        self, values: np.ndarray, formula: Equation, member: int, surprise: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cost of blaming this member, infinite where the formula holds, and the value that it would get."""
        column, new, broken = formula.columns[member], formula.solved(values, member), formula.misfit(values) > 1
        if not broken.any():
            return np.full(len(values), np.inf), new
        repaired = values.copy()
        repaired[:, column] = new
        cost = surprise(repaired) + FORMULA_CREDIT * (self._broken(repaired) + (self.positive[column] & (new < -1e-6)))
        cost -= SLIP_CREDIT * ~np.isnan(_slipped(values[:, column], new)) + RESULT_CREDIT * (member == 0)
        if formula.product and member and formula.rounding[member] == 0:
            lands_whole = (np.abs(new - np.round(new)) < 0.01) & (np.abs(new) > 0.5)
            cost += np.where(lands_whole, -WHOLE_CREDIT, WHOLE_CREDIT) * (values[:, column] % 1 == 0)
        return np.where(broken & ~np.isnan(new), cost, np.inf), new

    def _written(self, formula: Equation) -> str:
        result, *others = (self.names[column] for column in formula.columns)
        terms = sorted(zip(others, formula.powers[1:].tolist(), strict=True), key=lambda term: term[1] < 0)
        constant = math.exp(-formula.constant) if formula.product else -formula.constant
        written = (
            "" if math.isclose(constant, formula.product, abs_tol=1e-9) and terms[0][1] > 0 else f"{constant + 0.0:.6g}"
        )
        for name, power in terms:
            sign = ("×/" if formula.product else "+-")[power < 0]
            written += (written and f" {sign} ") + name + {2: "²", 3: "³"}.get(abs(int(power)), "")
        return f"{result} = {written}"


def fit_formula_check(names: list[str], values: np.ndarray) -> FormulaCheck:
    return FormulaCheck(names, (values < 0).mean(axis=0) < 0.01, find_formulas(values))


def _slipped(value: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return mend_slips(value, expected - 0.02 * np.abs(expected), expected, expected + 0.02 * np.abs(expected))
