"""Runs of readings that stay put for far longer than their series otherwise does.

Each series is a row of a matrix, with its known readings packed to the left.
"""

from typing import NamedTuple

import numpy as np

from tabwash.core.clock import stretches
from tabwash.numerics.robust import ONE_STEP

# Fewer equal readings happen by chance in almost any rounded series.
SHORTEST = 12
# Jitter is at most this share of a large ordinary step. More would take calm spells for faults.
JITTER = 0.05
# Times the longest run that chance would give. Less finds shorter freezes, and more still nights.
TOO_LONG = 3.0
# This share of a day is a whole day.
WHOLE_DAY = 0.9
# Runs needed to tell how long they usually are.
LEAST_RUNS = 16
# A level at which the series comes to rest this often is a state of its own: standby, night, a stop.
RESTS = 3
# Beside a frozen run the series travels this many of the run's widths. Beside a smooth peak it travels 8.
LIVELY = 16
# Ordinary steps by which a series must leap to a floor or ceiling that it also visits, for that to be a fault.
LEAP = 4
# Readings on each side of a run in which other visits to its level are counted. It bounds the cost of a run.
NEARBY = 10_000


class FlatlineThresholds(NamedTuple):
    """How one series behaves when it is not stuck."""

    resolution: float
    jitter: float
    # The shortest runs that count as stuck, with and without jitter; infinite if none does.
    jittery_limit: float
    exact_limit: float
    low: float
    high: float
    rest: float
    # The longest night of a series that rests at night, and otherwise infinite.
    longest_rest: float


class FlatRun(NamedTuple):
    start: int
    stop: int
    level: float
    limit: float


