from typing import Literal

import numpy as np
import polars as pl
from scipy import special

from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Probability
from tabwash.core.table import Table
from tabwash.detect.bases.fences import upper_fence
from tabwash.detect.multivariate.ellipsoid_detector import EllipsoidDetector
from tabwash.detect.multivariate.robust_covariance import far_limit

# The share of rows that the robust fit concentrates on. Less resists more outliers, and is noisier.
ROBUST_SUPPORT = 0.75


class PCA(EllipsoidDetector):
    """Score a row by where it lies along the principal components, or by how badly they rebuild it.

    With y a row's coordinates along the components, the weighted distances are sums of y² / eigenvalue. The
    first components see extreme rows, the last ones see broken correlations, and all together give the
    squared Mahalanobis distance. The two-threshold rule flags a row when either the first or the last sum
    passes its own limit (Shyu et al. 2003). See `eigenvalues_` and the rows of `components_`.

    Parameters:
        method: all, major or minor: the weighted distance on all, the first or the last components.
            two_threshold: major and minor, each over its own limit. reconstruction: the squared error when
            the row is rebuilt from the first components.
        n_components: How many components are the first, or the share of the variance that they must hold.
        n_minor: How many components are the last. By default, all but the first.
        robust: Find the components from the most concentrated rows, so that outliers cannot turn them.
            Otherwise only grossly far rows are left out, and with scale=False none are.
        alpha: The chi-square tail that sets each limit of a weighted distance. By default the data set it.

    >>> rows = [[n, n + n % 3] for n in range(30)]
    >>> PCA(method="minor").fit(rows).is_outlier([[60, 61], [25, 5]]).tolist()
    [False, True]
    """

    method: Literal["all", "major", "minor", "two_threshold", "reconstruction"] = "all"
    n_components: Count | Probability = 0.85
    n_minor: Count | None = None
    robust: bool = False
    alpha: Probability | None = None

    def _fit_table(self, table: Table) -> None:
        points, kept = self._fit_ellipsoid(table, ROBUST_SUPPORT if self.robust else None, trim=self.scale)
        eigenvalues, axes = np.linalg.eigh(self.gaussian_.covariance)
        # In very unequal units, the least eigenvalues drown in the rounding of the greatest.
        self.eigenvalues_ = np.maximum(eigenvalues[::-1], eigenvalues[-1] * np.finfo(float).eps)
        self.components_ = axes.T[::-1].copy()
        self.n_major_ = self._major_count()
        self.limits_ = [self._limit(points, kept, chosen) for chosen in self._sums()]

    def _major_count(self) -> int:
        width = len(self.eigenvalues_)
        if self.n_components >= 1:
            return min(int(self.n_components), width - (self.method == "reconstruction"))
        enough = int(np.searchsorted(np.cumsum(self.eigenvalues_), self.n_components * self.eigenvalues_.sum())) + 1
        return min(enough, width - (self.method != "major"))

    def _sums(self) -> list[slice]:
        """The components of each sum that the method compares with a limit."""
        width = len(self.eigenvalues_)
        major = slice(0, max(self.n_major_, 1))
        minor = slice(max(0, width - (self.n_minor or max(1, width - self.n_major_))), width)
        rest = slice(self.n_major_, width)
        sums = {"all": [slice(0, width)], "major": [major], "minor": [minor], "reconstruction": [rest]}
        return sums.get(self.method, [major, minor])

    def _sum(self, points: np.ndarray, chosen: slice) -> np.ndarray:
        squares = ((points - self.gaussian_.mean) @ self.components_[chosen].T) ** 2
        return squares.sum(axis=1) if self.method == "reconstruction" else squares @ (1 / self.eigenvalues_[chosen])

    def _limit(self, points: np.ndarray, kept: np.ndarray, chosen: slice) -> float:
        sums, freedom = self._sum(points, chosen), chosen.stop - chosen.start
        if self.method == "reconstruction":
            step = np.linalg.norm(self.components_[chosen] * self.embedding_.grains, axis=0).max()
            return upper_fence(np.sqrt(sums), least=max(1.5 * step, 2 * self.eigenvalues_[chosen][0] ** 0.5)) ** 2
        return far_limit(sums, kept, freedom) if self.alpha is None else float(special.chdtri(freedom, self.alpha))

    def _score(self, points: np.ndarray) -> np.ndarray:
        sums = np.column_stack([self._sum(points, chosen) for chosen in self._sums()])
        return (sums / self.limits_).max(axis=1) if self.method == "two_threshold" else sums[:, 0]

    def _threshold(self, scores: np.ndarray) -> float:
        return 1.0 if self.method == "two_threshold" else self.limits_[0]

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "component": np.arange(1, len(self.eigenvalues_) + 1),
                "eigenvalue": self.eigenvalues_,
                "share of variance": self.eigenvalues_ / self.eigenvalues_.sum(),
                "largest loading": [self.embedding_.coordinates[at] for at in np.abs(self.components_).argmax(axis=1)],
            }
        )

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [TableExhibit(msg("Principal components"), self._learned())]
