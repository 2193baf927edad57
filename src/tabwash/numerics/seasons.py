"""Where each reading falls in a repeating season, though rows are absent, and how long that season is."""

import numpy as np
import polars as pl

from tabwash.core.clock import DAY, HOUR, WEEK, YEAR, usual_step
from tabwash.core.records import Record, insist
from tabwash.numerics.smoothing import moving_median

CALENDAR = (float(HOUR), float(DAY), float(WEEK), YEAR)
# The search for a season reads this many steps: three weeks of minutes, which is the most that it needs.
SEARCH_STEPS = 32_000
# A season must come round this often, explain this share of the changes, and be this unlikely by chance.
LEAST_SEASONS, LEAST_GAIN, CHANCE = 3, 0.08, 1e-4
# The highest peaks of the autocorrelation that are tried beside the calendar's own seasons.
PEAKS = 3


class Pace(Record):
    """Counts steps of time from an origin, so that a later file keeps the phase of the fitted one."""

    origin: float
    step: float
    regular: bool
    is_date: bool

    def __post_init__(self) -> None:
        insist(0 < self.step < np.inf and np.isfinite(self.origin), "the step of time")

    def positions(self, times: np.ndarray) -> np.ndarray:
        """Whole steps since the origin, never falling, for times in order."""
        if self.is_date and self.step >= 28 * DAY:
            months = np.append(times, self.origin).astype("datetime64[s]").astype("datetime64[M]").astype(float)
            places = (months[:-1] - months[-1]) / round(12 * self.step / YEAR)
        elif self.regular:
            # Step by step, or the error of the step's estimate would add up.
            places = np.cumsum(np.round(np.diff(times, prepend=self.origin) / self.step))
        else:
            places = (times - self.origin) / self.step
        return np.maximum.accumulate(np.round(places)).astype(np.int64)

    def calendar_periods(self) -> set[int]:
        return {round(length / self.step) for length in CALENDAR if self.is_date}


def fit_pace(times: np.ndarray, is_date: bool) -> Pace:
    """From one series' times: seconds on the wall clock, or plain numbers."""
    step, regular = usual_step(np.diff(times))
    # Seconds since 1970 are exact to a microsecond or so.
    return Pace(float(times[0]), (round(step, 6) or step) if is_date else step, regular, is_date)


def calendar_seasons(
    step: float, span: float, least_steps: float = 3, least_cycles: int = LEAST_SEASONS
) -> list[float]:
    """The calendar's seasons, in seconds, that are sampled finely enough and come round often enough."""
    return [season for season in CALENDAR if least_steps * step <= season <= span / least_cycles]


def find_period(values: np.ndarray, positions: np.ndarray, likely: set[int]) -> int:
    """The season, in steps, whose phases best predict the changes between readings; 1 if there is none."""
    known = np.flatnonzero(~np.isnan(values))
    known = known[positions[known] < positions[known[:1]].sum() + SEARCH_STEPS]
    if len(known) < 4 * LEAST_SEASONS:
        return 1
    at, changes = positions[known[1:]] - positions[known[0]], np.diff(values[known])
    changes = np.clip(changes, *np.quantile(changes, [0.05, 0.95]))
    changes -= changes.mean()
    longest = (int(at[-1]) + 1) // LEAST_SEASONS
    if not changes.any() or longest < 2:
        return 1
    candidates = sorted(p for p in likely | _echoes(changes, at, longest) if 2 <= p <= longest)
    gains = np.array([_gain(changes, at % period) for period in candidates])
    if not len(gains) or gains.max() < LEAST_GAIN:
        return 1
    # Every multiple of a season is one too: take the shortest that does about as well.
    return candidates[int(np.argmax(gains >= 0.95 * gains.max()))]


def _echoes(changes: np.ndarray, at: np.ndarray, longest: int) -> set[int]:
    """The lags at which the changes best repeat, and their halves, thirds and so on."""
    spread_out = np.bincount(at, changes)
    size = 2 * len(spread_out)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(spread_out, size)) ** 2)[: longest + 2]
    inner = correlation[2:-1]
    peaks = 2 + np.flatnonzero((inner > correlation[1:-2]) & (inner >= correlation[3:]))
    best = peaks[np.argsort(-correlation[peaks])[:PEAKS]]
    # Noise blurs the peaks of a smooth season, whose frequency still stands out.
    power = np.abs(np.fft.rfft(np.cumsum(spread_out), 4 * size)) * np.sqrt(np.arange(2 * size + 1))
    slowest = -(-4 * size // longest)
    tone = round(4 * size / (slowest + np.argmax(power[slowest:])))
    return {int(tone), *(round(int(lag) / part) for lag in best for part in range(1, 7))}


def _gain(changes: np.ndarray, phases: np.ndarray) -> float:
    """The share of the variance that each phase's mean explains, leaving one out; 0 where chance could do it."""
    from scipy.special import fdtrc

    counts, sums = np.bincount(phases), np.bincount(phases, changes)
    total, groups = changes @ changes, np.count_nonzero(counts)
    between = (sums**2 / np.maximum(counts, 1)).sum()
    if not 1 < groups < len(changes):
        return 0.0
    ratio = between / (groups - 1) / max((total - between) / (len(changes) - groups), 1e-12 * total)
    # Neighbouring changes share a reading's noise, which costs a third of the degrees of freedom.
    if fdtrc((groups - 1) / 1.5, (len(changes) - groups) / 1.5, ratio) > CHANCE:
        return 0.0
    errors = changes - (sums[phases] - changes) / np.maximum(counts[phases] - 1, 1)
    return float(1 - errors @ errors / total)


def fit_profile(parts: list[tuple[np.ndarray, np.ndarray]], period: int) -> np.ndarray:
    """Each phase's median departure from the level around it, from series of known values and positions."""
    profile = np.zeros(period)
    phases = np.concatenate([positions % period for _, positions in parts])
    # The first level is bent by the season itself at the ends and around absent rows; the second is not.
    for _ in range(2 if period > 1 else 0):
        departures = [
            values - moving_median(values - profile[positions % period], 2 * period + 1, center=True)
            for values, positions in parts
        ]
        medians = pl.DataFrame({"phase": phases, "x": np.concatenate(departures)}).group_by("phase").median()
        profile[medians["phase"].to_numpy()] = medians["x"].to_numpy()
    return profile
