"""Columns that are exact functions of others: sums, conversions, products and ratios.

A formula that fills gaps may have any coefficients. One that accuses a cell, an `Equation`, must have whole ones.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.core.sampling import thinned
from tabwash.numerics import robust
from tabwash.numerics.covariance import fit_gaussian, unit_columns
from tabwash.numerics.unskew import logarithm

# The share of the rows that must obey. The rest are taken for typing errors.
OBEYING = 0.96
# A fit that so many obey may only lack round coefficients: tenths, means of a few terms, or more decimals.
NEARLY = 0.7
DENOMINATORS = (1, 10, 12, 7, 9, 10**2, 10**3, 10**4, 10**5, 10**6)
# Only a column of which the others explain this much variance is tried, with so many of them.
PROMISING, MOST_TERMS = 0.8, 16
# A formula needs this many more complete rows than it has terms.
SPARE_ROWS = 6
# A formula may miss by the rounding of the last digit, if that is at most this share of the column's spread.
COARSEST = 0.05
# An equation must hold in this share of the rows. Lower survives more errors, and takes more exceptions for errors.
HOLDS = 0.92
# Rounding may account for at most this share of its result's spread, or it could hold by chance.
SHARP = 0.02
# In so few rows, one error bends a fit enough to make all the others miss.
FEW_ROWS = 100
# Rows in which the strict search looks. All of the sample then decides.
SEARCH_ROWS = 400
# Every choice of signs is tried for so many terms.
MOST_SHARES = 6

Columns = Mapping[str, np.ndarray]
_POWERS = {1: "", 2: "²", 3: "³"}


class Formula(Record):
    """A weighted sum plus a constant or, if `product`, a product of powers times a constant."""

    sources: list[str]
    # One for each source, then the constant (for a product, its logarithm).
    coefficients: np.ndarray
    product: bool
    # Columns that single out the rows which break it, as a discount does, each with a value under which it holds.
    provisos: tuple[tuple[str, float], ...] = ()
    # The results between which it holds, where several rows beyond them break it, as at a cap or a tax bracket.
    span: tuple[float, float] = (-np.inf, np.inf)

    def __post_init__(self) -> None:
        insist(self.coefficients.shape == (len(self.sources) + 1,), "a formula's terms")

    @np.errstate(all="ignore")
    def apply(self, columns: Columns) -> np.ndarray:
        """NaN where the sources do not say, as in a division by zero."""
        terms, powers = np.column_stack([columns[name] for name in self.sources]), self.coefficients[:-1]
        if not self.product:
            return terms @ powers + self.coefficients[-1]
        result = np.exp(self.coefficients[-1]) * (terms**powers).prod(axis=1)
        return np.where(np.abs(result) <= robust.LARGEST, result, np.nan)

    def solved_for(self, result: str, source: str) -> "Formula":
        """The formula of one of the sources, where this one gives `result`."""
        place = self.sources.index(source)
        coefficients = np.append(-1, np.delete(self.coefficients, place)) / -self.coefficients[place]
        return Formula([result, *self.sources[:place], *self.sources[place + 1 :]], coefficients, self.product)

    def __str__(self) -> str:
        pairs, constant = zip(self.sources, self.coefficients, strict=False), self.coefficients[-1]
        if self.product:
            terms = [(a, name + _POWERS.get(abs(a), f"^{abs(a):.6g}")) for name, a in pairs]
            words = " ".join(f"{'×/'[int(a < 0)]} {term}" for a, term in sorted(terms, key=lambda pair: pair[0] < 0))
            return f"{np.exp(constant):.6g} {words}".removeprefix("1 × ")
        terms = [(a, name if abs(a) == 1 else f"{abs(a):.6g} × {name}") for name, a in pairs]
        terms += [(constant, f"{abs(constant):.6g}")] if abs(constant) > 1e-9 else []
        words = " ".join(f"{'+-'[int(a < 0)]} {term}" for a, term in sorted(terms, key=lambda pair: pair[0] < 0))
        return words.removeprefix("+ ")


class Equation(Record):
    """A formula that tells a wrong row from a rounded one."""

    result: str
    formula: Formula
    # How far rounding may have moved each member.
    rounding: np.ndarray
    # Whether a total may stand while all its parts are zero, as that of an unpaid order does.
    may_be_open: bool = False

    def __post_init__(self) -> None:
        insist(self.rounding.shape == (len(self.members),), "an equation's rounding")

    @property
    def members(self) -> list[str]:
        return [self.result, *self.formula.sources]

    def solved(self, columns: Columns, member: str) -> np.ndarray:
        """What one member must be, given the others; NaN where they do not say."""
        formula = self.formula if member == self.result else self.formula.solved_for(self.result, member)
        is_open = self.may_be_open and np.all([columns[name] == 0 for name in self.formula.sources], axis=0)
        return np.where(is_open, np.nan, formula.apply(columns))

    def misfit(self, columns: Columns) -> np.ndarray:
        """Each row's departure, in tolerances; NaN where the row cannot be tested."""
        result = self.solved(columns, self.result)
        return np.abs(columns[self.result] - result) / self.tolerance(columns, result)

    def tolerance(self, columns: Columns, result: np.ndarray) -> np.ndarray:
        sizes = np.abs(np.column_stack([columns[name] for name in self.formula.sources]))
        # Seven digits are all that some programs keep.
        slack = (self.rounding[1:] + 1e-6 * sizes) * np.abs(self.formula.coefficients[:-1])
        if self.formula.product:
            slack *= np.abs(result[:, None]) / (sizes + 1e-100)
        return slack.sum(axis=1) + self.rounding[0] + 1e-6 * np.abs(result) + 1e-100

    def __str__(self) -> str:
        return f"{self.result} = {self.formula}"


