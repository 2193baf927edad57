"""Changes of unit: a conversion that brings readings back to where their series is."""

from typing import NamedTuple

import numpy as np

from tabwash.core import text
from tabwash.core.clock import DAY, stretches
from tabwash.core.messages import msg

# What a thermometer in the open or in a room reads, in degrees Celsius.
COLDEST, HOTTEST = -50, 60
# Once converted, the ordinary steps must be within these factors of the usual ones. A calm day has very small steps.
GROSS_STEPS, FINE_STEPS = (1 / 64, 8), (0.75, 1.33)


class Conversion(NamedTuple):
    """A reading in the wrong unit is `factor` times the right one, plus `offset`."""

    factor: float
    offset: float = 0.0

    def undone(self, values: np.ndarray) -> np.ndarray:
        return (values - self.offset) / self.factor

    @property
    def said(self) -> str:
        if self.offset:
            return TEMPERATURES[self]
        if self.factor > 1:
            return msg("in a unit that makes it {factor} times too large", factor=text.about(self.factor))
        return msg("in a unit that makes it {factor} times too small", factor=text.about(1 / self.factor))


TEMPERATURES = {
    Conversion(1.8, 32): msg("in °F instead of °C"),
    Conversion(1, 273.15): msg("in kelvin instead of °C"),
    Conversion(1 / 1.8, -32 / 1.8): msg("in °C instead of °F"),
    Conversion(1, -273.15): msg("in °C instead of kelvin"),
}
# These are far enough apart to be told by the level alone.
GROSS = [*TEMPERATURES, *(Conversion(10.0**power) for power in (1, 2, 3, 6, -1, -2, -3, -6))]
# Knots and km/h in m/s, kilometres in a mile, pounds in a kilogram, feet in a metre, inches, psi, and minutes.
_FACTORS = (1.943844, 3.6, 1.609344, 2.204623, 3.28084, 2.54, 25.4, 6.894757, 14.50377, 33.86389, 60)
FINE = [Conversion(factor**power) for factor in _FACTORS for power in (1, -1)]


def best_conversion(
    choices: list[Conversion], levels: np.ndarray, wanted: np.ndarray, liveliness: float
) -> tuple[Conversion | None, float]:
    """The conversion that takes some `levels` of the readings nearest to those `wanted`, and by how much it misses.

    `liveliness` is how many times as far as usual the readings move from one to the next.
    """
    best, least = None, np.inf
    for one in choices:
        undone = one.undone(levels)
        celsius = undone if one.offset > 0 else levels
        # A reactor may be at any temperature, so there the steps must bear the conversion out.
        is_everyday = not one.offset or COLDEST <= celsius.min() <= celsius.max() <= HOTTEST
        miss = float(np.abs(undone - wanted).max())
        smallest, largest = GROSS_STEPS if one in GROSS and is_everyday else FINE_STEPS
        if miss < least and smallest <= liveliness / one.factor <= largest:
            best, least = one, miss
    return best, least


def scales_the_steps(unit: Conversion, liveliness: float) -> bool:
    """Whether the steps have changed more by the unit's factor than not at all, as they would under an offset."""
    return bool(np.log(unit.factor) * np.log(liveliness / unit.factor**0.5) >= 0)


def is_convincing(unit: Conversion, miss: float, levels: np.ndarray, wanted: np.ndarray, tolerance: float) -> bool:
    """With many conversions to choose from, one must mend nearly all of a jump, or chance would find it.

    Near zero, any factor would.
    """
    room = np.minimum(np.abs(levels - wanted), np.inf if unit.offset else np.abs(wanted)).min()
    return bool(miss <= min(tolerance, room / (4 if unit in GROSS else 30)) and room > tolerance)


def rescaled_peaks(peaks: np.ndarray) -> list[tuple[int, int, Conversion]]:
    """The runs of days whose peaks are about a thousand or a million times those of most days, or so much smaller."""
    powers = np.log10(np.where(peaks > 0, peaks, np.nan))
    if np.isnan(powers).all():
        return []
    powers -= np.nanquantile(powers, 0.5, method="lower")
    # A stream that dries up and floods has days of every size between.
    is_between = np.pad(np.abs(powers - 3 * np.round(powers / 3)) >= 1, 1)
    return [
        (first, last, Conversion(10.0**power))
        for power in (3, 6, -3, -6)
        for first, last in zip(*stretches(np.abs(powers - power) < 1), strict=True)
        if last - first > 1 and not is_between[[first, last + 1]].any()
    ]


def rescaled_readings(
    values: np.ndarray, times: np.ndarray, start: int, stop: int, unit: Conversion
) -> tuple[int, int]:
    """The edges of a run of rescaled days, each moved to a jump by the unit's factor if there is one within a day."""
    ratios = np.diff(np.log10(np.where(values != 0, np.abs(values), np.nan)), prepend=np.nan)

    def moved(edge: int, power: float) -> int:
        is_near = np.abs(times - times[min(edge, len(times) - 1)]) < DAY
        misses = np.nan_to_num(np.where(is_near, np.abs(ratios - power), 1), nan=1)
        return int(misses.argmin()) if misses.min() < 1 else edge

    return moved(start, np.log10(unit.factor)), moved(stop, -np.log10(unit.factor))
