"""What a column usually does in time. Learned at fit, it lets even a short new series be judged."""

import numpy as np
import polars as pl

from tabwash.core.quantity import Quantity
from tabwash.core.records import Record, insist
from tabwash.core.sampling import stride
from tabwash.detect.cells.robust_scaler import usual_value
from tabwash.detect.cells.temporal import cycles
from tabwash.numerics import angles, robust
from tabwash.numerics.track import Track, quantiles_by

# Readings looked at in a long track.
SAMPLE = 20_000
# The correlation between neighbours, in value or in distance from the median, that makes a column a series.
SERIAL, VOLATILE = 0.4, 0.25
# A series with fewer steps than this borrows its usual step from the others.
OWN_STEPS = 20
# The readings that it takes to know a series' tails.
TAIL_READINGS = 100
# A column that rests at one value for this share of the time, like rain, lives in episodes.
RESTING = 0.5
# The heaviest showers are so many times as heavy as other episodes would have it.
BURSTS = 4
WINDOW = 24
# Fewer episodes are no habit: they may all be faults.
FEWEST_EPISODES = 8


class SeriesStats(Record):
    step: float
    # The usual move from one flat stretch to the next: a sensor's true resolution, whatever digits it writes.
    quantum: float
    period: float
    # A full turn, for a column of directions; otherwise 0.
    turn: float
    # The value at which the column rests between episodes, or NaN, and how far its episodes go, up or down.
    rest: float
    episode: float
    # For each fitted series, and last for a new one: its median, how far it strays, and its noise.
    level: np.ndarray
    stray: np.ndarray
    noise: np.ndarray
    # (2, series + 1): the scale of each series' lower and upper tail; infinite where that is not known.
    tails: np.ndarray
    # How widely two dozen readings in a row usually spread in each series, or how far a direction veers now and then.
    spread: np.ndarray

    def __post_init__(self) -> None:
        insist(
            self.level.ndim == 1 and self.level.shape == self.stray.shape == self.noise.shape == self.spread.shape,
            "the habits' shapes",
        )
        insist(self.tails.shape == (2, len(self.level)), "the habits' shapes")


def fit_series_stats(track: Track, dated: bool, quantity: Quantity) -> SeriesStats | None:
    """None where neighbours in time say nothing about a reading."""
    at = np.arange(0, len(track.values), stride(len(track.values), SAMPLE) | 1)
    values, steps = track.values[at], track.steps()[at]
    if (~np.isnan(steps)).sum() < 6 or values.min() == values.max():
        return None
    turn, thin = quantity.turn, stride(4 * len(values), SAMPLE, odd=True)
    period = cycles.roughest_season(track) if dated and not turn else 0.0
    if not (period or turn or _is_serial(values[::thin], (values - steps)[::thin])):
        return None
    owner, count = track.owner[at], len(track.edges) - 1
    level, stray, noise = _by_series(owner, values, steps, count)
    grid = robust.resolution(values), robust.quantum(track.steps()[: 5 * SAMPLE])
    rest, episode = _episodes(values, steps)
    episode *= BURSTS if quantity.sort == "amount" else 1
    veers = np.abs(angles.wrapped(steps, turn, signed=True))
    spread = np.nan_to_num(quantiles_by(owner, veers, count + 1, [0.99])[0]) if turn else _spreads(track)
    scales = level, stray, noise, _tails(owner, values, count), spread
    return SeriesStats(*grid, period, turn, rest, episode, *scales)


def _spreads(track: Track) -> np.ndarray:
    starts = np.arange(0, len(track.values) - WINDOW, WINDOW)
    starts = starts[track.owner[starts] == track.owner[starts + WINDOW]]
    windows = track.values[: len(track.values) // WINDOW * WINDOW].reshape(-1, WINDOW)
    spreads = quantiles_by(track.owner[starts], windows.std(axis=1)[starts // WINDOW], len(track.edges), [0.5])
    return np.nan_to_num(spreads[0])


def _is_serial(values: np.ndarray, previous: np.ndarray) -> bool:
    pairs = np.array([values, previous])[:, ~np.isnan(previous)]
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, pairs, side="left") + np.searchsorted(ordered, pairs, side="right")
    for some, least in ((ranks, SERIAL), (np.abs(ranks - len(values)), VOLATILE)):
        one, other = some - some.mean(axis=1, keepdims=True)
        if one @ other > max(least, 2 / len(one) ** 0.5) * np.sqrt((one @ one) * (other @ other)):
            return True
    return False


def _episodes(values: np.ndarray, steps: np.ndarray) -> tuple[float, float]:
    rest = usual_value(values)
    away = values != rest
    # Lone departures from a constant are spikes; an episode goes on for a second reading.
    lasting = away & (np.abs(values - steps - rest) > 1e-9 * np.abs(values))
    if away.mean() > 1 - RESTING or lasting.sum() < FEWEST_EPISODES:
        return np.nan, 0.0
    departures = values[lasting] - rest
    side = np.sign(np.median(departures))
    if np.mean(side * departures > 0) < 0.9:
        return np.nan, 0.0
    return rest, float(side * np.quantile(side * departures, 0.9))


def _by_series(owner: np.ndarray, values: np.ndarray, steps: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    frame = pl.DataFrame({"owner": owner, "value": values, "step": np.abs(steps)}, nan_to_null=True)
    value, step = pl.col("value"), pl.col("step")
    found = frame.group_by("owner").agg(
        level=value.median(),
        stray=(value - value.median()).abs().quantile(0.95, "lower") / 1.5,
        # Three quarters of the steps of white noise are within 1.63 of its standard deviation.
        noise=step.quantile(0.75, "lower") / 1.63,
        middling=step.median(),
        steps=step.count(),
    )
    facts = np.full((5, count + 1), np.nan)
    facts[:, found["owner"].to_numpy()] = found.drop("owner").to_numpy().T
    level, stray, noise, middling, size = facts
    # Larger series are often noisier in proportion; the pooled noise follows the level if that fits better.
    gauge = np.ones(count + 1)
    if (usable := (middling > 0) & (level != 0)).sum() > 2:
        logs = np.log(middling[usable])
        if np.std(logs - np.log(np.abs(level[usable]))) < np.std(logs):
            gauge = np.where(level == 0, np.nan, np.abs(level))
    pooled = np.nan_to_num(robust.medians(middling / gauge) / 0.954 * gauge)
    noise = np.where(size >= OWN_STEPS, noise, pooled)
    whole = robust.centre(values), np.quantile(np.abs(values - robust.centre(values)), 0.99)
    return np.nan_to_num(level, nan=whole[0]), np.maximum(np.nan_to_num(stray, nan=whole[1]), noise), noise


def _tails(owner: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    tails = np.full((2, count + 1), np.inf)
    edges = np.searchsorted(owner, np.arange(count + 1))
    for series in np.flatnonzero(np.diff(edges) >= TAIL_READINGS):
        quantiles = np.quantile(values[edges[series] : edges[series + 1]], [0.25, 0.75, 0.04, 0.96, 0.5])
        near, far = np.abs(quantiles[:2] - quantiles[4]) / 0.674, np.abs(quantiles[2:4] - quantiles[4]) / 1.751
        # A tail that is longer than a normal one at 4% goes on lengthening beyond.
        if (near > 0).all():
            tails[:, series] = np.maximum(near, far * (far / near) ** 2)
    return tails
