"""Local seasonal adjustment: what the nearby cycles show at a reading's phase."""

import numpy as np

from tabwash.core.clock import DAY, HOUR
from tabwash.core.sampling import stride, thinned
from tabwash.numerics import robust, seasons
from tabwash.numerics.track import Track

# The cycles before and after a reading that show what is usual at its phase.
CYCLES = np.array([-3, -2, -1, 1, 2, 3])
# A season is removed only if that leaves under this share of the roughness, since removing it adds noise too.
SEASON_GAIN = 0.7
# How early or late a daily habit may come: in seconds, and in readings.
LATENESS, MOST_LATE = 2 * HOUR, 12
# Readings whose other cycles are looked up at once, which bounds the memory.
BATCH_READINGS = 16_384


def at_same_phase(track: Track, values: np.ndarray, at: np.ndarray, period: float) -> np.ndarray:
    """The median of the values in nearby cycles; 0 where fewer than two are known."""
    others = track.lagged(values, at, CYCLES * period)
    count = (~np.isnan(others)).sum(axis=1)
    usual, two = np.where(count > 2, robust.medians(others), 0.0), others[count == 2]
    # Either of two may be a spike, so the one nearer to zero counts.
    usual[count == 2] = np.clip(0, np.nanmin(two, axis=1), np.nanmax(two, axis=1))
    return usual


def near_same_phase(track: Track, bumps: np.ndarray, at: np.ndarray, side: np.ndarray) -> np.ndarray:
    """How high a peak half of the nearby days have at about the same time, as when a gate opens each morning."""
    reach = min(int(LATENESS // track.pace), MOST_LATE)
    then = track.lagged(None, at, CYCLES * DAY)
    places = np.nan_to_num(then, nan=-np.inf)[..., None] + np.arange(-reach, reach + 1)
    around = track.gather(bumps, at, places.clip(-1).astype(np.intp).reshape(len(at), -1))
    peaks = side[:, None, None] * around.reshape(places.shape)
    return np.sort(np.nan_to_num(peaks).max(axis=2))[:, len(CYCLES) // 2]


def roughest_season(track: Track) -> float:
    """The season of the calendar whose pattern makes up most of the track's roughness, or 0."""
    bumps = track.bumps()
    at = np.flatnonzero(~np.isnan(bumps))
    at = thinned(at, 1500)
    best, least = 0.0, SEASON_GAIN
    for period in seasons.calendar_seasons(track.pace, track.span) if len(at) else ():
        cap = np.quantile(np.abs(bumps[at]), 0.9)
        left = np.abs(bumps[at] - at_same_phase(track, bumps, at, period))
        share = np.minimum(left, cap).sum() / np.minimum(np.abs(bumps[at]), cap).sum() if cap else 1.0
        if share < least:
            best, least = period, 0.9 * share
    return best


def season(track: Track, period: float) -> np.ndarray:
    """Each reading's usual distance from the level around it, as the nearby cycles show it."""
    at, size = np.arange(len(track.values)), max(3, round(period / (track.pace or period)))
    start, stop = track.edges[track.owner], track.edges[track.owner + 1]
    first = np.maximum(np.minimum(at - size // 2, stop - size), start)
    last = np.minimum(first + size, stop)
    # Gross errors are kept out of the level: they would spoil the running sum for good.
    low, high = np.quantile(track.values[:: stride(len(at), 5000)], [0.01, 0.99])
    sums = np.append(0, np.cumsum(np.clip(track.values - low, low - high, 2 * (high - low))))
    departures = track.values - low - (sums[last] - sums[first]) / (last - first)
    batches = np.array_split(at, 1 + len(at) // BATCH_READINGS)
    return np.concatenate([at_same_phase(track, departures, batch, period) for batch in batches])
