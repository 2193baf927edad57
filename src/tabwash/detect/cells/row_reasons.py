"""Why a cell does not fit its row: the sentence, the cause that it shares with others, and rows to compare."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabwash.core import text
from tabwash.core.findings import EVIDENCE_ROWS, Cause
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.core.time_text import when
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.cells.cellwise_model import Doubts
from tabwash.detect.cells.decimal_shift import slip_remark
from tabwash.detect.cells.in_formula import Breach

# The rows on either side of a finding among which its evidence is sought.
NEARBY_ROWS = 1_000


@dataclass(eq=False)
class RowReasons:
    """For one column. `doubts.witnesses` are positions in `witnesses`."""

    table: Table
    name: str
    scores: np.ndarray
    threshold: float
    doubts: Doubts
    witnesses: list[str]
    breaches: dict[int, Breach]

    @cached_property
    def _facts(self) -> dict[int, list[tuple[str, object]]]:
        """By row, its witnesses with their values."""
        facts: dict[int, list[tuple[str, object]]] = {row: [] for row in self.doubts.rows.tolist()}
        for witnesses in self.doubts.witnesses.T:
            for witness in np.unique(witnesses[witnesses >= 0]):
                rows, name = self.doubts.rows[witnesses == witness], self.witnesses[witness]
                for row, value in zip(rows.tolist(), self.table.frame[name].gather(rows).to_list(), strict=True):
                    if all(name != told for told, _ in facts[row]):
                        facts[row].append((name, value))
        return facts

    def explain(self, hit: Hit) -> str:
        said = {"column": self.name, "value": hit.value, "expected": hit.expected}
        if self.table.time:
            said["value"] = msg("{value} at {time}", value=hit.value, time=when(self.table, hit.row))
        if breach := self.breaches.get(hit.row):
            said["formula"] = str(breach.equation)
            reason = msg("{column} is {value}; about {expected} is expected, as {formula} in other rows", **said)
        elif facts := self._facts[hit.row]:
            given = [msg("{name} {value}", name=name, value=text.cell(value) or msg("blank")) for name, value in facts]
            said["given"] = text.listing(given)
            reason = msg("{column} is {value}; about {expected} is expected at {given}", **said)
        else:
            reason = msg("{column} is {value}; about {expected} is expected", **said)
        return text.clauses(reason, slip_remark(hit.mended))

    def cause(self, hit: Hit) -> Cause | None:
        if not (breach := self.breaches.get(hit.row)):
            return None
        formula = str(breach.equation)
        headline = msg("{column} breaks {formula}, which the other rows obey", column=self.name, formula=formula)
        return Cause(formula, headline)

    def evidence(self, hit: Hit) -> np.ndarray | None:
        """Sound rows nearby that obey the formula, or that are most alike in what the reason names."""
        start = max(0, hit.row - NEARBY_ROWS)
        near = self.table.slice(start, 2 * NEARBY_ROWS)
        if breach := self.breaches.get(hit.row):
            columns = {name: near.values(name) for name in breach.equation.members}
            obeys = (breach.equation.misfit(columns) <= 1) & (columns[self.name] != 0)
            unlike = np.where(obeys, 0.0, np.inf)
        elif facts := self._facts[hit.row]:
            unlike = np.sum([_unlike(near, *fact) for fact in facts], axis=0)
        else:
            return None
        unlike[(self.scores[start : start + near.height] > self.threshold) | np.isnan(near.values(self.name))] = np.inf
        rows = np.flatnonzero(np.isfinite(unlike))
        rows = rows[np.argsort(unlike[rows] + 1e-9 * np.abs(rows + start - hit.row))[:EVIDENCE_ROWS]]
        return start + np.sort(rows) if len(rows) else None


def _unlike(table: Table, name: str, value: Any) -> np.ndarray:
    if table.kinds.get(name) == "number":
        apart = np.abs(table.values(name) - float(value))
        return apart / (np.nansum(apart) / len(apart) or 1.0)
    return np.where(table.frame[name].eq_missing(value).to_numpy(), 0.0, np.inf)
