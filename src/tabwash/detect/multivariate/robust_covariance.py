"""A centre and covariance for Mahalanobis distances, classical or robust, and the distance that is too far."""

from functools import partial

import numpy as np
from scipy import special

from tabwash.detect.bases.fences import upper_fence
from tabwash.numerics.covariance import Gaussian, concentrate, fit_moments

# The least variance along any axis, in units of the columns' own. It keeps exact relations invertible.
FLATTEST = 1e-10
# The chance that a normal sample, of whatever size, has a row past the default limit.
FALSE_ALARM = 0.05
# Rows within this chi-square quantile of the concentrated fit enter the final one, as in robustbase.
REWEIGHTING = 0.975
# Random starts times squared columns: 50 starts up to 10 columns, and none past 70.
START_BUDGET = 5_000
# Rows on which the starts are tried, before the best are refined on all.
SEARCH_ROWS = 1_000


def fit_ellipsoid(points: np.ndarray, least_variances: np.ndarray) -> Gaussian:
    """The mean and sample covariance (divisor n - 1), changed only as far as needed to be invertible."""
    height, width = points.shape
    model = fit_moments(points, least_variances, shrink=width / (height + width) * (height <= width + 1), ddof=1)
    variances = np.diag(model.covariance)
    sigmas = np.sqrt(variances)
    try:
        np.linalg.cholesky(model.covariance / np.outer(sigmas, sigmas) - FLATTEST * np.eye(width))
    except np.linalg.LinAlgError:
        # Rounding errors grow with the inverse, so a flat axis gets far more than the least.
        return Gaussian(model.mean, model.covariance + np.diag(variances) * FLATTEST**0.5)
    return model


def least_variances(points: np.ndarray, grains: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Floors for the columns' variances. One step of the resolution is never far, nor is a mostly tied
    column judged by its ties alone."""
    low, high = np.quantile(points, [0.25, 0.75], axis=0)
    tied = np.where(low == high, np.minimum(points.var(axis=0), units**2), 0)
    return np.maximum.reduce([grains**2 / 4, tied, FLATTEST * units**2])


def squared_distances(model: Gaussian, points: np.ndarray) -> np.ndarray:
    return np.maximum(model.squared_distances(points), 0)


def robust_subset(points: np.ndarray, floors: np.ndarray, support: float, rng: np.random.Generator) -> np.ndarray:
    """Marks the rows that agree with the minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""
    height, width = points.shape
    sample = points[rng.permutation(height)[: max(SEARCH_ROWS, 5 * width)]]
    sigmas = np.sqrt(np.maximum(np.subtract(*np.quantile(points, [0.75, 0.25], axis=0)) ** 2, floors))
    central = np.argsort((((sample - np.median(points, axis=0)) / sigmas) ** 2).sum(axis=1))
    starts = [central[: _size(sample, support)]]
    starts += [rng.permutation(len(sample))[: width + 2] for _ in range(min(50, START_BUDGET // width**2))]
    tried = [_concentrate(sample, fit_ellipsoid(sample[rows], floors), floors, support, 2) for rows in starts]
    settled = [_concentrate(points, model, floors, support, 10) for model in sorted(tried, key=_volume)[:3]]
    distances = squared_distances(min(settled, key=_volume), points)
    # The subset's covariance is too small by a factor that the median distance reveals.
    limit = np.median(distances) * special.chdtri(width, 1 - REWEIGHTING) / special.chdtri(width, 0.5)
    return distances <= max(limit, np.sort(distances)[_size(points, support) - 1])


def fit_robust_ellipsoid(points: np.ndarray, floors: np.ndarray) -> Gaussian:
    """From the rows of `robust_subset`, widened for the normal tail that it cut off."""
    model, width = fit_ellipsoid(points, floors), points.shape[1]
    kept_variance = special.chdtr(width + 2, special.chdtri(width, 1 - REWEIGHTING)) / REWEIGHTING
    return Gaussian(model.mean, model.covariance / kept_variance)


def far_limit(distances: np.ndarray, fitted: np.ndarray, width: int) -> float:
    """The squared distance that normal theory and the data's own tail both call far.

    `fitted` marks the rows that the model was fitted on. They lie closer to it than new rows will.
    """
    size, chance = int(fitted.sum()), FALSE_ALARM / len(distances)
    leverage = np.minimum(distances * size / max(size - 1, 1) ** 2, 0.9)
    own_tail = upper_fence(np.sqrt(np.where(fitted, distances / (1 - leverage), distances)), least=2.0) ** 2
    if size < 2 * width + 2:
        return own_tail
    if fitted.all():  # Wilks (1963): a fitted row's distance follows a beta distribution.
        theory = (size - 1) ** 2 / size * special.betainccinv(width / 2, (size - width - 1) / 2, chance)
    else:  # A row left out follows Hotelling's.
        theory = width * (size**2 - 1) / (size * (size - width)) * special.fdtri(width, size - width, 1 - chance)
    return float(max(own_tail, theory))


def _size(points: np.ndarray, support: float) -> int:
    return min(len(points), max(int(support * len(points)), (sum(points.shape) + 1) // 2, 2))


def _concentrate(points: np.ndarray, model: Gaussian, floors: np.ndarray, support: float, steps: int) -> Gaussian:
    distances, size = partial(squared_distances, points=points), _size(points, support)
    return concentrate(model, distances, lambda rows: fit_ellipsoid(points[rows], floors), size, steps)


def _volume(model: Gaussian) -> float:
    return float(np.linalg.slogdet(model.covariance)[1])
