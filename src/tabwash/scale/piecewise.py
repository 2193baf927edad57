from collections.abc import Sequence
from typing import Literal

import numpy as np

from tabwash.base import InvertibleMap
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.parameters import Count
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.scale.domain import refuse_outside


class BrokenLine(Record):
    x: np.ndarray
    y: np.ndarray

    def __post_init__(self) -> None:
        insist(self.x.ndim == 1 and self.x.shape == self.y.shape and len(self.x) > 1, "a broken line's corners")


class Piecewise(InvertibleMap):
    """Map each column along a broken line, through given points or through its own quantiles.

    Parameters:
        points: The corners as [x, y], with x rising. By default the column's quantiles, which go to 0 ... 1.
        pieces: The number of straight pieces, where `points` is not given.
        outside: What becomes of a value beyond the end points: extend the end pieces, clip, or raise an error.
            auto is an error for given points, which state a domain, and extends a line through the quantiles.

    >>> Piecewise([[0, 0], [10, 1], [110, 2]]).fit_transform([5, 60]).ravel().tolist()
    [0.5, 1.5]
    """

    points: Sequence[tuple[float, float]] | None = None
    pieces: Count = 4
    outside: Literal["auto", "extend", "clip", "error"] = "auto"

    def _fit_column(self, table: Table, name: str) -> BrokenLine:
        if self.points is not None:
            x, y = np.array(self.points, dtype=float).reshape(-1, 2).T
            if len(x) < 2 or not (np.diff(x) > 0).all() or not np.isfinite([x, y]).all():
                raise InputError("Piecewise: points must be two or more [x, y], with x rising, as in [[0, 0], [5, 1]].")
            return BrokenLine(x, y)
        values = robust.known(table.values(name))
        if not len(values) or values.min() == values.max():
            return BrokenLine(robust.centre(values) + np.array([0, abs(robust.centre(values)) or 1]), np.arange(2.0))
        shares = np.linspace(0, 1, min(self.pieces, len(values)) + 1)
        x, corner = np.unique(np.quantile(values, shares), return_inverse=True)
        # Tied quantiles meet in their middle, so that the line keeps rising.
        y = np.bincount(corner, shares) / np.bincount(corner)
        return BrokenLine(x, (y - y[0]) / (y[-1] - y[0]))

    def _map(self, values: np.ndarray, state: BrokenLine, name: str) -> np.ndarray:
        x, y = state.x, state.y
        if self.outside == "error" or (self.outside == "auto" and self.points is not None):
            rule = f"The broken line runs from {text.number(x[0])} to {text.number(x[-1])}"
            remedy = "Add a point, or set outside=extend or outside=clip."
            refuse_outside((values < x[0]) | (values > x[-1]), values, name, rule, remedy)
        if self.outside == "clip":
            return np.interp(values, x, y)
        piece = np.clip(np.searchsorted(x, values) - 1, 0, len(x) - 2)
        return y[piece] + (values - x[piece]) / np.diff(x)[piece] * np.diff(y)[piece]

    def _unmap(self, values: np.ndarray, state: BrokenLine, name: str) -> np.ndarray:
        order = slice(None, None, 1 if state.y[-1] > state.y[0] else -1)
        if not (np.diff(state.y[order]) > 0).all():
            raise InputError(f"The line for column {name!r} has no inverse: its y must only rise, or only fall.")
        return self._map(values, BrokenLine(state.y[order], state.x[order]), name)

    def _describe(self, state: BrokenLine) -> list[dict[str, float]]:
        return [{"x": x, "y": y} for x, y in zip(state.x.tolist(), state.y.tolist(), strict=True)]
