"""How many rows and trees the default imputer spends, so that fitting takes about as long at any size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabwash.impute.encoded_table import EncodedTable

# Rows to learn from; and at least so many values, and so many gaps, of each column that has them.
POOL_ROWS, RARE_ROWS = 4_000, 100
# Trials for a column with gaps; and the fewest, which still measure an error to about 5%.
TABLE_TRIALS, SERIES_TRIALS, LEAST_TRIALS = 3_000, 5_000, 600
# Trees for a column. More fill a little better; fewer than the least are not worth growing.
MOST_TREES, FEWEST_TREES = 30, 10
# Starting a tree takes as long as growing it on this many rows.
TREE_OVERHEAD = 400
# All columns share the work of this many at full effort.
FULL_COLUMNS = 14


class Effort(NamedTuple):
    trials: int
    trees: int


def sample_rows(sheet: EncodedTable, gappy: Sequence[str], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows in random order: a pool to learn from, and one that also holds enough of each column's gaps."""
    pool = rng.choice(sheet.height, min(sheet.height, POOL_ROWS), replace=False)
    more: dict[bool, list[np.ndarray]] = {False: [], True: []}
    for name in gappy if sheet.height > POOL_ROWS else ():
        missing = np.isnan(sheet.values[name])
        for state, drawn in more.items():
            if (missing[pool] == state).sum() < RARE_ROWS:
                rows = np.flatnonzero(missing == state)
                drawn.append(rng.choice(rows, min(len(rows), RARE_ROWS), replace=False))
    with_values, with_gaps = (
        rng.permutation(np.unique(np.concatenate([pool, *drawn])))[: 3 * POOL_ROWS] for drawn in more.values()
    )
    return with_values, with_gaps


def plan_efforts(
    sheet: EncodedTable, names: Sequence[str], urgent: Sequence[str], *, thorough: bool
) -> dict[str, Effort]:
    """The columns with gaps to fill come first. The others get trees only if `thorough`, from what is left."""
    trials = min(SERIES_TRIALS, 2 * sheet.height) if sheet.timeline else min(TABLE_TRIALS, sheet.height)
    budget = FULL_COLUMNS * MOST_TREES * (TABLE_TRIALS + TREE_OVERHEAD)
    first = _share(budget / max(len(urgent), 1), trials)
    budget -= len(urgent) * first.trees * (first.trials + TREE_OVERHEAD)
    second = _share(thorough * budget / max(len(names) - len(urgent), 1), trials)
    efforts = dict.fromkeys(urgent, first)
    return efforts | {name: second for name in names if name not in efforts}


def bridge_efforts(sheet: EncodedTable, names: Sequence[str]) -> dict[str, Effort]:
    """Across a short gap the regression alone does nearly as well as with trees, at a fraction of the time."""
    return dict.fromkeys(names, Effort(min(TABLE_TRIALS, 2 * sheet.height), 0))


def _share(work: float, trials: int) -> Effort:
    """Fewer trees first, then fewer trials, then no forest."""
    trials = int(min(trials, max(work / FEWEST_TREES - TREE_OVERHEAD, LEAST_TRIALS)))
    trees = int(min(MOST_TREES, work / (trials + TREE_OVERHEAD) + 0.01))
    return Effort(trials, trees if trees >= FEWEST_TREES else 0)
