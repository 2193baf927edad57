"""Which of a column's gaps each policy fills, and the reason for every one that it fills or leaves."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.core.timeline import Spans
from tabwash.impute.along import NO_READING, ONE_SIDED
from tabwash.impute.auto import reasons
from tabwash.impute.auto.exact import Exact, Relations, borne_out, exact_values, excepted
from tabwash.impute.auto.holdout import FEWEST_TRIALS, Cases, lengths, spans_of
from tabwash.impute.auto.lookups import Lookup
from tabwash.impute.auto.structural_missing import Blanks
from tabwash.impute.auto.validation import HoldoutScore, helped
from tabwash.impute.codings import Coding, LabelCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.exact_relations import Formula

Policy = Literal["safe", "estimate", "all"]
# Each reason not to fill, after the gaps that it applies to. The first that applies is given.
Objections = list[tuple[np.ndarray | bool, str]]

# To estimate a column that lacked more at fit would be more invention than measurement.
MOST_MISSING = 0.3
# Where short gaps are this share of a column, they are no gaps: its sensor logs less often than the others.
SLOWER_SENSOR = 0.45
# Fewer rows do not show that a column is empty, or mostly blank: each is then filled as it would be alone.
EMPTY_ROWS, BLANK_ROWS = 5, 20

NO_VALUES = msg("the column had no values to learn from")
NEVER = msg("ids, codes and free text are never filled")
UNDETERMINED = msg("nothing in the table determines them; --fill estimate would try an estimate")
NO_BRIDGE = msg("the readings around a gap do not determine an amount or a state; --fill estimate would try")
_MOSTLY_BLANK = msg("the column is mostly blank in this file")
_CENSORED = {
    1: msg("its gaps lie among the highest readings, so they may stand for more than the sensor can read"),
    -1: msg("its gaps lie among the lowest readings, so they may stand for less than the sensor can read"),
}
_FLAGGED_SIDE = msg("a reading next to the gap is flagged")
_NO_ESTIMATOR = msg("its labels are too many or too rare to be estimated")


class Column(NamedTuple):
    """What was learned of one column."""

    quantity: Quantity
    blanks: Blanks
    # The back-tests of the straight line and of the column's estimator, where it has them.
    line: HoldoutScore | None
    verdict: HoldoutScore | None
    # The times of day at which it is at rest.
    nights: np.ndarray | None


@dataclass(eq=False)
class Gaps:
    """One column's gaps, as positions in the sheet, and what has become of each."""

    column: Column
    cells: np.ndarray
    # In a series, the sound readings on either side.
    spans: Spans | None = None
    # NaN for a gap that is left, or not yet settled.
    values: np.ndarray = field(init=False)
    open: np.ndarray = field(init=False)
    # By reason: how many were left, and which were computed or estimated.
    left: dict[str, int] = field(default_factory=dict)
    exact: dict[str, np.ndarray] = field(default_factory=dict)
    estimated: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.values, self.open = np.full(len(self.cells), np.nan), np.ones(len(self.cells), dtype=bool)

    def leave(self, objections: Objections) -> None:
        for chosen, reason in objections:
            if count := int((self.open & chosen).sum()):
                self.left[reason] = self.left.get(reason, 0) + count
                self.open &= ~np.asarray(chosen)

    def compute(self, values: np.ndarray, reason: str) -> None:
        if (chosen := self.open & ~np.isnan(values)).any():
            self.values[chosen], self.exact[reason] = values[chosen], self.cells[chosen]
            self.open &= ~chosen


