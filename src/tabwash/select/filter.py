from typing import Literal

from tabwash.base.supervised import Supervised, variable_of
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Probability
from tabwash.core.progress import track
from tabwash.core.table import Table
from tabwash.numerics.association import SCORED_ROWS, Association, associate, strength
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

    measure: Literal["pearson", "spearman", "mic", "chi_square", "mutual_information"] = "pearson"
    threshold: NonNegative | None = None
    k: Count | None = None
    alpha: Probability | None = None

    def _select(self, table: Table) -> dict[str, str]:
        outcome = self._outcome(table)
        rows = outcome.known_rows(SCORED_ROWS[self.measure], self._rng())
        sample, target = table.take(rows), outcome.variable().take(rows)
        alpha = DEFAULT_ALPHA if (self.threshold, self.k, self.alpha) == (None, None, None) else self.alpha
        found = {
            name: associate(self.measure, variable_of(sample, name), target, test=alpha is not None)
            for name in track(table.columns, "Scoring columns")
        }
        self.facts_[self.measure] = {name: one.statistic for name, one in found.items()}
        self.facts_["p_value"] = {name: one.p_value for name, one in found.items()}
        dropped: dict[str, str] = {}
        for place, name in enumerate(sorted(found, key=lambda name: strength(self.measure, found[name]))):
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
