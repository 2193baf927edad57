from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import Imputer
from tabwash.base.imputer import Estimates
from tabwash.base.step import Scope
from tabwash.core import text
from tabwash.core.effect import CellReason, Effect, GapsLeft
from tabwash.core.table import Table
from tabwash.core.timeline import Timeline
from tabwash.impute.auto.budget import plan_efforts, sample_rows
from tabwash.impute.auto.column_blocks import ColumnModel, each, fit_team, plan_teams
from tabwash.impute.auto.exact import find_exact
from tabwash.impute.auto.gap_regression import seasons_of
from tabwash.impute.auto.policy import MOST_MISSING, Blanks, FillResult, figures, fill_column
from tabwash.impute.auto.structural_missing import blanks_meaning_none, explain_blanks
from tabwash.impute.coding_choice import fit_coding
from tabwash.impute.encoded_table import EncodedTable

ERRORS = {
    "column": pl.String,
    "measure": pl.String,
    "error": pl.Float64,
    "baseline": pl.Float64,
    "tested": pl.Int64,
    "missing": pl.Float64,
    "safe": pl.Boolean,
    "longest_gap": pl.Int64,
    "method": pl.String,
}


class AutoImputer(Imputer):
    """Fill gaps in tables and series with the best that a back-test finds, and report each column's error.

    A Gaussian predicts each cell from its row. With `time`, a regression bends the straight line across the gap
    by the other sensors and the seasons. Extra trees correct either. Exact functions of other columns are
    computed. Other fills stay in the observed range, and all keep the column's resolution. `errors()` gives the
    error on known cells that were hidden in the shape of the real gaps, beside the median's or mode's.

    Parameters:
        fill: all fills every gap. safe fills only where the test clearly beat the median or mode, and leaves
            columns over 30% missing, blanks that mean something, a series' ends and overlong gaps.

    >>> parts = {"net": [3, 8, 1, 9, 4, 7, 2, 6, 5, 12], "tax": [1, 2, 2, 5, 1, 4, 3, 1, 2, 3]}
    >>> table = pl.DataFrame({**parts, "total": [4, 10, 3, 14, None, 11, 5, 7, 7, 15]})
    >>> AutoImputer().fit_transform(table)["total"][4]
    5
    """

    fill: Literal["all", "estimate", "safe"] = "all"

    context = frozenset({"time", "by"})
    asks_quantities = True
    local = True

    @property
    def scope(self) -> Scope:
        return "group" if getattr(self, "time_", self.time) else "row"

    def errors(self) -> pl.DataFrame:
        """By column: the mean error on hidden cells, the median's or mode's, and what the safe policy makes of it."""
        return self.learned()

    def _fit(self, table: Table) -> None:
        rng, safe = self._rng(), self.fill != "all"
        timeline = self._timeline(table)
        self.step_ = timeline.step if timeline else 1.0
        valued = [name for name in dict.fromkeys([*table.columns, *table.by]) if table.frame[name].count()]
        self.codings_ = {name: fit_coding(table, name, timeline.order if timeline else None) for name in valued}
        sheet = EncodedTable.of(table, self.codings_, timeline, self.step_)
        self.seasons_ = seasons_of(timeline, self.step_, [sheet.values[n] for n in sheet.sensors]) if timeline else []
        sheet = sheet.with_seasons(self.seasons_)

        shares = {name: table.frame[name].null_count() / table.height for name in valued if name in table.kinds}
        gappy = [name for name, share in shares.items() if share]
        pool, with_gaps = sample_rows(sheet, gappy, rng)
        conditions, wholes = explain_blanks(sheet, gappy, with_gaps), blanks_meaning_none(sheet, with_gaps)
        self.blanks_ = {name: Blanks(shares[name], conditions.get(name, []), wholes.get(name)) for name in shares}

        hopeless = {name for name in gappy if name in wholes or (safe and shares[name] > MOST_MISSING)}
        urgent = [name for name in gappy if name not in hopeless]
        efforts = plan_efforts(sheet, urgent, [name for name in shares if name not in urgent], thorough=not safe)
        exact = find_exact(sheet, self.codings_, pool, rng)
        self.teams_ = [
            fit_team(
                sheet.select(members),
                {name: efforts[name] for name in own},
                exact,
                pool,
                int(rng.integers(2**31)),
                only_safe=safe,
                n_jobs=self.n_jobs,
            )
            for own, members in plan_teams(sheet, list(efforts), exact, pool)
        ]

    def _timeline(self, table: Table) -> Timeline | None:
        return table.timeline if table.time else None

    def _outcomes(self, table: Table) -> dict[str, FillResult]:
        """What becomes of each column's gaps; the cells are rows of the table."""
        gappy = {name for name in self.blanks_ if table.frame[name].has_nulls()}
        if not gappy:
            return {}
        timeline = self._timeline(table)
        whole = EncodedTable.of(table, self.codings_, timeline, self.step_).with_seasons(self.seasons_)
        outcomes: dict[str, FillResult] = {}
        for team in self.teams_:
            if names := [name for name in team.models if name in gappy]:
                sheet = whole.select(team.columns).prepared()
                job = partial(fill_column, whole, sheet, team, self.blanks_, self.fill != "all")
                outcomes |= each(job, names, self.n_jobs, "Filling gaps")
        if timeline:
            return {name: replace(found, cells=timeline.order[found.cells]) for name, found in outcomes.items()}
        return outcomes

    def _estimate(self, table: Table) -> Estimates:
        return self._estimates(table, self._outcomes(table))

    def _estimates(self, table: Table, outcomes: dict[str, FillResult]) -> Estimates:
        estimates = {}
        for name, outcome in outcomes.items():
            values = np.full(table.height, np.nan)
            values[outcome.cells] = outcome.values
            estimates[name] = self.codings_[name].write(values)
        return estimates

    def _run(self, table: Table) -> Effect:
        outcomes, models = self._outcomes(table), self._models()
        left, exact = [], []
        for name in table.columns:
            if name in outcomes:
                left += outcomes[name].left
                rows = outcomes[name].cells[outcomes[name].exact]
                if len(rows):
                    exact.append(CellReason(rows, name, self._exact_reason(name, models[name])))
            elif cells := table.frame[name].null_count():
                left.append(GapsLeft(name, cells, "the column had no values to learn from"))
        effect = Effect(
            self._write(table, self._estimates(table, outcomes)),
            action="filled",
            reasons={name: self._guess_reason(name, models[name]) for name in outcomes},
            cell_reasons=exact,
            gaps_left=left,
        )
        return self._sparing(table, effect)

    @property
    def spares_gaps(self) -> bool:
        return self.fill != "all"

    def _models(self) -> dict[str, ColumnModel]:
        return {name: model for team in self.teams_ for name, model in team.models.items()}

    def _exact_reason(self, name: str, model: ColumnModel) -> str:
        if whole := self.blanks_[name].whole:
            return f"what the row's other parts leave of {whole}, if anything"
        return f"exactly {model.exact}, as in the other rows"

    def _guess_reason(self, name: str, model: ColumnModel) -> str:
        if model.exact:
            return f"{self._method(model)}, as the row lacks what would give it exactly"
        result = figures(model.verdict, self.codings_[name].typical_name)
        return f"{self._method(model)}; on hidden cells, {result}" if model.verdict.error is not None else result

    def _method(self, model: ColumnModel) -> str:
        sources = ["neighbouring readings"] if self.time_ else []
        sources += model.verdict.relatives[:3]
        return f"estimated from {text.listing(sources)}" if sources else "the column's typical value"

    def _learned(self) -> pl.DataFrame:
        models, rows = self._models(), []
        for name, blanks in self.blanks_.items():
            model, verdict = models[name], models[name].verdict
            safe = bool(verdict.longest_helped or model.exact) and blanks.share <= MOST_MISSING and not blanks.whole
            measured = (self.codings_[name].measure, verdict.error, verdict.baseline, verdict.tested)
            method = f"exactly {model.exact}" if model.exact else self._method(model)
            rows.append((name, *measured, blanks.share, safe, verdict.longest_helped if self.time_ else None, method))
        return pl.DataFrame(rows, schema=ERRORS, orient="row")
