from typing import Annotated

import numpy as np
import polars as pl
from scipy import special

from tabwash.core.parameters import Probability, Within
from tabwash.core.table import Table
from tabwash.detect.multivariate.ellipsoid_detector import EllipsoidDetector
from tabwash.detect.multivariate.robust_covariance import far_limit, squared_distances


class Mahalanobis(EllipsoidDetector):
    """Score a row by its squared distance from the centre, in the metric of the covariance.

    The classical form uses the mean and covariance of all rows (Mahalanobis 1936), which a group of outliers
    can stretch until it hides. The robust form uses the reweighted minimum covariance determinant (Rousseeuw
    and Van Driessen 1999). A row with gaps is judged on its known cells.

    Parameters:
        robust: Fit on the most concentrated rows. False gives the classical form.
        support: The share of rows that the robust fit concentrates on. The rest may all be outliers.
        alpha: Flag past the chi-square quantile with this tail, such as 0.025. By default, flag only what
            is far both for a normal sample of this size and for the fitted rows' own tail.

    >>> rows = [[n, n + n % 3] for n in range(30)]
    >>> Mahalanobis().fit(rows).is_outlier([[25, 26], [25, 5]]).tolist()
    [False, True]
    """

    robust: bool = True
    support: Annotated[float, Within(0.5, 1)] = 0.75
    alpha: Probability | None = None

    def _fit_table(self, table: Table) -> None:
        points, kept = self._fit_ellipsoid(table, self.support if self.robust else None)
        # A category's indicators add up to one, and the one for other labels is seldom in use.
        freedom = max(1, int(np.linalg.matrix_rank(np.cov(points / self.embedding_.units, rowvar=False))))
        if self.alpha is None:
            self.limit_ = far_limit(self._score(points), kept, freedom)
        else:
            self.limit_ = float(special.chdtri(freedom, self.alpha))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return squared_distances(self.gaussian_, points)

    def _threshold(self, scores: np.ndarray) -> float:
        return self.limit_

    def _learned(self) -> pl.DataFrame:
        return self.embedding_.in_own_units(self.gaussian_.mean[None], {"point": ["centre"]})
