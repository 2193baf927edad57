"""What a recipe knows of a table beyond its cells, and hands to a step along with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core.quantity import Quantity

# By column, ascending row positions.
Cells = Mapping[str, np.ndarray]


class Flag(IntEnum):
    """A value's quality, from best to worst."""

    good = 0
    filled = 1
    suspect = 2
    bad = 3
    missing = 4


def flag_names(flags: np.ndarray) -> pl.Series:
    return pl.Series([flag.name for flag in Flag]).gather(flags.astype(np.int8))


@dataclass(frozen=True, eq=False)
class Marks:
    """All empty for a step that runs by itself."""

    # As the profile decided. A step that is handed none asks the profile when it is fitted.
    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    # Cells that are known to be wrong (errors, faults, confirmed findings), whether or not they still hold the value.
    bad: Cells = field(default_factory=dict)
    # Cells in doubt, and those of events, which may well be right.
    suspect: Cells = field(default_factory=dict)
    events: Cells = field(default_factory=dict)
    # Cells whose value a step has written.
    filled: Cells = field(default_factory=dict)
    # Gaps that say something, by a message on why: they held text, or were blanked as outliers.
    meaningful: Mapping[str, Cells] = field(default_factory=dict)
    # Blanks that are no gaps, by a message on why, such as the rest of a merged cell. No policy fills them.
    unfillable: Mapping[str, Cells] = field(default_factory=dict)

    def unsound(self, name: str) -> np.ndarray:
        """The rows whose value in this column nothing may lean on."""
        none = np.empty(0, np.intp)
        return np.union1d(self.bad.get(name, none), self.suspect.get(name, none))

    def flags(self, column: pl.Series) -> np.ndarray:
        """A `Flag` for each cell. A wrong value that was replaced is filled, and one that was blanked is missing."""
        flags = np.zeros(len(column), dtype=np.int8)
        marked = (
            (self.events, Flag.suspect),
            (self.suspect, Flag.suspect),
            (self.bad, Flag.bad),
            (self.filled, Flag.filled),
        )
        for cells, flag in marked:
            flags[cells.get(column.name, [])] = flag
        flags[column.is_null().to_numpy()] = Flag.missing
        return flags


class MarkedFrame(NamedTuple):
    frame: pl.DataFrame
    marks: Marks
