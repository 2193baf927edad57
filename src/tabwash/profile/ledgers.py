"""Whether a table with a time is a log of readings or a ledger of transactions."""

import numpy as np
import polars as pl

from tabwash.core.clock import usual_step
from tabwash.core.frames import as_floats
from tabwash.core.sampling import thinned
from tabwash.core.table import Table
from tabwash.profile import names
from tabwash.profile.signals import HOLD, Order

# With more of its rows at the same time as a different one of their series, a table lists transactions or samples.
MOST_SHARED_TIMES = 0.25
# So many labels may be weekdays or kinds of weather. More name customers or products.
MOST_CONDITIONS = 12
_MOST_COLUMNS = 30


def is_log(table: Table, order: Order, measured: list[str]) -> bool:
    """Readings resemble those before them, or at least keep a schedule and say nothing of who or what."""
    measured = thinned(measured, _MOST_COLUMNS)
    # A running balance resembles the one before it in any ledger.
    voters = [name for name in measured if not names.says(names.BALANCE, name)]
    votes = [order.persists(as_floats(table.frame[name], strict=False)) for name in voters]
    shares_times = _shares_times(table, order, measured)
    if votes.count(True) > votes.count(False):
        # Amounts persist too where prices have leapt, or one file of several is in cents.
        return not (shares_times and _names_parties(table, order))
    if shares_times or _names_parties(table, order):
        return False
    if True not in votes and any(kind == "time" and name not in table.time for name, kind in table.kinds.items()):
        # Ordered, then shipped.
        return False
    steps = order.steps[order.steps > 0]
    return True in votes or len(steps) < 2 * HOLD or usual_step(steps)[1]


def _shares_times(table: Table, order: Order, measured: list[str]) -> bool:
    """The rows that overlapping downloads repeat are alike, and do not count."""
    shared = np.flatnonzero(order.steps == 0)
    if len(shared) <= MOST_SHARED_TIMES * table.height or not measured:
        return False
    content = pl.DataFrame([table.frame[name] for name in measured]).hash_rows().to_numpy()[order.rows]
    return bool((content[shared] != content[shared + 1]).sum() > MOST_SHARED_TIMES * table.height)


def _names_parties(table: Table, order: Order) -> bool:
    """Whether some column of many labels changes from row to row, other than by counting the rows."""
    now, before, _ = order.triples
    labels = [name for name, kind in table.kinds.items() if kind in ("id", "category", "text") and name not in table.by]
    for column in (table.frame[name] for name in labels[:_MOST_COLUMNS]):
        if column.dtype.is_nested() or column.dtype == pl.Object or column[now].n_unique() <= MOST_CONDITIONS:
            continue
        counts_rows = column.dtype.is_integer() and (column[now] > column[before]).sum() > 0.9 * len(now)
        if not counts_rows and 2 * (column[now] != column[before]).sum() > len(now):
            return True
    return False
