import numpy as np

from tabwash.bins.binner import BinCount, Binner
from tabwash.numerics.cuts import equal_frequency_cuts


class EqualFrequency(Binner):
    """Cut each column into bins that hold about as many rows each.

    A value so common that it would fill a bin gets one to itself, and the other values share the remaining bins.
    Cuts lie halfway between neighbouring values.

    Parameters:
        bins: The number of bins. A column with fewer distinct values gets a bin for each.

    >>> EqualFrequency(4).fit([0] * 18 + [12, 80]).cuts_
    {'x0': [6.0, 46.0]}
    """

    bins: BinCount = 5

    def _cuts(self, values: np.ndarray, name: str) -> np.ndarray:
        return equal_frequency_cuts(values, self.bins)