def find_formulas(names: Sequence[str], sample: np.ndarray) -> dict[str, Formula]:
    """The formula of each column that has one. A Gaussian points to the likely terms; complete rows decide."""
    found: dict[str, Formula] = {}
    for product in (False, True):
        leads = _leads(sample, product, strict=False)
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


def find_equations(names: Sequence[str], sample: np.ndarray) -> list[Equation]:
    """The strict search: sums with signs alone and products with small whole powers, each once, with its own result."""
    found: list[Equation] = []
    columns, few = dict(zip(names, sample.T, strict=True)), thinned(sample, SEARCH_ROWS)
    for product in (False, True):
        points, dependent = logarithm(few) if product else few, set[int]()
        for column, ranked in _leads(few, product, strict=True):
            sums = (one.formula.sources for one in found if one.result == names[column])
            if product and any(dependent.issuperset(map(names.index, parts)) for parts in sums):
                # A sum of products, as a gross is of net and tax, would make a result of one of their inputs.
                continue
            # Of earlier columns that no equation gives, so that the terms are independent and the fit is unique.
            terms = [term for term in ranked if term < column and term not in dependent]
            for slopes in _whole_slopes(points[:, terms], points[:, column], product):
                powers = {names[term]: slope for term, slope in sorted(zip(terms, slopes, strict=True)) if slope}
                if equation := _equation(columns, powers | {names[column]: -1}, product, found):
                    dependent.add(column)
                    if all(set(equation.members) != set(known.members) for known in found):
                        found.append(equation)
                    break
    return found


def _leads(sample: np.ndarray, product: bool, strict: bool) -> list[tuple[int, list[int]]]:
    """The columns that the others predict well, each with its likeliest terms."""
    points = logarithm(sample) if product else sample
    counts = (~np.isnan(points)).sum(axis=0)
    usable = np.flatnonzero((counts > SPARE_ROWS) & (counts > 0.8 * (~np.isnan(sample)).sum(axis=0)))
    if len(usable) < 2:
        return []
    tamed = _tamed(points[:, usable], 50 if strict else 25)
    gaussian = fit_gaussian(tamed, rounds=2 if strict else 5, shrink=1e-6)
    weights, leads = np.diag(gaussian.precision), []
    for place in np.flatnonzero(1 - 1 / (weights * np.diag(gaussian.covariance)) > (0.3 if strict else PROMISING)):
        ranked = np.argsort(-np.abs(gaussian.precision[place]) / np.sqrt(weights))
        ranked = ranked[ranked != place][:MOST_TERMS]
        if strict or not _noisy(tamed[:, ranked], tamed[:, place]):
            leads.append((int(usable[place]), usable[ranked].tolist()))
    return leads


