"""Rows as points: numbers scaled robustly, gaps filled from the rest of the row, categories as indicators."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.levels import storable_labels
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.detect.bases.directions import Direction, fit_directions, unrolled
from tabwash.numerics import robust
from tabwash.numerics.covariance import Gaussian, fit_gaussian
from tabwash.numerics.robust import LARGEST, bounded

# Rows that settle medians and spreads to well under 1%.
SCALE_ROWS = 20_000
# The Gaussian only fills gaps and guides explanations, so a rough one will do.
GAUSSIAN_ROWS = 2_000
GAUSSIAN_COLUMNS = 100
# Gross errors are clipped to this many spreads before the Gaussian sees them.
GAUSSIAN_REACH = 6.0
# A category's rarer labels share one indicator with the unseen ones.
MOST_LEVELS = 24
# Two different labels then lie 1 apart, as do numbers one spread apart.
INDICATOR = 0.5**0.5
LEAST_GROUP_SIZE = 10
# The share at which an unseen label is counted.
RAREST = 1e-4


class Embedding(Record):
    """The number columns come first, one coordinate each; then a block of indicators per category."""

    numbers: list[str]
    scaled: bool
    # (1 + groups, numbers): the whole table's, then those of each group in `group_keys`.
    centres: np.ndarray
    spreads: np.ndarray
    group_keys: list[str]
    resolutions: np.ndarray
    # For a number column with just two values, the share of rows at its median; otherwise 0.
    median_shares: np.ndarray
    gaussian: Gaussian | None
    levels: dict[str, list[str]]
    # Each label's share of the fitted rows, and last that of all other labels.
    shares: dict[str, np.ndarray]
    directions: tuple[Direction, ...] = ()

    def __post_init__(self) -> None:
        shape = (1 + len(self.group_keys), len(self.numbers))
        insist(self.centres.shape == self.spreads.shape == shape, "the embedding's scales")
        insist(self.resolutions.shape == self.median_shares.shape == shape[1:], "the embedding's resolutions")
        insist(self.gaussian is None or self.gaussian.mean.shape == shape[1:], "the embedding's Gaussian")
        sizes = {name: (len(levels) + 1,) for name, levels in self.levels.items()}
        insist(sizes == {name: shares.shape for name, shares in self.shares.items()}, "the embedding's labels")

    @cached_property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.levels]

    @cached_property
    def owners(self) -> np.ndarray:
        """For each coordinate, its column's position in `columns`."""
        sizes = [1] * len(self.numbers) + [len(shares) for shares in self.shares.values()]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def steps(self) -> np.ndarray:
        """One step of each number column's resolution, in the points' units."""
        return self.resolutions / self.spreads[0] if self.scaled else self.resolutions

    @property
    def grains(self) -> np.ndarray:
        """For each coordinate, the least change that it can show."""
        return np.concatenate([self.steps, np.full(len(self.owners) - len(self.numbers), INDICATOR)])

    @property
    def units(self) -> np.ndarray:
        """For each coordinate, one spread."""
        numbers = np.ones(len(self.numbers)) if self.scaled else self.spreads[0]
        return np.concatenate([numbers, np.ones(len(self.owners) - len(self.numbers))])

    @cached_property
    def coordinates(self) -> list[str]:
        labels = (f"{name}={label}" for name, levels in self.levels.items() for label in [*levels, "(other)"])
        return [*self.numbers, *labels]

    def gaps(self, table: Table) -> np.ndarray:
        """(rows, coordinates): where `points` had to fill."""
        return np.column_stack([table.frame[name].is_null().to_numpy() for name in self.columns])[:, self.owners]

    def per_column(self, parts: np.ndarray) -> np.ndarray:
        """(rows, coordinates), summed into (rows, columns)."""
        return np.add.reduceat(parts, np.searchsorted(self.owners, np.arange(len(self.columns))), axis=1)

    @cached_property
    def typical(self) -> np.ndarray:
        """The point of a row of medians and commonest labels."""
        numbers = np.zeros(len(self.numbers)) if self.scaled else self.centres[0]
        return np.concatenate([numbers, *(INDICATOR * np.eye(len(s))[0] for s in self.shares.values())])

    def points(self, table: Table, fill: bool = True) -> np.ndarray:
        """(rows, coordinates), column-major. Unless `fill` is off, the numbers have no gaps."""
        points = np.zeros((table.height, len(self.owners)), order="F")
        numbers = points[:, : len(self.numbers)]
        group, table = self.group_of(table), unrolled(table, self.directions)
        for position, name in enumerate(self.numbers):
            np.clip(table.values(name), -LARGEST, LARGEST, out=numbers[:, position])
            if self.scaled:
                numbers[:, position] -= self.centres[group, position]
                numbers[:, position] /= self.spreads[group, position]
        if fill and any(table.frame[name].has_nulls() for name in self.numbers):
            gappy = np.flatnonzero(np.isnan(numbers).any(axis=1))
            part = numbers[gappy]
            numbers[gappy] = np.where(np.isnan(part), self.expected(part, gaps_only=True), part)
        start = len(self.numbers)
        for name, shares in self.shares.items():
            # The last row of this table serves the code -1: a gap lies at the labels' mean.
            blocks = INDICATOR * np.vstack([np.eye(len(shares)), shares])
            points[:, start : start + len(shares)] = blocks[table.codes(name, self.levels[name])]
            start += len(shares)
        return points

    def plain_points(self, table: Table) -> np.ndarray:
        """`points` in the columns' own units and with indicators of 0 or 1, for coefficients that are read."""
        points = self.points(table)
        points[:, : len(self.numbers)] = self.own_numbers(points)
        points[:, len(self.numbers) :] /= INDICATOR
        return points

    @property
    def variables(self) -> np.ndarray:
        """The coordinates that a linear function needs: a category's commonest label is its baseline."""
        blocks = (np.append(0, shares[1:]) for shares in self.shares.values())
        return np.flatnonzero(np.concatenate([np.ones(len(self.numbers)), *blocks]))

    def own_numbers(self, points: np.ndarray) -> np.ndarray:
        """The number coordinates in their columns' units; with groups, as they would be in the whole table."""
        numbers = points[:, : len(self.numbers)]
        # Undone in this order, the scaling gives an exact zero back.
        return (numbers + self.centres[0] / self.spreads[0]) * self.spreads[0] if self.scaled else numbers

    def rarities(self, points: np.ndarray) -> np.ndarray:
        """(rows, categories): -log of the share of fitted rows that have the row's label."""
        rarities = np.empty((len(points), len(self.shares)), order="F")
        for position, shares in enumerate(self.shares.values()):
            block = points[:, self.owners == len(self.numbers) + position]
            rarities[:, position] = block @ -np.log(np.maximum(shares, RAREST)) / INDICATOR
        return rarities

    def in_own_units(self, points: np.ndarray, about: dict[str, Any] | None = None) -> pl.DataFrame:
        """Points as rows of the table, each category at its likeliest label, after the columns in `about`."""
        columns: dict[str, Any] = dict(zip(self.numbers, self.own_numbers(points).T, strict=True))
        columns |= {one.name: one.wrapped(columns[one.name]) for one in self.directions}
        for position, (name, levels) in enumerate(self.levels.items(), start=len(self.numbers)):
            columns[name] = [[*levels, "(other)"][at] for at in points[:, self.owners == position].argmax(axis=1)]
        first = {f"({name})" if name in columns else name: values for name, values in (about or {}).items()}
        return pl.DataFrame(first | columns)

    def standardised(self, numbers: np.ndarray) -> np.ndarray:
        """Number coordinates in spreads from the median."""
        return numbers if self.scaled else (numbers - self.centres[0]) / self.spreads[0]

    def expected(self, numbers: np.ndarray, gaps_only: bool = False) -> np.ndarray:
        """What the rest of its row predicts for each number coordinate."""
        clipped = np.clip(self.standardised(numbers), -GAUSSIAN_REACH, GAUSSIAN_REACH)
        if self.gaussian is None:
            guess = np.zeros_like(numbers)
        else:
            guess = self.gaussian.fill(clipped) if gaps_only else self.gaussian.conditional(clipped)[0]
        return guess if self.scaled else guess * self.spreads[0] + self.centres[0]

    def group_of(self, table: Table) -> np.ndarray | int:
        """Each row's place in `centres` and `spreads`."""
        if not self.group_keys:
            return 0
        places = {key: place for place, key in enumerate(self.group_keys, start=1)}
        group = np.zeros(table.height, dtype=np.intp)
        for key, rows in table.groups.items():
            group[rows] = places.get(key, 0)
        return group


