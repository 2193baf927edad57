"""The power curves of Box and Cox (1964) and Yeo and Johnson (2000), and their likeliest power."""

import numpy as np
from scipy import optimize, special

# A stronger power makes data no more normal, and sends a new value from beyond the fitted range far away.
STRONGEST = 5.0
# x ** power may shrink to exp(-this) beside the 1 that is subtracted from it: half of a float's digits survive.
LOST_DIGITS = 18.0


def yeo_johnson(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * special.boxcox1p(np.abs(values), np.where(values < 0, 2 - power, power))


def inverse_yeo_johnson(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * special.inv_boxcox1p(np.abs(values), np.where(values < 0, 2 - power, power))


def likeliest_power(values: np.ndarray, box_cox: bool) -> float:
    """The power under which the known values are most likely normal, among those that keep them apart.

    Without that limit the years 2006 to 2010 get a power near -80, and all become the same number.
    """
    if len(values) < 3 or values.min() == values.max():
        return 1.0
    logarithms = np.log(values) if box_cox else np.sign(values) * np.log1p(np.abs(values))
    above, below = (LOST_DIGITS / max(reach, 1e-9) for reach in (logarithms.max(), -logarithms.min()))
    bounds = (-min(above, STRONGEST), min(below if box_cox else 2 + below, STRONGEST))
    curve, stretch = special.boxcox if box_cox else yeo_johnson, logarithms.mean()

    def cost(power: float) -> float:
        with np.errstate(all="ignore"):
            value = np.log(curve(values, power).std()) - (power - 1) * stretch
        return float(value) if np.isfinite(value) else 1e9 + abs(power)

    return float(optimize.minimize_scalar(cost, bounds=bounds, method="bounded", options={"xatol": 1e-8}).x)
