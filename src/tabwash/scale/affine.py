"""What the linear scalers share: each column has a centre to subtract and a scale to divide by."""

import numpy as np

from tabwash.base import InvertibleMap
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import robust


class Affine(Record):
    center: float
    scale: float

    def __post_init__(self) -> None:
        insist(self.scale > 0, "a scale")


UNCHANGED = Affine(0.0, 1.0)


class AffineMap(InvertibleMap):
    def _measure(self, values: np.ndarray) -> Affine:
        """From known values, at least two of them different."""
        raise NotImplementedError

    def _fit_column(self, table: Table, name: str) -> Affine:
        values = robust.known(table.values(name))
        if not len(values) or values.min() == values.max():
            return Affine(robust.centre(values), 1.0)
        return self._measure(values)

    def _map(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        return (values - state.center) / state.scale

    def _unmap(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        return values * state.scale + state.center

    def _reason(self, name: str) -> str:
        if self.by_:
            return msg("rescaled within each group")
        state = self.states_[name]
        return msg(
            "rescaled: {center} subtracted, then divided by {scale}",
            center=text.about(state.center),
            scale=text.about(state.scale),
        )


def moments(values: np.ndarray) -> Affine:
    """The mean and the standard deviation (divisor n), in a unit where no square overflows or vanishes."""
    unit = 2.0 ** (np.frexp(np.abs(values).max())[1] - 1)
    shrunk = values / unit
    return Affine(float(shrunk.mean() * unit), float(shrunk.std() * unit) or 1.0)