def fit_thresholds(
    series: np.ndarray, per_day: np.ndarray, nightly: np.ndarray, tolerance: float | None, shortest: int | None
) -> np.ndarray:
    """A row of `FlatlineThresholds` for each series. The jitter and the limits are learned unless they are given.

    Each series has so many readings `per_day`, which is infinite without days, and may rest at night.
    """
    if series.shape[1] < (2 if shortest else LEAST_RUNS):
        return np.tile(FlatlineThresholds(0, 0, np.inf, np.inf, np.nan, np.nan, np.nan, np.inf), (len(series), 1))
    steps = np.abs(np.diff(series))
    ranked = np.sort(steps)
    known, still = (~np.isnan(steps)).sum(axis=1), (steps == 0).sum(axis=1)
    resolution, large = _at(ranked, still + (known - still) // 50), _at(ranked, known * 9 // 10)
    # A last digit may flicker, unless ordinary steps are hardly larger.
    jitter = np.nan_to_num(ONE_STEP * np.maximum(JITTER * large, np.where(resolution <= large / 3, resolution, 0)))
    if tolerance is not None:
        jitter[:] = ONE_STEP * tolerance
    low, high = np.fmin.reduce(series, axis=1), np.fmax.reduce(series, axis=1)
    # Nights and other rests at either end of the range say nothing of how long a live reading may stay.
    resting = np.fmin(series[:, :-1] - low[:, None], high[:, None] - series[:, :-1]) <= jitter[:, None]
    resting |= np.abs(series[:, :-1]) <= jitter[:, None]
    day = np.where(known >= 2 * RESTS * per_day, np.maximum(WHOLE_DAY * per_day, SHORTEST), np.inf)
    limits = [
        np.full(len(series), shortest) if shortest else _limit(steps > least, ~resting, longest)
        for least, longest in ((jitter[:, None], np.inf), (0, day))
    ]
    nights = np.full(len(series), np.inf)
    if nightly.any():
        is_habit = _at(_run_lengths(steps > jitter[:, None], resting), np.full(len(series), RESTS - 1)) >= day
        nights = np.where(nightly & ~is_habit, day, np.inf)
    habits = np.column_stack(
        [np.nan_to_num(resolution), jitter, *limits, low, high, np.full(len(series), np.nan), nights]
    )
    for index in np.flatnonzero(may_be_stuck(series, habits)):
        habits[index] = _with_rests(series[index, : known[index] + 1], FlatlineThresholds(*habits[index]))
    return habits


def may_be_stuck(series: np.ndarray, habits: np.ndarray) -> np.ndarray:
    """A quick test that spares most series a closer look: have they enough calm readings in a row?"""
    of = FlatlineThresholds(*habits.T)
    starts, stops = stretches((np.abs(np.diff(series, append=np.nan)) <= np.asarray(of.jitter)[:, None]).ravel())
    owners = starts // max(series.shape[1], 1)
    long = stops + 1 - starts >= np.minimum(of.jittery_limit, of.exact_limit)[owners]
    return np.bincount(owners[long], minlength=len(series)) > 0


def stuck_runs(values: np.ndarray, habits: FlatlineThresholds) -> list[FlatRun]:
    """The frozen runs of one series without gaps."""
    return [
        run._replace(limit=habits.longest_rest) if abs(run.level - habits.rest) <= habits.jitter else run
        for run in _flat_runs(values, habits)
        if _is_fault(values, run, habits)
    ]


def _at(ranked: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return ranked[np.arange(len(ranked)), np.clip(positions, 0, ranked.shape[1] - 1)]


def _run_lengths(moves: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The lengths of the runs that end in a move from a counted reading, longest first."""
    places = np.arange(1, moves.shape[1] + 1, dtype=np.int32)
    return np.sort(np.diff(np.maximum.accumulate(moves * places, axis=1), prepend=np.int32(0)) * counted)[:, ::-1]


def _limit(moves: np.ndarray, counted: np.ndarray, day: np.ndarray | float) -> np.ndarray:
    """TOO_LONG times the longest run to expect, if lengths tail off geometrically from the top 1%.

    A `day` is too long for any series whose own runs stay well short of one.
    """
    lengths, runs = _run_lengths(moves, counted), np.maximum((moves & counted).sum(axis=1), LEAST_RUNS - 1)
    rank = np.maximum(runs // 100, RESTS)
    limit = np.maximum(TOO_LONG * _at(lengths, rank) * np.log(runs) / np.log(runs / rank), SHORTEST)
    limit = np.where(_at(lengths, np.full(len(runs), RESTS)) < WHOLE_DAY * day, np.minimum(limit, day), limit)
    return np.where(runs >= LEAST_RUNS, limit, np.inf)


def _flat_runs(values: np.ndarray, habits: FlatlineThresholds) -> list[FlatRun]:
    steps = np.abs(np.diff(values))
    runs = []
    for start, stop in _long(steps <= habits.jitter, habits.jittery_limit):
        if abs(values[(start + stop) // 2] - habits.rest) <= habits.jitter and stop - start < habits.longest_rest:
            continue
        first, last, level = _core(values[start:stop], habits.jitter)
        if last - first >= habits.jittery_limit:
            runs.append(FlatRun(start + first, start + last, level, habits.jittery_limit))
            steps[start + first : start + last - 1] = np.inf
    exact = _long(steps == 0, habits.exact_limit)
    runs += [FlatRun(start, stop, float(values[start]), habits.exact_limit) for start, stop in exact]
    joined: list[FlatRun] = []
    for run in sorted(runs):
        # A glitch does not end a freeze.
        if joined and run.start - joined[-1].stop < 3 and abs(run.level - joined[-1].level) <= habits.jitter:
            run = joined.pop()._replace(stop=run.stop)
        joined.append(run)
    return joined


def _long(calm: np.ndarray, limit: float) -> list[tuple[int, int]]:
    starts, stops = stretches(calm)
    long = stops + 1 - starts >= limit
    return list(zip(starts[long].tolist(), (stops[long] + 1).tolist(), strict=True))


def _core(calm: np.ndarray, jitter: float) -> tuple[int, int, float]:
    """The part of a calm stretch that keeps one level, without the live readings that happen to be near."""
    level = float(np.sort(calm)[len(calm) // 2])
    away = np.abs(calm - level)
    flickers = np.sort(away[away > 0])
    flicker = flickers[2] if len(flickers) > 2 and flickers[2] < ONE_STEP * flickers[0] else 0
    starts, stops = stretches(away <= min(max(3 * np.sort(away)[int(0.9 * (len(away) - 1))], 1.5 * flicker), jitter))
    longest = (stops - starts).argmax()
    return int(starts[longest]), int(stops[longest]), level


def _with_rests(values: np.ndarray, habits: FlatlineThresholds) -> FlatlineThresholds:
    steps = np.abs(np.diff(values))
    calm = _long(steps <= habits.jitter, habits.jittery_limit)
    starts, stops = np.reshape(calm, (-1, 2)).T
    calm += [run for run in _long(steps == 0, habits.exact_limit) if not ((starts <= run[0]) & (run[0] < stops)).any()]
    levels = np.sort([values[(start + stop) // 2] for start, stop in calm])
    visits = np.searchsorted(levels, levels + habits.jitter, side="right") - np.arange(len(levels))
    if len(calm) and visits.max() >= RESTS:
        habits = habits._replace(rest=float(levels[visits.argmax() + visits.max() // 2]))
    held = [run.stop - run.start for run in stuck_runs(values, habits)]
    if len(held) >= RESTS and sum(held) > len(values) / 2:
        # Mostly held, at various levels: a set point or a tariff, not a sensor.
        return habits._replace(jittery_limit=np.inf, exact_limit=np.inf)
    return habits


def _is_fault(values: np.ndarray, run: FlatRun, habits: FlatlineThresholds) -> bool:
    around = values[max(run.start - NEARBY, 0) : run.stop + NEARBY]
    if abs(run.level - habits.rest) <= habits.jitter:
        return run.stop - run.start >= habits.longest_rest
    width = float(np.subtract(*np.quantile(values[run.start : run.stop], [0.95, 0.05])))
    reach = max(run.stop - run.start, 2 * SHORTEST)
    sides = values[max(run.start - reach, 0) : run.start][::-1], values[run.stop : run.stop + reach]
    seen = [side for side in sides if len(side) >= SHORTEST // 2]
    if _is_natural_limit(around, run, habits):
        # Rain dries up and humidity saturates by degrees, and a machine stops often. A dead sensor leaps there.
        least = 1 if run.start and _visits(around, run.level, habits.jitter, least=1) == 1 else LEAP
        leaps = not width and any(_leaps(side[:SHORTEST], run.level, least) for side in seen[:1])
        if leaps and _visits(around, run.level, habits.jitter, least=2) < RESTS:
            return True
        return not (width or run.level) and len(seen) == 2 and _has_seized(around, run, seen)
    travel = [np.abs(np.diff(side)).mean() * reach for side in seen]
    return not seen or max(travel) >= LIVELY * max(width, habits.resolution)


def _has_seized(around: np.ndarray, run: FlatRun, sides: list[np.ndarray]) -> bool:
    """A gusty series is always a step from zero. There, a run is a fault if it dwarfs every other calm."""
    length = run.stop - run.start
    is_gusty = all(np.abs(np.diff(side[:SHORTEST])).sum() > 2 * np.ptp(side[:SHORTEST]) for side in sides)
    is_live = all(np.mean(side == 0) < 1 / LEAP for side in sides)
    starts, stops = stretches(around == 0)
    other = np.sort(np.append(stops - starts, 0))[-2]
    return bool(is_gusty and is_live and length >= max(TOO_LONG * run.limit, LIVELY * other))


def _is_natural_limit(values: np.ndarray, run: FlatRun, habits: FlatlineThresholds) -> bool:
    """Zero, or an end of the series' range that is a round number or is reached again and again."""
    if abs(run.level) <= habits.jitter:
        return True
    if habits.low + 2 * habits.jitter < run.level < habits.high - 2 * habits.jitter:
        return False
    return float(f"{run.level:.2g}") == run.level or _visits(values, run.level, habits.jitter, least=1) >= RESTS


def _visits(values: np.ndarray, level: float, jitter: float, least: int) -> int:
    starts, stops = stretches(np.abs(values - level) <= jitter)
    return int((stops - starts >= least).sum())


def _leaps(beside: np.ndarray, level: float, least: float) -> bool:
    """Whether a live series stood well clear of the level. A flag or a switch is not live."""
    return bool(np.abs(beside - level).min() > least * np.abs(np.diff(beside)).mean() > 0)
