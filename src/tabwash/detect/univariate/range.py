import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.findings import Cause
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.univariate.limits import LimitDetector, Limits
from tabwash.numerics import robust

Bounds = tuple[float | None, float | None]


class Range(LimitDetector):
    """Flag values outside an allowed range. The limits themselves are allowed.

    The score is the distance past the limit, in robust standard deviations.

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
