import numpy as np

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.scale.affine import Affine, AffineMap


class MinMax(AffineMap):
    """Stretch each column so that its smallest and largest values become the ends of a range.

    A constant column becomes the low end.

    Parameters:
        feature_range: The low and the high end.
        clip: Hold new values from beyond the fitted extremes at the ends. They cannot then be inverted.

    >>> MinMax((-1, 1)).fit_transform([10, 15, 30]).ravel().tolist()
    [-1.0, -0.5, 1.0]
    """

    feature_range: tuple[float, float] = (0, 1)
    clip: bool = False

    def _fit(self, table: Table) -> None:
        low, high = self.feature_range
        if not -np.inf < low < high < np.inf:
            raise InputError(f"MinMax: feature_range must rise, as in [0, 1], not [{low:g}, {high:g}].")
        super()._fit(table)

    def _measure(self, values: np.ndarray) -> Affine:
        return Affine(float(values.min()), float(np.ptp(values)))

    def _map(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        low, high = self.feature_range
        stretched = low + (high - low) * super()._map(values, state, name)
        return np.clip(stretched, low, high) if self.clip else stretched

    def _unmap(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        low, high = self.feature_range
        return super()._unmap((values - low) / (high - low), state, name)

    def _describe(self, state: Affine) -> list[dict[str, float]]:
        return [{"minimum": state.center, "range": state.scale}]

    def _reason(self, name: str) -> str:
        low, high = map(text.number, self.feature_range)
        return msg("stretched to run from {low} to {high}", low=low, high=high)
