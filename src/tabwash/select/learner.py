"""The models that wrapper and embedded selection fit to sets of columns."""

import warnings
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn import ensemble, inspection, linear_model, metrics, model_selection, svm
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning

from tabwash.core.errors import InputError, require, suggest
from tabwash.numerics.compiled import thread_count
from tabwash.select.design import Design

Model: TypeAlias = Literal["linear", "logistic", "svm", "l1", "forest", "xgboost"] | BaseEstimator
# A search that would fit more models than this runs for hours.
MOST_FITS = 100_000


class Learner:
    """Fits one kind of model to sets of columns, and tells their importance or the model's score."""

    def __init__(
        self, model: Model, design: Design, seed: int | None, n_jobs: int | None, scoring: str | None = None
    ) -> None:
        self._model = _named(model, design, seed, thread_count(n_jobs)) if isinstance(model, str) else model
        self._seed = seed
        self.scoring = scoring or self._usual_scoring(design.classes)
        if self.scoring not in metrics.get_scorer_names():
            raise InputError(f"There is no scoring {scoring!r}. {suggest(self.scoring, metrics.get_scorer_names())}")

    def _usual_scoring(self, classes: int) -> str:
        ranks = hasattr(self._model, "decision_function") or hasattr(self._model, "predict_proba")
        return "r2" if not classes else "roc_auc" if classes == 2 and ranks else "balanced_accuracy"

    def fit(self, design: Design, columns: Any) -> Any:
        with warnings.catch_warnings():
            # The order of the weights settles long before their last digits.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return clone(self._model).fit(design.of(columns), design.target)

    def score(self, fitted: Any, design: Design, columns: Any) -> float:
        return float(metrics.get_scorer(self.scoring)(fitted, design.of(columns), design.target))

    def importances(self, fitted: Any, design: Design, columns: Any) -> np.ndarray:
        """By column of the table: the length of its weights, the model's own measure, or the loss on shuffling."""
        owners, size = design.owners[np.isin(design.owners, columns)], design.owners[-1] + 1
        if hasattr(fitted, "coef_"):
            return np.sqrt(np.bincount(owners, (np.atleast_2d(fitted.coef_) ** 2).sum(axis=0), size))
        if hasattr(fitted, "feature_importances_"):
            return np.bincount(owners, fitted.feature_importances_, size)
        shuffled = inspection.permutation_importance(
            fitted, design.of(columns), design.target, scoring=self.scoring, random_state=self._seed
        )
        return np.bincount(owners, np.maximum(shuffled.importances_mean, 0), size)


def refuse_long_search(name: str, fits: float) -> None:
    if fits > MOST_FITS:
        raise InputError(
            f"{name} would fit about {fits:,.0f} models; the limit is {MOST_FITS:,}. "
            "Raise `step`, give `k`, or thin the columns with select.filter first."
        )


def _named(model: str, design: Design, seed: int | None, threads: int) -> Any:
    classify = bool(design.classes)
    if model == "svm":
        if classify:
            return svm.LinearSVC(dual=False)
        return svm.LinearSVR(loss="squared_epsilon_insensitive", dual=False)
    if model == "l1":
        folds = min(3, int(np.bincount(design.target).min())) if classify else 3
        # scikit-learn renamed these in 1.7 and 1.8.
        is_new = "use_legacy_attributes" in linear_model.LogisticRegressionCV().get_params()
        steps = "n_alphas" if linear_model.LassoCV().alphas is None else "alphas"
        if classify:
            return linear_model.LogisticRegressionCV(
                Cs=np.logspace(0, 3, 7) / len(design.target) ** 0.5 / 2,
                l1_ratios=[1.0],
                solver="saga",
                tol=1e-3,
                cv=model_selection.StratifiedKFold(folds, shuffle=True, random_state=seed),
                scoring="neg_log_loss",
                random_state=seed,
                **({"use_legacy_attributes": False} if is_new else {"penalty": "elasticnet"}),
            )
        return linear_model.LassoCV(**{steps: 30}, cv=model_selection.KFold(folds, shuffle=True, random_state=seed))
    if model == "forest":
        # Leaves of several rows keep a many-valued column of noise from looking useful.
        shared = {"min_samples_leaf": max(1, min(5, len(design.target) // 20)), "random_state": seed, "n_jobs": threads}
        if classify:
            return ensemble.RandomForestClassifier(criterion="entropy", **shared)
        return ensemble.RandomForestRegressor(max_features=1 / 3, **shared)
    if model == "xgboost":
        xgboost = require("xgboost", "boost")
        booster = xgboost.XGBClassifier if classify else xgboost.XGBRegressor
        return booster(max_depth=4, learning_rate=0.1, importance_type="total_gain", random_state=seed, n_jobs=threads)
    if model == "logistic" and not classify:
        raise InputError("model=logistic needs a target of classes. Use model=linear, or set task=classification.")
    return linear_model.LogisticRegression(max_iter=300) if classify else linear_model.Ridge()
