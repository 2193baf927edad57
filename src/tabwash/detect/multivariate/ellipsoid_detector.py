"""What the detectors share that rest on one centre and covariance."""

import numpy as np

from tabwash.core.errors import InputError
from tabwash.core.table import Table
from tabwash.detect.bases.fences import bulk
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate import robust_covariance

# Cells that a classical and a robust fit see. More would barely move a covariance.
CLASSICAL_CELLS, ROBUST_CELLS = 20_000_000, 500_000
# Inverting a covariance takes cubic time: about a second at this width.
MOST_COORDINATES = 3_000


class EllipsoidDetector(RowDetector):
    def _fit_ellipsoid(self, table: Table, support: float | None, trim: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Fit `gaussian_`, robustly if a support is given, and without the grossly far rows if trimmed.

        Returns the points, and marks those that count.
        """
        embedding, width = self.embedding_, len(self.embedding_.owners)
        if width > MOST_COORDINATES:
            raise InputError(
                f"{self._name} takes up to {MOST_COORDINATES:,} number columns and labels, not {width:,}. "
                "Choose fewer with `columns`, or use detect.isolation_forest."
            )
        cells = CLASSICAL_CELLS if support is None else ROBUST_CELLS
        table = table.sample(max(cells // width, 5 * width), self._rng())
        points = embedding.points(table)
        floors = robust_covariance.least_variances(points, embedding.grains, embedding.units)
        if support is None:
            kept = bulk(points, embedding.grains) if trim else np.ones(len(points), dtype=bool)
            self.gaussian_ = robust_covariance.fit_ellipsoid(points[kept], floors)
        else:
            kept = robust_covariance.robust_subset(points, floors, support, self._rng())
            self.gaussian_ = robust_covariance.fit_robust_ellipsoid(points[kept], floors)
        return self._embed(table), kept

    def _expected(self, points: np.ndarray) -> np.ndarray:
        return self.gaussian_.conditional(points)[0][:, : len(self.embedding_.numbers)]

    def _embed(self, table: Table) -> np.ndarray:
        # Filled by the model itself, a row is exactly as far as its known cells make it.
        points, gaps = self.embedding_.points(table), self.embedding_.gaps(table)
        return self.gaussian_.fill(np.where(gaps, np.nan, points)) if gaps.any() else points
