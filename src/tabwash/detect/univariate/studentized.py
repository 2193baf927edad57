"""What the tests of Grubbs and Rosner share: their parameters, limits and table of tests."""

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Probability
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.univariate.esd import ESDResult, Side
from tabwash.detect.univariate.limits import LimitDetector, Limits

# A test that rejects more than this share of a column has met a column that is not normal.
PLAUSIBLE_SHARE = 0.1


class DeviateLimits(Limits):
    deviation: float
    size: int
    outliers: int
    statistics: np.ndarray
    critical: np.ndarray


class DeviateTest(LimitDetector):
    """A method supplies `_peel`.

    Parameters:
        alpha: The chance of flagging anything in a normal column that has no outlier.
        side: both, min (only small values) or max (only large ones).
    """

    alpha: Probability = 0.05
    side: Side = "both"

    def _peel(self, values: np.ndarray) -> ESDResult:
        raise NotImplementedError

    def tests(self) -> pl.DataFrame:
        """The tests on each whole column, in the order made: size, statistic, critical value and verdict."""
        rows = [
            (name, limits.size - turn, statistic, critical, turn < limits.outliers)
            for name, limits in self.states_.items()
            if limits
            for turn, (statistic, critical) in enumerate(zip(limits.statistics, limits.critical, strict=True))
        ]
        schema = {"column": str, "size": int, "statistic": float, "critical": float, "outlier": bool}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def _threshold(self) -> float:
        return 1.0

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        found = self._peel(values)
        mean = found.mean
        down, up = (max(reach, 1e-300) for reach in (mean - found.low, found.high - mean))
        facts = (found.deviation, len(values), found.outliers, found.statistics, found.critical)
        return DeviateLimits(mean, mean, mean, down, up, *facts)

    def _why(self, hit: Hit, limits: DeviateLimits) -> str:
        low, high = (text.about(bound) for bound in limits.bounds(self.threshold_))
        allowed = {
            "both": msg("{low} to {high}", low=low, high=high),
            "min": msg("{low} or more", low=low),
            "max": msg("up to {high}", high=high),
        }
        said = {"alpha": self.alpha, "allowed": allowed[self.side], "mean": hit.expected}
        return msg("but the test at alpha {alpha:g} allows {allowed}, with a mean of {mean}", **said)

    def _notes(self, table: Table) -> list[str]:
        states = {name: limits for name, limits in self.states_.items() if limits}
        notes: list[str] = []
        if short := [name for name, limits in states.items() if limits.size < 3]:
            said = {"method": self._name, "columns": text.listing(short)}
            notes.append(msg("{method} needs three values, which {columns} did not have at fit.", **said))
        if odd := [name for name, limits in states.items() if limits.outliers > max(5, PLAUSIBLE_SHARE * limits.size)]:
            note = msg(
                "{method} rejects over {share:.0%} of {columns}: the test assumes a normal distribution, which that "
                "is not. Use detect.auto_cells or detect.distribution.",
                method=self._name,
                share=PLAUSIBLE_SHARE,
                columns=text.listing(odd),
            )
            notes.append(note)
        return notes

    def _exhibits(self, table: Table) -> list[Exhibit]:
        caption = msg(
            "Each line tests the most extreme value left; its statistic counts standard deviations from the mean."
        )
        return [TableExhibit(msg("{method}: the tests", method=self._name), self.tests(), caption=caption)]
