import numpy as np

from tabwash.base.supervised import Supervised
from tabwash.core.exhibits import BarsExhibit, Exhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Share
from tabwash.core.table import Table
from tabwash.select.design import design_of
from tabwash.select.learner import Learner, Model
from tabwash.select.selector import Selector


class Importance(Supervised, Selector):
    """Fit one model, and keep the columns that it relies on most.

    The model sees at most 10,000 rows, standardised, so that weights compare. A category stays or goes whole.
    Without `k` or `threshold`, l1 keeps the columns with any weight, and other models those of at least the mean.

    Parameters:
        model: forest (information gain, or variance for an amount), xgboost (total gain; extra `boost`), l1 (the
            penalty is cross-validated), the coefficients of linear, logistic or svm, or any scikit-learn estimator.
        k: The most columns.
        threshold: The least share of the total importance.

    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> Importance("linear").fit(X, X[:, 1] - X[:, 3]).selected_
    ['x1', 'x3']
    """

    model: Model = "forest"
    k: Count | None = None
    threshold: Share | None = None

    def _select(self, table: Table) -> dict[str, str]:
        design, names = design_of(table, self._outcome(table), self._rng()), table.columns
        learner, columns = Learner(self.model, design, self.random_state, self.n_jobs), np.arange(len(names))
        weights = learner.importances(learner.fit(design, columns), design, columns)
        shares = weights / (weights.sum() or 1.0)
        self.facts_["importance"] = dict(zip(names, shares.tolist(), strict=True))
        least = self.threshold or 0.0
        if self.k is None and self.threshold is None:
            least = 1e-9 if self.model == "l1" else 1 / len(names) - 1e-12
        dropped = {}
        for place, column in enumerate(np.argsort(-shares, kind="stable")):
            told = msg("it has {shares:.2%} of the model's importance", shares=shares[column])
            if shares[column] < least:
                dropped[names[column]] = (
                    msg("{told}, under {least:.2%}", told=told, least=least)
                    if shares[column]
                    else msg("the model does not use it")
                )
            elif self.k is not None and place >= self.k:
                dropped[names[column]] = msg("{told}, not among the best {k}", told=told, k=self.k)
        return dropped

    def _exhibits(self, table: Table) -> list[Exhibit]:
        shares = dict(sorted(self.facts_.get("importance", {}).items(), key=lambda item: -item[1]))
        bars = [BarsExhibit(msg("Importance"), shares, caption=msg("Each column's share of what the model relies on."))]
        return [*(bars if shares else []), *super()._exhibits(table)]
