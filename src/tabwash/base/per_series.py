"""For methods that run along each series of each column: smoothers, and detectors of departures from a forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

import numpy as np

from tabwash.base.per_column import PerColumn
from tabwash.base.step import TimeStep
from tabwash.core.clock import Series
from tabwash.core.errors import InputError
from tabwash.core.parameters import NonNegative, Share, Within
from tabwash.core.table import Table
from tabwash.numerics import seasons, smoothing

# Seasons longer than this many steps are refused: a year of minutes fits.
Period = Annotated[int, Within(2, 1_000_000)]
Window = Annotated[int, Within(1, 1_000_000)]
# A window reaches across a pause of two windows or this many steps (a long holiday), whichever is more.
LONGEST_PAUSE = 12


class PerSeries(PerColumn, TimeStep):
    least_group_size = 8

    def _each_series(self, table: Table, name: str) -> Iterator[tuple[Series, np.ndarray, Any]]:
        """Each series with its values of this column, oldest first, and its learned state."""
        values = table.values(name)
        for series in table.series:
            yield series, values[series.rows], self._column_state(series.key, name)


class Averaging(PerSeries):
    """The averages that smoothing and detection share.

    Parameters:
        window: The readings in a moving window. It starts afresh after a pause far longer than itself.
        weights: For weighted: rising (the newest counts most), falling, or a list from the oldest to the newest.
        alpha: The weight of the newest reading in an exponential level. By default 2 / (window + 1).
        beta: The weight of the newest change in the trend, for double and triple.
        gamma: The weight of the newest reading in the season, for triple.
        period: The season's length in steps of time, for triple. By default it is found in the data.
        seasonal: Whether the season adds to the level or multiplies it.
    """

    _: KW_ONLY
    window: Window = 7
    weights: Literal["rising", "falling"] | Sequence[NonNegative] = "rising"
    alpha: Share | None = None
    beta: Share = 0.1
    gamma: Share = 0.2
    period: Period | None = None
    seasonal: Literal["additive", "multiplicative"] = "additive"

    def _weights(self) -> np.ndarray:
        if isinstance(self.weights, str):
            return smoothing.linear_weights(self.window, self.weights)
        if not 0 < sum(self.weights) < np.inf:
            raise InputError(f"{self._name}: the weights must add up to more than 0.")
        return np.array(self.weights, dtype=float)

    def _exponential(
        self, kind: str, values: np.ndarray, at: np.ndarray, period: int, limit: float = np.inf
    ) -> smoothing.Exponential:
        alpha = 2 / (self.window + 1) if self.alpha is None else self.alpha
        beta = None if kind == "exponential" else self.beta
        weights = smoothing.Weights(alpha, beta, self.gamma, period, self._multiplies(period))
        return smoothing.exponential(values, at, weights, limit)

    def _multiplies(self, period: int) -> bool:
        return period > 1 and self.seasonal == "multiplicative"

    def _check_sign(self, name: str, values: np.ndarray, period: int) -> None:
        if self._multiplies(period) and (values <= 0).any():
            raise InputError(f"{self._name}: {name!r} is not always above 0, so its season must be additive.")


def times_of(table: Table, series: Series) -> np.ndarray:
    """A series' times on a scale that other files share: the wall clock's seconds, the time's numbers, or rows."""
    if series.wall is not None:
        return series.wall
    return series.seconds + (0 if table.stamps is None else float(table.stamps[int(series.rows[0])]))


def fit_rhythm(table: Table, name: str, period: int | None) -> tuple[seasons.Pace, int]:
    """The step of the longest series and, unless `period` is given, its season."""
    if not table.series:
        return seasons.fit_pace(np.zeros(1), False), period or 1
    values = table.values(name)
    longest = max(table.series, key=lambda series: np.count_nonzero(~np.isnan(values[series.rows])))
    times = times_of(table, longest)
    pace = seasons.fit_pace(times, longest.wall is not None)
    return pace, period or seasons.find_period(values[longest.rows], pace.positions(times), pace.calendar_periods())


def spells(series: Series, window: int) -> list[slice]:
    """The stretches of a series between pauses that a window should not reach across."""
    longest = max(2 * window, LONGEST_PAUSE) * series.step
    edges = [0, *(np.flatnonzero(np.diff(series.seconds) > longest) + 1), len(series.rows)]
    return list(map(slice, edges, edges[1:]))


def spell_rows(table: Table, window: int) -> Iterator[np.ndarray]:
    """The table's rows in each spell of each series."""
    return (series.rows[spell] for series in table.series for spell in spells(series, window))
