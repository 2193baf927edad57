"""Detectors that judge single values. A run of flagged neighbours in time is one finding."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import polars as pl

from tabwash.base.detector import Detector
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.findings import Cause, Finding, Kind, Level
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import robust

# A column's worst findings that get rows of evidence, each at the cost of a search.
MOST_WITH_EVIDENCE = 20


@dataclass(eq=False)
class Hit:
    """The worst cell of a finding."""

    column: str
    row: int
    # The whole run, oldest first.
    rows: np.ndarray
    value: str
    expected: str | None
    score: float
    # The value with its decimal point put back, or NaN.
    mended: float = math.nan


@dataclass(eq=False)
class Cells:
    """One column's verdict, with an entry per row."""

    column: str
    # Higher is worse; NaN where the cell is not judged.
    score: np.ndarray
    # Floats, or objects for labels.
    expected: np.ndarray | None = None
    # The range that would not have been flagged, for clipping. Without it, clipping replaces.
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    # Where they differ from the detector's `kind` and `_explain`.
    kind: Kind | None = None
    explain: Callable[[Hit], str] | None = None
    # The value with its decimal point put back, which is a better replacement than the expected one; or NaN.
    mended: np.ndarray | None = None
    # A cause that the method knows better than the value's own, and other rows that show why.
    cause: Callable[[Hit], Cause | None] | None = None
    evidence: Callable[[Hit], np.ndarray | None] | None = None
    # The rows that no action may change unasked, since their other cells agree with this one.
    kept: np.ndarray | None = None
    # If set, `expected`, `low`, `high` and `mended` are of these ascending rows only, which include the flagged.
    rows: np.ndarray | None = None

    def places(self, rows: np.ndarray | list[int]) -> np.ndarray | list[int]:
        return rows if self.rows is None else np.searchsorted(self.rows, rows)


