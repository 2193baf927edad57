"""Saturation: readings pile up at one extreme value, which the series runs into instead of turning before it."""

import numpy as np

from tabwash.core.clock import stretches
from tabwash.core.quantity import Quantity

# Readings in a row at the limit, and how many times as often it is read as each of the next values inward.
SHORTEST, PILE_UP = 3, 5
# Values inward of the limit that show how often one is read. A series with few is a setting, not a measurement.
NEIGHBOURS, LEAST_VALUES = 5, 20
# A series slows down before its limit if the value next to it is this many times as common as those further in.
SLOWING = 1.5
# Nothing, and the whole as a share or a percentage.
NATURAL = (0, 1, 100)


def clipped_runs(values: np.ndarray, limit: float, quantity: Quantity) -> list[tuple[int, int]]:
    """The runs of one series at its highest or lowest value, if that is the instrument's limit."""
    if limit in (*NATURAL, quantity.low, quantity.high):
        return []
    starts, stops = stretches(values == limit)
    long = stops - starts >= SHORTEST
    # A single run may be a freeze, unless it is at a round number.
    if long.sum() < (1 if float(f"{limit:.2g}") == limit else SHORTEST):
        return []
    distances, counts = np.unique(np.abs(values - limit), return_counts=True)
    # A floor close to zero is where the quantity ends: a detection limit, ice water, a standby load.
    if len(counts) < LEAST_VALUES or abs(limit) < distances[-1] / LEAST_VALUES:
        return []
    beside = np.concatenate([starts[long] - 1, stops[long]])
    approach = np.abs(values[beside[(beside >= 0) & (beside < len(values))]] - limit)
    # The top of a smooth hill is flat too, but is reached by the smallest step and ever more slowly, so that the
    # values next to it are the commoner. A logger's code is leapt to.
    slows = counts[1] > SLOWING * counts[2 : NEIGHBOURS + 2].mean()
    is_sudden = distances[1] < np.median(approach) or (not slows and counts[0] > 2 * PILE_UP * counts[1])
    runs_into = is_sudden and distances[1] < distances[-1] / LEAST_VALUES
    if not runs_into or counts[0] < PILE_UP * counts[1 : NEIGHBOURS + 1].mean():
        return []
    return list(zip(starts[long].tolist(), stops[long].tolist(), strict=True))
