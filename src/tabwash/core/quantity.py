"""What a number column measures. `profile` decides it, once; steps read it from their table."""

import math
from typing import Literal

from tabwash.core.records import Record, insist

Sort = Literal[
    # What an instrument reads at a moment: a temperature, a speed, a price. Averaged.
    "measurement",
    # An angle on a full circle.
    "direction",
    # A running total, which falls only where it resets or rolls over.
    "counter",
    # A stock: a tank's level, a balance. Never summed.
    "level",
    # What accrued since the row before: rain, sales. Summed; zeros and bursts are its nature.
    "amount",
    # A setting that holds until it is switched: a pump on or off, a setpoint. Never interpolated.
    "state",
    # A number that names something: a status, a weather type. No arithmetic applies.
    "code",
]
Reset = Literal["never", "daily", "monthly", "yearly", "irregularly"]
Statistic = Literal["max", "min", "first", "last"]


class Quantity(Record):
    sort: Sort = "measurement"
    # A full turn of a direction, 360 or 2 pi; 0 for any other column.
    turn: float = 0.0
    # When a counter starts again from zero, and the value at which its register rolls over (0 if it never did).
    resets: Reset = "never"
    rollover: float = 0.0
    # Whether it rests at zero every night, as sunshine and solar power do. A counter then stands still.
    nightly_zero: bool = False
    # What is physically possible, by the stated unit or an unmistakable name. Not the range that was seen.
    low: float = -math.inf
    high: float = math.inf
    # The smallest step that the column records; 0 if it uses a float's full precision.
    resolution: float = 0.0
    # As the header or the cells state it; empty if they do not.
    unit: str = ""
    # Where each row already sums up a stretch of time, as a gust or a closing price does.
    statistic: Statistic | None = None

    def __post_init__(self) -> None:
        insist((self.turn > 0) == (self.sort == "direction"), "a direction's full turn")
        insist(self.low <= self.high and self.resolution >= 0 and self.rollover >= 0, "a quantity's limits")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantity) and self.as_dict() == other.as_dict()

    @property
    def is_discrete(self) -> bool:
        """Whether a value between two of the column's means nothing."""
        return self.sort in ("state", "code")

    @property
    def is_comparable(self) -> bool:
        """Whether a row's value can be odd among the others. Tomorrow a counter is beyond all that it showed today."""
        return self.sort not in ("code", "counter")

    @property
    def is_continuous(self) -> bool:
        """Whether a reading resembles its neighbours in time, so that a spike or a freeze is a sign of a fault."""
        return self.sort in ("measurement", "direction", "level")


PLAIN = Quantity()
