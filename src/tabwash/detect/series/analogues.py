"""The analogue forecast (Lorenz 1969): what followed the most similar run-ups elsewhere in the series.

It needs no model of the season or the trend, and the analogues' own misses are its error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabwash.core.timeline import interpolated
from tabwash.detect.series.discords import Floats, despiked
from tabwash.numerics import robust

# More analogues steady the forecast. One that matches this many times worse than the third best is none.
ANALOGUES, WORSE = 15, 3
# With fewer analogues than this, neighbours counted as one, a gradual departure may be the forecast's fault.
TRUSTED = 4
# Times the median miss past which an analogue is in an event of its own, and says nothing of the usual error.
WILD = 7


class Forecast(NamedTuple):
    expected: Floats
    # Each analogue less the forecast, in rows.
    misses: Floats
    trusted: bool


def forecast(series: Floats, start: int, stop: int, lead: int, end: int) -> Forecast:
    """The forecast of start:end, or as far as the analogues reach, from the `lead` readings before.

    It draws nothing from start:stop.
    """
    origin = np.nanmedian(series[start - lead : start])
    analogues, places = _analogues(series - origin, start, stop, lead, end - start)
    counts = (~np.isnan(analogues)).sum(axis=0)
    enough = np.flatnonzero(counts >= 2)
    if len(enough) < (end - start) / 2:
        # Nothing to compare with: the run-up goes on as it was.
        before = np.nan_to_num(series[start - lead : start] - origin)
        misses = [np.resize(np.roll(before, shift), end - start) for shift in range(0, lead, lead // 4 + 1)]
        return Forecast(np.full(end - start, origin), np.array(misses), trusted=False)
    expected = np.interp(np.arange(enough[-1] + 1), enough, robust.medians(analogues[:, enough].T))
    analogues, counts = analogues[:, : len(expected)], counts[: len(expected)]
    # Each analogue is part of the median that it misses, and some end early: both would flatter the error.
    misses = _without_events(np.nan_to_num(analogues - expected)) * np.sqrt(len(analogues) / np.maximum(counts - 1, 1))
    separate = 1 + (np.diff(sorted(places)) > lead // 4).sum()
    return Forecast(np.clip(origin + expected, np.nanmin(series), np.nanmax(series)), misses, separate >= TRUSTED)


def _analogues(series: Floats, start: int, stop: int, lead: int, horizon: int) -> tuple[Floats, list[int]]:
    """What followed the best matches of the run-up's shape, moved to its level, and where they are."""
    known = np.flatnonzero(~np.isnan(series))
    smooth = despiked(interpolated(series))
    run_up = smooth[start - lead : start]
    sums, squares = window_sums(smooth, lead), window_sums(smooth**2, lead)
    mismatch = squares - sums**2 / lead - 2 * np.correlate(smooth, run_up - run_up.mean()) + lead * run_up.var()
    usable = np.concatenate([series, np.full(horizon, np.nan)])
    usable[start:stop] = np.nan
    mismatch[window_sums(np.isnan(usable), lead)[: len(mismatch)] > lead / 4] = np.inf
    mismatch[window_sums(np.isnan(usable), horizon)[lead:] > horizon * 3 / 4] = np.inf
    places = _best_apart(mismatch, lead // 8)
    # A series that mostly rests at one value, as rain does, has no level that drifts.
    rests = (series == np.median(series[known])).sum() > len(known) / 2
    moves = np.zeros(len(sums)) if rests else run_up.mean() - sums / lead
    paths = np.empty((len(places), horizon))
    for path, place in zip(paths, places, strict=True):
        path[:] = usable[place + lead : place + lead + horizon] + moves[place]
        if place < start:
            # Beyond the stretch, it would carry a shift there into the forecast.
            path[max(start - place - lead, 0) :] = np.nan
    return paths, places


def _without_events(misses: Floats) -> Floats:
    if misses.shape[1] < 3 or not misses.any():
        return misses
    sizes = np.abs(misses)
    return np.where(despiked(sizes) > WILD * np.median(sizes[sizes > 0]), 0, misses)


def _best_apart(mismatch: Floats, apart: int) -> list[int]:
    chosen: list[int] = []
    limit = np.inf
    while len(chosen) < ANALOGUES and mismatch[best := int(mismatch.argmin())] < limit:
        chosen.append(best)
        if len(chosen) == 3:
            limit = WORSE * max(mismatch[best], 0) + 1e-12
        mismatch[max(0, best - apart) : best + apart + 1] = np.inf
    return chosen


def window_sums(values: NDArray, width: int) -> Floats:
    sums = np.cumsum(np.concatenate([np.zeros_like(values[..., :1]), values], axis=-1), axis=-1)
    return sums[..., width:] - sums[..., :-width]
