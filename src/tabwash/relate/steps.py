"""Each score as a step, for recipes and `--step`. The table passes through; the report shows the scores."""

from typing import ClassVar

import polars as pl

from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics.association import Score
from tabwash.relate.observer import MIC_LEGEND, PEARSON_LEGEND, Observer


class OneScore(Observer):
    """`learned()` ranks the columns against the target or, without one, the pairs of the first 20 columns."""

    measure: ClassVar[Score]
    title: ClassVar[str]
    # For a score from -1 to 1, which gets a heat map of the number columns: how to read it.
    legend: ClassVar[str] = ""

    def _fit(self, table: Table) -> None:
        outcome = None if table.y is None else self._outcome(table)
        self.ranking_ = self._against(table, outcome, self.measure) if outcome else None
        names = table.columns if self.ranking_ is None else self.ranking_["column"].to_list()
        names = [name for name in names if table.kinds[name] == "number" or not self.legend]
        self.pairs_ = self._pairs(table, names, self.measure, outcome)

    def _strongest_pairs(self) -> pl.DataFrame:
        pairs = self.pairs_.listed(self.measure).sort(
            pl.col(self.measure).abs(), descending=True, nulls_last=True, maintain_order=True
        )
        if self.measure == "chi_square":
            return pairs.sort("p_value", maintain_order=True)
        return pairs.drop("p_value") if self.measure == "mic" else pairs

    def _learned(self) -> pl.DataFrame:
        return self._strongest_pairs() if self.ranking_ is None else self.ranking_

    def _exhibits(self, table: Table) -> list[Exhibit]:
        exhibits = self.pairs_.heat_map(self.title, self.legend) if self.legend else []
        if self.ranking_ is not None:
            exhibits.append(
                TableExhibit(
                    msg("{title} with the target", title=self.title), self.ranking_, caption=msg("Strongest first.")
                )
            )
        return [
            *exhibits,
            TableExhibit(
                msg("{title} by pair", title=self.title), self._strongest_pairs(), caption=self.pairs_.extent()
            ),
        ]


class Pearson(OneScore):
    """Show Pearson's correlation between the columns, and with the target, with p-values.

    Against a target of classes, or for a category column, the correlation ratio or Cramér's V stands in.

    >>> Pearson().fit([[1, 6], [2, 4], [3, 2]]).learned()["pearson"].round(9).to_list()
    [-1.0]
    """

    measure = "pearson"
    title = msg("Pearson correlation")
    legend = PEARSON_LEGEND


class Spearman(OneScore):
    """Show the rank correlation between the columns, and with the target, with p-values.

    It sees any relation that only rises or only falls, and outliers hardly move it.

    >>> Spearman().fit([[1, 1], [2, 8], [3, 1000]]).learned()["spearman"].round(9).to_list()
    [1.0]
    """

    measure = "spearman"
    title = msg("Rank correlation")
    legend = msg("1 and -1 are relations that only rise or only fall.")


class MIC(OneScore):
    """Show the maximal information coefficient between the columns, and with the target.

    Reshef and others (2011), on at most 2,000 rows. The p-value comes from 199 shuffles of 300 rows.

    >>> MIC().fit([[x, x * x] for x in range(-20, 21)]).learned()["mic"].round(2).to_list()
    [1.0]
    """

    measure = "mic"
    title = msg("Maximal information coefficient")
    legend = MIC_LEGEND


class ChiSquare(OneScore):
    """Show the chi-square test of independence between the columns, and with the target.

    The test is on the contingency table, without Yates' correction. Numbers are cut into at most ten bins.

    >>> ChiSquare().fit(list("aabb"), [0, 0, 1, 1]).learned()["chi_square"].to_list()
    [4.0]
    """

    measure = "chi_square"
    title = msg("Chi-square")


class MutualInformation(OneScore):
    """Show the mutual information between the columns, and with the target, in nats.

    Numbers are cut into at most ten bins. The p-value is that of the G-test.

    >>> MutualInformation().fit(list("aabb"), [0, 0, 1, 1]).learned()["mutual_information"].round(3).to_list()
    [0.693]
    """

    measure = "mutual_information"
    title = msg("Mutual information")
