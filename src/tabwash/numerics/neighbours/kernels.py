"""The compiled search: sixteen nearby queries walk the tree together, one in each lane.

The walk is in float32 and only gathers candidates, with room for rounding (see tree.py). Their distances are
then taken in float64 and in column order, as in `Metric.between`. Importing this module imports Numba.
"""

from typing import Any, NamedTuple

import numpy as np

from tabwash.numerics.compiled import aligned, inlined_kernel, lean_kernel
from tabwash.numerics.neighbours.lanes import (
    bits,
    greater,
    lesser,
    load,
    lowest,
    multiply_add,
    rank,
    spread,
    store,
    where,
)
from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.order import FEW_COLUMNS, LEAF
from tabwash.numerics.neighbours.pairs import Pairs
from tabwash.numerics.neighbours.tree import Packets, Tree

# The inner loop comes in four forms, of which the last is the slow one.
EUCLIDEAN, EUCLIDEAN_WITH_GAPS, PRODUCTS, ANY = 0, 1, 2, 3
# With many columns, boxes seldom prune under a node that is this many times nearer than every lane's limit.
DEEP_INSIDE = 4.0
# So up to this many of its leaves are measured in one sweep, without a look at their boxes.
SWEEP = 32


class Scratch(NamedTuple):
    """One thread's working memory. It has room for the worst case, but only the start is ever touched."""

    heap: np.ndarray  # waiting nodes, nearest on top: the rank of the bounds above the place in `nodes`
    nodes: np.ndarray
    bounds: np.ndarray
    leaf: np.ndarray  # rough sums to one leaf's points
    best: np.ndarray  # the k least rough sums, ascending
    seen: np.ndarray  # points that were within some lane's limit when they were met
    seen_sums: np.ndarray
    candidates: np.ndarray  # those still within it at the end, by lane
    counts: np.ndarray


def new_scratch(tree: Tree, k: int) -> Scratch:
    nodes, points = len(tree.low), len(tree.rough)
    heap, waiting, seen, counts = (np.empty(size, dtype=np.int64) for size in (nodes, nodes, points, LEAF))
    bounds, leaf, best, seen_sums = (aligned((size, LEAF), np.float32) for size in (nodes, LEAF, k, points))
    candidates = np.empty((points, LEAF), dtype=np.uint32)
    return Scratch(heap, waiting, bounds, leaf, best, seen, seen_sums, candidates, counts)


