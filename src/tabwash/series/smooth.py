from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.per_series import Averaging, fit_rhythm, spells, times_of
from tabwash.core import text
from tabwash.core.clock import Series
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Within
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.core.timeline import interpolated
from tabwash.numerics import angles, kalman, seasons, smoothing, wavelets

Smoother = Literal[
    "simple", "cumulative", "weighted", "exponential", "double", "triple", "median", "savgol", "wavelet", "kalman"
]


class Smoothing(Record):
    pace: seasons.Pace
    period: int
    # A full turn for directions, else 0.
    turn: float
    noise: float = np.nan
    drift: float = np.nan

    def __post_init__(self) -> None:
        insist(self.period >= 1, "the season's length")


class Smooth(Averaging, Transformer):
    """Smooth each series: moving, exponential or median averages, Savitzky-Golay, wavelets or a Kalman filter.

    Only the past is used unless `center` is set, or the smoother is savgol or wavelet, which look both ways. Gaps
    stay gaps, and directions are smoothed on the circle. Exponential smoothing follows the NIST e-Handbook, 6.4.3;
    wavelets are shrunk by BayesShrink; the Kalman filter's model is a level that walks at random.

    Parameters:
        smoother: simple, cumulative, weighted, exponential, double (Holt), triple (Holt-Winters), median,
            savgol, wavelet or kalman.
        center: Look both ways, which removes the lag: for simple, weighted, median and kalman.
        degree: The polynomial's degree, for savgol.
        wavelet: A discrete wavelet of PyWavelets, such as haar, db4 or sym8.
        levels: How many wavelet bands are shrunk. By default all.
        noise: The variance of a reading, for kalman. By default the most likely one.
        drift: The variance that the level gains per step, for kalman. By default the most likely one.

    >>> Smooth(window=2).fit_transform([1, 3, 5, 9]).ravel().tolist()
    [1.0, 2.0, 4.0, 7.0]
    """

    smoother: Smoother = "simple"
    _: KW_ONLY
    center: bool = False
    degree: Annotated[int, Within(0)] = 2
    wavelet: str = "sym4"
    levels: Count | None = None
    noise: NonNegative | None = None
    drift: NonNegative | None = None

    def _fit(self, table: Table) -> None:
        if self.center and self.smoother in ("cumulative", "exponential", "double", "triple"):
            raise InputError(f"Smooth: {self.smoother} looks only back. For `center`, use simple, median or kalman.")
        if self.smoother == "savgol" and self.degree >= self.window:
            raise InputError(f"Smooth: a polynomial of degree {self.degree} needs a longer window than {self.window}.")
        super()._fit(table)

    def _fit_column(self, table: Table, name: str) -> Smoothing:
        pace, period = fit_rhythm(table, name, self.period if self.smoother == "triple" else 1)
        turn = table.quantity(name).turn
        if self.smoother != "kalman" or not table.series:
            return Smoothing(pace, period, turn)
        values = table.values(name)
        series = max(table.series, key=lambda series: np.isfinite(values[series.rows]).sum())
        readings = angles.unwrapped(values[series.rows], turn)
        return Smoothing(pace, period, turn, *kalman.fit(readings, _steps(series, pace), self.noise, self.drift))

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for name in table.columns:
            result = np.array(table.values(name))
            for series, values, state in self._each_series(table, name):
                self._check_sign(name, values, state.period)
                smoothed = angles.on_circle(partial(self._smooth, table, series, state), values, state.turn)
                result[series.rows] = np.where(np.isnan(values), np.nan, smoothed)
            outputs[name] = [pl.Series(name, result).round_sig_figs(14)]  # 11.005, not 11.004999999999999
        return self._replace(table.frame, outputs)

    def _smooth(self, table: Table, series: Series, state: Smoothing, values: np.ndarray) -> np.ndarray:
        match self.smoother:
            case "cumulative":
                return smoothing.cumulative_mean(values)
            case "exponential" | "double" | "triple":
                positions = state.pace.positions(times_of(table, series))
                return self._exponential(self.smoother, values, positions, state.period).smoothed
            case "kalman":
                steps = _steps(series, state.pace)
                return kalman.track(values, state.noise, state.drift, steps, smooth=self.center)[0]
        return np.concatenate([self._smooth_spell(values[spell]) for spell in spells(series, self.window)])

    def _smooth_spell(self, values: np.ndarray) -> np.ndarray:
        match self.smoother:
            case "weighted":
                means = smoothing.weighted_mean(values, self._weights(), center=self.center)
                return np.where(np.isnan(means), values, means)
            case "median":
                return smoothing.moving_median(values, self.window, center=self.center)
            case "savgol":
                return smoothing.savitzky_golay(values, self.window, self.degree)
            case "wavelet":
                bands = wavelets.decompose(interpolated(values), self.wavelet, self.levels)
                return wavelets.compose(wavelets.shrink(bands), self.wavelet, len(values))
        return smoothing.moving_mean(values, self.window, center=self.center)

    def _describe(self, state: Smoothing) -> list[dict[str, Any]]:
        shown = {"triple": ["period"], "kalman": ["noise", "drift"]}.get(self.smoother, [])
        return [{name: getattr(state, name) for name in shown}]

    def _reason(self, name: str) -> str:
        return msg("smoothed ({smoother})", smoother=self.smoother)

    def _notes(self, table: Table) -> list[str]:
        plain = [name for name, state in self.states_.items() if self.smoother == "triple" and state.period == 1]
        note = msg("Smooth found no season in {columns} and used none; `period` sets one.", columns=text.listing(plain))
        return [note] if plain else []


def _steps(series: Series, pace: seasons.Pace) -> np.ndarray:
    return np.diff(series.seconds, prepend=0) / pace.step
