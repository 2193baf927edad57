"""A series' values at other times than its own, never past its ends or across a long gap."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Brackets:
    """For each wanted time, the readings on either side of it."""

    before: np.ndarray
    after: np.ndarray
    # How far along from `before` to `after`, from 0 to 1. NaN outside the series and in a long gap.
    along: np.ndarray

    def linear(self, values: np.ndarray) -> np.ndarray:
        return values[self.before] + self.along * (values[self.after] - values[self.before])

    def source(self, direction: str) -> np.ndarray:
        """The reading to copy when carrying forward, backward or from the nearest; -1 for none."""
        later = {"forward": self.along >= 1, "backward": self.along > 0, "nearest": self.along >= 0.5}[direction]
        return np.where(np.isnan(self.along), -1, np.where(later, self.after, self.before))


def median_step(times: np.ndarray) -> float:
    """The median distance between distinct rising times; 0 if there is only one."""
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def bracket(times: np.ndarray, wanted: np.ndarray, max_gap: float) -> Brackets:
    """Place the wanted times among rising `times` (one at least), whose gaps may be `max_gap` median steps long."""
    before = np.maximum(np.searchsorted(times, wanted, side="right") - 1, 0)
    after = np.where(times[before] == wanted, before, np.minimum(before + 1, len(times) - 1))
    gap = times[after] - times[before]
    inside = (wanted >= times[0]) & (wanted <= times[-1]) & (gap / (median_step(times) or 1.0) <= max_gap)
    return Brackets(before, after, np.where(inside, (wanted - times[before]) / np.where(gap > 0, gap, 1), np.nan))


def places_in(rows: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each wanted row's position among the ascending rows, and whether it is among them at all."""
    places = np.minimum(np.searchsorted(rows, wanted), len(rows) - 1)
    return places, rows[places] == wanted if len(rows) else np.zeros(len(wanted), dtype=bool)
