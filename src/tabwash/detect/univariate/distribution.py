from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from tabwash.core import text
from tabwash.core.errors import InputError, suggest
from tabwash.core.messages import msg
from tabwash.core.parameters import Probability
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.univariate.distribution_fit import family, fit_distribution, parameter_names
from tabwash.detect.univariate.limits import LimitDetector, Limits
from tabwash.numerics import robust

# The score of a value that the distribution rules out: a chance of 1e-300.
WORST_SCORE = 300.0


class TailLimits(Limits):
    """The score is -log10 of the tail probability. Values from `floor` to `ceiling` score nothing."""

    distribution: str
    parameters: list[float]
    tails: int

    @np.errstate(all="ignore")
    def score(self, values: np.ndarray) -> np.ndarray:
        law = family(self.distribution)
        below = law.cdf(values, *self.parameters)
        above = law.sf(np.ceil(values) - 1 if self.distribution == "poisson" else values, *self.parameters)
        chance = np.where(values < self.floor, below, np.where(values > self.ceiling, above, 1.0)) * self.tails
        return np.where(np.isnan(values), np.nan, -np.log10(np.clip(chance, 10**-WORST_SCORE, 1)) + 0.0)

    def bounds(self, threshold: float) -> tuple[float, float]:
        law, chance = family(self.distribution), 10**-threshold / self.tails
        low, high = float(law.ppf(chance, *self.parameters)), float(law.isf(chance, *self.parameters))
        return min(low, self.floor), max(high, self.ceiling)


class Distribution(LimitDetector):
    """Flag values in the far tails of a fitted distribution.

    The fit is SciPy's maximum likelihood, without values so gross that they would stretch the distribution to
    cover themselves. For positive data, a distribution on the positive numbers starts at zero. The score is -log10
    of the chance of a value at least as extreme.

    Parameters:
        distribution: A continuous one in scipy.stats (norm, lognorm, gamma, expon, t, ...), poisson, or auto for
            the likeliest of norm, lognorm, gamma, weibull_min and logistic.
        alpha: The tail probability below which a value is flagged, and so the share flagged by chance.
        side: both, min (only small values) or max (only large ones).
        fixed: Parameters that are known rather than fitted, by SciPy's names, such as {loc = 0, scale = 2}.

    >>> standard = Distribution(fixed={"loc": 0, "scale": 1}).fit([0.3, -1.2, 0.8])
    >>> standard.tail_probability([1.96, 4.0]).round(4).tolist()
    [0.05, 0.0001]
    """

    distribution: str = "norm"
    alpha: Probability = 0.001
    side: Literal["both", "min", "max"] = "both"
    fixed: Mapping[str, float] | None = None

    def tail_probability(self, X: Any) -> np.ndarray:
        """For each row, the chance of a value as extreme as its most extreme one."""
        return 10.0 ** -self.outlier_score(X)

    def _fit(self, table: Table) -> None:
        if self.distribution == "auto" and self.fixed:
            raise InputError("Distribution: `fixed` needs a named distribution, not auto.")
        known = [] if self.distribution == "auto" else parameter_names(self.distribution)
        for name in set(self.fixed or ()) - set(known):
            raise InputError(f"Distribution: {self.distribution} has no parameter {name!r}. {suggest(name, known)}")
        super()._fit(table)

    def _threshold(self) -> float:
        return float(-np.log10(self.alpha))

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        fitted = fit_distribution(values, self.distribution, self.fixed or {})
        if fitted is None:
            if len(np.unique(values)) > 2:
                raise InputError(f"{self.distribution} cannot be fitted to {name!r}. Try distribution=auto.")
            fitted = "norm", [robust.centre(values), robust.spread(values)]
        law, step = family(fitted[0])(*fitted[1]), robust.one_step(values)
        median = float(law.median())
        # One step of the last digit is no outlier. Nor is an edge that the data set, like the uniform's.
        usual = np.array([0.0] if self.fixed else [-step, step]) + (median if self.fixed else robust.centre(values))
        start, end = law.support()
        floor = start - step if 0 <= values.min() - start <= 1e-6 * (median - start) < np.inf else usual[0]
        ceiling = end + step if 0 <= end - values.max() <= 1e-6 * (end - median) < np.inf else usual[-1]
        floor, ceiling = -np.inf if self.side == "max" else floor, np.inf if self.side == "min" else ceiling
        return TailLimits(median, float(floor), float(ceiling), 1.0, 1.0, *fitted, 2 if self.side == "both" else 1)

    def _describe(self, state: Any) -> list[dict[str, Any]]:
        (facts,) = super()._describe(state)
        if state is not None:
            del facts["tails"]
            facts |= dict(zip(parameter_names(state.distribution), state.parameters, strict=True))
        return [facts]

    def _why(self, hit: Hit, limits: TailLimits) -> str:
        said = {"law": limits.distribution, "median": text.about(limits.expected), "chance": 10 ** -min(hit.score, 12)}
        if hit.score > 12:
            return msg(
                "with a tail probability under {chance:g} in the fitted {law} distribution (median {median})", **said
            )
        return msg("with a tail probability of {chance:.2g} in the fitted {law} distribution (median {median})", **said)
