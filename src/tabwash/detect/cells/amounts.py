"""Amounts, such as payments: a Pareto tail allows large ones, and a running balance shows what each one is."""

from itertools import product

import numpy as np

from tabwash.core.table import Table
from tabwash.numerics import robust

# A tail is heavy if the 90% point of the sizes is this many medians. Less shows it in the profile's amounts.
HEAVY, HEAVY_AMOUNT = 2.5, 1.5
# A Pareto tail through those two points leaves 6 in a million past this power of their ratio, which is capped.
TAIL_POWER, MOST_MEDIANS = 7, 1_000
# Money goes both ways, as on a statement, if the lesser of its sums in and out is this share of the greater.
BOTH_WAYS = 0.25
# Where it goes one way, no tail excuses so many times the expected amount: that is how a lost decimal point looks.
SLIPPED = 50
# The share of a column that has one sign, and of its amounts by which a balance moves.
MOSTLY = 0.8
# A balance is sought in the first rows of a table of few columns.
PROBE_ROWS, MOST_COLUMNS = 500, 30


def largest_amount(values: np.ndarray, is_amount: bool) -> float:
    """The greatest size that is natural in a column of sizes with a heavy tail; 0 in any other column."""
    values = robust.known(values[values != 0])
    if not len(values):
        return 0.0
    middle, high = np.quantile(np.abs(values), [0.5, 0.9])
    # Noise around zero and small counts have such a ratio too.
    is_size = max((values > 0).mean(), (values < 0).mean()) >= MOSTLY and middle > 5 * robust.resolution(values)
    if high < middle * (HEAVY_AMOUNT if is_amount else HEAVY if is_size else np.inf):
        return 0.0
    return float(middle * min(high / middle, MOST_MEDIANS ** (1 / TAIL_POWER)) ** TAIL_POWER)


def goes_one_way(values: np.ndarray) -> bool:
    """As prices and expenses do, but for refunds. A statement has a salary and the rent among its small payments."""
    values = robust.known(values[values != 0])
    if not len(values):
        return True
    values = values[np.abs(values) < MOST_MEDIANS * np.median(np.abs(values))]
    lesser, greater = sorted((values[values > 0].sum(), -values[values < 0].sum()))
    return bool(lesser < BOTH_WAYS * greater)


def by_balances(table: Table) -> dict[str, np.ndarray]:
    """For a running balance and the amounts that move it, each row's value as the others show it; NaN at the start."""
    names = table.numbers if len(table.numbers) <= MOST_COLUMNS else []
    head = robust.bounded(table.slice(0, PROBE_ROWS).matrix(names))
    # The oldest row may come first or last.
    for (at, name), lag in product(enumerate(names), (1, -1)):
        steps, amounts = _steps(head[:, at], lag)[:, None], np.nan_to_num(head)
        # A copy of a column of mostly zeros moves with it too, but falls back at once.
        counted, stays = (amounts != 0) & ~np.isnan(steps), steps != _steps(head[:, at], -lag)[:, None]
        rises, falls = ((np.isclose(steps, sign * amounts) & counted & stays).sum(axis=0) for sign in (1, -1))
        signs = np.sign(rises - falls) * (np.maximum(rises, falls) >= np.maximum(1, MOSTLY * counted.sum(axis=0)))
        if signs.any() and np.isclose(steps[:, 0], amounts @ signs).mean() >= MOSTLY:
            flows = {names[other]: signs[other] for other in np.flatnonzero(signs)}
            columns = {one: robust.bounded(table.values(one)) for one in (name, *flows)}
            left = _steps(columns[name], lag) - sum(sign * np.nan_to_num(columns[one]) for one, sign in flows.items())
            return {one: columns[one] + sign * left for one, sign in (flows | {name: -1}).items()}
    return {}


def _steps(levels: np.ndarray, lag: int) -> np.ndarray:
    return np.diff(levels[::lag], prepend=np.nan)[::lag]
