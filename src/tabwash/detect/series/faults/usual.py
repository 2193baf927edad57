"""One series' share of a baseline."""

from typing import Any, NamedTuple

# A sensor's range is taken to reach this many daily swings past what it has read, but at most as far again.
SWINGS = 4


class Usual(NamedTuple):
    """Floats for one series, or arrays for all. The order is stored."""

    # From one reading to the next: a small move, a large ordinary one, and the lasting jump that is a habit.
    move: Any
    step: Any
    habit: Any
    # The range of a day, and the change of level from one day to the next that nine days in ten keep within.
    swing: Any
    drift: Any
    # The range of the sound readings.
    low: Any
    high: Any
    # The level of the last readings without the daily shape, and the times of the first and the last.
    level: Any
    first: Any
    last: Any

    @property
    def width(self) -> float:
        return float(max(self.high - self.low, self.swing))

    @property
    def margin(self) -> float:
        return float(min(self.width, SWINGS * self.swing))

    def beyond(self, values: Any) -> Any:
        """How far outside the range, or 0."""
        return (values - self.high).clip(0) + (self.low - values).clip(0)
