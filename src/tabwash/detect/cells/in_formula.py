"""A row against the equations that the other rows obey."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabwash.core.records import Record
from tabwash.detect.cells.decimal_shift import slip_to
from tabwash.numerics.exact_relations import Columns, Equation, find_equations

# In squared deviations, how much each fact speaks for a repair: that it mends one more formula, that it only moves
# a decimal point, that it lands on a whole number by itself, and that the cell is the formula's result.
FORMULA_CREDIT, SLIP_CREDIT, WHOLE_CREDIT, RESULT_CREDIT = 60.0, 12.0, 8.0, 3.0
# Cells that may be blamed in one row. Each costs another pass over the formulas.
MOST_REPAIRS = 2
# The smallest breach scores this multiple of the usual limit; a relatively larger one scores more.
LEAST_SCORE = 1.5
# The search takes time with the cube of the columns, and the blame with the square of the equations.
MOST_COLUMNS, MOST_EQUATIONS = 80, 12

Surprise = Callable[[Columns], np.ndarray]


class Breach(NamedTuple):
    row: int
    column: str
    expected: float
    # The value with its decimal point moved, where that is what is expected; otherwise NaN.
    mended: float
    # As a multiple of the usual limit.
    score: float
    equation: Equation


class FormulaCheck(Record):
    equations: list[Equation]
    # Their members that hardly ever were below zero.
    positive: list[str]

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(name for equation in self.equations for name in equation.members))

    def broken(self, columns: Columns) -> np.ndarray:
        """How many equations each row breaks."""
        return np.sum([equation.misfit(columns) > 1 for equation in self.equations], axis=0)

    def repair(self, columns: Columns, surprise: Surprise) -> list[Breach]:
        """Blame, and mend in place, the cell whose repair leaves the most ordinary row."""
        breaches: dict[tuple[int, str], Breach] = {}
        options = [(equation, name) for equation in self.equations for name in equation.members]
        for _ in range(MOST_REPAIRS):
            costs, repairs = np.array([self._try(columns, *option, surprise) for option in options]).swapaxes(0, 1)
            choice = np.where(np.isfinite(costs).any(axis=0), costs.argmin(axis=0), -1)
            for option in np.unique(choice[choice >= 0]):
                (equation, name), rows = options[option], np.flatnonzero(choice == option)
                expected = repairs[option, rows]
                given, columns[name][rows] = columns[name][rows], expected
                score = LEAST_SCORE + np.sqrt(np.minimum(np.abs(given - expected) / (np.abs(expected) + 1e-100), 10))
                facts = (rows, expected, slip_to(given, expected), score)
                for row, *own in zip(*(part.tolist() for part in facts), strict=True):
                    breaches.setdefault((row, name), Breach(row, name, own[0], own[1], own[2], equation))
        return list(breaches.values())

    def _try(self, columns: Columns, equation: Equation, name: str, surprise: Surprise) -> tuple[np.ndarray, ...]:
        """The cost of blaming this member, infinite where the equation holds, and the value that it would get."""
        old, new, broken = columns[name], equation.solved(columns, name), equation.misfit(columns) > 1
        if not broken.any():
            return np.full(len(old), np.inf), new
        repaired, member = {**columns, name: new}, equation.members.index(name)
        cost = surprise(repaired) + FORMULA_CREDIT * (self.broken(repaired) + (name in self.positive) * (new < -1e-6))
        cost -= SLIP_CREDIT * ~np.isnan(slip_to(old, new)) + RESULT_CREDIT * (member == 0)
        if equation.formula.product and member and equation.rounding[member] == 0:
            lands_whole = (np.abs(new - np.round(new)) < 0.01) & (np.abs(new) > 0.5)
            cost += np.where(lands_whole, -WHOLE_CREDIT, WHOLE_CREDIT) * (old % 1 == 0)
        return np.where(broken & ~np.isnan(new), cost, np.inf), new


def fit_formula_check(names: list[str], values: np.ndarray) -> FormulaCheck:
    searched = len(names) <= min(MOST_COLUMNS, len(values) / 2)
    equations = find_equations(names, values)[:MOST_EQUATIONS] if searched else []
    members = FormulaCheck(equations, []).members
    return FormulaCheck(equations, [name for name in members if (values[:, names.index(name)] < 0).mean() < 0.01])
