"""The jump in a series across a pause, by regression discontinuity: one local polynomial and a step."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tabwash.core.sampling import thinned
from tabwash.numerics import robust

# The degree and the readings on either side. The design that errs least on the series itself is used.
DESIGNS = ((0, 3), (0, 24), (1, 4), (1, 12), (2, 8), (3, 16), (3, 32))
# The places without a visit at which a design's error is measured.
PLACEBOS = 300
# A reading this many standard deviations off the local curve is a spike, or was taken during the work.
STRAY = 5.0
# The readings on either side over which a jump must last.
LASTING = 200


class Jump(NamedTuple):
    # The level at the middle of the pause, had the readings before it gone on.
    before: float
    size: float
    # The standard deviation of the sizes that are found where nothing happened.
    error: float


UNKNOWN = Jump(np.nan, np.nan, np.inf)


def jumps_at(times: np.ndarray, values: np.ndarray, starts: np.ndarray) -> list[Jump]:
    """At each visit, in known readings. Of visits with no reading between them, the first takes the jump."""
    stretch, places = np.searchsorted(starts, times), np.searchsorted(times, starts)
    grain, spread = robust.resolution(values), robust.spread(values)
    return [
        _jump_at(times, values, stretch, at, grain, spread) if at > before else UNKNOWN
        for before, at in pairwise([-1, *places])
    ]


def _jump_at(times: np.ndarray, values: np.ndarray, stretch: np.ndarray, at: int, grain: float, spread: float) -> Jump:
    """Between the readings `at - 1` and `at`. `stretch` numbers the stretches between visits, in order."""
    if not 0 < at < len(times):
        return UNKNOWN
    step = np.median(np.diff(times[max(at - 50, 0) : at + 50])) or 1.0
    skipped = max(round((times[at] - times[at - 1]) / step) - 1, 0)
    room = min(at - np.searchsorted(stretch, stretch[at - 1]), np.searchsorted(stretch, stretch[at], "right") - at)
    best, least = UNKNOWN, np.inf
    for degree, side in (design for design in DESIGNS if design[1] <= room):
        offsets = np.r_[-side:0, skipped : skipped + side]
        centres = np.arange(side, len(times) - skipped - side + 1)
        centres = centres[stretch[centres - side] == stretch[centres + skipped + side - 1]]
        if len(centres) < side:
            continue
        trials = values[thinned(centres, PLACEBOS, odd=True)[:, None] + offsets]
        design = _design(offsets - (skipped - 1) / 2, degree)
        fits = trials @ np.linalg.pinv(design).T
        error = max(float(np.quantile(np.abs(fits[:, -1]), 0.9)) / robust.NORMAL_90, grain / 2)
        if error < least:
            noise = max(float(np.quantile((trials - fits @ design.T).std(axis=1), 0.9)), error / STRAY)
            near = slice(at - side, at + side)
            own = _design((times[near] - (times[at - 1] + times[at]) / 2) / step, degree)
            before, size, misfit = _without_strays(own, values[near], noise)
            # In a storm the series is rougher than at most placebos, and a jump is known less well.
            best, least = Jump(before, size, error * max(misfit / noise, 1)), error
    # A probe that lay on the bank for longer than the log says jumps too, but comes back.
    side = min(room, LASTING)
    lasting = np.median(values[at : at + side]) - np.median(values[at - side : at])
    return best if abs(best.size - lasting) <= max(abs(best.size) / 2, 3 * spread) else UNKNOWN


def widened(
    times: np.ndarray, values: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The visits, with the readings next to them that show the probe still out of place. Logs are written roughly."""
    firsts, stops = np.searchsorted(times, starts), np.searchsorted(times, ends, "right")
    starts, ends = starts.copy(), ends.copy()
    for at, (low, high) in enumerate(zip(np.append(0, stops[:-1]), np.append(firsts[1:], len(times)), strict=True)):
        if early := _out_of_place(values[low : firsts[at]][::-1][:LASTING]):
            starts[at] = times[firsts[at] - early]
        if late := _out_of_place(values[stops[at] : high][:LASTING]):
            ends[at] = times[stops[at] + late - 1]
    return starts, ends


def _out_of_place(values: np.ndarray) -> int:
    """How many of the first readings are far from the rest, if they return in one leap, as no storm does."""
    if not len(values):
        return 0
    distances = np.abs(values - np.median(values))
    count = int(np.argmin(distances > 2 * STRAY * robust.spread(values)))
    return count if count and distances[count] < distances[:count].min() / 2 else 0


def _design(steps: np.ndarray, degree: int) -> np.ndarray:
    powers = np.vander(steps / np.abs(steps).max(), degree + 1, increasing=True)
    return np.column_stack([powers, np.arange(len(steps)) >= len(steps) // 2])


def _without_strays(design: np.ndarray, values: np.ndarray, noise: float) -> tuple[float, float, float]:
    """The constant, the step and the residuals' RMS, after dropping the worst studentised residuals as strays."""
    for _ in range(len(values) // 6 + 1):
        inverse = np.linalg.pinv(design)
        fit = inverse @ values
        leverage = np.einsum("ij,ji->i", design, inverse)
        misfit = np.abs(values - design @ fit) / np.sqrt(np.maximum(1 - leverage, 1e-9))
        if misfit.max() <= STRAY * noise:
            break
        design, values = (np.delete(part, misfit.argmax(), axis=0) for part in (design, values))
    return float(fit[0]), float(fit[-1]), float(np.std(values - design @ fit))