@lean_kernel
def search(tree: Tree, metric: Metric, packets: Packets, first: int, tie: float, scratch: Scratch, out: Pairs) -> Any:
    """Write the pairs of the queries from `first` on while there is room. Returns the next query.

    Points past the k-th are kept if their sum is at most `tie` times the k-th's.
    """
    form = np.int64(metric.gaps) if metric.squared else ANY
    for column in range(len(metric.nominal)):
        form = ANY if metric.nominal[column] else form
    written = np.int64(0)
    for query in range(first, len(packets.exact)):
        lane = query % LEAF
        if lane == 0 or query == first:
            _walk(tree, metric, form, packets, query // LEAF, scratch)
        if written + scratch.counts[lane] > len(out.ids):
            return query
        sums, ids = out.distances[written:], out.ids[written:]
        exact, limit, size = packets.exact[query], packets.limits[query], np.int64(0)
        for at in range(scratch.counts[lane]):
            point = scratch.candidates[at, lane]
            sums[at], ids[at] = _exact(metric, form, exact, tree.exact[point]), tree.ids[point]
        for at in range(scratch.counts[lane]):
            total = sums[at]
            sums[size], ids[size] = total, ids[at]
            size += total <= limit
        out.sizes[query] = _select(sums, ids, size, len(scratch.best), tie) if len(scratch.best) else size
        written += out.sizes[query]
    return len(packets.exact)


@inlined_kernel
def _walk(tree: Tree, metric: Metric, form: int, packets: Packets, packet: int, scratch: Scratch) -> None:
    """Visit the nodes within some lane's limit, nearest first, and list each lane's candidates."""
    heap, nodes, bounds, leaf, best, seen, seen_sums, candidates, counts = scratch
    queries, k, first_leaf = packets.rough[packet], len(best), len(tree.low) // 2
    growth, slack, radius = spread(tree.growth), load(packets.slack, packet), load(packets.rough_limits, packet)
    limit = radius * growth + slack
    # A mean over shared columns is at least the sum over all the query's columns.
    columns = _shared(queries, tree.caps) if metric.gaps else spread(1.0)
    leaf_form, norms = PRODUCTS if packets.by_products[packet] else form, load(packets.norms, packet)
    sweep = SWEEP if len(queries) > FEW_COLUMNS else 1
    for slot in range(k):
        store(best, slot, spread(np.inf))
    heap[0], nodes[0] = 0, 1
    store(bounds, 0, spread(0.0))
    waiting, pushed, met = np.int64(1), np.int64(1), np.int64(0)
    while waiting:
        waiting -= 1
        place = _pop(heap, waiting) & 0xFFFFFFFF
        node, reach = nodes[place], limit * columns
        if not bits(load(bounds, place) <= reach):
            continue
        leaves = 1
        while node * leaves < first_leaf:
            leaves *= 2
        if leaves > 1 and (leaves > sweep or bits(reach <= spread(DEEP_INSIDE) * load(bounds, place))):
            for child in range(2 * node, 2 * node + 2):
                bound = _bound(tree, metric, form, queries, child)
                if bits(bound <= reach):
                    nodes[pushed] = child
                    store(bounds, pushed, bound)
                    _sift_up(heap, waiting, rank(bound) << 32 | pushed)
                    waiting, pushed = waiting + 1, pushed + 1
            continue
        first = (node * leaves - first_leaf) * LEAF
        for start in range(first, min(first + leaves * LEAF, len(tree.ids)), LEAF):
            points = _measure(tree, metric, leaf_form, queries, norms, start, limit * columns, leaf)
            points &= (1 << min(LEAF, len(tree.ids) - start)) - 1
            while points:
                point = lowest(points)
                points &= points - 1
                sums = load(leaf, point)
                if metric.gaps:
                    sums = sums / _shared(queries, tree.rough[start + point])
                seen[met] = start + point
                store(seen_sums, met, sums)
                met += 1
                _insert(best, lesser(sums, spread(np.inf)))
            if k:
                limit = lesser(load(best, k - 1), radius) * growth + slack
    for lane in range(LEAF):
        counts[lane] = 0
    for place in range(met):
        lanes = bits(load(seen_sums, place) <= limit)
        while lanes:
            lane = lowest(lanes)
            lanes &= lanes - 1
            candidates[counts[lane], lane] = seen[place]
            counts[lane] += 1


@inlined_kernel
def _add(total: Any, step: Any, cap: float, squared: bool, form: int) -> Any:
    """The total with one more column's difference, which counts as nothing where it is NaN."""
    if form == EUCLIDEAN:
        return multiply_add(step, step, total)
    if form == ANY:
        step = lesser(spread(cap), abs(step))
        if not squared:
            return greater(step + total, total)
    return greater(multiply_add(step, step, total), total)


@inlined_kernel
def _bound(tree: Tree, metric: Metric, form: int, queries: np.ndarray, node: int) -> Any:
    """The sums to the nearest place in the node's box."""
    low, high, total = tree.low[node], tree.high[node], spread(0.0)
    for column in range(len(queries)):
        value = load(queries, column)
        step = value - lesser(greater(value, spread(low[column])), spread(high[column]))
        total = _add(total, step, tree.caps[column], metric.squared, form)
    return total


@inlined_kernel
def _measure(
    tree: Tree, metric: Metric, form: int, queries: np.ndarray, norms: Any, start: int, reach: Any, leaf: Any
) -> np.int64:
    """Store the sums to a leaf's points, four at a time so that none waits. Returns those in reach, as bits."""
    near = np.int64(0)
    for point in range(0, LEAF, 4):
        points = tree.rough[start + point :]
        if form == EUCLIDEAN:
            sums = _four(points, queries, tree.caps, metric.squared, np.int64(EUCLIDEAN))
        elif form == PRODUCTS:
            sums = _four_by_products(points, tree.norms[start + point :], queries, norms)
        elif form == EUCLIDEAN_WITH_GAPS:
            sums = _four(points, queries, tree.caps, metric.squared, np.int64(EUCLIDEAN_WITH_GAPS))
        else:
            sums = _four(points, queries, tree.caps, metric.squared, np.int64(ANY))
        for offset in range(4):
            store(leaf, point + offset, sums[offset])
            near |= (bits(sums[offset] <= reach) != 0) << (point + offset)
    return near


@inlined_kernel
def _four(points: np.ndarray, queries: np.ndarray, caps: np.ndarray, squared: bool, form: int) -> Any:
    a = b = c = d = spread(0.0)
    for column in range(len(queries)):
        value, cap = load(queries, column), caps[column]
        a = _add(a, value - spread(points[0, column]), cap, squared, form)
        b = _add(b, value - spread(points[1, column]), cap, squared, form)
        c = _add(c, value - spread(points[2, column]), cap, squared, form)
        d = _add(d, value - spread(points[3, column]), cap, squared, form)
    return a, b, c, d


@inlined_kernel
def _four_by_products(points: np.ndarray, point_norms: np.ndarray, queries: np.ndarray, norms: Any) -> Any:
    a = b = c = d = spread(-0.5) * norms
    for column in range(len(queries)):
        value = load(queries, column)
        a = multiply_add(value, spread(points[0, column]), a)
        b = multiply_add(value, spread(points[1, column]), b)
        c = multiply_add(value, spread(points[2, column]), c)
        d = multiply_add(value, spread(points[3, column]), d)
    a, b = spread(point_norms[0]) - (a + a), spread(point_norms[1]) - (b + b)
    return a, b, spread(point_norms[2]) - (c + c), spread(point_norms[3]) - (d + d)


@inlined_kernel
def _shared(queries: np.ndarray, point: np.ndarray) -> Any:
    """How many columns the point and each query both have."""
    count = spread(0.0)
    for column in range(len(queries)):
        step = load(queries, column) - spread(point[column])
        count = count + where(step == step, spread(1.0), spread(0.0))
    return count


@inlined_kernel
def _insert(best: np.ndarray, sums: Any) -> None:
    """An insertion sort in every lane at once, without a branch."""
    below = spread(0.0)
    for slot in range(len(best)):
        held = load(best, slot)
        store(best, slot, greater(below, lesser(held, sums)))
        below = held


@inlined_kernel
def _pop(heap: np.ndarray, size: int) -> int:
    """Take the least of a heap that is to have `size` entries left."""
    least, at = heap[0], np.int64(0)
    while 2 * at + 1 < size:
        child = 2 * at + 1 + (heap[2 * at + 2] < heap[2 * at + 1])
        if child == size:
            break
        heap[at], at = heap[child], child
    _sift_up(heap, at, heap[size])
    return least


@inlined_kernel
def _sift_up(heap: np.ndarray, at: int, key: int) -> None:
    while at and key < heap[(at - 1) >> 1]:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = key


@inlined_kernel
def _exact(metric: Metric, form: int, query: np.ndarray, point: np.ndarray) -> float:
    total = shared = 0.0
    if form == EUCLIDEAN:
        for column in range(len(query)):
            step = query[column] - point[column]
            total += step * step
        return total
    for column in range(len(query)):
        step = abs(query[column] - point[column])
        step = 1.0 if metric.nominal[column] & (step > 0) else step
        total += (step * step if metric.squared else step) if step == step else 0.0
        shared += step == step
    return total / shared if metric.gaps else total


@inlined_kernel
def _select(sums: np.ndarray, ids: np.ndarray, size: int, k: int, tie: float) -> int:
    """Sort the k least to the front, equal sums by id, and their ties behind them. Returns how many stay."""
    for at in range(1, size):
        total, name = sums[at], ids[at]
        above = min(at, k) - 1
        while above >= 0 and (total < sums[above] or (total == sums[above] and name < ids[above])):
            sums[at], ids[at] = sums[above], ids[above]
            at, above = above, above - 1
        sums[at], ids[at] = total, name
    kept = min(size, k)
    for at in range(k, size if tie else 0):
        sums[kept], ids[kept] = sums[at], ids[at]
        kept += sums[at] <= tie * sums[k - 1]
    return kept
