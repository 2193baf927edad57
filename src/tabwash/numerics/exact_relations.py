"""Columns that are exact functions of others: sums, conversions, products and ratios.

These formulas fill gaps, so they may have any coefficients. Those of cells/formulas.py accuse a cell, and are stricter.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.covariance import fit_gaussian

# The share of the rows that must obey. The rest are taken for typing errors.
OBEYING = 0.96
# Only a column of which the others explain this much variance is tried, with so many of them.
PROMISING, MOST_TERMS = 0.8, 16
# A formula needs this many more complete rows than it has terms.
SPARE_ROWS = 6
# A formula may miss by the rounding of the last digit, if that is at most this share of the column's spread.
COARSEST = 0.05


class Formula(Record):
    """A weighted sum plus a constant or, if `product`, a product of powers times a constant."""

    sources: list[str]
    # One for each source, then the constant (for a product, its logarithm).
    coefficients: np.ndarray
    product: bool

    def __post_init__(self) -> None:
        insist(self.coefficients.shape == (len(self.sources) + 1,), "a formula's terms")

    def apply(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        terms = np.column_stack([columns[name] for name in self.sources])
        result = (_logarithm(terms) if self.product else terms) @ self.coefficients[:-1] + self.coefficients[-1]
        return np.exp(np.minimum(result, 700)) if self.product else result

    def __str__(self) -> str:
        pairs, constant = zip(self.sources, self.coefficients, strict=False), self.coefficients[-1]
        if self.product:
            factors = [("/" if a < 0 else "*", name if abs(a) == 1 else f"{name}^{abs(a):.6g}") for name, a in pairs]
            words = " ".join(f"{sign} {factor}" for sign, factor in sorted(factors, key=lambda pair: pair[0]))
            return f"{np.exp(constant):.6g} {words}".removeprefix("1 * ")
        terms = [(a, name if abs(a) == 1 else f"{abs(a):.6g} * {name}") for name, a in pairs]
        terms += [(constant, f"{abs(constant):.6g}")] if constant else []
        words = " ".join(f"{'+-'[int(a < 0)]} {term}" for a, term in sorted(terms, key=lambda pair: pair[0] < 0))
        return words.removeprefix("+ ")


def find_formulas(names: Sequence[str], sample: np.ndarray) -> dict[str, Formula]:
    """The formula of each column that has one. A Gaussian points to the likely terms; complete rows decide."""
    found: dict[str, Formula] = {}
    for product in (False, True):
        points = _logarithm(sample) if product else sample
        counts = (~np.isnan(points)).sum(axis=0)
        usable = np.flatnonzero((counts > SPARE_ROWS) & (counts > 0.8 * (~np.isnan(sample)).sum(axis=0)))
        if len(usable) < 2:
            continue
        gaussian = fit_gaussian(tamed := _tamed(points[:, usable]), rounds=5, shrink=1e-6)
        weights = np.diag(gaussian.precision)
        leads = []
        for place in np.flatnonzero(1 - 1 / (weights * np.diag(gaussian.covariance)) > PROMISING):
            ranked = np.argsort(-np.abs(gaussian.precision[place]) / np.sqrt(weights))
            ranked = ranked[ranked != place][:MOST_TERMS]
            if not _noisy(tamed[:, ranked], tamed[:, place]):
                leads.append((usable[place], usable[ranked].tolist()))
        while leads:
            column, terms = leads.pop()
            if names[column] in found:
                continue
            if formula := _formula([names[k] for k in terms], sample[:, terms], sample[:, column], product):
                found[names[column]] = formula
                # Each term may be had from the others in turn.
                family = [column, *map(names.index, formula.sources)]
                leads += [(one, [other for other in family if other != one]) for one in family[1:]]
    return found


def _tamed(points: np.ndarray) -> np.ndarray:
    """Standardised, with gaps for gross errors. Clipping them would bend an exact relation."""
    points = points - np.array([robust.centre(column) for column in points.T])
    sizes = np.sort(np.nan_to_num(np.abs(points)), axis=0)
    usual = sizes[-1 - len(sizes) // 50]
    usual = np.where(usual > 0, usual, sizes[-1] + 1e-300)
    return np.where(np.abs(points) > 10 * usual, np.nan, points / usual)


def _formula(names: list[str], terms: np.ndarray, values: np.ndarray, product: bool) -> Formula | None:
    """The formula on the fewest of these terms, likeliest first, if there is one."""
    design = _logarithm(terms) if product else terms
    target = _logarithm(values) if product else values
    if not (size := _affordable(design, target)):
        return None
    places, limit = robust.decimals(values), COARSEST * robust.spread(values, 0.0)
    digit, noise = 0.0 if places is None else 10.0**-places, 3e-7 * (np.abs(values) + np.nanmedian(np.abs(values)))
    # In logarithms the tolerance is relative.
    allowed = (min(0.6 * digit, limit) + noise) / (np.where(values > 0, values, 1) if product else 1)
    found = _shortest(design[:, :size], target, allowed + 1e-300)
    if found is None and not product and 0.6 * digit < limit:
        # A sum whose parts were each rounded is off by more.
        found = _shortest(design[:, :size], target, min(1.6 * digit, limit) + noise + 1e-300)
        found = found if found and (np.abs(found[1][:-1]) == 1).all() else None
    if found is None:
        return None
    kept, coefficients = found
    # Enough crooked powers come close to any smooth function.
    if product and len(kept) > 1 and (np.round(coefficients[:-1], 2) != coefficients[:-1]).any():
        return None
    order = np.argsort([names[k] for k in kept])
    return Formula([names[k] for k in kept[order]], coefficients[[*order, -1]], product)


def _affordable(terms: np.ndarray, target: np.ndarray) -> int:
    """How many of the first terms still leave enough complete rows."""
    complete = np.logical_and.accumulate(~np.isnan(terms + target[:, None]), axis=1).sum(axis=0)
    return int((complete >= np.arange(1, terms.shape[1] + 1) * 1.5 + SPARE_ROWS).sum())


def _shortest(design: np.ndarray, target: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The fewest terms that give the target, and their coefficients."""

    def attempt(kept: np.ndarray) -> tuple[float, np.ndarray]:
        rows = ~np.isnan(design[:, kept].sum(axis=1) + target)
        return _exact_fit(design[rows][:, kept], target[rows], allowed[rows])

    kept = np.arange(design.shape[1])
    share, coefficients = attempt(kept)
    if share < OBEYING:
        return None
    # The idle terms go at once, which frees more complete rows; then any other that the rest can do without.
    for dropped in [kept[coefficients[:-1] == 0], *kept[::-1, None]]:
        if 0 < len(shorter := np.setdiff1d(kept, dropped)) < len(kept):
            idle = not coefficients[:-1][np.isin(kept, dropped)].any()
            new_share, new_coefficients = attempt(shorter)
            # A term that is zero in most rows must stay, though few would disobey without it.
            if new_share >= (OBEYING if idle else share):
                kept, share, coefficients = shorter, new_share, new_coefficients
    return kept, coefficients


