from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.per_series import PerSeries, Window, spell_rows
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Positive
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import CellDetector, Cells, Hit
from tabwash.numerics import robust, smoothing

Limit = float | Mapping[str, float] | None


class Band(Record):
    low: float
    high: float
    # A mean this far past a limit scores 2.
    reach: float


class WindowThreshold(CellDetector, PerSeries):
    """Flag the stretches in which a trailing mean is outside its limits.

    The window ends at the reading and must be three quarters full, as for the 8-hour and 24-hour means of air
    quality. The readings themselves may well be right, so no action changes them unless they are confirmed.

    Parameters:
        window: The readings in the mean.
        low: The lowest mean allowed: a number, or a table by column.
        high: The highest mean allowed, likewise.
        k: Where neither limit is given, they lie this many robust deviations from the median of the means.

    >>> ozone = [60, 130, 70, 60, 110, 120, 125, 90, 50]
    >>> WindowThreshold(3, high=100).fit(ozone).detect(ozone).select("row", "last_row").rows()
    [(6, 7)]
    """

    window: Window = 10
    _: KW_ONLY
    low: Limit = None
    high: Limit = None
    k: Positive = 5.0

    kind = "event"
    actionable = False
    rows_are_series = True
    local = True

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        kinds = super()._choose(frame)
        tables = [limit for limit in (self.low, self.high) if isinstance(limit, Mapping)]
        named = [name for limits in tables for name in limits]
        if named and all(limit is None or isinstance(limit, Mapping) for limit in (self.low, self.high)):
            kinds = {}
        return kinds | self._named_kinds(named, frame)

    def _fit_cells(self, table: Table) -> float:
        return 1.0

    def _fit_column(self, table: Table, name: str) -> Band:
        means = robust.known(self._means(table, name))
        reach = self.k * robust.spread(means, robust.resolution(table.values(name)) / self.k)
        low, high = (limit.get(name) if isinstance(limit, Mapping) else limit for limit in (self.low, self.high))
        if low is None and high is None and len(means):
            low, high = robust.centre(means) - reach, robust.centre(means) + reach
        band = Band(-np.inf if low is None else low, np.inf if high is None else high, reach)
        if band.low > band.high:
            raise InputError(f"WindowThreshold: for {name!r}, low ({low}) is above high ({high}). Swap them.")
        return band

    def _means(self, table: Table, name: str) -> np.ndarray:
        values, means = table.values(name), np.full(table.height, np.nan)
        for rows in spell_rows(table, self.window):
            means[rows] = smoothing.moving_mean(values[rows], self.window, least=-(-3 * self.window // 4))
        return means

    def _judge(self, table: Table) -> Iterator[Cells]:
        for name in table.columns:
            yield self._judge_column(table, name)

    def _judge_column(self, table: Table, name: str) -> Cells:
        means = self._means(table, name)
        low, high, reach = np.full((3, table.height), np.nan)
        for rows, band in self._parts(table, name):
            low[rows], high[rows], reach[rows] = band.low, band.high, band.reach
        # Rounded, since a mean that equals its limit may come out a hair past it.
        excess = np.round(np.maximum(low - means, means - high) / reach, 10)

        def explain(hit: Hit) -> str:
            mean = means[hit.row]
            facts = {"column": name, "readings": text.count(self.window, "reading"), "mean": f"{mean:.5g}"}
            if mean < low[hit.row]:
                limit = f"{low[hit.row]:.5g}"
                return msg(
                    "the mean of {column} over {readings} is {mean}, below the limit of {limit}", **facts, limit=limit
                )
            limit = f"{high[hit.row]:.5g}"
            return msg(
                "the mean of {column} over {readings} is {mean}, above the limit of {limit}", **facts, limit=limit
            )

        return Cells(name, np.maximum(1 + excess, 0), explain=explain)

    def _describe(self, state: Band) -> list[dict[str, Any]]:
        return [{"low": float(state.low), "high": float(state.high)}]
