"""How strongly two columns are related, and how likely so strong a relation is by chance.

Every score uses the rows where both columns are known. Where a category column has no order for a
score to use, the score's usual counterpart for categories stands in.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy import special

from tabwash.core.progress import track
from tabwash.numerics.correlation import centred, correlations, ranks
from tabwash.numerics.cuts import equal_frequency_cuts
from tabwash.numerics.mic import mic

Score = Literal["pearson", "spearman", "mic", "chi_square", "mutual_information"]

# Numbers enter a contingency table in this many bins at most: more see finer shapes and need more rows.
BINS = 10
# MIC's p-value comes from shuffling a sample. More of either gives a finer p-value, and takes longer.
SHUFFLES, SHUFFLED_ROWS = 199, 300
# The rows on which a step scores a pair. MIC takes about 10 ms on its share, as the others do on theirs.
SCORED_ROWS: dict[str, int] = dict.fromkeys(get_args(Score), 200_000) | {"mic": 2_000}


class Variable(NamedTuple):
    """A column as floats with NaN for gaps. The values of a category column are codes from 0."""

    values: np.ndarray
    is_category: bool = False

    def take(self, rows: np.ndarray) -> "Variable":
        return Variable(self.values[rows], self.is_category)


class Association(NamedTuple):
    """A score, its p-value under independence, the test's degrees of freedom, and the rows it rests on."""

    statistic: float
    p_value: float
    df: int
    rows: int


def associate(score: Score, x: Variable, y: Variable, *, bins: int = BINS, test: bool = True) -> Association:
    """Score a pair. `test=False` spares MIC its shuffles, and leaves its p-value NaN."""
    known = np.isfinite(x.values) & np.isfinite(y.values)
    x, y = x.take(known), y.take(known)
    if score == "chi_square":
        return chi_square(levels_of(x, bins), levels_of(y, bins))
    if score == "mutual_information":
        return mutual_information(levels_of(x, bins), levels_of(y, bins))
    if score == "mic":
        return _mic_test(x, y, bins, test)
    if score == "spearman":
        x, y = (v if v.is_category else Variable(ranks(v.values)) for v in (x, y))
    if x.is_category and y.is_category:
        return _cramers_v(levels_of(x, bins), levels_of(y, bins))
    if x.is_category or y.is_category:
        groups, numbers = (x, y) if x.is_category else (y, x)
        return _correlation_ratio(levels_of(groups, bins), numbers.values)
    r, p_value, rows = correlations(np.column_stack([x.values, y.values]))
    return Association(float(r[0, 1]), float(p_value[0, 1]), max(int(rows[0, 1]) - 2, 0), int(rows[0, 1]))


def associate_all(score: Score, variables: Sequence[Variable], *, bins: int = BINS) -> tuple[np.ndarray, np.ndarray]:
    """The score and the p-value of every pair, as two matrices. MIC's p-values are left NaN."""
    if score in ("pearson", "spearman") and variables and not any(v.is_category for v in variables):
        values = np.column_stack([v.values if score == "pearson" else ranks(v.values) for v in variables])
        # With gaps, each pair has its own ranks.
        if score == "pearson" or not np.isnan(values).any():
            return correlations(values)[:2]
    found = pairwise(lambda x, y: associate(score, x, y, bins=bins, test=False)[:2], variables, 2)
    return found[0], found[1]


def pairwise(measure: Callable[[Variable, Variable], Any], variables: Sequence[Variable], outputs: int) -> np.ndarray:
    """(outputs, variables, variables): a symmetric measure of every pair."""
    found = np.empty((outputs, len(variables), len(variables)))
    for i, j in track(list(combinations_with_replacement(range(len(variables)), 2)), "Relating columns"):
        found[:, i, j] = found[:, j, i] = measure(variables[i], variables[j])
    return found


def strength(score: Score, found: Association) -> tuple[float, float]:
    """A key that sorts the stronger relation first, whatever its sign."""
    size = abs(found.statistic) if np.isfinite(found.statistic) else -1.0
    if score == "chi_square" and found.df:
        # Statistics on different degrees of freedom compare as normal deviates (Wilson and Hilferty 1931).
        spread = 2 / (9 * found.df)
        return -((size / found.df) ** (1 / 3) - 1 + spread) / spread**0.5, -size
    return np.inf if score == "chi_square" else -size, -size


