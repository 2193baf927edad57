"""Sensors that move together, so that a change in one vouches for a change in the other."""

import numpy as np

from tabwash.core.table import Table
from tabwash.numerics.robust import bounded, winsorized_rms

# Rows that show which sensors move together.
SAMPLE = 3_000
# Other sensors that may vouch for a peak. More explain a little more, and slow every column.
MOST_PARTNERS = 3
# The share of a sensor's variance that a further partner must explain, beyond chance.
LEAST_GAIN = 0.03


def fit_partners(
    table: Table, names: list[str], rng: np.random.Generator, reach: int = 1
) -> dict[str, dict[str, float]]:
    """For each column, its slopes on the few others that best predict how it departs from the readings `reach` away."""
    owner = table.timeline.owner
    inner = np.flatnonzero(owner[: -2 * reach] == owner[2 * reach :]) + reach
    inner = rng.choice(inner, min(len(inner), SAMPLE), replace=False)
    slopes = _forward_selection(bumps_at(table, names, table.timeline.rows[[inner - reach, inner, inner + reach]]))
    return {
        name: {names[other]: slope for other, slope in own.items()} for name, own in zip(names, slopes, strict=True)
    }


def bumps_at(table: Table, names: list[str], rows: np.ndarray) -> np.ndarray:
    """How far each column stands, at the middle one of three lists of rows, from the mean of the other two."""
    before, middle, after = np.split(bounded(table.take(rows.ravel()).matrix(names)), 3)
    return middle - (before + after) / 2


def _forward_selection(bumps: np.ndarray) -> list[dict[int, float]]:
    height, width = bumps.shape
    if height < 30 or width < 2:
        return [{} for _ in range(width)]
    size = winsorized_rms(np.abs(bumps.T), 0.05)
    size[size == 0] = np.inf
    points = np.clip(np.nan_to_num(bumps) / size, -3, 3).astype(np.float32)
    products = (points.T @ points).astype(np.float64) / height + 1e-3 * np.eye(width)
    partners = []
    for column in range(width):
        chosen: list[int] = []
        slopes, left = np.empty(0), products[column]
        for _ in range(MOST_PARTNERS):
            gains = left**2 / np.diag(products) / products[column, column]
            gains[[column, *chosen]] = 0
            if gains.max() < LEAST_GAIN + 12 / height:
                break
            chosen.append(int(gains.argmax()))
            slopes = np.linalg.solve(products[np.ix_(chosen, chosen)], products[column, chosen])
            left = products[column] - slopes @ products[chosen]
        partners.append(dict(zip(chosen, (slopes * size[column] / size[chosen]).tolist(), strict=True)))
    return partners