def fit_embedding(table: Table, *, scale: bool, rng: np.random.Generator, routine: bool = False) -> Embedding:
    """With `by`, scaling is per group, so that each row is compared with what is usual in its own.

    For a `routine` check, codes, counters and the labels that a default fitted file may not hold are left out.
    """
    numbers = [name for name in table.numbers if table.frame[name].count()]
    numbers = [name for name in numbers if not routine or table.quantity(name).is_comparable]
    directions = fit_directions(table, numbers)
    table = unrolled(table, directions)
    sample = bounded(table.sample(SCALE_ROWS, rng).matrix(numbers))
    groups = table.groups if table.by and scale else {}
    groups = {key: rows for key, rows in groups.items() if len(rows) >= LEAST_GROUP_SIZE}
    resolutions = np.array([robust.resolution(values) for values in sample.T])
    ordered = np.sort(sample.T)  # one sort costs less than selecting each quantile from scratch
    centres = np.tile([robust.centre(values) for values in ordered], (1 + len(groups), 1))
    spreads = np.tile(list(map(robust.spread, ordered, resolutions)), (1 + len(groups), 1))
    group = np.zeros(table.height, dtype=np.intp)
    whole = bounded(table.matrix(numbers)) if groups else sample
    for place, rows in enumerate(groups.values(), start=1):
        group[rows] = place
        for position, values in enumerate(whole[rows].T):
            if len(values := robust.known(values)) >= LEAST_GROUP_SIZE:
                centres[place, position] = np.median(values)
                spreads[place, position] = robust.spread(values, resolutions[position])
    gaussian = None
    if 2 <= len(numbers) <= min(GAUSSIAN_COLUMNS, len(whole) / 2):
        rows = np.arange(0, len(whole), -(-len(whole) // GAUSSIAN_ROWS))
        standardised = (whole[rows] - centres[group[rows]]) / spreads[group[rows]]
        gaussian = fit_gaussian(np.clip(standardised, -GAUSSIAN_REACH, GAUSSIAN_REACH), rounds=3, shrink=0.01)
    levels = {name: storable_labels(table, name) if routine else table.levels(name) for name in table.categories}
    levels = {name: labels[:MOST_LEVELS] for name, labels in levels.items() if labels}
    shares = {name: _shares(table.codes(name, labels), len(labels)) for name, labels in levels.items()}
    median_shares = np.array([_median_share(robust.known(values)) for values in sample.T])
    return Embedding(
        numbers, scale, centres, spreads, list(groups), resolutions, median_shares, gaussian, levels, shares, directions
    )


def _median_share(values: np.ndarray) -> float:
    if not len(values):
        return 0.0
    low, high = (values == values.min()).mean(), (values == values.max()).mean()
    return float(max(low, high)) if np.isclose(low + high, 1, rtol=0) else 0.0


def _shares(codes: np.ndarray, levels: int) -> np.ndarray:
    counts = np.bincount(codes[codes >= 0], minlength=levels + 1)
    return counts / counts.sum()
