"""A tree of boxes around rough (float32) copies of the points, and how far rough distances may be off.

Node i has the children 2i and 2i + 1, and the root is 1, so the tree holds no indices to go wrong.

Rounding moves a point p by at most u|p|, where u = 2^-24, and |p| <= |q| + d for a query q at distance d.
So a rough distance is off by at most a = 2u|q|, plus a few u of itself per column. The rough k-th distance t
may be too low by that much and a true neighbour's too high, so every neighbour is roughly within t + 2a.
For squares, (t + 2a)^2 <= (1 + e) t^2 + (1 + 1/e) 4a^2 at any e > 0. Either way the limit is
`growth` * rough sum + `slack`.

With many columns, |q|^2 + |p|^2 - 2 q.p takes half the operations. It is off by up to (|q| + |p|)^2 u per
column, so it is used only for queries whose neighbours seem far compared with that.
"""

import math
from typing import NamedTuple

import numpy as np

from tabwash.core.sampling import thinned
from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.order import FEW_COLUMNS, LEAF, nearby_order

ROUNDING = 2.0**-24
# The e above: smaller admits fewer needless candidates among spread-out points, and more among close ones.
MARGIN = 2.0**-10
# The share of a squared distance that products may blur. More only sends more candidates to be checked.
BLUR = 0.02
LARGEST = float(np.finfo(np.float32).max)
# Beyond these, float32 underflows or has been clipped.
TINY, HUGE = 1e-30, 1e30


class Tree(NamedTuple):
    ids: np.ndarray  # each point's original position, in leaf order
    exact: np.ndarray  # the points in that order
    rough: np.ndarray  # (exact - centre) * scale; the last is repeated to fill its leaf
    norms: np.ndarray  # their squared lengths
    low: np.ndarray  # each node's box; unbounded where a point of the node has a gap
    high: np.ndarray
    centre: np.ndarray
    scale: float
    caps: np.ndarray  # the most that each column's rough difference counts
    growth: float
    allows_products: bool


class Packets(NamedTuple):
    """Queries in order; those fields that are float32 hold them LEAF at a time, on the last axis."""

    exact: np.ndarray
    limits: np.ndarray  # the largest sum wanted
    rough: np.ndarray
    rough_limits: np.ndarray
    slack: np.ndarray
    norms: np.ndarray
    by_products: np.ndarray  # per packet


@np.errstate(over="ignore")
def build(points: np.ndarray, metric: Metric) -> Tree:
    sample = np.nan_to_num(thinned(points, 256))
    # Codes stay whole and the scale is a power of two, so that nominal columns are exact.
    centre = np.where(metric.nominal, 0.0, np.median(sample, axis=0))
    sizes = np.abs(sample - centre)
    scale = 2.0 ** -round(math.log2(np.clip(np.median(sizes[sizes > 0]), TINY, HUGE))) if sizes.any() else 1.0
    rough = roughen(points, centre, scale)
    order = nearby_order(rough)
    rough = rough.take(fill_leaf(order), axis=0)
    leaves = np.ascontiguousarray(rough.reshape(-1, LEAF, points.shape[1]).swapaxes(0, 1))
    low, high = _sides(leaves, np.minimum, np.inf), _sides(leaves, np.maximum, -np.inf)
    caps = np.where(metric.nominal, scale, np.inf).astype(np.float32)
    growth = 1 + MARGIN + 16 * (points.shape[1] + 8) * ROUNDING
    norms = np.einsum("pc,pc->p", rough, rough)
    products = metric.plain and points.shape[1] > FEW_COLUMNS and norms.max() < HUGE
    return Tree(order, points.take(order, axis=0), rough, norms, low, high, centre, scale, caps, growth, bool(products))


def _sides(leaves: np.ndarray, extreme: np.ufunc, empty: float) -> np.ndarray:
    level = 1 << (leaves.shape[1] - 1).bit_length()
    sides = np.full((2 * level, leaves.shape[2]), empty, dtype=np.float32)
    own = extreme.reduce(leaves)
    sides[level : level + len(own)] = np.where(np.isnan(own), -empty, own)
    while level > 1:
        sides[level // 2 : level] = extreme(sides[level : 2 * level : 2], sides[level + 1 : 2 * level : 2])
        level //= 2
    return sides


@np.errstate(over="ignore")
def roughen(points: np.ndarray, centre: np.ndarray, scale: float) -> np.ndarray:
    moved = points - centre
    moved *= scale
    rough = moved.astype(np.float32)
    return np.clip(rough, -LARGEST, LARGEST, out=rough)


@np.errstate(over="ignore", invalid="ignore")
def pack(tree: Tree, metric: Metric, queries: np.ndarray, limits: np.ndarray) -> Packets:
    filled = fill_leaf(np.arange(len(queries)))
    rough = roughen(queries, tree.centre, tree.scale).take(filled, axis=0).reshape(-1, LEAF, queries.shape[1])
    rough = np.ascontiguousarray(rough.swapaxes(1, 2))
    sizes = rough if metric.plain else np.fmax(np.abs(rough[:, ~metric.nominal]), 0)
    norms = np.einsum("pcl,pcl->pl", sizes, sizes) if metric.squared else sizes.sum(axis=1)
    share = 32 * ROUNDING**2 / MARGIN if metric.squared else 8 * ROUNDING
    slack = np.where(norms < HUGE, share * norms + TINY, np.inf)
    by_products = np.zeros(len(rough), dtype=bool)
    if tree.allows_products:
        blur, steps = 32 * (queries.shape[1] + 4) * ROUNDING * norms, rough[:, :, :1] - rough[:, :, -1:]
        by_products = (norms.max(axis=1) < HUGE) & (blur.max(axis=1) < BLUR * np.square(steps).sum(axis=(1, 2)))
        slack[by_products] += blur[by_products]
    rough_limits = (limits[filled] * metric.to_sum(np.array(tree.scale))).astype(np.float32)
    return Packets(queries, limits, rough, rough_limits.reshape(-1, LEAF), slack, norms, by_products)


def fill_leaf(order: np.ndarray) -> np.ndarray:
    return np.concatenate([order, np.full(-len(order) % LEAF, order[-1])])
