"""Which coding suits a column, and its scale, range and grid, learned from the column's values."""

import numpy as np
import polars as pl

from tabwash.base.levels import storable_labels
from tabwash.core.sampling import thinned
from tabwash.core.table import Table
from tabwash.impute.codings import MOST_INDICATORS, AngleCoding, Coding, LabelCoding, NumberCoding
from tabwash.numerics import angles, robust
from tabwash.numerics.unskew import SKEWED, skewness

# Values that settle a column's scale and shape.
PROBE = 10_000
# Models see no value further out than this many times the range of the bulk: it is taken for a gross error.
REACH = 3.0
# Labels that are kept, and so can be looked up in a code list. More make a larger fitted file.
MOST_LEVELS = 5_000


def fit_coding(table: Table, name: str, *, private: bool = False) -> Coding:
    """The coding of a column that has values. If `private`, it keeps no label that may point to a person."""
    if table.kinds.get(name) != "number":
        counts = table.label_counts(name)
        levels = storable_labels(table, name) if private else counts["label"].head(MOST_LEVELS).to_list()
        # An indicator for a label that occurs once would only learn that row by heart.
        repeated = int((counts["count"] > 1).sum())
        return LabelCoding(levels, max(min(repeated, len(levels), MOST_INDICATORS), 1))
    column = table.frame[name].cast(pl.Float64, strict=False).drop_nulls()
    low, high = robust.bounded(np.array([column.min(), column.max()], dtype=float)).tolist()
    probe = robust.bounded(thinned(column, PROBE, odd=True).to_numpy())
    places = robust.decimals(probe)
    if turn := table.quantity(name).turn:
        return AngleCoding(
            turn, float(angles.on_circle(np.mean, probe, turn)), low, high, places, robust.lattice(probe)
        )
    distinct = np.unique(np.append(probe, [low, high]))
    floor, ceiling = _shown_range(probe, distinct)
    shown = np.clip(probe, floor, ceiling)
    centre, scale = float(shown.mean()), float(shown.std()) or (high - low) or 1.0
    few = len(distinct) <= min(robust.FEW_VALUES, len(probe) / 4)
    return NumberCoding(
        *(centre, scale, float(np.median(probe)), low, high, floor, ceiling, places),
        step=robust.lattice(distinct),
        few=distinct.tolist() if few else [],
        log=[] if few or low < 0 or skewness(shown) < SKEWED else _logarithm(shown),
    )


def _shown_range(values: np.ndarray, distinct: np.ndarray) -> tuple[float, float]:
    # Counting distinct values as well as rows keeps the whole range of a column that is mostly zero.
    outer = -(-len(distinct) // 50) if len(distinct) > 2 else 0
    cut = len(values) // 50 + 1
    common = np.sort(values)[[cut, -1 - cut]] if len(values) > robust.FEW_VALUES else distinct
    low, high = float(min(distinct[outer], common[0])), float(max(distinct[-1 - outer], common[-1]))
    if low == high:
        return float(distinct[0]), float(distinct[-1])
    return low - REACH * (high - low), high + REACH * (high - low)


def _logarithm(values: np.ndarray) -> list[float]:
    # Zeros stay close to the small values.
    shift = float(np.quantile(values[values > 0], 0.05)) * (1.0 if values.min() == 0 else 0.1)
    logarithms = np.log(values + shift)
    return [shift, float(logarithms.mean()), float(logarithms.std()) or 1.0]
