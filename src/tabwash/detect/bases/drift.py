"""Covariate drift on replay: a column that has moved as a whole, as a year does, makes no cell or row odd."""

from dataclasses import KW_ONLY

import numpy as np

from tabwash.base.detector import Finder, without_bad
from tabwash.core.table import Table
from tabwash.detect.bases.directions import with_values
from tabwash.numerics import robust

# The share at either end that the fitted range leaves out, and the values from which it is taken.
TRIMMED, SAMPLE_ROWS = 0.005, 20_000
# A column has moved when this share of it, and so many values, lie past one end of the range.
MOVED_SHARE, MOVED_VALUES = 0.1, 8
# A minority that lies this many times further out is in another unit, and its cells are worth naming.
OTHER_UNIT = 3.0


class FollowsDrift(Finder):
    """What the default checks leave out of a table before they judge it.

    Parameters:
        drift: Do not hold a new file's column against the fitted one if much of it lies outside the fitted range.
    """

    _: KW_ONLY
    drift: bool = False

    def _fit_ranges(self, table: Table, names: list[str]) -> None:
        sample = table.sample(SAMPLE_ROWS, self._rng())
        known = {name: robust.known(sample.values(name)) for name in names if self.drift}
        self.ranges_ = {
            name: np.quantile(values, [TRIMMED, 1 - TRIMMED], method="nearest").tolist()
            for name, values in known.items()
            if len(values) and not table.quantity(name).turn
        }

    def _sound(self, table: Table) -> tuple[Table, list[str]]:
        """With gaps for the cells known to be wrong and for the columns that have moved, which it also names."""
        table, ranges = without_bad(table), self.ranges_ if self.drift else {}
        sample = table.sample(SAMPLE_ROWS, self._rng()) if ranges else table
        moved = [name for name, ends in ranges.items() if _has_moved(robust.known(sample.values(name)), *ends)]
        return with_values(table, dict.fromkeys(moved, np.full(table.height, np.nan))), moved


def _has_moved(values: np.ndarray, low: float, high: float) -> bool:
    for past, end in ((values[values < low], low), (values[values > high], high)):
        if len(past) >= max(MOVED_VALUES, MOVED_SHARE * len(values)):
            sizes = sorted([abs(end), abs(float(np.median(past)))])
            if 2 * len(past) > len(values) or sizes[1] < OTHER_UNIT * sizes[0]:
                return True
    return False
