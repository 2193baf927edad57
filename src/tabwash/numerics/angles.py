"""Directions as numbers that can be averaged. A `turn` of 0 marks a column that is no direction."""

from collections.abc import Callable

import numpy as np


def unwrapped(values: np.ndarray, turn: float) -> np.ndarray:
    """350, 10, 30 as 350, 370, 390, across gaps too."""
    if not turn:
        return values
    known, result = ~np.isnan(values), values.copy()
    result[known] = np.unwrap(values[known], period=turn)
    return result


def wrapped(values: np.ndarray, turn: float, signed: bool = False) -> np.ndarray:
    """Angles from 0 up to a full turn or, if `signed`, within half a turn of 0. North is 0, not 359.9999999."""
    low = -turn / 2 if signed else 0.0
    return np.round((np.round(values, 9) - low) % turn + low, 9) + 0.0 if turn else values


def to_vector(values: np.ndarray, turn: float) -> tuple[np.ndarray, np.ndarray]:
    """The cosines and the sines."""
    radians = values * (2 * np.pi / turn)
    return np.cos(radians), np.sin(radians)


def from_vector(cosines: np.ndarray, sines: np.ndarray, turn: float) -> np.ndarray:
    return np.arctan2(sines, cosines) * (turn / (2 * np.pi))


def on_circle(average: Callable[[np.ndarray], np.ndarray], values: np.ndarray, turn: float) -> np.ndarray:
    """Any kind of average, taken of the directions' unit vectors."""
    if not turn:
        return average(values)
    cosines, sines = to_vector(values, turn)
    return wrapped(from_vector(average(cosines), average(sines), turn), turn, bool((values < 0).any()))


def about_mean(values: np.ndarray, turn: float) -> np.ndarray:
    """Directions within half a turn of their mean, so that a wind near north does not seem to leap."""
    if not turn:
        return values
    low = np.angle(np.nansum(np.exp(2j * np.pi * values / turn))) * turn / (2 * np.pi) - turn / 2
    return (values - low) % turn + low
