from typing import Literal

import numpy as np

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Positive
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.cells.robust_scaler import FEWEST_CASES
from tabwash.detect.univariate.limits import LimitDetector, Limits
from tabwash.numerics import robust


class BoxLimits(Limits):
    minimum: float
    q1: float
    median: float
    q3: float
    maximum: float
    inner_low: float
    inner_high: float
    outer_low: float
    outer_high: float


class BoxPlot(LimitDetector):
    """Flag values beyond the fences of a box plot.

    Tukey (1977), "Exploratory Data Analysis". The fences stand k and `outer` interquartile ranges outside the
    quartiles, which are NumPy's. Where both quartiles are one value, as in a column of mostly zeros, the box is
    stretched to cover the quartiles of the other values. `learned()` has the five-number summary and all fences.

    Parameters:
        k: The inner fences' distance from the box, in interquartile ranges.
        outer: The outer fences' distance. Values beyond them are called extreme.
        fence: Which fences flag: inner or outer.

    >>> BoxPlot().fit([1, 2, 3, 4, 5, 6, 7, 8, 30]).bounds_
    {'x0': (-3.0, 13.0)}
    """

    k: Positive = 1.5
    outer: Positive = 3.0
    fence: Literal["inner", "outer"] = "inner"

    def _threshold(self) -> float:
        if self.fence == "outer" and self.outer < self.k:
            raise InputError(f"BoxPlot: outer ({self.outer:g}) must be at least k ({self.k:g}).")
        return float(self.k if self.fence == "inner" else self.outer)

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        least, low, median, high, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
        summary = least, low, median, high, most
        if low == high and len(others := values[values != median]) >= FEWEST_CASES:
            low, high = min(low, float(np.quantile(others, 0.25))), max(high, float(np.quantile(others, 0.75)))
        # One step of the last digit beyond the box is never an outlier.
        width = max(high - low, robust.one_step(values) / self.k) or robust.spread(values)
        outer = max(self.outer, self.k)
        fences = (low - self.k * width, high + self.k * width, low - outer * width, high + outer * width)
        return BoxLimits(median, low, high, width, width, *summary, *fences)

    def _why(self, hit: Hit, limits: BoxLimits) -> str:
        if hit.score > max(self.outer, self.k):
            return msg(
                "outside the outer fences of {low:.6g} and {high:.6g}", low=limits.outer_low, high=limits.outer_high
            )
        return msg("outside the inner fences of {low:.6g} and {high:.6g}", low=limits.inner_low, high=limits.inner_high)

    def _notes(self, table: Table) -> list[str]:
        tied = [name for name, box in self.states_.items() if box and box.q1 == box.q3 and box.floor < box.ceiling]
        note = msg(
            "Most values of {columns} are equal, so the box also covers the quartiles of the others.",
            columns=text.listing(tied),
        )
        return [note] if tied else []

    def _exhibits(self, table: Table) -> list[Exhibit]:
        summary = self._learned().drop("low", "high", "expected", strict=False)
        return [TableExhibit(msg("Five-number summary and fences"), summary)]
