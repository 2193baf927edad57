"""SciPy's distributions, fitted so that gross errors do not stretch them, and their tail probabilities."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from tabwash.core.errors import InputError, suggest

# What "auto" chooses from. None has tails heavy enough to take in the outliers themselves.
COMMON = ("norm", "lognorm", "gamma", "weibull_min", "logistic")
# A numerical fit sees this many evenly spaced order statistics. More is slower and hardly more exact.
MOST_VALUES = 5_000
# This share at each end is held out of a first fit, and stays out if that fit gives it a chance under GROSS.
HELD_OUT = 0.03
GROSS = 1e-7


def family(name: str) -> Any:
    found = getattr(stats, name, None)
    if not isinstance(found, stats.rv_continuous) and name != "poisson":
        known = [other for other in dir(stats) if isinstance(getattr(stats, other), stats.rv_continuous)]
        raise InputError(
            f"{name!r} is neither poisson nor one of SciPy's continuous distributions. "
            + suggest(name, [*COMMON, "poisson", *known])
        )
    return found


def parameter_names(name: str) -> list[str]:
    shapes = (family(name).shapes or "").replace(",", " ").split()
    return shapes if name == "poisson" else [*shapes, "loc", "scale"]


@np.errstate(all="ignore")
def fit_distribution(values: np.ndarray, name: str, fixed: Mapping[str, float]) -> tuple[str, list[float]] | None:
    """The distribution's name and its parameters by maximum likelihood; None if it cannot be fitted."""
    ordered = np.sort(values)
    if name != "norm" and len(ordered) > MOST_VALUES:
        ordered = ordered[((np.arange(MOST_VALUES) + 0.5) * len(ordered) / MOST_VALUES).astype(int)]
    held = int(np.ceil(HELD_OUT * len(ordered))) if len(ordered) >= 6 else 0
    core = ordered[held : len(ordered) - held]
    names = [name] if name != "auto" else COMMON if core[0] > 0 else ["norm", "logistic"]
    fits = {other: fit for other in names if (fit := _fit(ordered, core, other, fixed))}
    if not fits:
        return None
    # All are compared on the values that most of them accept.
    shared = ordered[np.mean([kept for _, kept in fits.values()], axis=0) > 0.5]
    best = name if name != "auto" else max(fits, key=lambda other: family(other).logpdf(shared, *fits[other][0]).sum())
    return best, fits[best][0]


def _fit(ordered: np.ndarray, core: np.ndarray, name: str, fixed: Mapping[str, float]) -> Any:
    """The parameters, and which values they were fitted to."""
    law, kept = family(name), np.ones(len(ordered), dtype=bool)
    if first := _most_likely(core, name, fixed):
        chance = np.minimum(law.cdf(ordered, *first), law.sf(ordered - (name == "poisson"), *first))
        # An edge that the core's own range set, like the uniform's, says nothing against the values just past it.
        near = np.abs(ordered - np.clip(ordered, core[0], core[-1])) <= 0.5 * (core[-1] - core[0])
        kept = (chance > GROSS) | (near & ((ordered > 0) | ~_starts_at_zero(law, core)))
    parameters = _most_likely(ordered[kept], name, fixed)
    return parameters and (parameters, kept)


def _starts_at_zero(law: Any, ordered: np.ndarray) -> np.bool_:
    """A free origin would creep up to the smallest value, where the likelihood has no maximum."""
    return np.bool_(law.a == 0 and np.isinf(law.b) and ordered[0] > 0)


def _most_likely(values: np.ndarray, name: str, fixed: Mapping[str, float]) -> list[float] | None:
    law, names = family(name), parameter_names(name)
    if name == "poisson":
        mean = fixed.get("mu", float(values.mean()))
        return [mean] if mean > 0 else None
    if _starts_at_zero(law, values):
        fixed = {"loc": 0.0, **fixed}
    if all(parameter in fixed for parameter in names):
        fitted = [fixed[parameter] for parameter in names]
    elif values[0] == values[-1]:
        return None
    else:
        try:
            with warnings.catch_warnings(action="ignore"):
                fitted = law.fit(values, **{f"f{parameter}": value for parameter, value in fixed.items()})
        except (ValueError, RuntimeError, FloatingPointError):
            return None
    return [float(value) for value in fitted] if np.isfinite(law.median(*fitted)) else None