def chi_square(x: np.ndarray, y: np.ndarray) -> Association:
    """Pearson's test on the contingency table of two arrays of codes, without Yates' correction."""
    observed, expected, df = _contingency(x, y)
    statistic = max(float((observed * observed / expected).sum()) - len(x), 0.0)
    return Association(statistic, float(special.chdtrc(df, statistic)) if df else 1.0, df, len(x))


def mutual_information(x: np.ndarray, y: np.ndarray) -> Association:
    """In nats, with the p-value of the G-test under Williams' (1976) correction for small counts."""
    observed, expected, df = _contingency(x, y)
    if not df:
        return Association(0.0, 1.0, 0, len(x))
    n = len(x)
    information = max(float((observed * np.log(observed / expected)).sum()) / n, 0.0)
    sparseness = np.prod([n * (1 / np.bincount(codes)).sum() - 1 for codes in (x, y)])
    g = 2 * n * information / (1 + sparseness / (6 * n * df))
    return Association(information, float(special.chdtrc(df, g)), df, n)


def _contingency(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Observed and expected counts of the occupied cells only, so that many levels cost no memory."""
    x_counts, y_counts = np.bincount(x), np.bincount(y, minlength=1)
    cells, observed = np.unique(x * len(y_counts) + y, return_counts=True)
    expected = x_counts[cells // len(y_counts)] * (y_counts[cells % len(y_counts)] / max(len(x), 1))
    return observed.astype(float), expected, max(len(x_counts) - 1, 0) * (len(y_counts) - 1)


def levels_of(variable: Variable, bins: int) -> np.ndarray:
    """Consecutive codes: a category's levels, a number's few values, or else its bins."""
    distinct, codes = np.unique(variable.values, return_inverse=True)
    if variable.is_category or len(distinct) <= bins:
        return codes
    bins = min(bins, max(int(np.sqrt(len(codes) / 5)), 2))  # The test needs 5 rows a cell.
    return np.searchsorted(equal_frequency_cuts(variable.values, bins), variable.values, side="right")


def _cramers_v(x: np.ndarray, y: np.ndarray) -> Association:
    test = chi_square(x, y)
    if not test.df:
        return test._replace(statistic=np.nan, p_value=np.nan)
    return test._replace(statistic=min(float(np.sqrt(test.statistic / (len(x) * min(x.max(), y.max())))), 1.0))


def _correlation_ratio(groups: np.ndarray, numbers: np.ndarray) -> Association:
    """Eta, with the p-value of the analysis of variance. For two groups these are |r| and its p-value."""
    z = centred(numbers[:, None], np.ones((len(numbers), 1), dtype=bool))[:, 0]
    sizes = np.bincount(groups)
    between, within = len(sizes) - 1, len(z) - len(sizes)
    if between < 1 or within < 1 or not z.any():
        return Association(np.nan, np.nan, 0, len(z))
    explained = min(float((np.bincount(groups, z) ** 2 / sizes).sum() / (z @ z)), 1.0)
    p_value = float(special.betainc(within / 2, between / 2, 1 - explained))
    return Association(explained**0.5, p_value, between, len(z))


def _mic_test(x: Variable, y: Variable, bins: int, test: bool) -> Association:
    n = len(x.values)
    if any(v.is_category and len(np.unique(v.values)) > 2 for v in (x, y)):
        # Unordered levels leave one grid to try. It is normalised as MIC normalises each of its grids.
        a, b = levels_of(x, bins), levels_of(y, bins)
        found = mutual_information(a, b)
        return found._replace(statistic=found.statistic / float(np.log(max(min(a.max(), b.max()) + 1, 2))))
    p_value = np.nan
    if test:
        rows = np.random.default_rng(0).permutation(n)[:SHUFFLED_ROWS]
        a, b = x.values[rows], y.values[rows]
        chance = _mic_by_chance(*(tuple(np.unique(values, return_counts=True)[1].tolist()) for values in (a, b)))
        p_value = (1 + int((chance >= mic(a, b) - 1e-12).sum())) / (1 + SHUFFLES)
    return Association(mic(x.values, y.values), p_value, 0, n)


@lru_cache(maxsize=64)
def _mic_by_chance(x_ties: tuple[int, ...], y_ties: tuple[int, ...]) -> np.ndarray:
    """MIC of shuffled columns. It depends only on the sizes of their ties, so most columns share one."""
    random = np.random.default_rng(0)
    x, y = (np.repeat(np.arange(len(ties)), ties) if ties else np.empty(0) for ties in (x_ties, y_ties))
    return np.array([mic(x, random.permutation(y)) for _ in range(SHUFFLES)])
