"""A frame as a method sees it: the chosen columns as numbers or labels, the groups and the series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.errors import InputError
from tabwash.core.frames import as_floats
from tabwash.core.marks import Marks
from tabwash.core.quantity import PLAIN, Quantity
from tabwash.core.timeline import Timeline


def label_counts(labels: pl.Series) -> pl.DataFrame:
    return labels.alias("label").value_counts().sort("count", "label", descending=[True, False])


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    # The chosen columns, in order, each with the kind that it had at fit.
    kinds: dict[str, str]
    time: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    y: pl.Series | None = None
    # What each number column measures, as at fit. Only for steps that set `asks_quantities`.
    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    # They count this table's rows, so a part of it has none.
    marks: Marks = field(default_factory=Marks)

    def quantity(self, name: str) -> Quantity:
        return self.quantities.get(name, PLAIN)

    @property
    def height(self) -> int:
        return self.frame.height

    @cached_property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def numbers(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "number"]

    @cached_property
    def categories(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "category"]

    def values(self, name: str) -> np.ndarray:
        """One column as floats, with NaN for gaps. It may be read-only."""
        try:
            values = as_floats(self.frame.get_column(name))
        except pl.exceptions.InvalidOperationError:
            raise InputError(f"Column {name!r} must hold numbers, but it holds text.") from None
        if np.isinf(values).any():
            raise InputError(f"Column {name!r} holds infinity. Make those cells missing first.")
        return values

    def matrix(self, names: Sequence[str] | None = None) -> np.ndarray:
        """The number columns, or the named ones, as a new column-major array with NaN for gaps."""
        names = self.numbers if names is None else names
        matrix = np.empty((self.height, len(names)), order="F")
        for position, name in enumerate(names):
            matrix[:, position] = self.values(name)
        return matrix

    def labels(self, name: str) -> pl.Series:
        """One column as text, with null for gaps."""
        return clock.label_text(self.frame.get_column(name))

    def label_counts(self, name: str) -> pl.DataFrame:
        """A column's `label`s with the `count` of each, commonest first, ties in alphabetical order."""
        return label_counts(self.labels(name).drop_nulls())

    def levels(self, name: str) -> list[str]:
        """A column's labels, in the order of `label_counts`."""
        return self.label_counts(name)["label"].to_list()

    def codes(self, name: str, levels: Sequence[str]) -> np.ndarray:
        """Each label's position among the levels; len(levels) for any other label, -1 for a gap."""
        labels = self.labels(name)
        codes = labels.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64).fill_null(len(levels))
        return np.where(labels.is_null().to_numpy(), -1, codes.to_numpy())

    @cached_property
    def stamps(self) -> pl.Series | None:
        return clock.stamps(self.frame, self.time) if self.time else None

    @property
    def zone(self) -> str | None:
        """None where the stamps state no time zone, so that daylight saving may show in them."""
        return None if self.stamps is None else getattr(self.stamps.dtype, "time_zone", None)

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        return clock.groups(self.frame, self.by)

    @cached_property
    def series(self) -> list[clock.Series]:
        return clock.split_series(self.frame, self.time, self.by)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.series, self.height)

    def take(self, rows: np.ndarray) -> "Table":
        return replace(self, frame=self.frame[rows], y=None if self.y is None else self.y[rows], marks=Marks())

    def slice(self, start: int, size: int) -> "Table":
        y = None if self.y is None else self.y.slice(start, size)
        return replace(self, frame=self.frame.slice(start, size), y=y, marks=Marks())

    def sample(self, most: int, rng: np.random.Generator) -> "Table":
        """At most so many rows, drawn at random and kept in order."""
        if self.height <= most:
            return self
        return self.take(np.sort(rng.choice(self.height, most, replace=False)))

    def runs(self, mask: np.ndarray, *, in_order: bool = False) -> list[np.ndarray]:
        """The marked rows, gathered into runs of neighbours in time. Without time, only if the rows are `in_order`."""
        if not (self.time or in_order):
            return list(np.flatnonzero(mask)[:, None])
        at = np.flatnonzero(mask[self.timeline.order])
        breaks = np.flatnonzero((np.diff(at) > 1) | (np.diff(self.timeline.series_of(at)) > 0)) + 1
        return np.split(self.timeline.order[at], breaks)[: len(at)]
