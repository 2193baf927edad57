"""A clock that was put forward or back: a changepoint in the phase of the daily cycle, by complex demodulation."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabwash.core.clock import DAY, HOUR
from tabwash.core.sampling import stride
from tabwash.detect.series.faults.baseline import Windows
from tabwash.numerics import robust
from tabwash.numerics.track import Track

# Days on each side whose median phase is compared.
DAYS = 5
# In hours: how far the days may stray from their side's median, and the shift from a whole number.
TOLERANCE = 0.2
STEADY_SHARE = 0.2


class Phases(NamedTuple):
    """An entry for each day whose cycle keeps time both before it and from it on."""

    series: np.ndarray
    # The day's first row.
    row: np.ndarray
    # The hours by which the cycle comes later from this day on, and the same by means, which peaks at the very day.
    delay: np.ndarray
    peak: np.ndarray


def daily_phases(track: Track, rests_at_night: bool) -> Phases:
    days = Windows.of(track, DAY)
    # Sunrise and sunset keep time whatever the clouds do. Steps are free of the trend, and their clipping of spikes.
    sample = np.s_[:: stride(len(track.values), 5000, odd=True)]
    signal = track.values > np.quantile(track.values[sample], 0.9) / 100 if rests_at_night else track.values
    steps = np.diff(signal.astype(float, copy=False), prepend=0)
    steps[track.edges[track.edges < len(steps)]] = 0
    most = 1 if rests_at_night else np.quantile(np.abs(steps[sample]), 0.99) or 1
    steps = (np.clip(steps, -most, most) / most).astype(np.float32)
    angles = np.float32(2 * np.pi) * (track.seconds / DAY - np.floor(track.seconds / DAY)).astype(np.float32)
    waves = np.add.reduceat(steps * np.cos(angles), days.starts) + 1j * np.add.reduceat(
        steps * np.sin(angles), days.starts
    )
    whole = np.flatnonzero(days.sizes >= 0.9 * DAY / track.pace)
    if len(whole) < 2 * DAYS:
        return Phases(*np.empty((4, 0), np.intp))
    around = sliding_window_view(whole, 2 * DAYS)
    around = around[around[:, -1] - around[:, 0] < 3 * DAYS]
    around = around[days.owner[around[:, 0]] == days.owner[around[:, -1]]]
    hours = (
        np.angle(waves[around] * waves[around[:, :DAYS]].sum(axis=1, keepdims=True).conj()) * DAY / HOUR / (2 * np.pi)
    )
    sides = hours.reshape(-1, 2, DAYS)
    medians = robust.medians(sides)
    # One day on each side may stray, such as that of the change itself.
    steady = np.sort(np.abs(sides - medians[..., None]))[..., -2].max(axis=1, initial=0) < TOLERANCE
    steady &= (waves[around] != 0).all(axis=1)
    # Among many days of a cycle that wanders with the weather, some are steady by chance.
    owner = days.owner[around[:, 0]]
    steady &= np.bincount(owner, steady)[owner] > STEADY_SHARE * np.bincount(owner)[owner]
    day = around[steady, DAYS]
    delays = (np.diff(by_side[steady])[:, 0] for by_side in (medians, sides.mean(axis=2)))
    return Phases(days.owner[day], track.rows[days.starts[day]], *delays)


def clock_shifts(columns: dict[str, Phases], times: np.ndarray) -> list[tuple[int, int, list[str]]]:
    """The row, hours and witnesses of each shift that no column of its series contradicts. `times` is by row."""
    if not columns:
        return []
    names = np.repeat(list(columns), [len(one.row) for one in columns.values()])
    series, rows, delays, peaks = map(np.concatenate, zip(*columns.values(), strict=True))
    hours, found = np.round(delays), []
    pending = (hours != 0) & (np.abs(delays - hours) < TOLERANCE)
    while pending.any():
        best = np.flatnonzero(pending)[np.abs(peaks[pending]).argmax()]
        apart = np.where(series == series[best], np.abs(times[rows] - times[rows[best]]) / DAY, np.inf)
        if (np.abs(delays[apart < 1] - hours[best]) < 0.5).all():
            found.append((int(rows[best]), int(hours[best]), list(dict.fromkeys(names[apart < 1].tolist()))))
        pending &= apart > DAYS
    return found
