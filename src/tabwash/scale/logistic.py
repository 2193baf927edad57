import numpy as np
from scipy import special

from tabwash.base import InvertibleMap
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.scale.affine import UNCHANGED, Affine, moments
from tabwash.scale.domain import refuse_outside

# Beyond this the curve is within 2e-9 of its ends, and different values start to become one.
REACH = 20.0


class Logistic(InvertibleMap):
    """Squeeze numbers to between 0 and 1 with the sigmoid, 1 / (1 + exp(-x)).

    Parameters:
        standardise: Subtract the mean and divide by the standard deviation first. By default this is done only
            to columns that reach beyond 20 either way, which the plain curve would flatten to 0 or 1.

    >>> Logistic().fit_transform([-2, 0, 2]).round(3).ravel().tolist()
    [0.119, 0.5, 0.881]
    """

    standardise: bool | None = None

    def _fit_column(self, table: Table, name: str) -> Affine:
        values = robust.known(table.values(name))
        wanted = (np.abs(values) > REACH).any() if self.standardise is None else self.standardise
        if not wanted or not len(values):
            return UNCHANGED
        return moments(values) if np.ptp(values) else Affine(float(values[0]), 1.0)

    def _map(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        return special.expit((values - state.center) / state.scale)

    def _unmap(self, values: np.ndarray, state: Affine, name: str) -> np.ndarray:
        rule = "Only values between 0 and 1 come from the sigmoid"
        refuse_outside((values <= 0) | (values >= 1), values, name, rule, "Clip them to just inside first.")
        return special.logit(values) * state.scale + state.center

    def _notes(self, table: Table) -> list[str]:
        moved = [name for name, state in self.states_.items() if state.as_dict() != UNCHANGED.as_dict()]
        if self.standardise is not None or not moved:
            return []
        return [
            msg(
                "The plain sigmoid would flatten {names}, so the values were standardised first.",
                names=text.listing(moved),
            )
        ]