class CellDetector(Detector):
    kind: ClassVar[Kind] = "value"
    level: ClassVar[Level] = "suspect"
    # False where flagged values may well be right, so that no action touches them unless confirmed.
    actionable: ClassVar[bool] = True
    # True where the rows' order stands in for an absent time, so that flagged neighbours are one finding.
    rows_are_series: ClassVar[bool] = False

    def _fit_cells(self, table: Table) -> float:
        """Learn from the table, and return the score above which a cell is flagged."""
        raise NotImplementedError

    def _judge(self, table: Table) -> Iterator[Cells]:
        """Each column's verdict, one at a time so that memory stays small."""
        raise NotImplementedError

    def _explain(self, table: Table, hit: Hit) -> str:
        """A sentence that a person can check."""
        said = {"column": hit.column, "value": hit.value, "expected": hit.expected}
        return msg("{column} is {value}; about {expected} is expected", **said)

    def _explain_run(self, hit: Hit, reason: str) -> str:
        return msg("{n:,} readings in a row; at the worst, {reason}", n=len(hit.rows), reason=reason)

    def _fit(self, table: Table) -> None:
        # A base that comes after this one, such as PerColumn, learns its states first.
        super()._fit(table)
        self.threshold_ = self._fit_cells(table)
        self.decimals_ = {name: robust.decimals(table.values(name)) for name in table.numbers}
        self._set_threshold(self.threshold_, None if self.contamination is None else self._row_scores(table))

    def _row_scores(self, table: Table) -> np.ndarray:
        scores = np.zeros(table.height)
        for cells in self._judge(table) if table.height else ():
            np.fmax(scores, cells.score, out=scores)
        return scores

    def _run(self, table: Table) -> Effect:
        scores, findings = np.zeros(table.height), []
        for cells in self._judge(table) if table.height else ():
            np.fmax(scores, cells.score, out=scores)
            findings += self._findings(table, cells)
        return self._effect(table, scores, findings)

    def _findings(self, table: Table, cells: Cells) -> list[Finding]:
        flagged = cells.score > self.threshold_
        if not flagged.any():
            return []
        name, places = cells.column, self.decimals_.get(cells.column)
        runs = table.runs(flagged, in_order=self.rows_are_series)
        worst = [int(rows[0] if len(rows) == 1 else rows[cells.score[rows].argmax()]) for rows in runs]
        replacements, bounds = self._offers(table, cells, np.concatenate(runs))
        expectations = [None] * len(runs) if cells.expected is None else cells.expected[cells.places(worst)].tolist()
        mended = [math.nan] * len(runs) if cells.mended is None else cells.mended[cells.places(worst)].tolist()
        values, scores = table.frame[name].gather(worst).to_list(), cells.score[worst]
        facts, repeats = (values, expectations, scores.tolist(), mended), Counter(values)
        # Among thousands of findings, many values repeat by chance.
        often = max(3, len(runs) / 20)
        kept = set() if cells.kept is None else set(cells.kept.tolist())
        shown = set(np.array(worst)[np.argsort(-scores)[:MOST_WITH_EVIDENCE]].tolist()) if cells.evidence else ()
        findings, stop = [], 0
        for rows, row, value, expectation, score, slip in zip(runs, worst, *facts, strict=True):
            own, stop = slice(stop, stop + len(rows)), stop + len(rows)
            hit = Hit(name, row, rows, text.cell(value) or "", _expected_text(expectation, value, places), score, slip)
            reason = cells.explain(hit) if cells.explain else self._explain(table, hit)
            if len(rows) > 1:
                reason = self._explain_run(hit, reason)
            findings.append(
                Finding(
                    rows,
                    name,
                    cells.kind or self.kind,
                    reason,
                    level=self.level,
                    score=score / self.threshold_ if self.threshold_ > 0 else 1 + score,
                    value=hit.value,
                    expected=hit.expected,
                    replacements=None if replacements is None else replacements[own],
                    bounds=None if bounds is None else bounds[own],
                    actionable=self.actionable and not (kept and kept.intersection(rows.tolist())),
                    cause=_cause(cells, hit, value, repeats[value] >= often) if self.actionable else None,
                    evidence=cells.evidence(hit) if cells.evidence and row in shown else None,
                )
            )
        return findings

    def _offers(self, table: Table, cells: Cells, rows: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
        """What `replace` and `clip` would write in these rows."""
        at = cells.places(rows)
        replacements = None if cells.expected is None else cells.expected[at]
        if cells.column not in self.decimals_:
            return replacements, replacements
        places = self.decimals_[cells.column]
        if replacements is not None:
            if cells.mended is not None:
                replacements = np.where(np.isnan(cells.mended[at]), replacements, cells.mended[at])
            replacements = robust.to_decimals(replacements, places)
        if cells.low is None or cells.high is None:
            return replacements, replacements
        values = table.frame[cells.column].gather(rows).cast(pl.Float64).to_numpy()
        return replacements, _clipped(values, cells.low[at], cells.high[at], places)


def _cause(cells: Cells, hit: Hit, value: Any, recurs: bool) -> Cause:
    """The method's own cause; or a slip, unless the very value keeps coming back, as a code does; or the value."""
    if not recurs and cells.cause and (cause := cells.cause(hit)):
        return cause
    if not recurs and value and hit.mended and not math.isnan(hit.mended):
        return _slip(hit.column, round(math.log10(abs(float(value) / hit.mended))))
    return Cause(hit.value, msg("{column} is {value} where that does not fit", column=hit.column, value=hit.value))


@lru_cache
def _slip(column: str, places: int) -> Cause:
    said = {"column": column, "factor": 10 ** abs(places)}
    large = msg("{column} seems {factor:,} times too large: a decimal point or a unit", **said)
    small = msg("{column} seems {factor:,} times too small: a decimal point or a unit", **said)
    return Cause(f"*1e{places}", large if places > 0 else small)


def _expected_text(expected: object, value: object, places: int | None) -> str | None:
    if not isinstance(expected, float) or math.isnan(expected):
        return text.cell(expected)
    # A few digits are not enough where the value differs only further on, as air pressures do.
    if isinstance(value, int | float) and 0 < (apart := abs(value - expected)) < abs(expected) / 10 < math.inf:
        needed = 1 - math.floor(math.log10(apart))
        return text.number(round(expected, needed if places is None else min(needed, places)))
    return text.about(expected, places)


def _clipped(values: np.ndarray, low: np.ndarray, high: np.ndarray, places: int | None) -> np.ndarray:
    """The nearest value inside the limits that the column's decimals can write."""
    clipped = np.clip(values, low, high)
    if places is None:
        return clipped
    steps = np.round(clipped * 10.0**places, 6)
    return np.where(clipped < values, np.floor(steps), np.ceil(steps)) / 10.0**places + 0.0
