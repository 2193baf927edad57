from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Annotated

import numpy as np
import polars as pl

from tabwash.base import Imputer
from tabwash.base.imputer import Estimates
from tabwash.base.levels import may_be_stored
from tabwash.base.step import Scope
from tabwash.core.effect import CellReason, Effect, GapsLeft
from tabwash.core.errors import InputError
from tabwash.core.max_gap import longest_gap, parse_max_gap
from tabwash.core.parameters import Names, Within
from tabwash.core.quantity import Quantity
from tabwash.core.sampling import thinned
from tabwash.core.table import Table
from tabwash.core.timeline import Timeline
from tabwash.impute.auto import constraints, policy, reasons
from tabwash.impute.auto.budget import bridge_efforts, plan_efforts, sample_rows
from tabwash.impute.auto.column_blocks import ColumnBlock, fit_block, plan_blocks
from tabwash.impute.auto.exact import find_exact
from tabwash.impute.auto.filling import estimate_open
from tabwash.impute.auto.gap_regression import seasons_of
from tabwash.impute.auto.holdout import Cases, lengths, spans_of
from tabwash.impute.auto.policy import MOST_MISSING, Column, Decision, Gaps, Policy
from tabwash.impute.auto.structural_missing import (
    Blanks,
    blanks_meaning_none,
    censored_side,
    explain_blanks,
    stated_once,
)
from tabwash.impute.auto.validation import HoldoutScore, judge_line
from tabwash.impute.coding_choice import fit_coding
from tabwash.impute.codings import Coding, LabelCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.profile import kind_of
from tabwash.profile.long_layout import quantities_by_label

