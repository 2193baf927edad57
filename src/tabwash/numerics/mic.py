"""The maximal information coefficient, by the ApproxMaxMI algorithm of Reshef et al. (2011).

One axis is cut into rows of equal size, and a dynamic programme finds the best columns on the other.
A column of m points, c of them in each row, costs m log m - sum(c log c): m times the entropy of the
rows within it. Costs add up, and the cheapest columns hold the most information.
"""

import numpy as np

from tabwash.core.errors import InputError
from tabwash.numerics.compiled import kernel

# Time grows faster than the square of the largest grid: this is some seconds, or 300,000 points at alpha 0.6.
MAX_GRID = 2000
MAX_CANDIDATES = 15 * MAX_GRID


def mic(x: np.ndarray, y: np.ndarray, alpha: float = 0.6, c: float = 15) -> float:
    """MIC of two arrays without gaps, over grids of at most max(n ** alpha, 4) cells."""
    n = len(x)
    grid = max(n**alpha, 4.0)
    if grid > MAX_GRID or min(c * grid, n) * grid > MAX_CANDIDATES * MAX_GRID:
        raise InputError(
            f"MIC of {n:,} points would search grids of {grid:,.0f} cells; the limit is {MAX_GRID:,} "
            "at c=15. Pass a sample of the rows, or lower alpha or c."
        )
    counts = np.arange(n + 1.0)
    # Costs are in fixed point, since a minimum over integers is vectorised and one over floats is not.
    unit = 2.0**60 / (1 + n * np.log(n + 1))
    n_log_n = (counts * np.log(np.maximum(counts, 1)) * unit).astype(np.int64)
    axes = [np.unique(values, return_inverse=True, return_counts=True)[1:] for values in (x, y)]
    best = 0.0
    for (along, tie_sizes), (across, sizes) in (axes, axes[::-1]):
        if len(tie_sizes) < 2 or len(sizes) < 2:
            return 0.0
        levels = across[np.argsort(along * len(sizes) + across)].astype(np.uint32)
        best = max(best, _best_grid(levels, np.cumsum(tie_sizes), np.cumsum(sizes), grid, float(c), n_log_n))
    return min(float(best / unit), 1.0)


@kernel
def _best_grid(
    levels: np.ndarray,
    tie_ends: np.ndarray,
    level_ends: np.ndarray,
    grid: float,
    c: float,
    n_log_n: np.ndarray,
) -> float:
    """The largest normalised information. `levels` ranks the row axis, sorted by the column axis, then itself."""
    n = len(levels)
    best = 0.0
    row_of_level = np.empty(len(level_ends), np.uint32)
    rows = np.empty(n, np.uint32)
    for wanted in range(2, int(grid / 2) + 1):
        row_ends = _equipartition(level_ends, wanted)
        if len(row_ends) < 2:
            continue
        level = 0
        for row in range(len(row_ends)):
            while level < len(level_ends) and level_ends[level] <= row_ends[row]:
                row_of_level[level] = row
                level += 1
        for point in range(n):
            rows[point] = row_of_level[levels[point]]
        most_columns = int(grid / wanted)
        ends = _clumps(rows, tie_ends)
        most_clumps = max(int(c * most_columns), 1)
        if len(ends) > most_clumps:
            ends = _equipartition(ends, most_clumps)
        costs = _least_costs(_running_counts(rows, ends, len(row_ends)), most_columns, n_log_n)
        for columns in range(2, len(costs) + 1):
            information = (costs[0] - costs[columns - 1]) / n
            best = max(best, information / np.log(min(columns, len(row_ends))))
    return best


@kernel
def _equipartition(ends: np.ndarray, parts: int) -> np.ndarray:
    """Join runs, given by their ends, into parts of about equal size. Returns the parts' ends."""
    n = ends[-1]
    joined = np.empty(len(ends), np.int64)
    done = start = 0
    size = n / parts
    for run in range(1, len(ends)):
        here = ends[run - 1]
        if abs(ends[run] - start - size) >= abs(here - start - size):
            joined[done] = start = here
            done += 1
            size = (n - here) / (parts - done)
    joined[done] = n
    return joined[: done + 1]


@kernel
def _clumps(rows: np.ndarray, tie_ends: np.ndarray) -> np.ndarray:
    """The ends of the runs of points in one row. Tied points in several rows are a clump of their own."""
    ends = np.empty(len(tie_ends) + 1, np.int64)
    done = start = 0
    previous = np.int64(-1)
    for end in tie_ends:
        row = np.int64(rows[start])
        if rows[end - 1] != row:
            row = -1 - end
        done += row != previous  # Without a branch: on noisy data it could not be predicted.
        ends[done] = end
        previous, start = row, end
    return ends[1 : done + 1]


@kernel
def _running_counts(rows: np.ndarray, ends: np.ndarray, n_rows: int) -> np.ndarray:
    """Points before each clump boundary, by row. One more line holds the totals."""
    counts = np.zeros((n_rows + 1, len(ends) + 1), np.uint32)
    running = np.zeros(n_rows, np.uint32)
    start = 0
    for clump in range(len(ends)):
        for row in rows[start : ends[clump]]:
            running[row] += 1
        for row in range(n_rows):
            counts[row, clump + 1] = running[row]
        counts[n_rows, clump + 1] = start = ends[clump]
    return counts


@kernel
def _least_costs(counts: np.ndarray, most_columns: int, n_log_n: np.ndarray) -> np.ndarray:
    """The least cost of covering all clumps with at most 1, 2, ... columns.

    Splitting a column never raises its cost. So a start that does no better at some end than one column fewer
    does there can never be best again (Maidstone and others 2017), and most starts are soon ruled out.
    """
    bounds = counts.shape[1]
    most_columns = min(most_columns, bounds - 1)
    # least[l, t] covers the first t clumps with at most l + 1 columns.
    least = np.zeros((most_columns, bounds), np.int64)
    first_start = np.zeros(most_columns, np.int64)
    cost = np.empty(bounds, np.int64)
    for end in range(1, bounds):
        # Nothing builds on the last layer, so it is wanted only at the last end.
        layers = most_columns if end == bounds - 1 else most_columns - 1
        _column_costs(counts, end, n_log_n, cost[: end if layers > 1 else 1])
        least[0, end] = cost[0]
        for layer in range(1, layers):
            first, fewer = first_start[layer], least[layer - 1, end]
            while first < end and least[layer - 1, first] + cost[first] >= fewer:
                first += 1
            first_start[layer] = first
            before, last = least[layer - 1, first:end], cost[first:end]
            for start in range(len(before)):
                fewer = min(fewer, before[start] + last[start])
            least[layer, end] = fewer
    return least[:, bounds - 1].copy()


@kernel
def _column_costs(counts: np.ndarray, end: int, n_log_n: np.ndarray, cost: np.ndarray) -> None:
    """The cost of the column from each earlier start to `end`."""
    totals = counts[-1]
    for start in range(len(cost)):
        cost[start] = n_log_n[np.uint32(totals[end] - totals[start])]
    for row in range(len(counts) - 1):
        running = counts[row]
        until = running[end]
        for start in range(len(cost)):
            cost[start] -= n_log_n[np.uint32(until - running[start])]