@dataclass(frozen=True, eq=False)
class Decision:
    """What a policy goes by in one table. `settle` leaves open the gaps that are to be estimated."""

    policy: Policy
    # False for the estimates of format 1, which heed only the back-test.
    guarded: bool
    # Whether the table's other rows may extend a code list, or refute it or a formula.
    within_table: bool
    # The table as it stands, the same without its flagged cells, and their positions.
    written: EncodedTable
    sound: EncodedTable
    flagged: Mapping[str, np.ndarray]
    relations: Relations
    # In steps and in words, and whether the user chose it, so that it binds every policy.
    longest: tuple[int, str]
    capped: bool
    # Keys whose labels are never stored, so that their code lists always come from the table at hand.
    keys: Collection[str] = ()

    def settle(self, name: str, gaps: Gaps) -> None:
        quantity, blanks, _, verdict, _ = gaps.column
        gaps.leave([(quantity.sort == "code", NEVER)])
        if self.policy != "all":
            gaps.leave(self._structural(name, gaps, blanks))
        unsolved = self._compute(name, gaps, blanks)
        if not gaps.open.any():
            return
        leaned_on = self.sound.select([name, *(verdict.relatives if verdict else [])])
        gaps.spans = spans_of(self.sound, name, gaps.cells)
        cases = Cases(gaps.cells, leaned_on.rows(gaps.cells), gaps.spans)
        if self.policy == "safe":
            gaps.leave(self._against_bridge(name, cases, gaps.column, unsolved))
            return
        if self.capped and cases.spans:
            gaps.leave([(lengths(leaned_on, cases) > self.longest[0], self._too_long())])
        if self.policy == "all":
            gaps.leave([(verdict is None, _NO_ESTIMATOR)])
            return
        # What safe would fill needs no more proof.
        unsafe = np.full(len(gaps.cells), not self.guarded)
        for chosen, _ in self._against_bridge(name, cases, gaps.column, unsolved):
            unsafe |= chosen
        objections = self._against_estimate(name, leaned_on, cases, gaps.column, unsolved)
        gaps.leave([(unsafe & chosen, reason) for chosen, reason in objections])

    def _structural(self, name: str, gaps: Gaps, blanks: Blanks) -> Objections:
        """Blanks that say something."""
        sheet, objections = self.written, Objections()
        if blanks.whole:
            why = msg(
                "a blank means none or not detected: the row's parts already add up to {whole}", whole=blanks.whole
            )
            objections.append((True, why))
        for found in blanks.conditions:
            why = msg("it does not apply: it is blank where {holds}", holds=found.wording(sheet.codings[found.column]))
            objections.append((found.holds(sheet.values[found.column][gaps.cells]), why))
        for key in dict.fromkeys(found.column for found in blanks.conditions) if self.within_table else ():
            # Labels that are too rare to prove it mean the same as those that did.
            if isinstance(sheet.codings[key], LabelCoding):
                why = msg("it may not apply: no row with this {key} has a value", key=key)
                objections.append((~self._seen_with(sheet, name, key, gaps.cells), why))
        if blanks.once_per:
            stated = self._seen_with(sheet, name, blanks.once_per, gaps.cells)
            objections.append((stated, msg("it is stated once for each {key}", key=blanks.once_per)))
        if blanks.censored:
            objections.append((True, _CENSORED[blanks.censored]))
        if not self.guarded:
            objections.append((blanks.share > MOST_MISSING, reasons.too_sparse(blanks.share, MOST_MISSING)))
        empty = len(gaps.cells) == sheet.height >= EMPTY_ROWS
        return [*objections, (empty, msg("the column is empty in this file"))]

    def _compute(self, name: str, gaps: Gaps, blanks: Blanks) -> Objections:
        """Fill what formulas and code lists give. The result says why they gave nothing for the rest."""
        coding, unsolved, answers = self.sound.codings[name], Objections(), {}
        for relation in self._usable(name):
            columns = {source: self.sound.values[source][gaps.cells] for source in relation.sources}
            if not (self.within_table or relation.sources[0] in self.keys):
                values: np.ndarray | None = exact_values(coding, relation, columns)
            else:
                values = borne_out(self.written, self.sound, name, relation, gaps.cells)
            if values is not None and isinstance(relation, Formula):
                for other, cells in excepted(self.written, name, relation, gaps.cells, self.within_table).items():
                    why = msg("{formula} may not hold with the row's {column}", formula=str(relation), column=other)
                    unsolved.append((cells & ~np.isnan(values), why))
                    values[cells] = np.nan
            unsolved += self._unsolved(relation, gaps.cells, broken=values is None)
            if values is not None:
                answers[reasons.exact(relation)] = values
        if blanks.whole and self.policy == "all":
            rest = next(iter(answers.values()), np.zeros(len(gaps.cells)))
            why = msg("what the row's other parts leave of {whole}, if anything", whole=blanks.whole)
            answers = {why: np.where(rest > getattr(coding, "low", 0) / 2, rest, 0.0)}
        if answers and self.policy != "all":
            low, high = (bound.reduce(list(answers.values())) for bound in (np.fmin, np.fmax))
            if isinstance(coding, LabelCoding):
                gaps.leave([(low < high, msg("the row's keys point to different labels"))])
            elif coding.low > 0:
                gaps.leave([(high == 0, msg("a blank means none or not detected: the row's parts already add up"))])
        for reason, values in answers.items():
            gaps.compute(values, reason)
        return unsolved

    def _usable(self, name: str) -> Iterator[Exact]:
        for relation in self.relations.get(name, ()):
            if self.policy == "safe" and not determines(relation, self.sound.codings[name]):
                continue
            # A discount is a tenth of the price only where there is one.
            if not (self.within_table and len(relation.sources) == 1 and self._mostly_blank(name)):
                yield relation

    def _unsolved(self, relation: Exact, cells: np.ndarray, broken: bool) -> Objections:
        lacks, doubts = (
            np.isnan(sheet.select(relation.sources).rows(cells)).any(axis=1) for sheet in (self.written, self.sound)
        )
        if isinstance(relation, Lookup):
            key = relation.sources[0]
            return [
                (broken, msg("{key} does not determine it in this file", key=key)),
                (doubts, msg("the row's {key}, which would give it, is blank or flagged", key=key)),
                (True, msg("no one value goes with the row's {key}", key=key)),
            ]
        formula = str(relation)
        return [
            (broken, msg("the rows of this file do not obey {formula}", formula=formula)),
            (lacks, msg("the row lacks what would give it exactly ({formula})", formula=formula)),
            (doubts, msg("a cell that would give it exactly ({formula}) is flagged", formula=formula)),
            (True, msg("{formula} gives no value that the column could hold", formula=formula)),
        ]

    def _against_bridge(self, name: str, cases: Cases, column: Column, unsolved: Objections) -> Objections:
        """Safe fills a short gap between sound readings, in a series whose readings resemble their neighbours."""
        spans, values, quantity, line = cases.spans, self.sound.values[name], column.quantity, column.line
        if spans is None or line is None or not self.longest[0]:
            return [*unsolved, (True, UNDETERMINED)]
        if not is_bridged(quantity):
            return [*unsolved, (True, NO_BRIDGE)]
        if not line.longest_alone:
            why = msg("the readings around a gap say too little of it; --fill estimate would try the other columns")
            return [*unsolved, (True, reasons.untested(line) or why)]
        length = lengths(self.sound, cases)
        short = int((length <= self.longest[0]).sum())
        slower = short > FEWEST_TRIALS and short > SLOWER_SENSOR * (short + np.count_nonzero(~np.isnan(values)))
        reset = quantity.sort == "counter" and values[spans.right] < values[spans.left]
        return [
            (~spans.anchored, NO_READING),
            (~spans.closed, ONE_SIDED),
            # A gust is written down only when there is one.
            (self._mostly_blank(name), _MOSTLY_BLANK),
            (bool(column.blanks.conditions), msg("its other blanks mean that it does not apply, and so may these")),
            (self._beside_flagged(name, cases), _FLAGGED_SIDE),
            (length > self.longest[0], self._too_long()),
            (bool(slower), msg("the column is logged less often than the others")),
            (np.minimum(spans.since, spans.until) == 0, msg("another row has a reading for the same time")),
            (reset, msg("the counter starts again within the gap")),
            (length > line.longest_alone, reasons.unvouched(line.longest_alone)),
        ]

    def _against_estimate(
        self, name: str, sheet: EncodedTable, cases: Cases, column: Column, unsolved: Objections
    ) -> Objections:
        spans, (_, blanks, line, verdict, _) = cases.spans, column
        # In a table, and in a list of dated records, the estimate rests on the row alone.
        by_row = self.guarded and not (spans and (test := line or verdict) and test.longest_alone)
        objections: Objections = [
            (blanks.share > MOST_MISSING, reasons.too_sparse(blanks.share, MOST_MISSING)),
            (self._mostly_blank(name), _MOSTLY_BLANK),
        ]
        if spans:
            objections += [(~spans.anchored, NO_READING), (~spans.closed, ONE_SIDED)]
            objections.append((self._beside_flagged(name, cases), _FLAGGED_SIDE))
        if by_row:
            for result, formula in self._formulas_with(name):
                why = msg("an estimate could break {result} = {formula}", result=result, formula=str(formula))
                objections += unsolved if result == name else [(True, why)]
        if verdict is None:
            return [*objections, *unsolved, (True, _NO_ESTIMATOR)]
        if not verdict.longest_helped:
            return [*objections, *unsolved, (True, reasons.failure(verdict, sheet.codings[name]))]
        unvouched, aided = ~verdict.vouches(sheet, cases), helped(sheet, cases, verdict.relatives)
        # The lesser predictors alone would give little more than the median.
        for chief in verdict.relatives[:1] if by_row else ():
            objections.append((~self.usable(name, chief, cases.cells), reasons.blind([chief])))
        if not spans:
            return [*objections, (unvouched, reasons.blind(verdict.relatives))]
        blind = reasons.blind(verdict.relatives)
        if verdict.longest_alone and verdict.relatives and verdict.longest_alone < verdict.longest_helped:
            blind = msg(
                "{longer} when the related columns are missing too", longer=reasons.unvouched(verdict.longest_alone)
            )
        elif verdict.longest_alone:
            aided[:] = True
        return [*objections, (unvouched & aided, reasons.unvouched(verdict.longest_helped)), (unvouched, blind)]

    def usable(self, name: str, predictor: str, cells: np.ndarray) -> np.ndarray:
        """Where a predictor is known and sound and, if a label, was seen beside a value of the column."""
        sheet = self.sound.select([predictor])
        values, coding = sheet.without_gross(sheet.rows(cells))[:, 0], sheet.codings[predictor]
        if not isinstance(coding, LabelCoding):
            return ~np.isnan(values)
        if coding.levels:
            return values < len(coding.levels)
        return self._seen_with(self.sound, name, predictor, cells)

    @staticmethod
    def _seen_with(sheet: EncodedTable, name: str, key: str, cells: np.ndarray) -> np.ndarray:
        """Whether each cell's key also stands in a row that has a value."""
        return np.isin(sheet.values[key][cells], sheet.values[key][~np.isnan(sheet.values[name])])

    def _formulas_with(self, name: str) -> list[tuple[str, Formula]]:
        """The column's own formula first, then those that it is a term of."""
        formulas = [(of, one) for of, some in self.relations.items() for one in some if isinstance(one, Formula)]
        own = [pair for pair in formulas if pair[0] == name]
        return own or [pair for pair in formulas if name in pair[1].sources][:1]

    def _mostly_blank(self, name: str) -> bool:
        return bool(2 * np.isnan(self.written.values[name]).sum() > self.written.height >= BLANK_ROWS)

    def _beside_flagged(self, name: str, cases: Cases) -> np.ndarray:
        assert cases.spans is not None
        flagged = self.flagged.get(name, np.empty(0, np.intp))
        return np.searchsorted(flagged, cases.spans.left) < np.searchsorted(flagged, cases.spans.right)

    def _too_long(self) -> str:
        if self.policy != "safe":
            return msg("the gap is longer than {limit}", limit=self.longest[1])
        return msg("the gap is longer than {limit}; --max-gap or --fill estimate reach further", limit=self.longest[1])


def determines(relation: Exact, coding: Coding) -> bool:
    """A number that is looked up may count twice, as would a total that stands on an order's first line."""
    return isinstance(relation, Formula) or isinstance(coding, LabelCoding)


def is_bridged(quantity: Quantity) -> bool:
    """Whether the readings on either side of a short gap tell what lay between. Of rain or a switch they do not.

    Nor of a closing price or a balance, which are on record somewhere to the cent.
    """
    return (quantity.is_continuous and quantity.statistic not in ("first", "last")) or quantity.sort == "counter"
