"""Which columns are judged together."""

import numpy as np

from tabwash.numerics.covariance import unit_columns

# The most columns in a block. Cost per cell grows with it; wider tables are split.
WIDEST = 24
# The correlation that earns a column a place merely as a predictor.
PREDICTIVE = 0.3
PARTNERS = 6


def related_columns(values: np.ndarray) -> list[np.ndarray]:
    """The columns in blocks of at most WIDEST, each grown from the columns that correlate most."""
    width = values.shape[1]
    if width <= WIDEST:
        return [np.arange(width)] if width else []
    points = _unit_columns(values)
    nearest = [_partners(points, own) for own in _chunks(width)]
    partners, likeness = (np.concatenate(parts).ravel() for parts in zip(*nearest, strict=True))
    owners = np.repeat(np.arange(width), PARTNERS)
    groups = {column: [column] for column in range(width)}
    for link in np.argsort(-likeness, kind="stable"):
        one, other = groups[owners[link]], groups[partners[link]]
        if one is not other and len(one) + len(other) <= WIDEST:
            one += other
            groups.update(dict.fromkeys(other, one))
    blocks: list[list[int]] = []
    for group in sorted({id(group): group for group in groups.values()}.values(), key=len, reverse=True):
        if room := next((block for block in blocks if len(block) + len(group) <= WIDEST), None):
            room += group
        else:
            blocks.append(group)
    return [np.sort(block) for block in blocks]


def with_predictors(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The positions of the wanted columns and of those that correlate with one of them."""
    if wanted.all() or not wanted.any():
        return np.flatnonzero(wanted)
    points = _unit_columns(values)
    targets = points[:, wanted]
    closest = np.concatenate([np.abs(points[:, own].T @ targets).max(axis=1) for own in _chunks(len(wanted))])
    return np.flatnonzero(wanted | (closest > PREDICTIVE))


def _chunks(width: int) -> list[np.ndarray]:
    """So that the whole correlation matrix is never held."""
    return np.array_split(np.arange(width), width**2 // 1_000_000 + 1)


def _partners(points: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of these columns, the others that correlate most with it, and how much."""
    likeness = np.abs(points[:, own].T @ points)
    likeness[np.arange(len(own)), own] = 0
    partners, strengths = np.empty((len(own), PARTNERS), np.intp), np.empty((len(own), PARTNERS), np.float32)
    for turn in range(PARTNERS):
        best = np.arange(len(own)), likeness.argmax(axis=1)
        partners[:, turn], strengths[:, turn] = best[1], likeness[best]
        likeness[best] = -1
    return partners, strengths


def _unit_columns(values: np.ndarray) -> np.ndarray:
    """Without their extremes, and scaled so that their products are correlations."""
    low, middle, high = np.nanquantile(values, [0.03, 0.5, 0.97], axis=0)
    return unit_columns(np.nan_to_num(np.clip(values, low, high) - middle)).astype(np.float32)
