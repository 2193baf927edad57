import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative
from tabwash.impute.chained import Chained
from tabwash.impute.learners import RidgeMap, fit_ridge


class Iterative(Chained):
    """Fill gaps by chained regression: each column in turn is predicted from the others, until the fills settle.

    This is MICE (van Buuren and Groothuis-Oudshoorn 2011) without the random draws. Each regression is a ridge
    whose penalty is cross-validated; a category takes the label whose indicator is predicted highest.

    Parameters:
        rounds: The most passes over the columns.
        tolerance: Stop once a pass moves the fills by less than this many standard deviations.

    >>> Iterative().fit_transform([[1, 3], [2, 5], [3, None], [4, 9], [5, 11]])[2].tolist()
    [3, 7]
    """

    rounds: Count = 10
    tolerance: NonNegative = 0.02

    def _train(self, features: np.ndarray, target: np.ndarray, labels: bool, rng: np.random.Generator) -> RidgeMap:
        return fit_ridge(features, target)

    def _passes(self) -> int:
        return self.rounds

    def _settled(self, changes: list[float]) -> bool:
        return changes[-1] < self.tolerance**2

    def _reason(self, name: str) -> str:
        return msg("predicted from the rest of the row by chained regression")
