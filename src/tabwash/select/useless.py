import numpy as np

from tabwash.base.supervised import Supervised, Target, variable_of
from tabwash.core.messages import msg
from tabwash.core.parameters import Probability
from tabwash.core.progress import track
from tabwash.core.table import Table
from tabwash.numerics.association import SCORED_ROWS
from tabwash.select import relevance
from tabwash.select.design import design_of
from tabwash.select.selector import Selector

# With fewer rows, or fewer outside the commonest class, the tests would miss even a strong column.
LEAST_ROWS, LEAST_EVENTS = 100, 20
# Bounds the linear model's matrix, and with it the time.
MODEL_CELLS = 4_000_000
# Some column must be this clear, allowing for their number. Otherwise what passed would be luck, and would flatter
# any model that is tested on the same rows.
ANY_SIGNAL = 0.01


class Useless(Supervised, Selector):
    """Drop the columns that no test can tell from noise in predicting the target.

    A column stays if it is related to the target by itself, in any shape or through its gaps; or helps a linear
    model that has the other columns; or does so in a product with one of them. So it keeps what a filter loses,
    such as both halves of an exclusive or. With too few rows to judge, or no signal at all, nothing is dropped.

    Parameters:
        alpha: The level of each of the three tests. Higher keeps weaker columns, and more noise.

    >>> X = np.random.default_rng(1).normal(size=(300, 3))
    >>> Useless().fit(X, X[:, 0] * X[:, 2] > 0).selected_
    ['x0', 'x2']
    """

    alpha: Probability = 0.05

    def _fit(self, table: Table) -> None:
        self.abstention_ = ""
        super()._fit(table)

    def _select(self, table: Table) -> dict[str, str]:
        outcome = self._outcome(table)
        counts = np.unique(outcome.values[~np.isnan(outcome.values)], return_counts=True)[1]
        if counts.sum() < LEAST_ROWS or counts.sum() - counts.max() < LEAST_EVENTS:
            self.abstention_ = msg(
                "There are too few rows, or too few in which {target} differs, to call any column useless.",
                target=outcome.name,
            )
            return {}
        tests = self._p_values(table, outcome)
        self.facts_ = {heading: dict(zip(table.columns, p.tolist(), strict=True)) for heading, p in tests.items()}
        least = np.min(list(tests.values()), axis=0)
        if least.min() * len(least) > ANY_SIGNAL:
            self.abstention_ = msg(
                "No column is clearly related to {target}, so none is dropped as useless.", target=outcome.name
            )
            return {}
        return {
            name: msg(
                "no sign that it helps to predict {target}, alone or with other columns (p = {p:.2f})",
                target=outcome.name,
                p=p,
            )
            for name, p in zip(table.columns, least, strict=True)
            if p > self.alpha
        }

    def _p_values(self, table: Table, outcome: Target) -> dict[str, np.ndarray]:
        rows = outcome.known_rows(SCORED_ROWS["spearman"], self._rng(), balanced=True)
        sample, target = table.take(rows), outcome.variable().take(rows)
        alone = np.array(
            [relevance.alone(variable_of(sample, name), target) for name in track(table.columns, "Testing columns")]
        )
        design = design_of(
            table, outcome, self._rng(), max(2_000, MODEL_CELLS // (len(alone) + 10 * len(table.categories)))
        )
        outcomes = relevance.responses(design.target, design.classes)
        # A linear model needs a few rows for each weight. In a wide table it gets the most promising columns.
        order = np.argsort(alone, kind="stable")
        room = np.cumsum(np.bincount(design.owners)[order]) <= len(design.target) / 3
        modelled = np.sort(order[room] if room.any() else order[:1])
        inside = np.isin(design.owners, modelled)
        beside = np.ones(len(alone))
        owners = np.searchsorted(modelled, design.owners[inside])
        beside[modelled], residuals = relevance.given_others(design.matrix[:, inside], owners, outcomes)
        by_promise = np.argsort(alone[design.owners], kind="stable")
        products = relevance.in_products(design.matrix[:, by_promise], design.owners[by_promise], residuals)
        return {"p_alone": alone, "p_beside_others": beside, "p_in_products": products}

    def _notes(self, table: Table) -> list[str]:
        return [*super()._notes(table), *filter(None, [self.abstention_])]
