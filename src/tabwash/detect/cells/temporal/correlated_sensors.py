"""Sensors that move together, so that a peak in one vouches for a peak in the other."""

import numpy as np

from tabwash.numerics.robust import winsorized_rms

# Other sensors that may vouch for a peak. More explain a little more, and slow every column.
MOST_PARTNERS = 3
# The share of a sensor's variance that a further partner must explain, beyond chance.
LEAST_GAIN = 0.03


def fit_partners(bumps: np.ndarray) -> list[dict[int, float]]:
    """For each column, the slopes on the few others that predict it best, chosen one by one."""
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
