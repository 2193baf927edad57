"""Axes: from values to pixels, and round numbers or times for the ticks."""

import math
from dataclasses import dataclass

import numpy as np

from tabwash.core import text
from tabwash.core.clock import DAY, YEAR
from tabwash.core.sampling import thinned

# The bulk of the values keeps at least this share of an axis; wilder ones are drawn at its edge.
BULK_SHARE = 0.25
_TIME_STEPS = [
    *((step / 1000, step, "ms") for step in (1, 10, 100, 500)),
    *((step, step, "s") for step in (1, 2, 5, 15, 30)),
    *((step * 60, step, "m") for step in (1, 2, 5, 15, 30, 60, 180, 360, 720)),
    *((step * DAY, step, "D") for step in (1, 2, 7, 14)),
    *((step * 30.4 * DAY, step, "M") for step in (1, 2, 3, 6)),
    *((step * YEAR, step, "Y") for step in (1, 2, 5, 10, 20, 50, 100, 500, 10_000)),
]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    # The pixels of `low` and `high`.
    start: float
    stop: float
    # Whether the values are seconds since 1970.
    dated: bool = False

    @classmethod
    def over(cls, low: float, high: float, start: float, stop: float, dated: bool = False) -> "Axis":
        if not high - low > 1e-12 * abs(low):
            margin = 1.0 if dated else max(abs(low) * 0.1, 0.5)
            low, high = low - margin, high + margin
        return cls(low, high, start, stop, dated)

    def pixels(self, values: np.ndarray | float) -> np.ndarray:
        """Values beyond the ends are drawn at the ends."""
        share = (np.clip(values, self.low, self.high) / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return np.asarray(self.start + share * (self.stop - self.start))

    def ticks(self, most: int) -> list[tuple[float, str]]:
        if self.dated:
            return _time_ticks(self.low, self.high, most)
        rough = self.high / most - self.low / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        values = np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1, dtype=float) * step
        return [(value, short(value, step)) for value in values]


def finite(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    return values if known.all() else values[known]


def extent(values: np.ndarray) -> tuple[float, float]:
    """The span worth drawing: all finite values, unless a few would squash the rest flat."""
    values = finite(values)
    if not len(values):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    near, far = np.quantile(thinned(values, 20_000, odd=True), [0.01, 0.99], method="nearest")
    room = (far - near) * (1 / BULK_SHARE - 1)
    return (max(low, near - room), min(high, far + room)) if room else (low, high)


def short(value: float, step: float) -> str:
    """A tick's label: 0.25, 1500, 250k."""
    for size, suffix in ((1e15, ""), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if suffix and step >= size / 10 and abs(value) >= max(size, 1e4):
            return f"{value / size:.6g}{suffix}"
        if not suffix and abs(value) >= size:
            return f"{value:.3g}"
    return text.number(float(f"{value:.12g}"))


def _time_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    _, step, unit = next((entry for entry in _TIME_STEPS if (high - low) / entry[0] <= most), _TIME_STEPS[-1])
    kind = f"datetime64[{unit}]"
    first, last = (
        np.array([edge * 1000]).astype("datetime64[ms]").astype(kind).astype(np.int64)[0] for edge in (low, high)
    )
    moments = np.arange(first - first % step, last + 1, step).astype(kind)
    seconds = moments.astype("datetime64[ms]").astype(np.int64) / 1000
    ticks = []
    for at, moment in zip(seconds, moments, strict=True):
        date, _, clock = str(moment).partition("T")
        if low <= at <= high:
            ticks.append((float(at), date[5:] if clock == "00:00" else clock or date))
    return ticks
