"""What the one-class SVM and SVDD share: the kernel, the sample and the threshold."""

from dataclasses import KW_ONLY
from typing import ClassVar, Literal

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Positive
from tabwash.core.table import Table
from tabwash.detect.bases.fences import bulk, upper_fence
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.multivariate.support_vectors import Expansion, Similarity, solve

# The share outside the boundary when the user sets none. More gives a smoother score and more vectors to keep.
SMOOTH_SHARE = 0.25


class BoundaryDetector(RowDetector):
    """With the RBF kernel the score is sqrt(-log(kernel sum) / gamma), which ranks rows as the textbook's does,
    but keeps growing with distance where that one levels off.

    Parameters:
        kernel: rbf, linear, poly or sigmoid.
        gamma: The kernel's coefficient. By default, 1 over the sum of the columns' variances.
        degree: The power of the poly kernel.
        coef0: The constant of the poly and sigmoid kernels.
        max_rows: Fitting takes quadratic time, so it uses a random sample of at most this many rows.
    """

    _: KW_ONLY
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf"
    gamma: Positive | None = None
    degree: Count = 3
    coef0: float = 0.0
    max_rows: Count = 4_000

    holds_rows = True
    sphere: ClassVar[bool]

    def _outside_share(self, rows: int) -> float | None:
        """The share of these many rows that the user lets lie outside the boundary, if any was given."""
        raise NotImplementedError

    def _plain_score(self, points: np.ndarray) -> np.ndarray:
        """The textbook's measure, rising outward, for points relative to `origin_`."""
        raise NotImplementedError

    def _origin(self) -> np.ndarray:
        # Distances do not depend on the origin, and are most precise near it.
        return self.embedding_.typical if self.kernel == "rbf" else np.zeros_like(self.embedding_.typical)

    def _fit_table(self, table: Table) -> None:
        grains, units = self.embedding_.grains, self.embedding_.units
        self.origin_ = self._origin()
        points = self._sample_points(table, self.max_rows) - self.origin_
        self.sampled_ = table.height > self.max_rows
        share = self._outside_share(len(points))
        self.flags_outside_ = share is not None
        usual = points[bulk(points, grains)]
        points = points if self.flags_outside_ else usual
        gamma = self.gamma or 1 / (np.maximum(usual.var(axis=0), grains**2).sum() or (units**2).sum())
        similarity = Similarity(self.kernel, float(gamma), self.degree, self.coef0)
        cap = min(1.0, 1 / ((share or SMOOTH_SHARE) * len(points)))
        weights = solve(points, similarity, cap, self.sphere)
        self.expansion_ = Expansion(similarity, points[weights > 0], weights[weights > 0])
        self.squared_norm_ = float(self.expansion_.product(self.expansion_.vectors) @ self.expansion_.weights)
        # Only a vector at its cap lies outside, so the boundary passes through the outermost of the others.
        scores, inside = self._score(points + self.origin_), np.flatnonzero(weights < cap)
        edge = inside[scores[inside].argmax()] if len(inside) else scores.argmin()
        self.edge_score_, self.edge_ = float(scores[edge]), float(self._plain_score(points[edge, None])[0])

    def _score(self, points: np.ndarray) -> np.ndarray:
        points = points - self.origin_
        return self.expansion_.rbf_distance(points) if self.kernel == "rbf" else self._plain_score(points)

    def _threshold(self, scores: np.ndarray) -> float:
        edge = self.edge_score_ + 1e-9 * abs(self.edge_score_)
        if self.flags_outside_:
            return edge
        if self.kernel != "rbf":
            return max(edge, upper_fence(scores, least=1.5 * self.embedding_.grains.max()))
        # Inside the boundary the kernel sum is almost flat, so the scores' own spread may be next to nothing.
        fall = 3 / len(self.embedding_.columns) ** 0.5
        return max(upper_fence(scores), (edge**2 + fall / self.expansion_.similarity.gamma) ** 0.5)

    def _notes(self, table: Table) -> list[str]:
        if self.judges_ and self.sampled_:
            said = {"method": self._name, "n": self.max_rows}
            return [msg("{method} was fitted on {n:,} random rows, since it takes quadratic time.", **said)]
        return super()._notes(table)
