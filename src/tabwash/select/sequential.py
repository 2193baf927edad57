from typing import Literal

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.progress import track
from tabwash.core.table import Table
from tabwash.select.design import design_of
from tabwash.select.learner import Learner, Model, refuse_long_search
from tabwash.select.search import Search

# Without `k`, the search ends after so many rounds that lead nowhere. More could cross a longer plateau.
PATIENCE = 2


class Sequential(Search):
    """Add the column that helps a model most, or remove the one that it misses least, and repeat.

    Sequential selection (Whitney 1971; Marill and Green 1963), judged by cross-validation. It fits a model for
    every candidate in every round and fold, so it suits tens of columns rather than thousands.

    Parameters:
        model: linear (ridge, or logistic for classes), logistic, svm, l1, forest, xgboost, or any scikit-learn
            estimator.
        k: The number of columns to keep. By default, the search ends when the score stops gaining.
        direction: forward starts from no columns, and backward from all.
        step: Columns added or removed per round.

    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> Sequential().fit(X, X[:, 1] - X[:, 3]).selected_
    ['x1', 'x3']
    """

    model: Model = "linear"
    k: Count | None = None
    direction: Literal["forward", "backward"] = "forward"
    step: Count = 1

    def _select(self, table: Table) -> dict[str, str]:
        design, names = design_of(table, self._outcome(table), self._rng()), table.columns
        learner = Learner(self.model, design, self.random_state, self.n_jobs, self.scoring)
        splits = design.splits(self.folds, self.random_state)

        def score(columns: set[int]) -> float:
            listed = list(columns)
            return float(
                np.mean([learner.score(learner.fit(fitted, listed), tested, listed) for fitted, tested in splits])
            )

        forward, everything = self.direction == "forward", set(range(len(names)))
        kept = set() if forward else everything
        goal = min(self.k or (len(names) if forward else 1), len(names))
        rounds = abs(goal - len(kept)) / self.step
        refuse_long_search("Sequential", len(splits) * rounds * (len(names) - rounds * self.step / 2))
        visited = {len(kept): kept}
        self.scores_ = {} if forward else {len(kept): score(kept)}
        while len(kept) != goal and not (self.k is None and self._stalled(forward)):
            candidates = sorted(everything - kept if forward else kept)
            gains = {column: score(kept ^ {column}) for column in track(candidates, "Trying columns")}
            moved = sorted(gains, key=lambda column: -gains[column])[: min(self.step, abs(goal - len(kept)))]
            kept = kept ^ set(moved)
            visited[len(kept)] = kept
            self.scores_[len(kept)] = gains[moved[0]] if len(moved) == 1 else score(kept)
        kept = visited[goal if self.k else self._best_size()]
        why = (
            msg("others added more to the model's {score} score", score=learner.scoring)
            if forward
            else msg("removing it cost least of the model's {score} score", score=learner.scoring)
        )
        return {names[column]: why for column in sorted(everything - kept)}

    def _stalled(self, forward: bool) -> bool:
        """Forward, the last rounds gained nothing; backward, they all lost."""
        scores = list(self.scores_.values())
        if len(scores) <= PATIENCE:
            return False
        return max(scores[-PATIENCE:]) < max(scores[:-PATIENCE]) + (self.tolerance if forward else -self.tolerance)
