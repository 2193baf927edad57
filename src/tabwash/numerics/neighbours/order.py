"""An order of rows that keeps near ones together. It decides how fast a search is, never what it finds."""

import numpy as np

# Points in a leaf, and queries that walk the tree together.
LEAF = 16
# Rows of a node that choose its column: more gives slightly tighter boxes and a slower build.
PROBES = 32
# With more columns than this, cuts on single columns shred clusters, so rows are first gathered into cells.
FEW_COLUMNS = 12
# More cells part more clusters, but each boundary between two leaves a leaf with a wide box.
CELLS = 48
ROWS_PER_CELL = 40
# A row this many times the usual squared distance from its centre would widen its cell's boxes.
STRAY = 2.5


@np.errstate(over="ignore", invalid="ignore")
def nearby_order(points: np.ndarray) -> np.ndarray:
    """Each aligned run of LEAF, 2 LEAF, 4 LEAF, ... rows of this order lies close together."""
    gaps = np.isnan(points)
    if gaps.any():
        # At the top of each column's values, the rows that share a gap come together.
        points = np.where(gaps, np.nan_to_num(np.fmax.reduce(points, axis=0)), points)
    elif points.shape[1] > FEW_COLUMNS and len(points) >= CELLS * ROWS_PER_CELL:
        points = _drawn_into_cells(points)
    order = np.arange(len(points))
    half = LEAF << max((len(points) - 1) // LEAF, 1).bit_length() - 1
    while half >= LEAF:
        whole = len(order) - len(order) % (2 * half)
        if whole:
            _halve(points, order[:whole].reshape(-1, 2 * half), half)
        if len(order) - whole > half:
            _halve(points, order[None, whole:], half)
        half //= 2
    return order


def _halve(points: np.ndarray, nodes: np.ndarray, half: int) -> None:
    """In each line of row numbers, move the `half` lowest on the line's most varied column to the front."""
    probes = points.take(nodes[:, :: max(nodes.shape[1] // PROBES, 2)].T, axis=0)
    probes -= probes.mean(axis=0)
    column = np.einsum("pnc,pnc->nc", probes, probes).argmax(axis=1)
    keys = points.take(nodes * points.shape[1] + column[:, None])
    moved = np.argpartition(keys, half, axis=1)
    nodes[:] = nodes.take(moved + np.arange(len(nodes))[:, None] * nodes.shape[1])


def _drawn_into_cells(points: np.ndarray) -> np.ndarray:
    """Move each row almost onto its k-means centre, and the strays to a place of their own."""
    sample = points[np.random.default_rng(0).choice(len(points), CELLS * ROWS_PER_CELL, replace=False)]
    centres = sample[:CELLS]
    for _ in range(2):
        members = np.eye(CELLS, dtype=points.dtype)[_cell_of(sample, centres)]
        centres = members.T @ sample / np.maximum(members.sum(axis=0), 1)[:, None]
    cell = _cell_of(points, centres)
    offsets = points - centres[cell]
    reach = np.einsum("pc,pc->p", offsets, offsets)
    sizes = np.bincount(cell, minlength=CELLS)
    usual = np.bincount(cell, reach, CELLS) / np.maximum(sizes, 1)
    cell[reach > STRAY * usual[cell]] = CELLS
    offsets *= 1e-3
    return offsets + np.vstack([centres, centres.max(axis=0)])[cell]


def _cell_of(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    closeness = points @ centres.T
    closeness -= np.einsum("kc,kc->k", centres, centres) / 2
    return closeness.argmax(axis=1)
