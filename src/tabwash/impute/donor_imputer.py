"""Imputers that fill a row from the fitted rows most like it."""

import math
from dataclasses import KW_ONLY
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base.imputer import Estimates, Imputer
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.records import insist
from tabwash.core.table import Table
from tabwash.impute.donors import Donors, Rows
from tabwash.numerics import angles, robust
from tabwash.numerics.neighbours import Metric

# A column's spread is taken without this share at either end, so that a gross error does not mute the column.
TRIMMED = 0.01


class DonorImputer(Imputer):
    """Rows are compared on the columns that both have. With `by`, donors come from the row's own group.

    A direction is compared and averaged as a point on the circle.

    Parameters:
        metric: How rows are compared. gower takes each difference over its column's range; hamming counts
            the columns that differ. Two different labels lie 1 apart in all.
        scale: Take each number column in its standard deviations, so that units play no part.
        max_donors: From a larger table, this many rows are drawn as donors, per group. Time grows with it.
    """

    _: KW_ONLY
    metric: Literal["euclidean", "manhattan", "gower", "hamming"] = "euclidean"
    scale: bool = True
    max_donors: Count | None = 100_000

    holds_rows = True
    asks_quantities = True

    def _fill(self, donors: Donors, queries: Rows) -> np.ndarray:
        """A value for every gap that the donors can fill, and NaN for the others."""
        raise NotImplementedError

    def _fit(self, table: Table) -> None:
        self.levels_ = {name: table.levels(name) for name in table.categories}
        self.signed_ = [name for name in self._turns() if (table.values(name) < 0).any()]
        values, rng = self._values(table), self._rng()
        groups = {key: self._drawn(values, rows, rng) for key, rows in table.groups.items()} if table.by else {}
        whole = self._drawn(values, np.arange(table.height), rng)
        kept = np.unique(np.concatenate([whole, *groups.values()])) if groups else whole
        self.donors_, self.whole_ = values[kept], np.searchsorted(kept, whole)
        self.drawn_ = len(kept) < table.height
        self.groups_ = {key: np.searchsorted(kept, rows) for key, rows in groups.items()}
        owners = self._owners()
        units = [1.0 if name in self.levels_ else self._unit(one) for name, one in zip(owners, values.T, strict=True)]
        self.units_, scaled = np.array(units), self.scale or self.metric == "gower"
        # A direction's two coordinates share one unit, or the circle would be an ellipse.
        for name, turn in self._turns().items():
            both = [place for place, owner in enumerate(owners) if owner == name]
            self.units_[both] = np.hypot(*self.units_[both]) if scaled else math.tau / turn

    def _turns(self) -> dict[str, float]:
        return {name: quantity.turn for name, quantity in self.quantities_.items() if quantity.turn}

    def _owners(self) -> list[str]:
        """The column of each coordinate. A direction has its cosine in its place, and its sine at the end."""
        return [*self.kinds_, *self._turns()]

    def _drawn(self, values: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """At most `max_donors` of the rows. One that has a rarely known column is likelier to be drawn."""
        if self.max_donors is None or len(rows) <= self.max_donors:
            return rows
        known = ~np.isnan(values[rows])
        rarest = np.where(known, known.sum(axis=0), len(rows)).min(axis=1, initial=len(rows))
        return np.sort(rows[np.argpartition(rng.random(len(rows)) * rarest, self.max_donors)[: self.max_donors]])

    def _unit(self, column: np.ndarray) -> float:
        if self.metric == "gower":
            return float(np.nan_to_num(np.fmax.reduce(column) - np.fmin.reduce(column))) or 1.0
        return robust.winsorized_std(column, TRIMMED) if self.scale else 1.0

    def _values(self, table: Table) -> np.ndarray:
        values, turns = np.empty((table.height, len(self._owners()))), self._turns()
        for position, name in enumerate(self._owners()):
            if name in self.levels_:
                codes = table.codes(name, self.levels_[name])
                values[:, position] = np.where(codes < 0, np.nan, codes)
            elif name in turns:
                values[:, position] = angles.to_vector(table.values(name), turns[name])[position >= len(table.columns)]
            else:
                values[:, position] = table.values(name)
        return values

    def _rows(self, values: np.ndarray) -> Rows:
        if self.metric != "hamming":
            return Rows(values, values / self.units_)
        points = values.copy()
        for column, donated in zip(points.T, self.donors_.T, strict=True):
            seen = np.unique(donated)
            codes = np.searchsorted(seen, column)
            column[:] = np.where(seen.take(codes, mode="clip") == column, codes, 0 * column - 1)
        return Rows(values, points)

    def _estimate(self, table: Table) -> Estimates:
        insist(self.donors_.shape[1:] == self.units_.shape == (len(self._owners()),), "the donors' columns")
        labelled = np.array([name in self.levels_ for name in self._owners()])
        metric = Metric.of(labelled | (self.metric == "hamming"), squared=self.metric == "euclidean", gaps=True)
        fitted, queries = self._rows(self.donors_), self._rows(self._values(table))
        filled, fillable = queries.values.copy(), ~np.isnan(fitted.values).all(axis=0)

        def fill(rows: np.ndarray, pool: np.ndarray) -> None:
            gaps = np.isnan(filled[rows]) & fillable
            if len(rows := rows[gaps.any(axis=1)]):
                fills = self._fill(Donors(fitted.take(pool), labelled, metric, self.n_jobs), queries.take(rows))
                filled[rows] = np.where(np.isnan(filled[rows]), fills, filled[rows])

        for key, rows in table.groups.items() if table.by else ():
            if key in self.groups_:
                fill(rows, self.groups_[key])
        # The whole table serves a new group, and a column that a group lacks altogether.
        fill(np.arange(table.height), self.whole_)
        columns = dict(zip(table.columns, filled.T, strict=False))
        for (name, turn), sines in zip(self._turns().items(), filled.T[len(columns) :], strict=True):
            directions = angles.from_vector(columns[name], sines, turn)
            columns[name] = angles.wrapped(directions, turn, signed=name in self.signed_)
        return {name: self._decoded(name, column) for name, column in columns.items()}

    def _decoded(self, name: str, column: np.ndarray) -> np.ndarray | pl.Series:
        if name not in self.levels_:
            return column
        labels = pl.Series(name, [*self.levels_[name], None], pl.String)
        return labels.gather(np.nan_to_num(column, nan=len(labels) - 1).astype(int))

    def _learned(self) -> pl.DataFrame:
        donors, width = (~np.isnan(self.donors_)).sum(axis=0), len(self.kinds_)
        return super()._learned().with_columns(donors=donors[:width], unit=self.units_[:width])

    def _notes(self, table: Table) -> list[str]:
        if not self.drawn_:
            return []
        return [
            msg(
                "{method} drew {rows:,} rows as donors. Raise max_donors to compare with more.",
                method=self._name,
                rows=self.max_donors,
            )
        ]
