"""Models that predict one column from others, kept as plain arrays. Targets are (rows, outputs)."""

from typing import Any

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.trees import Trees, export_trees

# Penalties per row, from next to none to heavy.
PENALTIES = 10.0 ** np.arange(-8, 2, 0.5)
# A single tree's least rows in a leaf: it has no others to average its noise out.
TREE_LEAF = 8


class RidgeMap(Record):
    slopes: np.ndarray
    intercepts: np.ndarray

    def __post_init__(self) -> None:
        insist(self.slopes.shape[1:] == self.intercepts.shape, "a regression's shapes")

    def predict(self, features: np.ndarray) -> np.ndarray:
        return features @ self.slopes + self.intercepts


def fit_ridge(features: np.ndarray, target: np.ndarray) -> RidgeMap:
    """Ridge regression, its penalty chosen by generalised cross-validation (Golub, Heath and Wahba 1979)."""
    rows, centre, mean = len(features), features.mean(axis=0), target.mean(axis=0)
    centred, wanted = features - centre, target - mean
    strengths, axes = np.linalg.eigh(centred.T @ centred)
    strengths, pulls = np.maximum(strengths, 0), axes.T @ (centred.T @ wanted)
    inverses = 1 / (strengths + rows * PENALTIES[:, None])
    left = (wanted**2).sum() - (inverses * (2 - strengths * inverses)) @ (pulls**2).sum(axis=1)
    freedom = np.maximum(rows - 1 - inverses @ strengths, 1e-9)
    # Without a spare row, a perfect fit proves nothing.
    scores = np.where(freedom >= min(1, freedom.max()), np.maximum(left, 0) / freedom**2, np.inf)
    slopes = axes @ (inverses[scores.argmin()][:, None] * pulls)
    return RidgeMap(slopes, mean - centre @ slopes)


def fit_tree(features: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> Trees:
    """One regression tree. On indicators its splits are those of Gini's index."""
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(min_samples_leaf=TREE_LEAF, random_state=int(rng.integers(2**31)))
    return export_trees([tree.fit(features, target)])


class Borrowed:
    """A copy of a user's scikit-learn estimator, fitted. It works in memory, and cannot be saved."""

    def __init__(self, estimator: Any, features: np.ndarray, target: np.ndarray, *, classify: bool) -> None:
        from sklearn.base import clone

        self.classes = target.shape[1] if classify else 0
        # A direction has two outputs, and not every regressor takes more than one.
        answers = [target.argmax(axis=1)] if classify else list(target.T)
        self.estimators = [clone(estimator).fit(features, answer) for answer in answers]

    def predict(self, features: np.ndarray) -> np.ndarray:
        answers = np.column_stack([np.ravel(one.predict(features)) for one in self.estimators])
        return (answers == np.arange(self.classes) if self.classes else answers).astype(float)
