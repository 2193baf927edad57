"""Steps that measure relations when they are fitted, show them, and leave the table as it is."""

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.supervised import Supervised, Target, scores_against, variable_of
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.exhibits import Exhibit, HeatExhibit
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics.association import Score, Variable, associate_all

# A heat map of more columns cannot be read, and MIC's cost grows with their square.
HEAT_COLUMNS = 20
# Rows for each of a map's many pairs. They settle r to about 0.01; MIC takes about 3 ms on its share.
PAIR_ROWS, MIC_PAIR_ROWS = 10_000, 1_000
PEARSON_LEGEND = msg("1 and -1 are straight lines. Curves can score 0.")
MIC_LEGEND = msg("1 is a relation of any shape without noise. Unrelated columns score 0.1 to 0.3.")


class PairScores(Record):
    names: list[str]
    statistics: np.ndarray
    p_values: np.ndarray
    rows: int
    # How many columns there were to choose from.
    candidates: int

    def __post_init__(self) -> None:
        insist(self.statistics.shape == self.p_values.shape == (len(self.names),) * 2, "the pairs' shapes")

    def listed(self, score: str) -> pl.DataFrame:
        """One row per pair."""
        first, second = np.triu_indices(len(self.names), 1)
        names = pl.Series(self.names, dtype=pl.String)
        scores = {score: self.statistics[first, second], "p_value": self.p_values[first, second]}
        return pl.DataFrame({"column": names[first], "other": names[second], **scores}).fill_nan(None)

    def extent(self) -> str:
        rows = text.count(self.rows, "row")
        if self.candidates > len(self.names):
            return msg("On {rows} and {some} of the {n:,} columns.", rows=rows, some=len(self.names), n=self.candidates)
        return msg("On {rows}.", rows=rows)

    def heat_map(self, title: str, caption: str) -> list[Exhibit]:
        if len(self.names) < 2:
            return []
        caption = text.sentences(caption, self.extent())
        return [HeatExhibit(title, self.names, np.nan_to_num(self.statistics), caption=caption)]


class Observer(Supervised, Transformer):
    takes = frozenset({"number", "category"})
    needs_target = False

    def needs(self) -> list[str]:
        return []

    def _transform(self, table: Table) -> pl.DataFrame:
        return table.frame

    def _run(self, table: Table) -> Effect:
        return Effect(table.frame, findings=self._findings(), notes=self._notes(table))

    def _findings(self) -> list[Finding]:
        return []

    def _against(self, table: Table, outcome: Target, score: Score) -> pl.DataFrame:
        """Each column's score and p-value against the target, the strongest first."""
        found = scores_against(table, outcome, score, self._rng())
        ranked = [(name, one.statistic, one.p_value, one.rows) for name, one in found.items()]
        schema = {"column": pl.String, score: pl.Float64, "p_value": pl.Float64, "rows": pl.Int64}
        return pl.DataFrame(ranked, schema, orient="row").fill_nan(None)

    def _pairs(self, table: Table, names: list[str], score: Score, outcome: Target | None) -> PairScores:
        """The first columns that vary, in the table's order, and the target if it has an order."""
        rows = np.sort(self._rng().permutation(table.height)[: MIC_PAIR_ROWS if score == "mic" else PAIR_ROWS])
        sample = table.take(rows)
        varying = [name for name in names if sample.frame[name].drop_nulls().n_unique() > 1]
        shown = set(varying[:HEAT_COLUMNS])
        variables: dict[str, Variable] = {name: variable_of(sample, name) for name in table.columns if name in shown}
        if outcome and len(outcome.classes) <= 2:
            variables[outcome.name] = outcome.variable().take(rows)
        statistics, p_values = associate_all(score, list(variables.values()))
        return PairScores(list(variables), statistics, p_values, len(rows), len(varying) + len(variables) - len(shown))
