import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.findings import Cause
from tabwash.core.max_gap import SHORT_STEPS
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Cells, Hit
from tabwash.detect.univariate.limits import LimitDetector, Limits
from tabwash.numerics import robust

Bounds = tuple[float | None, float | None]


class Range(LimitDetector):
    """Flag values outside an allowed range. The limits themselves are allowed.

    The score is the distance past the limit, in robust standard deviations. The expected value is the median; with
    a time, a reading within the limits that is at most 3 steps away.

    Parameters:
        limits: Low and high by column name, or one pair for all columns. None, -inf or inf leaves a side open.

    >>> Range({"x0": (0, 100)}).fit_predict([0, 55, 100, 101]).tolist()
    [1, 1, 1, -1]
    """

    limits: Mapping[str, Bounds] | Bounds | None = None

    level = "error"
    routine = True
    # Declared limits hold for a direction as it is written.
    asks_quantities = False

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        if self.limits is None:
            raise InputError('Range needs limits, such as limits={age=[0,120]}, or use --range "age=0:120".')
        if not isinstance(self.limits, Mapping):
            return super()._choose(frame)
        return self._named_kinds(list(self.limits), frame)

    def _fit_column(self, table: Table, name: str) -> Limits:
        # The limits hold even for a column that had no values at fit.
        return self._limits(robust.known(table.values(name)), name)

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        pair = self.limits[name] if isinstance(self.limits, Mapping) else self.limits
        low, high = pair or (None, None)
        low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
        if not low <= high:
            raise InputError(f"Range: the low limit of {name!r}, {low:g}, is above the high one, {high:g}.")
        inside = values[(values >= low) & (values <= high)]
        spread = robust.spread(inside)
        return Limits(float(np.median(inside)) if len(inside) else math.nan, low, high, spread, spread)

    def _threshold(self) -> float:
        return 0.0

    def _judge_column(self, table: Table, name: str) -> Cells:
        cells = super()._judge_column(table, name)
        if not table.time or cells.expected is None or not (cells.score > 0).any():
            return cells
        # The nearest reading, since a mean of two may be no direction between them, and no state.
        timeline, expected = table.timeline, cells.expected.copy()
        scores = cells.score[timeline.rows]
        spans = timeline.spans(np.flatnonzero(scores == 0), np.flatnonzero(scores > 0))
        is_near = np.minimum(spans.since, spans.until) <= SHORT_STEPS * timeline.step
        nearest = np.where(spans.since <= spans.until, spans.left, spans.right)
        expected[timeline.rows[spans.cells[is_near]]] = table.values(name)[timeline.rows[nearest[is_near]]]
        return replace(cells, expected=expected)

    def _why(self, hit: Hit, limits: Limits) -> str:
        return _beyond(float(hit.value) < limits.floor, limits.floor, limits.ceiling)

    def _cause(self, hit: Hit, limits: Limits) -> Cause:
        return _cause(hit.column, float(hit.value) < limits.floor, limits.floor, limits.ceiling)


@lru_cache
def _beyond(is_below: bool, floor: float, ceiling: float) -> str:
    if is_below:
        return msg("below the allowed {limit}", limit=text.number(floor))
    return msg("above the allowed {limit}", limit=text.number(ceiling))


@lru_cache
def _cause(column: str, is_below: bool, floor: float, ceiling: float) -> Cause:
    headline = msg("{column} is {beyond}", column=column, beyond=_beyond(is_below, floor, ceiling))
    return Cause("below" if is_below else "above", headline)
