from typing import Literal

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.impute.donor_imputer import DonorImputer
from tabwash.impute.donors import Donors, Rows
from tabwash.numerics.robust import MOST_DECIMALS


class KNN(DonorImputer):
    """Fill each gap from the k most similar rows that have a value there.

    Numbers take the mean and categories a vote, in which a tie goes to the nearest (Troyanskaya et al. 2001).
    A row that shares no column with any donor takes the column's mean or commonest label. With `scale=False`
    the fills are those of scikit-learn's KNNImputer; of equally near donors, the first in the table are taken.

    Parameters:
        k: The number of donors.
        weights: uniform, or distance to weigh each donor by the inverse of its distance.

    >>> KNN(k=1).fit_transform([[20, 5000, 1], [70, 5900, 9], [21, 5800, None]])[2].tolist()
    [21, 5800, 1]
    """

    k: Count = 5
    weights: Literal["uniform", "distance"] = "uniform"

    def _fill(self, donors: Donors, queries: Rows) -> np.ndarray:
        fills = donors.average(queries, self.k, weighted=self.weights == "distance")
        fills = np.where(np.isnan(fills), donors.typical(), fills)
        # 112.85, not 112.85000000000001.
        tidy = np.round(fills, MOST_DECIMALS)
        return np.where(np.abs(tidy - fills) <= 1e-15 * np.abs(fills), tidy, fills)

    def _reason(self, name: str) -> str:
        rows = text.count(self.k, "most similar row")
        rows = msg("{rows} of its group", rows=rows) if self.by_ else rows
        if name in self.levels_:
            return msg("the vote of the {rows}", rows=rows)
        if self.weights == "distance":
            return msg("the weighted mean of the {rows}", rows=rows)
        return msg("the mean of the {rows}", rows=rows)
