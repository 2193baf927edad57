"""How a column becomes coordinates for a model, and how an estimate becomes a value that the column could hold.

Values are floats throughout, a label being its place among the levels, with NaN for a gap. `encode` gives the
coordinates that models read; the first `outputs` of them are what they estimate.
"""

import numpy as np
import polars as pl

from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import angles, robust

# Labels with an indicator of their own; the rest can be looked up, but are never guessed.
MOST_INDICATORS = 32


class NumberCoding(Record):
    centre: float
    scale: float
    median: float
    # The observed range, and the range that models are shown.
    low: float
    high: float
    floor: float
    ceiling: float
    places: int | None
    # The grid that all values lie on, counted from `low`; 0 if there is none.
    step: float
    few: list[float]
    # Where the logarithm is shown: what is added before it, and its centre and scale.
    log: list[float]

    measure = "MAE"
    typical_name = msg("median")
    outputs = 1

    def __post_init__(self) -> None:
        insist(self.scale > 0 and len(self.log) in (0, 3), "a column's scale")

    @property
    def width(self) -> int:
        return 2 if self.log else 1

    def read(self, table: Table, name: str) -> np.ndarray:
        values = table.values(name)
        # A copy of every column would double the time to read a table.
        largest = max(-np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0))
        return robust.bounded(values) if largest > robust.LARGEST else values

    def write(self, values: np.ndarray, table: Table, name: str) -> np.ndarray | pl.Series:
        return values

    def target(self, values: np.ndarray) -> np.ndarray:
        return (np.clip(values, self.floor, self.ceiling)[:, None] - self.centre) / self.scale

    def encode(self, values: np.ndarray) -> np.ndarray:
        if not self.log:
            return self.target(values)
        shift, centre, scale = self.log
        logarithm = np.log(np.clip(values, 0, self.ceiling) + shift)
        return np.column_stack([self.target(values), (logarithm - centre) / scale])

    def estimate(self, coordinates: np.ndarray, lean: float) -> np.ndarray:
        """The outputs that expected coordinates stand for: the plain guess, leaning toward the logarithmic one."""
        if not self.log:
            return coordinates
        shift, centre, scale = self.log
        logarithm = np.minimum(coordinates[:, 1] * scale + centre, np.log(self.ceiling + shift))
        return (1 - lean) * coordinates[:, :1] + lean * self.target(np.exp(logarithm) - shift)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        values = np.clip(outputs[:, 0] * self.scale + self.centre, self.low, self.high)
        if self.few:
            few = np.array(self.few)
            return few[np.searchsorted((few[1:] + few[:-1]) / 2, values)]
        if self.step:
            values = self.low + np.round((values - self.low) / self.step) * self.step
        return np.clip(robust.to_decimals(values, self.places), self.low, self.high)

    def miss(self, guess: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return np.abs(guess - truth)

    def decode_between(self, outputs: np.ndarray, left: np.ndarray, right: np.ndarray, line: np.ndarray) -> np.ndarray:
        """`decode` between two readings. A series may have left the fitted range, as a meter does."""
        low, high = np.fmin(left, right), np.fmax(left, right)
        free = np.clip(outputs[:, 0] * self.scale + self.centre, np.fmin(low, self.low), np.fmax(high, self.high))
        # Where both readings lie beyond what models are shown, only the straight line knows the way.
        beyond = (low > self.ceiling) | (high < self.floor)
        free = robust.to_decimals(np.where(beyond, line, free), self.places)
        return np.where(beyond | (low < self.low) | (high > self.high), free, self.decode(outputs))


class AngleCoding(Record):
    """A direction, as a point on the circle: between 350 and 10 degrees lies 0."""

    turn: float
    median: float
    low: float
    high: float
    places: int | None
    # The grid that all values lie on, such as tens of degrees; 0 if there is none.
    step: float = 0.0

    measure = "MAE"
    typical_name = msg("mean direction")
    outputs = width = 2

    def __post_init__(self) -> None:
        insist(self.turn > 0, "a full turn")

    def read(self, table: Table, name: str) -> np.ndarray:
        return table.values(name)

    def write(self, values: np.ndarray, table: Table, name: str) -> np.ndarray | pl.Series:
        return values

    def encode(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack(angles.to_vector(values, self.turn))

    target = encode

    def estimate(self, coordinates: np.ndarray, lean: float) -> np.ndarray:
        return coordinates

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        values = angles.from_vector(outputs[:, 0], outputs[:, 1], self.turn)
        if self.step:
            values = self.low + np.round((values % self.turn - self.low) / self.step) * self.step
        values = robust.to_decimals(angles.wrapped(values, self.turn, signed=self.low < 0), self.places)
        # A direction that was never seen goes to the end of the range that is nearer on the circle.
        end = np.where(self.miss(values, self.low) <= self.miss(values, self.high), self.low, self.high)
        return np.where((values < self.low) | (values > self.high), end, values)

    def miss(self, guess: np.ndarray, truth: np.ndarray | float) -> np.ndarray:
        return np.abs((guess - truth + self.turn / 2) % self.turn - self.turn / 2)


class LabelCoding(Record):
    """Labels that are not among the levels are numbered after them, within the table at hand."""

    # Commonest first. Empty for a column whose labels may not be stored, which then only groups the rows.
    levels: list[str]
    # So many of them have an indicator.
    width: int

    measure = "share wrong"
    typical_name = msg("mode")
    median = 0.0

    def __post_init__(self) -> None:
        insist(0 < self.width <= min(len(self.levels) or 1, MOST_INDICATORS), "a column's labels")

    @property
    def outputs(self) -> int:
        return self.width

    def read(self, table: Table, name: str) -> np.ndarray:
        codes = table.codes(name, self.levels)
        if (unlisted := codes == len(self.levels)).any():
            codes[unlisted] = table.codes(name, self._labels(table, name))[unlisted]
        return np.where(codes < 0, np.nan, codes)

    def write(self, values: np.ndarray, table: Table, name: str) -> np.ndarray | pl.Series:
        labels = self._labels(table, name) if (values >= len(self.levels)).any() else self.levels
        return pl.Series(labels, dtype=pl.String).gather(pl.Series(values, nan_to_null=True).cast(pl.UInt32))

    def _labels(self, table: Table, name: str) -> list[str]:
        others = table.labels(name).drop_nulls().unique(maintain_order=True)
        return [*self.levels, *others.filter(~others.is_in(self.levels))]

    def encode(self, values: np.ndarray) -> np.ndarray:
        indicators = (values[:, None] == np.arange(self.width)) & bool(self.levels)
        return np.where(np.isnan(values)[:, None], np.nan, indicators)

    target = encode

    def estimate(self, coordinates: np.ndarray, lean: float) -> np.ndarray:
        return coordinates

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(axis=1).astype(float)

    def miss(self, guess: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (guess != truth).astype(float)


Coding = NumberCoding | AngleCoding | LabelCoding