def _tamed(points: np.ndarray, one_in: int) -> np.ndarray:
    """Standardised, with gaps for gross errors, expected in one row in so many. Clipping would bend a relation."""
    points = points - robust.medians(points.T)
    sizes = np.sort(np.nan_to_num(np.abs(points)), axis=0)
    usual = sizes[-1 - len(sizes) // one_in]
    usual = np.where(usual > 0, usual, sizes[-1] + 1e-300)
    return np.where(np.abs(points) > 1.5 * usual, np.nan, points / usual)


def _whole_slopes(terms: np.ndarray, target: np.ndarray, product: bool) -> Iterator[np.ndarray]:
    """The rounded slopes of close fits: on all rows, and then without those in which a total may be open."""
    size = _affordable(terms, target)
    complete = ~np.isnan(terms[:, :size].sum(axis=1) + target)
    parts = [] if product else [part for part in (target, *terms.T[:1]) if (part == 0).mean() > 1 - HOLDS]
    for rows in [complete, *(complete & (part != 0) for part in parts)]:
        if not size or rows.sum() < size + SPARE_ROWS:
            continue
        design, values = np.column_stack([terms[rows, :size], np.ones(rows.sum())]), target[rows]
        close = SHARP * np.abs(values - np.median(values)).mean()
        for turn, coefficients in enumerate(_fits(design, values, np.full(len(values), close / 100 + 1e-300), 0.8)):
            miss = np.median(np.abs(design @ coefficients - values))
            if turn and miss > close * 10 / turn:
                break
        slopes = np.round(coefficients[:-1])
        unsettled = np.flatnonzero(np.abs(coefficients[:-1] - slopes.clip(-1, 1)) > SHARP)
        if not product and miss <= 2 * close and 1 < len(unsettled) <= MOST_SHARES:
            # Terms that are shares of another, as deductions are of a wage, leave their slopes open.
            signs = np.array(list(itertools.product((0, 1, -1), repeat=len(unsettled))))
            misses = design[:, unsettled] @ (signs - coefficients[unsettled]).T
            slopes[unsettled] = signs[np.median(np.abs(misses), axis=0).argmin()]
        if miss <= 2 * close and 0 < np.abs(slopes).max() <= (3 if product else 1):
            yield np.pad(slopes, (0, terms.shape[1] - size))


def _equation(columns: Columns, powers: dict[str, float], product: bool, known: list[Equation]) -> Equation | None:
    """The equation in which the members, in table order and with these powers, are constant together."""
    best = _verified(columns, powers, product, known)
    # A part that is nearly always zero escapes the fit, but accounts for the exceptions.
    for name in [name for name, values in columns.items() if best and not product and (values == 0).mean() > 0.5]:
        for sign in () if name in powers or not best or not (best.misfit(columns) > 1).any() else (1, -1):
            more = {one: powers.get(one, sign) for one in columns if one in powers or one == name}
            other = _verified(columns, more, product, known)
            if other and best and (other.misfit(columns) <= 1).sum() > (best.misfit(columns) <= 1).sum():
                best, powers = other, more
                break
    return best


def _verified(columns: Columns, powers: dict[str, float], product: bool, known: list[Equation]) -> Equation | None:
    names, signs, taken = list(powers), np.sign(list(powers.values())), {equation.result for equation in known}
    # A result stands last, unless it is a total in front of its parts.
    order = names if len(names) > 2 and (signs[1:] != signs[0]).all() else names[::-1]
    result = next((name for name in order if name not in taken and abs(powers[name]) == 1), None)
    if result is None:
        return None
    sources = [name for name in names if name != result]
    slopes = np.array([powers[name] for name in sources]) / -powers[result]
    values = np.column_stack([columns[name] for name in (result, *sources)])
    values = values[~np.isnan(values).any(axis=1)]
    idle = ~values[:, 1:].any(axis=1)
    may_be_open = bool(not product and len(sources) > 1 and (values[idle, 0] != 0).sum() > 0.02 * len(values) + 2)
    values = values[~idle] if may_be_open else values
    terms = logarithm(values) if product else values
    terms, complete = terms[(rows := ~np.isnan(terms).any(axis=1))], dict(zip(sources, values[rows, 1:].T, strict=True))
    # Rows of the commonest value prove little: a column that is mostly zero would equal any other such.
    if len(terms) < 2 * SPARE_ROWS or len(np.unique(terms[:, 0])) <= SPARE_ROWS + 1:
        return None
    constant, deviations = np.median(terms[:, 0] - terms[:, 1:] @ slopes), np.abs(terms[:, 0] - np.median(terms[:, 0]))
    plain = _rounded(constant, product)[1 if product else 0]
    rounding = np.array([0.0 if (n := robust.decimals(column)) is None else 0.505 * 10.0**-n for column in values.T])
    # Whole numbers are counts, and exact, if their rounding would blunt the equation.
    exact = np.where(rounding > 0.5, 0, rounding)
    for slack in (rounding, np.append(rounding[0], exact[1:]) if product or exact.any() else exact):
        for offset in (plain, constant):
            equation = Equation(result, Formula(sources, np.append(slopes, offset), product), slack, may_be_open)
            blur = np.median(equation.tolerance(complete, values[rows, 0]) / (values[rows, 0] if product else 1))
            broken = equation.misfit(dict(zip(equation.members, values.T, strict=True))) > 1
            if blur < SHARP * robust.winsorized_sigma(deviations) and broken.mean() <= 1 - HOLDS:
                return equation
    return None


def _formula(names: list[str], terms: np.ndarray, values: np.ndarray, product: bool) -> Formula | None:
    """The formula on the fewest of these terms, likeliest first, if there is one."""
    design = logarithm(terms) if product else terms
    target = logarithm(values) if product else values
    if not (size := _affordable(design, target)):
        return None
    places, limit = robust.decimals(values), COARSEST * robust.spread(values, 0.0)
    digit, noise = 0.0 if places is None else 10.0**-places, 3e-7 * (np.abs(values) + np.nanmedian(np.abs(values)))
    # In logarithms the tolerance is relative.
    allowed = (min(0.6 * digit, limit) + noise) / (np.where(values > 0, values, 1) if product else 1)
    found = _shortest(design[:, :size], target, allowed + 1e-300, product)
    if found is None and not product and 0.6 * digit < limit:
        # A sum whose parts were each rounded is off by more.
        found = _shortest(design[:, :size], target, min(1.6 * digit, limit) + noise + 1e-300, product)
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


def _shortest(
    design: np.ndarray, target: np.ndarray, allowed: np.ndarray, product: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """The fewest terms that give the target, and their coefficients."""

    def attempt(kept: np.ndarray) -> tuple[float, np.ndarray]:
        rows = ~np.isnan(design[:, kept].sum(axis=1) + target)
        return _exact_fit(design[rows][:, kept], target[rows], allowed[rows], product)

    kept = np.arange(design.shape[1])
    share, coefficients = attempt(kept)
    if NEARLY <= share < OBEYING:
        # Among terms that follow from each other no coefficient is round. The likeliest may do alone.
        share, coefficients = attempt(kept := kept[:1])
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
    terms, target = unit_columns(terms[rows, :size]), target[rows] - target[rows].mean()
    gram = terms.T @ terms + 1e-12 * np.eye(terms.shape[1])
    misses = target - terms @ np.linalg.solve(gram, terms.T @ target)
    if len(target) <= FEW_ROWS:
        # Case deletion (Cook and Weisberg 1982) of as many rows as may be errors, the largest studentised miss first.
        free = np.eye(len(target)) - 1 / len(target) - terms @ np.linalg.solve(gram, terms.T)
        for _ in range(1 + int((1 - OBEYING) * len(target))):
            worst = np.argmax(misses**2 / (np.abs(np.diag(free)) + 1e-9))
            pull = free[worst] / (abs(free[worst, worst]) + 1e-9)
            misses, free = misses - pull * misses[worst], free - np.outer(pull, free[worst])
    return bool(np.median(np.abs(misses)) > max(COARSEST * target.std(), 0.5 * (misses**2).mean() ** 0.5))


def _exact_fit(terms: np.ndarray, target: np.ndarray, allowed: np.ndarray, product: bool) -> tuple[float, np.ndarray]:
    """The largest share of the rows that come within what is allowed, and the roundest coefficients that do it."""
    design = np.column_stack([terms, np.ones(len(terms))])
    # Rows of the commonest value prove little: a column that is mostly zero would equal zero.
    telling = target != np.median(target)
    if telling.sum() < SPARE_ROWS:
        return 0.0, np.zeros(design.shape[1])

    def obeying(coefficients: np.ndarray) -> float:
        within = np.abs(design @ coefficients - target) <= allowed
        return min(within.mean(), within[telling].mean())

    def miss(coefficients: np.ndarray) -> float:
        return np.minimum(np.abs(design @ coefficients - target), allowed).mean()

    coefficients = max(_fits(design, target, allowed), key=obeying)
    if (share := obeying(coefficients)) >= NEARLY:
        # Least squares also fits some of the rounding errors, which the true coefficients do not.
        bar = 1.1 * miss(coefficients) / (1 - design.shape[1] / len(design)) + 1e-6 * np.abs(target).mean()
        for denominator in DENOMINATORS:
            slopes = np.rint(coefficients[:-1] * denominator) / denominator
            for rounder in (np.append(slopes, one) for one in _rounded(np.median(target - terms @ slopes), product)):
                if obeying(rounder) >= max(share, OBEYING) and miss(rounder) <= bar:
                    return obeying(rounder), rounder
    return share, coefficients


def _rounded(constant: float, product: bool) -> list[float]:
    """A formula's constant, from its roundest form to itself. A product's is the logarithm of a round factor."""
    if not product:
        return [np.round(constant, places) + 0.0 for places in (0, 2, 15)]
    return [*(np.log(float(f"{np.exp(np.clip(constant, -700, 700)):.{digits}g}")) for digits in (1, 3)), constant]


def _fits(design: np.ndarray, target: np.ndarray, allowed: np.ndarray, kept: float = 0.9) -> Iterator[np.ndarray]:
    """Least trimmed squares: on all rows, and then on that share of them that agrees best."""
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
        inside = misses <= max(1.0, np.sort(misses)[int(kept * len(misses))])
    # A term that is zero in nearly all rows was trimmed away with them, and gets its coefficient from those alone.
    left, coefficients = target - design @ coefficients, coefficients.copy()
    for term in np.flatnonzero(~design[inside].any(axis=0) & design.any(axis=0)):
        rows = design[:, term] != 0
        coefficients[term] += np.median(left[rows] / design[rows, term])
    yield coefficients
