"""How far a reading may stand out before it is a spike, judging by its surroundings and its series' habits."""

import numpy as np

from tabwash.detect.cells.temporal import cycles
from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.numerics import robust
from tabwash.numerics.robust import winsorized_rms
from tabwash.numerics.track import Track

# Readings on each side that make up a reading's surroundings.
REACH = 12
# The scale lies this far from the steps' size toward the spread of the surroundings, but within a factor of it.
SPREAD_WEIGHT, MOST_WIDENING = 0.6, 3.0
# The share of the resolution that is added to every scale.
GRAIN = 0.3
# The least scale, as a share of the series' usual noise and spread: a flicker in a calm spell is of no consequence.
LEAST_NOISE, LEAST_SPREAD = 0.05, 0.3
# How far the scale of a few readings falls short of the true one by chance.
CHANCE_CALM = 1.3
# The least scale of a direction, in turns: any wind veers by less than a right angle.
LEAST_ANGLE = 1 / 16
# A reading that is this many times as far from its series' median as from its flanks stands on a hill.
HILL = 2.0
# The share of the surroundings that may be spikes themselves.
TRIM = 0.04


def local_scale(
    track: Track,
    steps: np.ndarray,
    at: np.ndarray,
    width: int,
    habits: SeriesStats,
    series: np.ndarray,
    is_few_days: bool,
) -> np.ndarray:
    """How far a reading may stand from its flanks here, judging by the surroundings."""
    start, stop = track.edges[track.owner[at]], track.edges[track.owner[at] + 1]
    first = np.maximum(np.minimum(at - REACH, stop - width - 2 * REACH), start)
    places = first[:, None] + np.arange(2 * REACH)
    places += width * (places >= at[:, None])
    window, rises = track.gather(track.values, at, places), track.gather(steps, at, places)
    rises[places == (at + width)[:, None]] = np.nan
    spread = winsorized_rms(np.abs(window - robust.medians(window)[:, None]), TRIM)
    rough = winsorized_rms(rises, 2 * TRIM) / np.sqrt(2)
    scale = np.minimum(spread**SPREAD_WEIGHT * rough ** (1 - SPREAD_WEIGHT), MOST_WIDENING * rough)
    # A short series makes up its surroundings from the noise seen at fit, and is trusted less.
    noise = habits.noise[series[track.owner[at]]]
    own = np.minimum((stop - start - width) / (2 * REACH), 1)
    scale = np.sqrt(own * scale**2 + (1 - own) * np.maximum(noise, scale) ** 2) * (1.2 - 0.2 * own)
    # Surroundings that are only a little calmer than usual are so by chance.
    scale = np.maximum(scale, np.minimum(noise, CHANCE_CALM * scale))
    # Where readings repeat, the surroundings show no scale: the sensor's true resolution and episodes do.
    flat = (rises == 0).mean(axis=1) >= 0.15 * own
    in_episode = flat & ((track.values[at] - habits.rest) * habits.episode >= 0)
    scale = np.maximum(scale, in_episode * abs(habits.episode))
    scale = np.maximum(scale, np.maximum(flat * 2 * GRAIN * habits.quantum, LEAST_NOISE * noise))
    usual = LEAST_SPREAD * habits.spread[series[track.owner[at]]]
    if is_few_days and not habits.turn:
        # No other days show whether a small peak is a daily habit.
        usual *= 2
    scale = np.maximum(scale, usual if habits.turn else np.minimum(usual, MOST_WIDENING * scale))
    scale = np.maximum(scale, LEAST_ANGLE * habits.turn)
    if habits.period:
        # A pattern is less sure at some phases, such as the rush hour, than at others.
        usual = track.lagged(steps, at, cycles.CYCLES * habits.period)
        scale = np.maximum(scale, winsorized_rms(usual, 0.1) / np.sqrt(2))
    least = GRAIN * habits.step + 1e-12 * np.abs(track.values[at]) + 1e-100
    return scale * _remoteness(track, at, width, places) + least


def whole_scale(
    track: Track, at: np.ndarray, side: np.ndarray, size: np.ndarray, habits: SeriesStats, series: np.ndarray
) -> np.ndarray:
    """A peak that carries a reading far beyond its whole series is a spike, however restless the surroundings."""
    fitted = series[track.owner[at]]
    beyond = side * (track.values[at] - habits.level[fitted])
    # The top of a hill was far out before it peaked.
    beyond = np.clip(np.where(beyond > HILL * size, 0, beyond), 1e-9 * size, 1.5 * size)
    return (habits.tails[(side > 0).astype(int), fitted] + GRAIN * max(habits.step, habits.quantum)) * size / beyond


def _remoteness(track: Track, at: np.ndarray, width: int, places: np.ndarray) -> np.ndarray:
    """A factor above 1 where the flanks are further off in time than is usual here, or one is missing."""
    pace = robust.medians(np.diff(track.gather(track.seconds, at, places[:, ::3]), axis=1)) / 3
    times = track.gather(track.seconds, at, at[:, None] + np.array([-1, 0, width - 1, width]))
    waits = np.column_stack([times[:, 1] - times[:, 0], times[:, 3] - times[:, 2]])
    usual = np.where(pace > 0, pace, np.inf)[:, None]
    nearness = np.nansum(1 / np.maximum(waits / usual, 1), axis=1) / 2
    alone = np.nan_to_num(np.fmin(waits[:, :1], waits[:, 1:]) / usual)[:, 0] / 2
    return np.clip(nearness, 0.01, 1) ** -0.25 * np.sqrt(np.maximum(alone, 1))
