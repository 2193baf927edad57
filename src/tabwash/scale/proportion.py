from typing import Any

import numpy as np

from tabwash.base import InvertibleMap
from tabwash.core.table import Table
from tabwash.scale.domain import refuse_outside


class Proportion(InvertibleMap):
    """Turn each value into its share of the column's sum, or with `by` of its group's.

    The sum is the fitted one, so a new row gets the same share alone or in a batch. A column of zeros stays so.

    >>> Proportion().fit_transform([1, 3]).ravel().tolist()
    [0.25, 0.75]
    """

    def _fit_column(self, table: Table, name: str) -> float:
        return float(np.nansum(_checked(table.values(name), name)))

    def _map(self, values: np.ndarray, state: float, name: str) -> np.ndarray:
        return _checked(values, name) / (state or 1.0)

    def _unmap(self, values: np.ndarray, state: float, name: str) -> np.ndarray:
        return values * (state or 1.0)

    def _describe(self, state: float) -> list[dict[str, float]]:
        return [{"sum": state}]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _checked(values: np.ndarray, name: str) -> np.ndarray:
    remedy = "Leave it out of `columns`, or use scale.min_max."
    refuse_outside(values < 0, values, name, "Negative values in data have no share of a sum", remedy)
    return values
