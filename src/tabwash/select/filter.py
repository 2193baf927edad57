from tabwash.base.supervised import Supervised, scores_against
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Probability
from tabwash.core.table import Table
from tabwash.numerics.association import Association, Score
from tabwash.select.selector import Selector

DEFAULT_ALPHA = 0.05


class Filter(Supervised, Selector):
    """Keep the columns that are each, by themselves, most related to the target.

    Correlations rank by their absolute value, and chi-square by its significance. For labels, the correlation
    ratio or Cramér's V stands in for a correlation. A column must meet every limit that is given.

    Parameters:
        measure: One of the `relate` scores.
        threshold: The least absolute score.
        k: The most columns.
        alpha: The largest p-value; 0.05 if no other limit is given.

    >>> Filter(k=1).fit([[1, 9], [3, 7], [2, 5], [4, 3]], [1.5, 2.5, 3.5, 4.5]).selected_
    ['x1']
    """

    measure: Score = "pearson"
    threshold: NonNegative | None = None
    k: Count | None = None
    alpha: Probability | None = None

    def _select(self, table: Table) -> dict[str, str]:
        outcome = self._outcome(table)
        alpha = DEFAULT_ALPHA if (self.threshold, self.k, self.alpha) == (None, None, None) else self.alpha
        found = scores_against(table, outcome, self.measure, self._rng(), test=alpha is not None)
        self.facts_[self.measure] = {name: one.statistic for name, one in found.items()}
        self.facts_["p_value"] = {name: one.p_value for name, one in found.items()}
        dropped: dict[str, str] = {}
        for place, name in enumerate(found):
            if why := self._objection(found[name], alpha, place - len(dropped)):
                score = text.about(found[name].statistic).replace("nan", "undefined")
                dropped[name] = msg(
                    "its {measure} score with {target} is {score}, {why}",
                    measure=self.measure,
                    target=outcome.name,
                    score=score,
                    why=why,
                )
        return dropped

    def _objection(self, found: Association, alpha: float | None, kept: int) -> str | None:
        if self.threshold is not None and not abs(found.statistic) >= self.threshold:
            return msg("under the threshold {threshold:g}", threshold=self.threshold)
        if alpha is not None and not found.p_value <= alpha:
            return msg("which chance could give (p over {alpha:g})", alpha=alpha)
        return msg("not among the best {k}", k=self.k) if self.k is not None and kept >= self.k else None
