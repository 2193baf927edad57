import numpy as np
import polars as pl

from tabwash.base.supervised import Target, variable_of
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.relate.observer import MIC_LEGEND, PEARSON_LEGEND, Observer
from tabwash.relate.target_leakage import likeness

# MIC - r squared measures non-linearity (Reshef and others 2011). It must pass this, and what chance gives.
NON_LINEAR = 0.2
# Unrelated columns of n rows seldom reach a MIC of this times n ** -0.4.
CHANCE_MIC = 2.6
# Rows searched for copies of the target.
LEAK_ROWS = 20_000


class Overview(Observer):
    """Show how the columns relate to each other and to the target, and report any that gives the target away.

    The report gets a Pearson and an MIC heat map, the pairs where they disagree, and a ranking against the target
    with p-values, all from bounded samples. A column that all but equals the target is a finding of the kind
    `leak`. The table passes through unchanged.

    >>> sales = pl.DataFrame({"net": [100 + n * n for n in range(30)]})
    >>> Overview().fit_run(sales, (sales["net"] * 1.2).alias("gross")).findings[0].reason[:60]
    'net all but equals the target gross: its correlation with th'
    """

    takes = frozenset({"number", "category", "time"})

    def _fit(self, table: Table) -> None:
        outcome = None if table.y is None else self._outcome(table)
        self.leaks_ = self._leaks(table, outcome) if outcome else {}
        self.ranking_ = self._ranking(table, outcome) if outcome else None
        names = table.columns if self.ranking_ is None else self.ranking_["column"].to_list()
        numbers = [name for name in names if table.kinds[name] == "number"]
        self.pearson_ = self._pairs(table, numbers, "pearson", outcome)
        self.mic_ = self._pairs(table, [name for name in numbers if name in self.pearson_.names], "mic", outcome)

    def _leaks(self, table: Table, outcome: Target) -> dict[str, str]:
        rows = outcome.known_rows(LEAK_ROWS, self._rng())
        sample, leaks = table.take(rows), {}
        for name, kind in table.kinds.items():
            # An amount that grows with time is a trend, not a copy.
            if kind == "time" and not outcome.classes:
                continue
            if how := likeness(variable_of(sample, name), outcome.values[rows], len(outcome.classes)):
                leaks[name] = msg(
                    "{column} all but equals the target {target}: {how}. If it is not known before the target is,"
                    " a model that uses it will fail on new data: remove it with select.drop.",
                    column=name,
                    target=outcome.name,
                    how=how,
                )
        return leaks

    def _ranking(self, table: Table, outcome: Target) -> pl.DataFrame:
        """By the evidence for a relation of either kind, since the scores of numbers and labels do not compare."""
        linear = self._against(table, outcome, "pearson").drop("rows")
        shaped = self._against(table, outcome, "mutual_information").rename({"p_value": "p_value_any_shape"})
        ranking = linear.join(shaped, on="column", maintain_order="left")
        evidence = pl.min_horizontal("p_value", "p_value_any_shape").clip(1e-300)
        return ranking.sort(evidence, nulls_last=True, maintain_order=True).rename({"pearson": "correlation"})

    def _non_linear(self) -> pl.DataFrame:
        pairs = self.pearson_.listed("pearson").join(
            self.mic_.listed("mic"), on=["column", "other"], maintain_order="left"
        )
        excess = pl.col("mic") - pl.col("pearson") ** 2
        pairs = pairs.select("column", "other", "pearson", "mic", non_linearity=excess)
        clear = pl.col("non_linearity") > max(NON_LINEAR, CHANCE_MIC * self.mic_.rows**-0.4)
        return pairs.filter(clear).sort("non_linearity", descending=True, maintain_order=True)

    def _findings(self) -> list[Finding]:
        whole_column = np.empty(0, dtype=np.intp)
        return [
            Finding(whole_column, name, "leak", reason, score=100.0, actionable=False)
            for name, reason in self.leaks_.items()
        ]

    def _learned(self) -> pl.DataFrame:
        return self._non_linear() if self.ranking_ is None else self.ranking_

    def _exhibits(self, table: Table) -> list[Exhibit]:
        exhibits: list[Exhibit] = []
        if self.ranking_ is not None:
            caption = msg(
                "The clearest relation first. The correlation is Pearson's r, or for labels the correlation ratio or "
                "Cramér's V. Mutual information sees relations of any shape. Small p-values mean: not by chance."
            )
            exhibits.append(TableExhibit(msg("Columns against the target"), self.ranking_, caption=caption))
        exhibits += self.pearson_.heat_map(msg("Pearson correlation"), PEARSON_LEGEND)
        exhibits += self.mic_.heat_map(msg("Maximal information coefficient (MIC)"), MIC_LEGEND)
        if (pairs := self._non_linear()).height:
            caption = msg("MIC is well above r squared here: these pairs are related, but not along a straight line.")
            exhibits.append(TableExhibit(msg("Non-linear relations"), pairs, caption=caption))
        elif len(self.mic_.names) > 1:
            exhibits.append(
                Exhibit(msg("Non-linear relations"), caption=msg("None found: MIC is nowhere well above r squared."))
            )
        return exhibits
