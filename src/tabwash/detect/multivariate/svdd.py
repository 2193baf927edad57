from typing import Any

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.parameters import Positive
from tabwash.detect.multivariate.boundary_detector import BoundaryDetector


class SVDD(BoundaryDetector):
    """Score a row by its distance from the centre of the smallest sphere around the fitted rows.

    Support vector data description (Tax and Duin 2004) minimises R² plus C times the squared distance past R
    of each row left outside. The sphere lies in the kernel's feature space; with the linear kernel it is an
    ordinary one. It is the one-class SVM's boundary only where k(x, x) is constant, as for RBF.

    Parameters:
        C: The cost of leaving a row outside: at most 1 / C rows are, and they are flagged. By default the
            sphere is drawn without the grossly far rows, and only rows well past it are flagged.

    >>> ball = SVDD(C=1, kernel="linear", scale=False).fit([[0, 0], [6, 8], [3, 3]])
    >>> ball.centre_.round(3).tolist(), round(ball.radius_, 3)
    ([3.0, 4.0], 5.0)
    """

    C: Positive | None = None

    sphere = True

    @property
    def radius_(self) -> float:
        return self.edge_

    @property
    def centre_(self) -> np.ndarray:
        """The support vectors' weighted mean, in the columns' own units. With the linear kernel it is the
        centre; with another, the centre is the same mean taken in feature space."""
        mean = self.expansion_.weights @ self.expansion_.vectors + self.origin_
        return self.embedding_.own_numbers(mean[None])[0]

    def distance(self, X: Any) -> np.ndarray:
        """Each row's distance from the centre, in feature space, to compare with `radius_`."""
        table = self._enter(X)[0]
        return self._plain_score(self._embed(table) - self.origin_) if self.judges_ else np.zeros(table.height)

    def _outside_share(self, rows: int) -> float | None:
        if self.C is not None and self.C * rows < 1:
            raise InputError(f"SVDD: with {rows:,} rows, C must be at least 1/{rows}, not {self.C:g}.")
        return None if self.C is None else 1 / (self.C * rows)

    def _origin(self) -> np.ndarray:
        return self.embedding_.typical if self.kernel == "linear" else super()._origin()

    def _plain_score(self, points: np.ndarray) -> np.ndarray:
        squares = self.expansion_.similarity.own(points) - 2 * self.expansion_.product(points) + self.squared_norm_
        return np.sqrt(np.maximum(squares, 0))
