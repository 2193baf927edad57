import numpy as np

from tabwash.core.messages import msg
from tabwash.impute.donor_imputer import DonorImputer
from tabwash.impute.donors import Donors, Rows


class HotDeck(DonorImputer):
    """Copy a row's missing values from the one most similar row that has them all.

    Nothing is invented, and values that belong together stay together (Andridge and Little 2010). Only
    where no single row can supply all of a row's gaps does each gap take its own nearest donor. A row that
    shares no column with any donor is compared as if it were the average row. `metric` sets the similarity.

    >>> rows = [[170, 65, "S"], [191, 94, "XL"], [188, None, None]]
    >>> HotDeck().fit_transform(rows)[2].tolist()
    [188, 94, 'XL']
    """

    def _fill(self, donors: Donors, queries: Rows) -> np.ndarray:
        fills = self._copy(donors, queries)
        strangers = (np.isnan(fills) & donors.wanted(queries.values)).any(axis=1)
        if strangers.any():
            average = self._rows(donors.typical()[None]).points.repeat(strangers.sum(), axis=0)
            copied = self._copy(donors, Rows(queries.values[strangers], average))
            fills[strangers] = np.where(np.isnan(fills[strangers]), copied, fills[strangers])
        return fills

    def _copy(self, donors: Donors, queries: Rows) -> np.ndarray:
        donor = donors.closest(queries)
        fills = donors.values[donor]
        fills[donor < 0] = donors.average(queries.take(donor < 0), k=1, weighted=False)
        return fills

    def _reason(self, name: str) -> str:
        if self.by_:
            return msg("copied from the most similar row of its group")
        return msg("copied from the most similar row")
