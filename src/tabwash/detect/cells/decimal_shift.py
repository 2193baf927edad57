"""A slipped decimal point: a value that fits once it is multiplied or divided by a power of ten."""

import math

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg

# The most places by which a decimal point is taken to slip, as from grams to kilograms.
LONGEST_SLIP = 3
# Any value fits a wide enough range after some slip, so the range may span at most this factor.
WIDEST_RANGE = 2.5


def mend_slips(values: np.ndarray, low: np.ndarray, expected: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each value with its decimal point moved to between low and high; NaN where no such move convinces."""
    with np.errstate(all="ignore"):
        places = np.round(np.log10(expected / values))
        # Dividing by 10 gives the nearest float to the decimal; multiplying by 0.1 does not.
        moved = np.where(places > 0, values * 10.0**places, values / 10.0**-places)
        narrow = (high / low > 1 / WIDEST_RANGE) & (high / low < WIDEST_RANGE)
    fits = narrow & (places != 0) & (np.abs(places) <= LONGEST_SLIP) & (low <= moved) & (moved <= high)
    return np.where(fits, moved, np.nan)


def slip_to(values: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """`mend_slips` where the right value is known, but for its rounding."""
    return mend_slips(values, exact - 0.02 * np.abs(exact), exact, exact + 0.02 * np.abs(exact))


def slip_remark(mended: float) -> str | None:
    if math.isnan(mended):
        return None
    return msg("{mended} would fit, so the decimal point may have slipped", mended=text.number(mended))
