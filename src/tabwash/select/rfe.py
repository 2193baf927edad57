from collections.abc import Iterator
from typing import Any

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.progress import track
from tabwash.core.table import Table
from tabwash.select.design import Design, design_of
from tabwash.select.learner import Learner, Model, refuse_long_search
from tabwash.select.search import Search


class RFE(Search):
    """Fit a model, drop the columns that it weighs least, and repeat.

    Recursive feature elimination (Guyon and others 2002): with a linear model, the smallest squared weight goes.
    To choose the count, the elimination is run afresh in each fold, so the score has not seen its test rows.

    Parameters:
        model: svm (linear), logistic, linear (ridge, or logistic for classes), l1, forest, xgboost, or any
            scikit-learn estimator. One without weights is asked what shuffling each column costs it.
        k: The number of columns to keep. By default, cross-validation chooses.
        step: Columns dropped per round.

    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> RFE(k=2).fit(X, X[:, 1] > X[:, 3]).selected_
    ['x1', 'x3']
    """

    model: Model = "svm"
    k: Count | None = None
    step: Count = 1

    def _select(self, table: Table) -> dict[str, str]:
        design, names = design_of(table, self._outcome(table), self._rng()), table.columns
        learner = Learner(self.model, design, self.random_state, self.n_jobs, self.scoring)
        refuse_long_search("RFE", len(names) / self.step * (1 if self.k else 1 + self.folds))
        if self.k is None:
            curves = [
                {len(kept): learner.score(model, tested, kept) for kept, model in self._rounds(learner, fitted, 1)}
                for fitted, tested in track(design.splits(self.folds, self.random_state), "Cross-validating")
            ]
            self.scores_ = {size: float(np.mean([curve[size] for curve in curves])) for size in curves[0]}
        rounds = [set(kept) for kept, _ in self._rounds(learner, design, self.k or self._best_size())]
        went = {names[column]: turn for turn in range(1, len(rounds)) for column in rounds[turn - 1] - rounds[turn]}
        self.facts_["rank"] = {name: 1 + len(rounds) - went.get(name, len(rounds)) for name in names}
        return {
            name: msg(
                "the model weighed it least of the {n} columns left in round {turn}", n=len(rounds[turn - 1]), turn=turn
            )
            for name, turn in went.items()
        }

    def _rounds(self, learner: Learner, design: Design, fewest: int) -> Iterator[tuple[np.ndarray, Any]]:
        """Ever smaller sets of columns, each with its fitted model."""
        kept = np.unique(design.owners)
        for size in track([*range(len(kept) - self.step, fewest, -self.step), fewest], "Eliminating columns"):
            if size < len(kept):
                model = learner.fit(design, kept)
                yield kept, model
                weights = learner.importances(model, design, kept)[kept]
                kept = np.sort(kept[np.argsort(-weights, kind="stable")[:size]])
        yield kept, learner.fit(design, kept)
