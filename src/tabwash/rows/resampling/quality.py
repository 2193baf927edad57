"""Each period's quality flag and its share of good readings."""

import numpy as np
import polars as pl

from tabwash.core.marks import Flag, flag_names
from tabwash.rows.resampling.grid import Grid

# A sum over less than this share of its readings is too low to pass without a word.
NEARLY_WHOLE = 0.9


def period_quality(
    grid: Grid, flags: np.ndarray, summary: pl.Series, *, is_sum: bool, is_sampled: np.ndarray
) -> tuple[pl.Series, pl.Series]:
    """A period is as bad as the worst of the readings in its value. `flags` has one for each input row.

    `is_sampled` marks the periods whose value is the one at their label.
    """
    known = flags != Flag.missing
    rows, places = grid.rows[known[grid.rows]], grid.places[known[grid.rows]]
    worst = np.zeros(len(summary), dtype=np.int8)
    np.maximum.at(worst, places, flags[rows])
    was_read = np.zeros(len(summary), dtype=bool)
    was_read[places[~is_sampled[places] | (grid.axis.ticks[rows] == grid.labels[places])]] = True
    worst[~was_read] = np.maximum(worst[~was_read], Flag.filled)
    if is_sum:
        is_short = grid.coverage(known) < NEARLY_WHOLE
        worst[is_short] = np.maximum(worst[is_short], Flag.suspect)
    worst[summary.is_null().to_numpy()] = Flag.missing
    return flag_names(worst), pl.Series(grid.coverage(flags == Flag.good, known).round(3))
