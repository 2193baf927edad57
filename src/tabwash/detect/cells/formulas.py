"""Columns that are computed from others: a total of its parts, an amount that is a price times a quantity."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.robust import LARGEST, winsorized_rms, winsorized_sigma

# A formula must hold in this share of the rows. Lower survives more errors, and takes more real exceptions for errors.
HOLDS = 0.92
# Rounding may account for at most this share of the result's spread, or the formula could hold by chance.
SHARP = 0.02
# The search takes time with the cube of the columns, and needs a few rows for each.
MOST_COLUMNS, MOST_FORMULAS, SEARCH_ROWS, FEWEST_ROWS = 80, 12, 400, 12


class Equation(Record):
    """sum(power * x) = constant or, for a product, the same in logarithms. The first column is the result."""

    product: bool
    columns: np.ndarray
    powers: np.ndarray
    constant: float
    # How far rounding may have moved each column.
    rounding: np.ndarray

    def __post_init__(self) -> None:
        insist(self.columns.ndim == 1 and self.columns.shape == self.powers.shape == self.rounding.shape, "a formula")

    def misfit(self, values: np.ndarray) -> np.ndarray:
        """Each row's departure from the formula, in tolerances; NaN where a term is missing."""
        result = self.solved(values, 0)
        return np.abs(values[:, self.columns[0]] - result) / self.tolerance(values, result)

    def tolerance(self, values: np.ndarray, result: np.ndarray) -> np.ndarray:
        sizes = np.abs(values[:, self.columns[1:]])
        # Seven digits are all that some programs keep.
        slack = (self.rounding[1:] + 1e-6 * sizes) * np.abs(self.powers[1:])
        if self.product:
            slack *= np.abs(result[:, None]) / (sizes + 1e-100)
        return slack.sum(axis=1) + self.rounding[0] + 1e-6 * np.abs(result) + 1e-100

    @np.errstate(all="ignore")
    def solved(self, values: np.ndarray, member: int) -> np.ndarray:
        """What one member must be, given the others; NaN where they do not say."""
        others, powers = values[:, np.delete(self.columns, member)], np.delete(self.powers, member)
        if not self.product:
            return (self.constant - (others * powers).sum(axis=1)) / self.powers[member]
        found = (np.exp(self.constant) / (others**powers).prod(axis=1)) ** (1 / self.powers[member])
        return np.where(np.abs(found) <= LARGEST, found, np.nan)


def find_formulas(values: np.ndarray) -> list[Equation]:
    """The sums and products with small whole coefficients that nearly all rows obey, each with its own result."""
    height, width = values.shape
    if not 2 <= width <= MOST_COLUMNS or height < max(FEWEST_ROWS, 2 * width):
        return []
    places = [robust.decimals(column) for column in values.T]
    rounding = np.array([0.0 if digits is None else 0.505 * 10.0**-digits for digits in places])
    formulas: list[Equation] = []
    for product in (False, True):
        terms = _terms(values[:: 1 + height // SEARCH_ROWS], product)
        free: list[int] = []
        for column in np.flatnonzero((~np.isnan(terms)).mean(axis=0) > 0.7):
            powers = np.zeros(width)
            powers[free], powers[column] = np.round(_exact_slopes(terms[:, free], terms[:, column])), -1
            taken = {formula.columns[0] for formula in formulas}
            found = _verified(values, product, powers, rounding, taken) if powers[free].any() else None
            if found is None:
                free.append(int(column))
            elif not any(set(found.columns) == set(known.columns) for known in formulas):
                formulas.append(found)
    return formulas[:MOST_FORMULAS]


def _terms(values: np.ndarray, product: bool) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan)) if product else values


def _exact_slopes(inputs: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Least absolute deviations by reweighting, which a few wrong cells do not tilt; zeros if no close fit."""
    both = np.column_stack([inputs, result])[~np.isnan(result)]
    both = np.nan_to_num(both - robust.medians(both.T))
    units = np.maximum(winsorized_rms(np.abs(both.T), 0.02), 1e-100)
    both = np.clip(both / units, -1e6, 1e6)
    design, target = np.column_stack([both[:, :-1], np.ones(len(both))]), both[:, -1]
    weights = leverage = 1 / np.maximum(np.abs(both).max(axis=1), 2) ** 2
    for turn in range(10):
        weighted = design.T * weights
        slopes = np.linalg.solve(weighted @ design + 1e-9 * np.eye(len(weighted)), weighted @ target)
        errors = np.abs(target - design @ slopes)
        typical = np.median(errors)
        if typical > max(0.3 / 2**turn, SHARP):
            return np.zeros(inputs.shape[1])
        weights = leverage / (1 + (errors / (2 * typical + 1e-6)) ** 2)
    return np.where(units[:-1] > 1e-100, slopes[:-1] * units[-1] / units[:-1], 0)


def _verified(
    values: np.ndarray, product: bool, powers: np.ndarray, rounding: np.ndarray, taken: set[int]
) -> Equation | None:
    if np.abs(powers).max() > (3 if product else 1):
        return None
    best = _formula(values, product, powers, rounding, taken)
    if best is None or product:
        return best
    # A part that is nearly always zero escapes the fit, but accounts for the exceptions.
    for column in np.flatnonzero((powers == 0) & ((values == 0).mean(axis=0) > 0.5)):
        for sign in (1, -1):
            more = np.where(np.arange(len(powers)) == column, sign, powers)
            other = _formula(values, product, more, rounding, taken)
            if other and (other.misfit(values) <= 1).sum() > (best.misfit(values) <= 1).sum():
                best, powers = other, more
                break
    return best


def _formula(
    values: np.ndarray, product: bool, powers: np.ndarray, rounding: np.ndarray, taken: set[int]
) -> Equation | None:
    """The formula with these powers, if it holds."""
    members = np.flatnonzero(powers)
    signs = np.sign(powers[members])
    # A result stands last, unless it is a total in front of its parts.
    order = members if len(members) > 2 and (signs[1:] != signs[0]).all() else members[::-1]
    result = next((column for column in order if column not in taken and abs(powers[column]) == 1), None)
    if result is None:
        return None
    columns = np.append(result, members[members != result])
    powers = powers[columns] / -powers[result]
    terms = _terms(values[:, columns], product)
    complete = ~np.isnan(terms).any(axis=1)
    if complete.sum() < FEWEST_ROWS or len(np.unique(terms[complete, 0])) < FEWEST_ROWS * 2 // 3:
        return None
    constant = float(np.median(terms[complete] @ powers))
    spread = float(winsorized_sigma(np.abs(terms[:, 0] - robust.medians(terms[:, 0]))))
    known, results = values[~np.isnan(values[:, columns]).any(axis=1)], values[complete, result]
    # Whole numbers are counts, and exact, if their rounding would blunt the formula.
    counted = np.where((rounding[columns] > 0.5) & (columns != result), 0, rounding[columns])
    for slack in (rounding[columns], counted):
        for offset in (_rounded(constant, product), constant):
            formula = Equation(product, columns, powers, offset, slack)
            blur = np.median(formula.tolerance(values[complete], results) / (results if product else 1))
            if blur < SHARP * spread and np.mean(formula.misfit(known) > 1) <= 1 - HOLDS:
                return formula
    return None


def _rounded(constant: float, product: bool) -> float:
    """The plain constant that an estimate most likely stands for: a whole number, or a factor of three digits."""
    return float(np.log(float(f"{np.exp(np.clip(constant, -700, 700)):.3g}"))) if product else float(round(constant))
