"""Fisher's linear discriminant from each group's count, mean and scatter. Group 0 is the normal one.

Formulas follow Rencher, Methods of Multivariate Analysis, chapters 5 and 7 to 9.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from tabwash.core.records import Record, insist
from tabwash.core.sampling import thinned

# A scatter is singular when an axis has less than this share of the columns' own; it is then shrunk by RIDGE.
SINGULAR, RIDGE = 1e-10, 1e-6
# Rows whose mutual products give Mardia's skewness.
SKEWNESS_ROWS = 1_000


class Test(NamedTuple):
    statistic: float
    freedom: tuple[float, ...]
    # NaN where there are too few rows for the test.
    p_value: float


class GroupMoments(Record):
    counts: np.ndarray
    means: np.ndarray
    # (groups, columns, columns): the sums of products about each group's mean.
    scatters: np.ndarray
    # How far correlations are pulled toward zero. None does so only for a singular scatter.
    shrinkage: float | None

    def __post_init__(self) -> None:
        shape = self.means.shape
        fits = len(shape) == 2 and self.counts.shape == shape[:1] and self.scatters.shape == (*shape, shape[1])
        insist(fits, "the groups' moments")

    @classmethod
    def of(cls, points: np.ndarray, groups: np.ndarray, size: int, shrinkage: float | None) -> "GroupMoments":
        parts = [points[groups == group] for group in range(size)]
        # About the first row, a constant column's mean is exact and its scatter is exactly zero.
        means = [part[0] + (part - part[0]).mean(axis=0) if len(part) else part.sum(axis=0) for part in parts]
        scatters = [(part - mean).T @ (part - mean) for part, mean in zip(parts, means, strict=True)]
        return cls(np.array([len(part) for part in parts]), np.array(means), np.array(scatters), shrinkage)

    def plus(self, other: "GroupMoments") -> "GroupMoments":
        """The moments of both sets of rows (Chan, Golub and LeVeque 1979)."""
        counts, gaps = self.counts + other.counts, other.means - self.means
        shares = other.counts / np.maximum(counts, 1)
        between = np.einsum("g,gi,gj->gij", self.counts * shares, gaps, gaps)
        means = self.means + shares[:, None] * gaps
        return GroupMoments(counts, means, self.scatters + other.scatters + between, self.shrinkage)

    def take(self, groups: Sequence[int]) -> "GroupMoments":
        rows = list(groups)
        return GroupMoments(self.counts[rows], self.means[rows], self.scatters[rows], self.shrinkage)

    @cached_property
    def two_groups(self) -> "GroupMoments":
        """The normal group, and all others as one."""
        if len(self.counts) == 2:
            return self
        rest = self.take([1])
        for group in range(2, len(self.counts)):
            rest = rest.plus(self.take([group]))
        counts, means = np.append(self.counts[0], rest.counts), np.vstack([self.means[0], rest.means])
        return GroupMoments(counts, means, np.concatenate([self.scatters[:1], rest.scatters]), self.shrinkage)

    @cached_property
    def within(self) -> np.ndarray:
        return self.scatters.sum(axis=0)

    @cached_property
    def between(self) -> np.ndarray:
        gaps = self.means - self.means[0]
        gaps = gaps - self.counts @ gaps / self.counts.sum()
        return (gaps.T * self.counts) @ gaps

    @property
    def freedom(self) -> int:
        return int(self.counts.sum() - np.count_nonzero(self.counts))

    @cached_property
    def sigmas(self) -> np.ndarray:
        """Each column's standard deviation over all rows; 1 for a constant one."""
        variances = np.diag(self.within + self.between) / max(self.counts.sum() - 1, 1)
        return np.sqrt(np.where(variances > 0, variances, 1.0))

    @cached_property
    def rank(self) -> int:
        """The number of variables: columns that vary and are no exact function of the others."""
        total = (self.within + self.between) / np.outer(self.sigmas, self.sigmas)
        return int(np.linalg.matrix_rank(total, rtol=SINGULAR, hermitian=True))

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse of the pooled covariance."""
        return self._inverse(self.within, self.freedom)

    @cached_property
    def own_precisions(self) -> list[np.ndarray]:
        return [self._inverse(scatter, count - 1) for scatter, count in zip(self.scatters, self.counts, strict=True)]

    def _inverse(self, scatter: np.ndarray, freedom: int) -> np.ndarray:
        scales = np.outer(self.sigmas, self.sigmas)
        covariance = scatter / max(freedom, 1) / scales
        constant = np.diag(self.within + self.between) == 0
        covariance[constant, constant] = 1.0
        variances = np.diag(covariance)
        shrinkage = self.shrinkage or 0.0
        if not shrinkage and np.linalg.eigvalsh(covariance)[0] < SINGULAR:
            shrinkage = RIDGE if freedom > self.rank else len(scatter) / (len(scatter) + max(freedom, 0))
        # A column that is constant within the groups borrows its variance over all rows.
        target = np.diag(np.where(variances > SINGULAR, variances, 1.0))
        return np.linalg.inv((1 - shrinkage) * covariance + shrinkage * target) / scales

    @cached_property
    def coefficients(self) -> np.ndarray:
        """S^-1 (m1 - m0), of two groups."""
        return self.precision @ (self.means[1] - self.means[0])

    @property
    def d2(self) -> float:
        return float(self.coefficients @ (self.means[1] - self.means[0]))

    def f_test(self) -> Test:
        """Whether the two groups' means differ."""
        width, rest = self.rank, self.freedom - self.rank + 1
        if rest < 1 or not width:
            return Test(np.nan, (width, max(rest, 0)), np.nan)
        f = rest / (self.freedom * width) * self._weight * self.d2
        return Test(f, (width, rest), float(special.fdtrc(width, rest, f)))

    def partial_f(self) -> np.ndarray:
        """For each column, the F for what it adds to the separation that the others give."""
        added = self._weight * self.coefficients**2 / np.diag(self.precision)
        without = np.maximum(self._weight * self.d2 - added, 0)
        return max(self.freedom - self.rank + 1, 1) * added / (max(self.freedom, 1) + without)

    @property
    def _weight(self) -> float:
        return float(self.counts.prod() / self.counts.sum())

    def directions(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues of A^-1 B, and as rows their directions with a'Aa = 1, pointing to the outliers."""
        scales = np.outer(self.sigmas, self.sigmas)
        root = np.linalg.cholesky(self.precision * scales / max(self.freedom, 1))
        values, vectors = np.linalg.eigh(root.T @ (self.between / scales) @ root)
        count = min(len(self.counts) - 1, len(values))
        directions = (root @ vectors).T[::-1][:count] / self.sigmas
        toward = directions @ (self.two_groups.means[1] - self.means[0])
        return values[::-1][:count], directions * np.where(toward < 0, -1, 1)[:, None]

    def distances(self, points: np.ndarray, pooled: bool) -> np.ndarray:
        """(rows, groups): squared Mahalanobis distances, by the pooled covariance or by each group's own."""
        precisions = [self.precision] * len(self.counts) if pooled else self.own_precisions
        pairs = zip(self.means, precisions, strict=True)
        return np.column_stack([_products(points - mean, precision, points - mean) for mean, precision in pairs])

    def left_out_distances(self, points: np.ndarray, groups: np.ndarray, pooled: bool) -> np.ndarray:
        """`distances` of fitted rows, each as if it had not been fitted, by the Sherman-Morrison formula."""
        distances = self.distances(points, pooled)
        for own, count in enumerate(self.counts):
            rows = groups == own
            if count < 2:
                distances[rows, own] = np.inf
                continue
            precision, freedom = (self.precision, self.freedom) if pooled else (self.own_precisions[own], count - 1)
            residuals, grown = points[rows] - self.means[own], count / (count - 1)
            left = np.maximum(freedom - grown * _products(residuals, precision, residuals), SINGULAR)
            for group in range(len(self.counts)) if pooled else [own]:
                gaps = grown * residuals if group == own else points[rows] - self.means[group]
                plain, cross = _products(gaps, precision, gaps), _products(gaps, precision, residuals)
                distances[rows, group] = max(freedom - 1, 1) / freedom * (plain + grown * cross**2 / left)
        return distances

    def box_m(self) -> Test:
        """Whether the groups' covariances differ (Box 1949), by the chi-square approximation."""
        width, freedoms = self.rank, self.counts - 1
        freedom = (len(freedoms) - 1) * width * (width + 1) / 2
        if freedoms.min() < width or not width:
            return Test(np.nan, (freedom,), np.nan)
        logs = np.array([np.linalg.slogdet(precision)[1] for precision in [self.precision, *self.own_precisions]])
        shape = (2 * width**2 + 3 * width - 1) / (6 * (width + 1) * (len(freedoms) - 1))
        statistic = (1 - shape * ((1 / freedoms).sum() - 1 / freedoms.sum())) * (freedoms @ (logs[1:] - logs[0]))
        return Test(float(statistic), (freedom,), float(special.chdtrc(freedom, max(statistic, 0))))

    def mardia(self, points: np.ndarray, groups: np.ndarray) -> tuple[Test, Test]:
        """Whether the rows' departures from their groups' means are skewed, or heavy-tailed (Mardia 1970)."""
        width, freedom = self.rank, self.rank * (self.rank + 1) * (self.rank + 2) / 6
        if len(points) <= width + len(self.counts) or not width:
            return Test(np.nan, (freedom,), np.nan), Test(np.nan, (), np.nan)
        residuals = thinned(points - self.means[groups], SKEWNESS_ROWS)
        products = residuals @ self.precision @ residuals.T * self.counts.sum() / self.freedom
        size, usual = len(residuals), width * (width + 2)
        skewness = size * (products**3).mean() / 6
        kurtosis = ((np.diag(products) ** 2).mean() - usual) / np.sqrt(8 * usual / size)
        skewed = Test(float(skewness), (freedom,), float(special.chdtrc(freedom, max(skewness, 0))))
        return skewed, Test(float(kurtosis), (), float(2 * special.ndtr(-abs(kurtosis))))


def _products(left: np.ndarray, precision: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("rc,rc->r", left @ precision, right)
