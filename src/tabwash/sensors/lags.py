"""How far one series runs behind another, by cross-correlation on a common grid with gaps."""

from itertools import pairwise

import numpy as np

from tabwash.numerics.asof import bracket, median_step
from tabwash.sensors.agreement import LEAST_CORRELATION

# The record is matched in this many stretches, each with its own gain and offset, so that a stretch where a
# sensor failed or drifted counts for little. A stretch has at least this many steps.
STRETCHES, LEAST_STEPS = 6, 100
# A lag must beat a shorter one by this many standard errors: fewer would chase noise and whole seasons.
STANDARD_ERRORS = 4.0
# Moves are taken over this fraction of the record, which lifts them out of the noise.
MOVES = 200
# A lag this close to whole steps is taken as whole, which spares the readings a needless interpolation.
SNAP = 0.1
# The steps that are compared, and how many of them a lag may be unless a limit is given.
MOST_STEPS, USUAL_LIMIT = 100_000, 200


def lag_between(times: np.ndarray, leader: np.ndarray, follower: np.ndarray, limit: float | None) -> float:
    """How late `follower` runs, in the unit of `times`. Each may have readings on its own rows."""
    pair = [(times[~np.isnan(values)], values[~np.isnan(values)]) for values in (leader, follower)]
    steps = [median_step(own) for own, _ in pair]
    if not min(steps):
        return 0.0
    start, stop, step = max(own[0] for own, _ in pair), min(own[-1] for own, _ in pair), min(steps)
    grid = np.round(start + step * np.arange(min((stop - start) // step + 1, MOST_STEPS)), 9)
    most = (
        min(len(grid) // 10, USUAL_LIMIT)
        if limit is None
        else int(min(np.ceil(limit / step) + (limit > 0), len(grid) // 2))
    )
    if most < 1:
        return 0.0
    leader, follower = (bracket(np.round(own, 9), grid, 1.5).linear(values) for own, values in pair)
    return step * _lag_in_steps(leader, follower, most)


def _lag_in_steps(leader: np.ndarray, follower: np.ndarray, limit: int) -> float:
    padded = np.pad(_tamed(follower), limit, constant_values=np.nan)
    leader = _tamed(leader)
    count = int(np.clip(len(leader) // max(LEAST_STEPS, limit), 1, STRETCHES))
    edges = np.linspace(0, len(leader), count + 1).astype(int)
    stretches = [_correlations(leader[start:end], padded[start : end + 2 * limit]) for start, end in pairwise(edges)]
    correlations = np.array(stretches)
    unexplained = np.maximum(1 - correlations**2, 1e-12)
    readings = np.count_nonzero(~np.isnan(leader))
    likelihood = -np.log(unexplained).mean(axis=0) * readings / 2
    # Pairing the sensors' noise anew moves the log-likelihood by about the root of half the readings.
    margin = STANDARD_ERRORS * np.sqrt(readings / 2)
    best = _shortest_peak(likelihood, limit, margin)
    # The best match at the very limit is a slope, not a peak.
    if best in (0, 2 * limit) or np.abs(correlations[:, best]).max() < LEAST_CORRELATION:
        return 0.0
    if not _move_together(leader, padded[best : best + len(leader)]):
        return 0.0
    # Near its least the unexplained share is a parabola.
    around = unexplained[:, best - 1 : best + 2]
    before, at, after = (around / around.mean(axis=1, keepdims=True)).mean(axis=0)
    bend = before - 2 * at + after
    fraction = float(np.clip((before - after) / bend / 2, -0.5, 0.5)) if bend > 0 else 0.0
    is_clear = abs(fraction) > SNAP and readings * bend * fraction**2 / 4 > margin / STANDARD_ERRORS
    return best - limit + (fraction if is_clear else 0.0)


def _move_together(x: np.ndarray, y: np.ndarray) -> bool:
    """Two unrelated walks often correlate by luck, but their many small moves do not."""
    span = max(len(x) // MOVES, 3)
    signs = np.sign((x[span:] - x[:-span]) * (y[span:] - y[:-span]))
    signs = signs[np.abs(signs) == 1]
    return abs(signs.sum()) > STANDARD_ERRORS * np.sqrt(len(signs) * span / 2)


def _tamed(values: np.ndarray) -> np.ndarray:
    """Centred, with gross errors clipped."""
    if np.isnan(values).all():
        return values
    low, middle, high = np.nanquantile(values, [0.02, 0.5, 0.98])
    room = (high - low) / 4 or np.inf
    return np.clip(values, low - room, high + room) - middle


def _correlations(part: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Pearson's r at each shift of `part` along `around`, over the readings that both have. 0 with too few."""
    from scipy.signal import correlate

    x, y = np.nan_to_num(part), np.nan_to_num(around)
    has_x, has_y = (~np.isnan(part)).astype(float), (~np.isnan(around)).astype(float)
    count, sum_x, sum_y, sum_xx, sum_yy, sum_xy = (
        correlate(long, short, "valid")
        for short, long in ((has_x, has_y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (x, y))
    )
    spread_x, spread_y = count * sum_xx - sum_x**2, count * sum_yy - sum_y**2
    usable = (count > max(7.5, count.max() / 2)) & (spread_x > 1e-9 * count * (x @ x))
    usable &= spread_y > 1e-9 * count * (y @ y)
    return np.where(usable, count * sum_xy - sum_x * sum_y, 0) / np.sqrt(np.where(usable, spread_x * spread_y, 1))


def _shortest_peak(likelihood: np.ndarray, zero: int, margin: float) -> int:
    """A seasonal series matches again a season later: of the peaks about as high as the highest, take the nearest."""
    fenced = np.pad(likelihood, 1, constant_values=-np.inf)
    is_peak = (likelihood >= fenced[:-2]) & (likelihood >= fenced[2:])
    highest = likelihood.max()
    if likelihood[zero] >= highest - margin:
        return zero
    # A peak counts as another season's only with a deep valley between it and the highest.
    hills = np.cumsum(likelihood < highest / 2)
    peaks = np.flatnonzero(is_peak & (likelihood >= 0.9 * highest - margin))
    nearest = peaks[np.argmin(np.abs(peaks - zero))]
    rivals = peaks[hills[peaks] == hills[nearest]]
    return int(rivals[np.argmax(likelihood[rivals])])
