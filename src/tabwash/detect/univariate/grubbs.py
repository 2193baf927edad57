from dataclasses import replace

import numpy as np

from tabwash.base.step import Scope
from tabwash.core import text
from tabwash.core.findings import Finding
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Cells, Hit
from tabwash.detect.univariate.esd import ESDResult, peel
from tabwash.detect.univariate.studentized import DeviateTest
from tabwash.numerics.track import track_of


class Grubbs(DeviateTest):
    """Flag the most extreme value of a normal column if it is significant, and repeat on the rest.

    Grubbs (1969), "Procedures for detecting outlying observations in samples". G = |x - mean| / s, with divisor
    n - 1, is compared with a critical value from Student's t at alpha / 2n (alpha / n for one side). A new value
    is flagged if the test would reject it on joining the values kept. Several outliers can mask each other:
    GeneralizedESD finds those.

    Parameters:
        repeat: Remove each outlier and test again. False makes one test.
        latest: Judge the mean of this many latest values of a series instead of each value, as a monitor would.

    >>> Grubbs().fit_predict([8, 9, 10, 1, 9]).tolist()
    [1, 1, 1, -1, 1]
    """

    repeat: bool = True
    latest: Count = 1

    @property
    def scope(self) -> Scope:
        return "row" if self.latest == 1 else "group"

    def _peel(self, values: np.ndarray) -> ESDResult:
        return peel(values, self.alpha, self.side, most=len(values) if self.repeat else 1, look_ahead=False)

    def _judged_values(self, table: Table, name: str) -> np.ndarray:
        if self.latest == 1:
            return table.values(name)
        track = track_of(table.timeline, table.values(name))
        means = track.map_windows(lambda windows: windows.mean(axis=1), self.latest - 1, 0)
        return track.scatter(means, table.height)

    def _subject(self, hit: Hit, judged: float) -> str:
        if self.latest == 1:
            return super()._subject(hit, judged)
        return msg(
            "the mean of the latest {n} values of {column} is {mean}",
            n=self.latest,
            column=hit.column,
            mean=text.about(judged),
        )

    def _findings(self, table: Table, cells: Cells) -> list[Finding]:
        findings = super()._findings(table, cells)
        # A mean does not say which of its values is wrong, so no action may touch the latest.
        return findings if self.latest == 1 else [replace(found, actionable=False) for found in findings]