# Rows that tell whether an id repeats, and gaps that tell a column's usual ones.
PROBE = 25_000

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
    """Fill gaps by formulas, code lists and back-tested estimates, as far as the policy allows.

    A Gaussian predicts each cell from its row. With `time`, a regression bends the straight line across the gap
    by the other sensors and the seasons. Extra trees correct either. Exact functions of other columns are
    computed. Other fills stay in the observed range, and all keep the column's resolution. `errors()` gives the
    error on known cells that were hidden in the shape of the real gaps, beside the median's or mode's.

    Each correction gets the weight that it earns on hidden cells; safe uses no trees. To pass, a fill must take 10% off
    the baseline's error, by two standard errors, over at least 24 trials, and labels must be right in two cases of
    three. Each doubling of a gap's length needs 3 points more gain, and none passes beyond a twelfth of the column's
    values. Values over three times the bulk's range beyond it count as gaps here. Models learn from about 4,000 rows,
    or 5,000 trials per column of a series, so filling is linear in rows. Beyond 14 columns with gaps the forests
    shrink, and beyond about 140 they go. Relations are sought among up to 120 neighbouring columns.

    Parameters:
        fill: safe fills what the data determines: a formula, a label from a code list, a short gap in a series of
            measurements. estimate also fills where the test clearly beat the median or mode. all fills every gap.
        max_gap: The longest gap to fill in a series: steps, or a time such as "4h". By default, for safe, 3 steps
            or 2 hours, whichever is longer.
        keys: Ids and text that may be the keys of code lists. They are never filled. By default all such columns,
            unless `columns` is given.
        within_table: Whether safe and estimate may go by the other rows of the table being filled: for labels that
            are too rare to store, and to check that a formula still holds. If not, a row is filled as it is alone,
            unless most of its column is blank.

    >>> parts = {"net": [3, 8, 1, 9, 4, 7, 2, 6, 5, 12], "tax": [1, 2, 2, 5, 1, 4, 3, 1, 2, 3]}
    >>> table = pl.DataFrame({**parts, "total": [4, 10, 3, 14, None, 11, 5, 7, 7, 15]})
    >>> AutoImputer("safe").fit_transform(table)["total"][4]
    5
    """

    fill: Policy = "all"
    _: KW_ONLY
    max_gap: Annotated[int, Within(0)] | str | None = None
    keys: Names = None
    within_table: bool = True

    context = frozenset({"time", "by"})
    asks_quantities = True
    local = True

    @property
    def scope(self) -> Scope:
        return "group" if getattr(self, "time_", self.time) else "row"

    def errors(self) -> pl.DataFrame:
        """By column: the mean error on hidden cells, the median's or mode's, and whether the back-test passed."""
        return self.learned()

    def needs(self) -> list[str]:
        return list(dict.fromkeys([*super().needs(), *self.codings_]))

    def check_parameters(self) -> None:
        super().check_parameters()
        parse_max_gap(self.max_gap)

    def check_fitted_for(self, fill: Policy) -> None:
        if fill != "safe" and not self.estimates_:
            raise InputError(
                f"The recipe was fitted with --fill safe, so it holds no estimators. Fit it again with --fill {fill}."
            )

    # Fitting.

    def _fit(self, table: Table) -> None:
        rng, timeline = self._rng(), self._timeline(table)
        self.estimates_, self.guarded_ = self.fill != "safe", True
        self.step_ = timeline.step if timeline else 1.0
        self.keys_ = self._keys(table)
        own = [name for name in dict.fromkeys([*table.columns, *table.by]) if table.frame[name].count()]
        private = self.fill != "all"
        self.codings_: dict[str, Coding] = {
            name: fit_coding(table, name, private=private and name not in table.by) for name in own
        }
        sheet = EncodedTable.of(table, self.codings_, timeline, self.step_)
        shares = {name: table.frame[name].null_count() / table.height for name in own if name in table.kinds}
        gappy = [name for name, share in shares.items() if share]
        pool, with_gaps = sample_rows(sheet, gappy, rng)
        self._fit_determined(table, sheet, shares, pool, with_gaps, rng)
        levels = {name: coding.levels for name, coding in self.codings_.items() if isinstance(coding, LabelCoding)}
        self.holds_labels_ = not private and not may_be_stored(table, {n: levels[n] for n in levels if n in shares})
        gaps = {name: np.flatnonzero(np.isnan(sheet.values[name])) for name in shares}
        sheet = sheet.without(self._flagged(table, sheet))
        self._fit_estimators(table, sheet, gaps, pool, rng)

    def _keys(self, table: Table) -> list[str]:
        taken = {*table.columns, *table.time, *table.by}
        if self.keys is not None or self.columns is not None:
            return [name for name in self._resolve(self.keys, table.frame) if name not in taken]
        free = [column for column in table.frame if column.name not in taken]
        return [column.name for column in free if column.dtype == pl.String or kind_of(column) == "id"]

    def _fit_determined(
        self,
        table: Table,
        sheet: EncodedTable,
        shares: Mapping[str, float],
        pool: np.ndarray,
        with_gaps: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Formulas, code lists and the blanks that say something. Flagged cells count, as they may refute them."""
        own, gappy = sheet.names, [name for name, share in shares.items() if share]
        conditions, wholes = explain_blanks(sheet, gappy, with_gaps), blanks_meaning_none(sheet, with_gaps)
        ids = [name for name in self.keys_ if self.within_table and _repeats(table.frame[name])]
        once = stated_once(table.frame, gappy, [*ids, *table.categories] if self.within_table else [])
        self.blanks_ = {
            name: Blanks(share, conditions.get(name, []), wholes.get(name), once.get(name), censored_side(sheet, name))
            for name, share in shares.items()
        }
        looked_up = {name for name in shares if self.estimates_ or table.kinds[name] == "category"}
        ids, anonymous = ids if looked_up else [], LabelCoding([], 1)
        if ids:
            keyed = EncodedTable.of(table, dict.fromkeys(ids, anonymous), sheet.timeline)
            sheet = replace(sheet, codings=sheet.codings | keyed.codings, values=sheet.values | keyed.values)
        self.relations_ = find_exact(sheet, own, ids, looked_up, pool, rng, private=self.fill != "all")
        used = {source for some in self.relations_.values() for one in some for source in one.sources}
        self.codings_ |= {name: anonymous for name in self.keys_ if name in used or name in once.values()}

    def _fit_estimators(
        self, table: Table, sheet: EncodedTable, gaps: dict[str, np.ndarray], pool: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Under safe, only for the series that have short gaps today. Tomorrow's in the others get a straight line."""
        self.lines_: dict[str, HoldoutScore] = {}
        self.nights_: dict[str, np.ndarray] = {}
        self.seasons_: list[float] = []
        self.blocks_: list[ColumnBlock] = []
        longest = self._longest(table)[0]
        short = self._fit_series(table, sheet, gaps, longest, rng) if sheet.timeline else {}
        # Labels that are not stored can only group the rows of the table at hand.
        unlisted = {name for name, coding in sheet.codings.items() if not getattr(coding, "levels", True)}
        if sheet.timeline or not self.within_table:
            sheet = sheet.select([name for name in sheet.names if name not in unlisted])
        if self.estimates_:
            names = [name for name in gaps if name not in unlisted and table.quantity(name).sort != "code"]
            urgent = [name for name in names if len(gaps[name]) and not self._hopeless(name)]
            efforts = plan_efforts(sheet, names, urgent, thorough=self.fill == "all")
        else:
            gaps, efforts = short, bridge_efforts(sheet, list(short))
        if efforts and sheet.timeline:
            self.seasons_ = seasons_of(sheet.timeline, self.step_, [sheet.values[name] for name in sheet.sensors])
            sheet = sheet.with_seasons(self.seasons_)
        reported = {"safe": longest, "estimate": np.inf, "all": None}[self.fill]
        for own, members in plan_blocks(sheet, list(efforts), self.relations_, pool) if efforts else ():
            block, seed = sheet.select(members), int(rng.integers(2**31))
            some = {name: efforts[name] for name in own}
            self.blocks_.append(
                fit_block(block, some, gaps, self.relations_, pool, seed, reported=reported, n_jobs=self.n_jobs)
            )

    def _fit_series(
        self, table: Table, sheet: EncodedTable, gaps: Mapping[str, np.ndarray], longest: int, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Test the straight line in each column. The result is a sample of the short gaps, where it passed."""
        bridged = {}
        for name in (name for name in gaps if table.kinds[name] == "number"):
            cells = thinned(gaps[name], PROBE)
            if len(cells):
                cells = cells[lengths(sheet, Cases(cells, cells, spans_of(sheet, name, cells))) <= longest]
            self.lines_[name] = judge_line(sheet, name, cells, longest, rng)
            quantity = table.quantity(name)
            if quantity.nightly_zero and sheet.timeline and sheet.timeline.wall is not None:
                self.nights_[name] = constraints.night_slots(sheet, name, quantity)
            if len(cells) and self.lines_[name].longest_alone and policy.is_bridged(quantity):
                bridged[name] = cells
        return bridged

    def _hopeless(self, name: str) -> bool:
        blanks = self.blanks_[name]
        return bool(blanks.whole) or (self.fill == "estimate" and blanks.share > MOST_MISSING)

    # Filling.

    def _timeline(self, table: Table) -> Timeline | None:
        return table.timeline if table.time else None

    def _longest(self, table: Table) -> tuple[int, str]:
        if not table.time:
            return 0, ""
        in_seconds = table.timeline.wall is not None or table.frame[table.time[0]].dtype.is_temporal()
        return longest_gap(self.max_gap, self.step_, in_seconds or not table.timeline.keys)

    @property
    def _guarded(self) -> bool:
        return self.guarded_ or self.fill == "safe"

    def _quantity(self, table: Table, name: str) -> Quantity:
        """A model of format 1 has stored none, and under safe takes the profile's."""
        if name in table.quantities or not self._guarded:
            return table.quantity(name)
        return table.marks.quantities.get(name, table.quantity(name))

    def _flagged(self, table: Table, sheet: EncodedTable) -> dict[str, np.ndarray]:
        """The positions of the values that nothing may lean on."""
        places = {name: sheet.positions(table.marks.unsound(name)) for name in sheet.names if self._guarded}
        return {name: cells[~np.isnan(sheet.values[name][cells])] for name, cells in places.items()}

    def _decision(self, table: Table) -> Decision:
        written = EncodedTable.of(table, self.codings_, self._timeline(table), self.step_).with_seasons(self.seasons_)
        flagged = self._flagged(table, written)
        sheets = written, written.without(flagged), flagged
        within_table = self.within_table and self._guarded
        limit = self._longest(table), self.max_gap is not None
        keys = self.keys_ if self.keys is not None and within_table else ()
        within_table = within_table and self.fill != "all"
        return Decision(self.fill, self._guarded, within_table, *sheets, self.relations_, *limit, keys)

    def _settled(self, table: Table) -> dict[str, Gaps]:
        """What becomes of each column's gaps."""
        self.check_fitted_for(self.fill)
        gappy = [name for name in self.blanks_ if table.frame[name].has_nulls()]
        if not gappy:
            return {}
        decision = self._decision(table)
        spared = {**table.marks.unfillable, **({} if self.fill == "all" else table.marks.meaningful)}
        if self.fill == "safe" and table.time:
            spared[policy.NO_BRIDGE] = _unbridged(table)
        verdicts, settled = self._verdicts(), {}
        for name in gappy:
            tests = self.lines_.get(name), verdicts.get(name)
            column = Column(self._quantity(table, name), self.blanks_[name], *tests, self.nights_.get(name))
            gaps = settled[name] = Gaps(column, np.flatnonzero(np.isnan(decision.written.values[name])))
            for why, cells in ((why, cells[name]) for why, cells in spared.items() if name in cells):
                gaps.leave([(np.isin(gaps.cells, decision.written.positions(cells)), why)])
            decision.settle(name, gaps)
        # Estimates go by the sound values alone, and need the room that the others take.
        decision = replace(decision, written=decision.sound)
        estimate_open(decision, settled, self.blocks_, self.n_jobs)
        return settled

    def _estimate(self, table: Table) -> Estimates:
        return self._estimates(table, self._settled(table))

    def _rows(self, table: Table, cells: np.ndarray) -> np.ndarray:
        return table.timeline.order[cells] if table.time else cells

    def _estimates(self, table: Table, settled: Mapping[str, Gaps]) -> Estimates:
        estimates = {}
        for name, gaps in ((name, gaps) for name, gaps in settled.items() if gaps.exact or gaps.estimated):
            values = np.full(table.height, np.nan)
            values[self._rows(table, gaps.cells)] = gaps.values
            estimates[name] = self.codings_[name].write(values, table, name)
        return estimates

    def _run(self, table: Table) -> Effect:
        settled = self._settled(table)
        estimates = self._estimates(table, settled)
        effect = Effect(self._write(table, estimates) if estimates else table.frame, action="filled")
        for name in table.frame.columns:
            if name in settled:
                gaps = settled[name]
                effect.gaps_left += [GapsLeft(name, cells, reason) for reason, cells in gaps.left.items()]
                # The commonest reason is the column's, which spares the log a join on most cells.
                usual = max(gaps.estimated, key=lambda reason: len(gaps.estimated[reason]), default=None)
                effect.reasons |= {name: usual} if usual else {}
                others = [pair for pair in (gaps.exact | gaps.estimated).items() if pair[0] != usual]
                effect.cell_reasons += [CellReason(self._rows(table, cells), name, why) for why, cells in others]
            elif (name in table.kinds or name in self.keys_) and (cells := table.frame[name].null_count()):
                effect.gaps_left.append(GapsLeft(name, cells, policy.NEVER if name in self.keys_ else policy.NO_VALUES))
        return effect

    def _verdicts(self) -> dict[str, HoldoutScore]:
        return {name: model.verdict for block in self.blocks_ for name, model in block.models.items()}

    def _learned(self) -> pl.DataFrame:
        verdicts, rows, safe = self._verdicts(), [], self.fill == "safe"
        for name, blanks in self.blanks_.items():
            coding, line = self.codings_[name], self.lines_.get(name)
            verdict = None if safe and line is None else verdicts.get(name, line)
            longest = line.longest_alone if safe and line else verdict.longest_helped if verdict else 0
            exact = [one for one in self.relations_.get(name, ()) if not safe or policy.determines(one, coding)]
            passed = bool(exact or (longest and (safe or blanks.share <= MOST_MISSING))) and not blanks.whole
            measured, method = (None, None, 0), reasons.exact(exact[0]) if exact else None
            if verdict:
                measured = verdict.error, verdict.baseline, verdict.tested  # type: ignore[assignment]
                sources = verdict.relatives[: reasons.NAMED]
                method = method or reasons.estimated(sources, in_series=bool(self.time_), bridged=safe)
            rows.append(
                (name, coding.measure, *measured, blanks.share, passed, longest if self.time_ else None, method)
            )
        return pl.DataFrame(rows, schema=ERRORS, orient="row")


def _unbridged(table: Table) -> dict[str, np.ndarray]:
    """The rows of a long table that hold rain, a direction or the like, which a line through the values misses."""
    found: dict[str, np.ndarray] = {}
    for name, _, rows, quantity in quantities_by_label(table):
        if quantity.turn or quantity.resets != "never" or not policy.is_bridged(quantity):
            found[name] = np.union1d(found.get(name, rows), rows)
    return found


def _repeats(key: pl.Series) -> bool:
    is_label = key.dtype.is_numeric() or key.dtype in (pl.String, pl.Categorical, pl.Enum)
    return is_label and key.drop_nulls().head(PROBE).is_duplicated().any()
