"""What a number column measures. `profile` decides it, once; steps read it from their table."""

from typing import Literal

from tabwash.core.records import Record

Sort = Literal["measurement", "direction"]


class Quantity(Record):
    sort: Sort = "measurement"
    # A full turn of a direction, 360 or 2 pi; 0 for any other column.
    turn: float = 0.0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantity) and self.as_dict() == other.as_dict()

    @property
    def pinned(self) -> str:
        """As the recipe pins it and `--kind` takes it."""
        return self.sort if self.turn in (0, 360) else "direction radians"


PLAIN = Quantity()
