"""What the binners share that place their cuts by the target."""

import numpy as np

from tabwash.base.supervised import Supervised
from tabwash.bins.binner import Binner
from tabwash.numerics.cuts import class_counts, equal_frequency_cuts

# An amount is cut into so many classes for the methods that need classes: more see more, and need more rows.
AMOUNT_CLASSES = 4


class SupervisedBinner(Supervised, Binner):
    def _cuts_by_target(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        """From the rows that have both."""
        raise NotImplementedError

    def _find_cuts(self, values: np.ndarray, target: np.ndarray | None, name: str) -> np.ndarray:
        assert target is not None
        known = ~np.isnan(values + target)
        return self._cuts_by_target(values[known], target[known]) if known.any() else np.empty(0)

    def _class_counts(self, values: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values and each one's count by class. An amount's classes are its quarters."""
        if not self.classes_:
            target = np.searchsorted(equal_frequency_cuts(target, AMOUNT_CLASSES), target, side="right")
        return class_counts(values, target.astype(np.intp), len(self.classes_) or int(target.max()) + 1)