def _noisy(terms: np.ndarray, target: np.ndarray) -> bool:
    """A quick look: whether a plain fit misses by much and everywhere, rather than by rounding or a few errors."""
    if not (size := _affordable(terms, target)):
        return True
    rows = ~np.isnan(terms[:, :size].sum(axis=1) + target)
    terms, target = terms[rows, :size], target[rows]
    terms, target = terms - terms.mean(axis=0), target - target.mean()
    terms /= np.linalg.norm(terms, axis=0) + 1e-300
    slopes = np.linalg.solve(terms.T @ terms + 1e-12 * np.eye(terms.shape[1]), terms.T @ target)
    misses = np.abs(terms @ slopes - target)
    return len(target) > 100 and np.median(misses) > max(COARSEST / 2 * target.std(), 0.5 * (misses**2).mean() ** 0.5)


def _exact_fit(terms: np.ndarray, target: np.ndarray, allowed: np.ndarray) -> tuple[float, np.ndarray]:
    """The largest share of the rows that come within what is allowed, and the roundest coefficients that do it."""
    design = np.column_stack([terms, np.ones(len(terms))])
    # Rows of the commonest value prove little: a column that is mostly zero would equal zero.
    telling = target != np.median(target)
    if telling.sum() < SPARE_ROWS:
        return 0.0, np.zeros(design.shape[1])

    def obeying(coefficients: np.ndarray) -> float:
        within = np.abs(design @ coefficients - target) <= allowed
        return min(within.mean(), within[telling].mean())

    coefficients = max(_fits(design, target, allowed), key=obeying)
    if (share := obeying(coefficients)) >= OBEYING:
        typical_miss = 1.1 * np.median(np.abs(design @ coefficients - target)) + 1e-6 * np.abs(target).mean()
        for digits in range(7):
            slopes = np.round(coefficients[:-1], digits)
            constant = np.median(target - terms @ slopes)
            for rounder in (np.append(slopes, np.round(constant, places) + 0.0) for places in (0, 2, 15)):
                if obeying(rounder) >= share and np.median(np.abs(design @ rounder - target)) <= typical_miss:
                    return obeying(rounder), rounder
    return share, coefficients


def _fits(design: np.ndarray, target: np.ndarray, allowed: np.ndarray) -> Iterator[np.ndarray]:
    """Least squares on all rows, and then on those that agree."""
    centre = np.append(np.median(design[:, :-1], axis=0), 0)
    scales = np.abs(design - centre).mean(axis=0) + 1e-300
    points = (design - centre) / scales
    weights = 1 / np.maximum(allowed, np.median(allowed))
    inside = np.ones(len(design), dtype=bool)
    for turn in range(4):
        solution = np.linalg.lstsq((points * weights[:, None])[inside], (target * weights)[inside])[0]
        coefficients = solution / scales
        coefficients[-1] -= coefficients @ centre
        yield coefficients
        # A gross error pulls the first fit through itself, so far rows come in only once they agree.
        misses = np.abs(points @ solution - target) / allowed if turn else np.abs(points).max(axis=1)
        inside = misses <= max(1.0, np.sort(misses)[int(0.9 * len(misses))])
    # A term that is zero in nearly all rows was trimmed away with them, and gets its coefficient from those alone.
    left, coefficients = target - design @ coefficients, coefficients.copy()
    for term in np.flatnonzero(~design[inside].any(axis=0) & design.any(axis=0)):
        rows = design[:, term] != 0
        coefficients[term] += np.median(left[rows] / design[rows, term])
    yield coefficients


def _logarithm(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))
