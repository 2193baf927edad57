from typing import Annotated

import numpy as np

from tabwash.base import InvertibleMap
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.scale.domain import refuse_outside


class Log(InvertibleMap):
    """Take the logarithm, plain or relative to that of the column's largest value.

    Parameters:
        base: Such as 2 or 10. By default, the natural logarithm.
        offset: Added first. 1 admits zeros and keeps them at 0.
        relative: Give log(x) / log(max), in which the base cancels: the largest fitted value becomes 1.

    >>> Log(relative=True).fit_transform([1, 10, 100]).ravel().tolist()
    [0.0, 0.5, 1.0]
    """

    base: Annotated[float, Within(1, open=True)] | None = None
    offset: float = 0
    relative: bool = False

    def _fit_column(self, table: Table, name: str) -> float:
        logarithms = robust.known(self._map(table.values(name), 1.0, name))
        if not self.relative or not len(logarithms):
            return float(np.log(self.base)) if self.base else 1.0
        if logarithms.max() <= 0:
            raise InputError(
                f"log(x) / log(max) needs a largest value above 1, which column {name!r} lacks. "
                "Set offset=1, or relative=false."
            )
        return float(logarithms.max())

    def _map(self, values: np.ndarray, state: float, name: str) -> np.ndarray:
        rule = f"The logarithm needs values above {text.number(-self.offset)}"
        remedy = "Raise `offset` (1 admits zeros), or use scale.curve, whose Yeo-Johnson curve takes any number."
        refuse_outside(values <= -self.offset, values, name, rule, remedy)
        return (np.log1p(values) if self.offset == 1 else np.log(values + self.offset)) / state

    def _unmap(self, values: np.ndarray, state: float, name: str) -> np.ndarray:
        return np.expm1(values * state) if self.offset == 1 else np.exp(values * state) - self.offset

    def _reason(self, name: str) -> str:
        of = f"x + {text.number(self.offset)}" if self.offset else "x"
        if self.relative:
            return msg("the logarithm of {x}, relative to that of the largest value", x=of)
        return msg("the logarithm of {x}, to the base {base}", x=of, base=text.cell(self.base) or "e")

    def _describe(self, state: float) -> list[dict[str, float]]:
        return [{"base": float(np.exp(state)), "offset": self.offset}]
