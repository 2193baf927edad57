"""The one optimisation behind the one-class SVM and SVDD, without a matrix of all pairs."""

import numpy as np
from scipy import special

from tabwash.core.records import Record, insist

# The greatest violation of optimality that is left, as a share of the kernel's scale.
TOLERANCE = 1e-6
# Steps per row after which the search stops; it usually needs one or two.
MOST_STEPS = 50
# Kernel values held at once.
PAIRS = 500_000


class Similarity(Record):
    """A kernel function, with scikit-learn's names and formulas."""

    kind: str
    gamma: float
    degree: int
    coef0: float

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.exp(self.rbf_exponents(left, right)) if self.kind == "rbf" else self._of_products(left @ right.T)

    def own(self, points: np.ndarray) -> np.ndarray:
        return np.ones(len(points)) if self.kind == "rbf" else self._of_products(_squares(points))

    def rbf_exponents(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.gamma * np.minimum(2 * left @ right.T - _squares(left)[:, None] - _squares(right), 0)

    def _of_products(self, products: np.ndarray) -> np.ndarray:
        if self.kind == "linear":
            return products
        inner = self.gamma * products + self.coef0
        return np.tanh(inner) if self.kind == "sigmoid" else inner**self.degree


class Expansion(Record):
    """A weighted mean of support vectors, in the kernel's feature space."""

    similarity: Similarity
    vectors: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        insist(self.vectors.ndim == 2 and self.weights.shape == self.vectors.shape[:1], "the support vectors")

    def product(self, points: np.ndarray) -> np.ndarray:
        """The weighted sum of each point's kernel values with the vectors."""
        parts = self._parts(points)
        return np.concatenate([self.similarity.between(part, self.vectors) @ self.weights for part in parts])

    def rbf_distance(self, points: np.ndarray) -> np.ndarray:
        """sqrt(-log(product) / gamma): it falls as the product rises, and far away it is the plain distance."""
        exponents = (self.similarity.rbf_exponents(part, self.vectors) for part in self._parts(points))
        logs = np.concatenate([special.logsumexp(part, b=self.weights, axis=1) for part in exponents])
        return np.sqrt(np.maximum(-logs, 0) / self.similarity.gamma)

    def _parts(self, points: np.ndarray) -> list[np.ndarray]:
        return np.array_split(points, 1 + len(points) * len(self.vectors) // PAIRS)


def solve(points: np.ndarray, similarity: Similarity, cap: float, sphere: bool) -> np.ndarray:
    """Weights from 0 to `cap` that sum to 1 and minimise w'Kw, less w'diag(K) for a sphere.

    Sequential minimal optimisation with second-order choice of the pair (Fan, Chen and Lin 2005).
    """
    own = similarity.own(points)
    # The rows farthest from the mean are the likeliest support vectors.
    weights = np.zeros(len(points))
    weights[np.argsort(-_squares(points - points.mean(axis=0)))] = np.clip(1 - cap * np.arange(len(points)), 0, cap)
    start = Expansion(similarity, points[weights > 0], weights[weights > 0])
    slopes = start.product(points) - (own / 2 if sphere else 0)
    tolerance = TOLERANCE * (np.median(np.abs(own)) or 1)
    for _ in range(MOST_STEPS * len(points)):
        gainer = np.where(weights < cap, slopes, np.inf).argmin()
        excess = np.where(weights > 0, slopes - slopes[gainer], 0)
        if weights[gainer] >= cap or excess.max() <= tolerance:
            break
        to_gainer = similarity.between(points[gainer, None], points)[0]
        curvature = np.maximum(own[gainer] + own - 2 * to_gainer, 1e-6 * tolerance)
        loser = (np.maximum(excess, 0) ** 2 / curvature).argmax()
        moved = min(excess[loser] / curvature[loser], cap - weights[gainer], weights[loser])
        weights[gainer] = cap if moved == cap - weights[gainer] else weights[gainer] + moved
        weights[loser] -= moved
        slopes += moved * (to_gainer - similarity.between(points[loser, None], points)[0])
    return weights


def _squares(points: np.ndarray) -> np.ndarray:
    return np.einsum("rc,rc->r", points, points)
