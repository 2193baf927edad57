from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from tabwash.base import Step
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Names
from tabwash.core.table import Table
from tabwash.impute import learners
from tabwash.impute.bagging import grow_bagged
from tabwash.impute.chained import Chained
from tabwash.profile import kind_of


class Predict(Chained):
    """Fill a column's gaps with any model, trained once on the rows where the column is known.

    The model sees numbers standardised, categories as indicators, and the mean where a predictor has a gap.

    Parameters:
        model: linear, tree, forest, or in Python any scikit-learn estimator. A regressor fills numbers and a
            classifier categories; the other kind of column then takes a forest.
        predictors: The columns to predict from. By default, every number and category column but the target.

    >>> Predict("linear", columns=1).fit_transform([[1, 3], [2, 5], [3, None], [4, 9], [5, 11]])[2].tolist()
    [3, 7]
    """

    model: Literal["linear", "tree", "forest"] | BaseEstimator = "forest"
    predictors: Names = None

    def fit(self, X: Any, y: Any = None) -> Self:
        if isinstance(self.model, Step) or not (isinstance(self.model, str) or hasattr(self.model, "predict")):
            raise InputError("Predict: model must be linear, tree, forest, or a scikit-learn regressor or classifier.")
        # Only the name is kept: a target that also stands in the table must not be a predictor.
        self.target_name_ = None if getattr(y, "name", None) is None else str(y.name)
        return super().fit(X)

    def needs(self) -> list[str]:
        return list(dict.fromkeys([*super().needs(), *self.codings_]))

    def _predictors(self, table: Table) -> dict[str, str]:
        if self.predictors is None:
            kinds = {column.name: str(kind_of(column)) for column in table.frame if column.name != self.target_name_}
            self.predictors_ = [*self.default_columns(kinds), *table.columns, *table.by]
        else:
            self.predictors_ = self._resolve(self.predictors, table.frame)
        if self.predictors is not None and self.target_name_ in self.predictors_:
            raise InputError(f"Predict: {self.target_name_!r} is the target, and fills from it would leak it.")
        return {name: self._named_kind(table.frame[name]) for name in self.predictors_} | table.kinds

    def _readable(self) -> list[str]:
        return self.predictors_

    def _train(self, features: np.ndarray, target: np.ndarray, labels: bool, rng: np.random.Generator) -> Any:
        if not isinstance(self.model, str) and is_classifier(self.model) == labels and np.ptp(target, axis=0).any():
            return learners.Borrowed(self.model, features, target, classify=labels)
        if self.model == "linear":
            return learners.fit_ridge(features, target)
        if self.model == "tree":
            return learners.fit_tree(features, target, rng)
        return grow_bagged(features, target, None, rng, trees=30, leaf=3, classify=labels)[0]

    def _reason(self, name: str) -> str:
        model = self.model if isinstance(self.model, str) else type(self.model).__name__
        return msg("predicted by a {model} model of the rows where {column} is known", model=model, column=name)
