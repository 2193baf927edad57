from typing import Annotated, Any

import numpy as np

from tabwash.core.parameters import Within
from tabwash.detect.multivariate.boundary_detector import BoundaryDetector


class OneClassSVM(BoundaryDetector):
    """Score a row by how far it lies outside a boundary drawn around the fitted rows.

    The boundary is the plane that parts the rows from the origin of the kernel's feature space by the widest
    margin (Schölkopf et al. 2001). With the RBF kernel it is the same as SVDD's sphere.

    Parameters:
        nu: The share of the fitted rows that may lie outside the boundary, and which are then flagged. By
            default the boundary is drawn without the grossly far rows, and only rows well past it are flagged.

    >>> OneClassSVM().fit([[n] for n in range(100)]).is_outlier([[99], [500]]).tolist()
    [False, True]
    """

    nu: Annotated[float, Within(1e-9, 1)] | None = None

    sphere = False

    def margin(self, X: Any) -> np.ndarray:
        """The textbook's decision value, with weights that sum to 1: negative outside the boundary."""
        table = self._enter(X)[0]
        if not self.judges_:
            return np.zeros(table.height)
        return self.edge_ - self._plain_score(self._embed(table) - self.origin_)

    def _outside_share(self, rows: int) -> float | None:
        return self.nu

    def _origin(self) -> np.ndarray:
        origin, embedding = super()._origin(), self.embedding_
        if self.kernel != "rbf" and self.scale:
            # No plane parts centred rows from their own centre: the origin goes back to the columns' zero.
            origin[: len(embedding.numbers)] = -embedding.centres[0] / embedding.spreads[0]
        return origin

    def _plain_score(self, points: np.ndarray) -> np.ndarray:
        return -self.expansion_.product(points)
