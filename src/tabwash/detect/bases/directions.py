"""Directions laid out on a line, so that methods made for plain numbers see 359 and 1 as neighbours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.numerics import angles, robust

# Sectors of the circle, of which the emptiest is cut.
SECTORS = 24
# The mean resultant length from which the difference between two directions shows that they turn together.
TOGETHER = 0.7


class Direction(Record):
    """A column's angles within half a turn of `middle` or, where it is known, of their row's `leader` plus `offset`."""

    name: str
    turn: float
    # Whether the column is written from minus half a turn.
    signed: bool
    middle: float
    leader: str | None = None
    offset: float = 0.0

    def near(self, values: np.ndarray, middles: np.ndarray | float) -> np.ndarray:
        """A value that is no angle, such as 999, stays as far out as it is."""
        return np.where(
            np.abs(values) > self.turn, values, values - self.turn * np.round((values - middles) / self.turn)
        )

    def wrapped(self, values: np.ndarray) -> np.ndarray:
        return angles.wrapped(values, self.turn, self.signed)


def fit_directions(table: Table, names: Sequence[str]) -> tuple[Direction, ...]:
    found: list[Direction] = []
    for name in (name for name in names if table.quantity(name).turn):
        turn, values = table.quantity(name).turn, table.values(name)
        counts = np.histogram(robust.known(values) % turn, SECTORS, (0, turn))[0]
        cut = (np.argmin(sum(np.roll(counts, by) for by in (-2, -1, 0, 0, 1, 2))) + 0.5) * turn / SECTORS
        signed = bool((values < 0).mean() > 0.05)
        direction = Direction(name, turn, signed, float(angles.wrapped(np.array(cut + turn / 2), turn, signed)))
        for other in (other for other in found if other.turn == turn and not other.leader):
            apart = np.exp(2j * np.pi / turn * robust.known(robust.bounded(values) - table.values(other.name)))
            if len(apart) and abs(apart.mean()) > TOGETHER:
                offset = float(np.angle(apart.mean())) * turn / (2 * np.pi)
                direction = replace(direction, middle=other.middle + offset, leader=other.name, offset=offset)
                break
        found.append(direction)
    return tuple(found)


def unrolled(table: Table, directions: Sequence[Direction]) -> Table:
    lines: dict[str, np.ndarray] = {}
    for one in directions:
        middles = np.nan_to_num(lines[one.leader] + one.offset, nan=one.middle) if one.leader else one.middle
        lines[one.name] = one.near(table.values(one.name), middles)
    return with_values(table, lines)


def with_values(table: Table, columns: dict[str, np.ndarray]) -> Table:
    if not columns:
        return table
    series = (pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
    return replace(table, frame=table.frame.with_columns(series))
