import numpy as np

from tabwash.bins.binner import BinCount
from tabwash.bins.supervised_binner import SupervisedBinner
from tabwash.core.parameters import Count, NonNegative
from tabwash.numerics.cuts import entropy_cuts


class Entropy(SupervisedBinner):
    """Split each column top-down, each time where the classes' entropy falls most.

    By default a split must pay for its own description (Fayyad and Irani 1993), so a column that says nothing
    about the target stays one bin. A target that is an amount is cut into quarters for this.

    Parameters:
        bins: Stop at this many bins.
        min_gain: Make no split that gains less than this, in bits per row of the bin that is split.
        min_size: Make no bin of fewer rows.
        mdl: Apply the description-length rule. By default it applies unless one of the other stops is given.

    >>> Entropy().fit(list(range(12)), [0] * 6 + [1] * 6).cuts_
    {'x0': [5.5]}
    """

    bins: BinCount | None = None
    min_gain: NonNegative | None = None
    min_size: Count | None = None
    mdl: bool | None = None

    def _cuts_by_target(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        distinct, counts = self._class_counts(values, target)
        mdl = (self.bins, self.min_gain, self.min_size) == (None, None, None) if self.mdl is None else self.mdl
        return entropy_cuts(distinct, counts, self.bins or len(distinct), self.min_gain or 0.0, self.min_size or 1, mdl)
