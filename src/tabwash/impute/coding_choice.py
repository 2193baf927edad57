"""Which coding suits a column, and its scale, range and grid, learned from the column's values."""

import numpy as np

from tabwash.core.table import Table
from tabwash.impute.codings import MOST_INDICATORS, AngleCoding, Coding, LabelCoding, NumberCoding, bounded
from tabwash.numerics import angles, robust
from tabwash.profile.quantities import full_turn

# Values that settle a column's scale and shape.
PROBE = 10_000
# Models see no value further out than this many times the range of the bulk: it is taken for a gross error.
REACH = 3.0
# Past this skewness a positive column is also shown as its logarithm, which straightens products and powers.
SKEWED = 0.5
# Labels that are kept, and so can be looked up in a code list. More make a larger fitted file.
MOST_LEVELS = 5_000


def fit_coding(table: Table, name: str, order: np.ndarray | None = None) -> Coding:
    """The coding of a column that has values. Directions are looked for only in series, given in time `order`."""
    if table.kinds.get(name) != "number":
        # An indicator for a label that occurs once would only learn that row by heart.
        repeated = int((table.labels(name).drop_nulls().unique_counts() > 1).sum())
        return LabelCoding(table.levels(name)[:MOST_LEVELS], min(max(repeated, 1), MOST_INDICATORS))
    values = bounded(table.values(name))
    values = robust.known(values if order is None else values[order])
    low, high = float(values.min()), float(values.max())
    probe = values[:: len(values) // PROBE | 1]
    places = robust.decimals(probe)
    if order is not None and (turn := full_turn(name, probe) or 360.0 * (low >= 0 and high <= 360 and _wraps(values))):
        return AngleCoding(turn, float(angles.on_circle(np.mean, probe, turn)), low, high, places)
    distinct = np.unique(np.append(probe, [low, high]))
    floor, ceiling = _shown_range(probe, distinct)
    shown = np.clip(probe, floor, ceiling)
    centre, scale = float(shown.mean()), float(shown.std()) or (high - low) or 1.0
    few = len(distinct) <= min(robust.FEW_VALUES, len(probe) / 4)
    return NumberCoding(
        *(centre, scale, float(np.median(probe)), low, high, floor, ceiling, places),
        step=_grid(distinct, places),
        few=distinct.tolist() if few else [],
        log=[] if few or low < 0 or (((shown - centre) / scale) ** 3).mean() < SKEWED else _logarithm(shown),
    )


def _wraps(values: np.ndarray) -> bool:
    """Whether the series jumps across north far more often than half-way round, as no plain number does."""
    jumps = np.abs(np.diff(values))
    return bool((jumps > 300).sum() > 2 + 1.5 * ((jumps > 150) & (jumps < 210)).sum())


def _shown_range(values: np.ndarray, distinct: np.ndarray) -> tuple[float, float]:
    # Counting distinct values as well as rows keeps the whole range of a column that is mostly zero.
    outer = -(-len(distinct) // 50) if len(distinct) > 2 else 0
    common = (
        np.sort(values)[[len(values) // 50 + 1, -2 - len(values) // 50]]
        if len(values) > robust.FEW_VALUES
        else distinct
    )
    low, high = float(min(distinct[outer], common[0])), float(max(distinct[-1 - outer], common[-1]))
    if low == high:
        return float(distinct[0]), float(distinct[-1])
    return low - REACH * (high - low), high + REACH * (high - low)


def _grid(distinct: np.ndarray, places: int | None) -> float:
    """The step that all values are apart by, such as 25 g. A few distinct values say nothing of one."""
    if len(distinct) <= robust.FEW_VALUES:
        return 0.0
    offsets = distinct - distinct[0]
    if places is not None and offsets[-1] < 2**53 / 10.0**places:
        digits = int(np.gcd.reduce(np.round(offsets * 10.0**places).astype(np.int64)))
        if digits > 1:
            return digits / 10.0**places
    # A converter's step need not be a whole number of digits.
    step = float(np.diff(distinct).min())
    return step if offsets[-1] / 1e4 < step and np.abs(offsets / step - np.round(offsets / step)).max() < 1e-3 else 0.0


def _logarithm(values: np.ndarray) -> list[float]:
    # Zeros stay close to the small values.
    shift = float(np.quantile(values[values > 0], 0.05)) * (1.0 if values.min() == 0 else 0.1)
    logarithms = np.log(values + shift)
    return [shift, float(logarithms.mean()), float(logarithms.std()) or 1.0]
