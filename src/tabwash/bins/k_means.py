from typing import Annotated

import numpy as np

from tabwash.bins.binner import Binner
from tabwash.core.parameters import Within
from tabwash.numerics.cuts import k_means_cuts


class KMeans(Binner):
    """Cut each column into the clusters with the least sum of squares.

    On a line, k-means is solved exactly by dynamic programming (Fisher 1958), so there is no random start and no
    poor local optimum. Beyond 1,000 distinct values, close ones are pooled first and the result is then polished.

    Parameters:
        bins: The number of clusters. A column with fewer distinct values gets a bin for each.

    >>> KMeans(3).fit([1, 2, 3, 10, 12, 50]).cuts_
    {'x0': [6.5, 30.5]}
    """

    bins: Annotated[int, Within(1, 250)] = 5

    def _cuts(self, values: np.ndarray, name: str) -> np.ndarray:
        return k_means_cuts(values, self.bins)
