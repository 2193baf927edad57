"""For steps that pivot a long table (time, parameter, value), so that another step sees a column per parameter."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwash.base.step import TimeStep
from tabwash.core import clock
from tabwash.core.marks import Cells, MarkedFrame, Marks
from tabwash.core.table import Table

# Why the wide cells that no long row stands behind are not to be filled. Nobody is shown it.
NO_ROW = "no row"


class Wide(NamedTuple):
    marked: MarkedFrame
    # By label, the long table's row behind each wide one, or -1.
    rows: dict[str, np.ndarray]


class PerParameter(TimeStep):
    """Each label says what its values measure, as a column's name does.

    Parameters:
        parameter: The column of labels. By default the last of `by`.
        labels: The parameters to work on. By default all.
    """

    _: KW_ONLY
    parameter: str | int | None = None
    labels: Sequence[str] | None = None

    takes = frozenset({"number"})
    asks_quantities = False

    def needs(self) -> list[str]:
        return [*super().needs(), *self.parameter_]

    def _unfitted(self) -> Any:
        """A new copy of the step that works on the wide tables."""
        raise NotImplementedError

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        self.parameter_ = self._resolve(self.parameter, frame) or self.by_[-1:]
        # Parts of a large table then keep a station's parameters together.
        self.by_ = [name for name in self.by_ if name not in self.parameter_]
        return {name: kind for name, kind in super()._choose(frame).items() if name not in self.parameter_}

    def _fit(self, table: Table) -> None:
        moments = _moments(table, self.parameter_)
        self.steps_ = {name: self._fitted(table, name, self._rows(table, name), moments) for name in table.columns}

    def _rows(self, table: Table, name: str) -> dict[str, np.ndarray]:
        return {
            label or name: rows
            for label, rows in clock.groups(table.frame, self.parameter_).items()
            if len(rows) and label not in (*table.time, *table.by) and (self.labels is None or label in self.labels)
        }

    def _fitted(self, table: Table, name: str, rows: dict[str, np.ndarray], moments: np.ndarray) -> list[Any]:
        handed = {role: getattr(table, role) or None for role in self._unfitted().context}
        handed |= {"random_state": self.random_state, "n_jobs": self.n_jobs}
        return [
            self._unfitted().set_params(columns=some, **handed).fit(_widened(table, name, some, rows, moments).marked)
            for some in _read_together(rows, moments)
        ]

    def _each_wide(self, table: Table) -> Iterator[tuple[str, Any, Wide]]:
        """Each column of values with each fitted step, and the wide table that it is to run on."""
        moments = _moments(table, self.parameter_)
        for name in table.columns:
            rows, fitted = self._rows(table, name), self.steps_[name]
            seen = {label for step in fitted for label in step.kinds_}
            # A parameter that the fit did not see goes by its own readings, as a new series does.
            unseen = self._fitted(table, name, {one: rows[one] for one in rows if one not in seen}, moments)
            for step in (step for step in (*fitted, *unseen) if not rows.keys().isdisjoint(step.kinds_)):
                yield name, step, _widened(table, name, list(step.kinds_), rows, moments)

    def _learned(self) -> pl.DataFrame:
        learned = [step.learned() for steps in self.steps_.values() for step in steps]
        return pl.concat(learned, how="diagonal_relaxed") if learned else super()._learned()


def _moments(table: Table, parameter: list[str]) -> np.ndarray:
    """Each row's place in a wide table of all parameters. The nth readings at one time and place share a row."""
    named = {f"key{place}": table.frame[name] for place, name in enumerate([*table.time, *table.by])}
    keys = pl.DataFrame({**named, "label": clock.group_keys(table.frame, parameter)})
    keys = keys.with_columns(nth=pl.int_range(pl.len()).over(keys.columns), row=pl.int_range(pl.len()))
    return keys.select(pl.col("row").first().over(*named, "nth")).to_series().to_numpy()


def _read_together(rows: dict[str, np.ndarray], moments: np.ndarray) -> Iterator[list[str]]:
    """The labels in groups: the one with most readings, and those whose times overlap its by a Jaccard index over ½."""
    left = {label: moments[own] for label, own in rows.items()}
    while left:
        leader, is_read = max(left.values(), key=len), np.zeros(len(moments), bool)
        is_read[leader] = True
        together = [label for label, own in left.items() if 3 * is_read[own].sum() > len(leader) + len(own)]
        yield together
        for label in together:
            del left[label]


def _widened(table: Table, name: str, labels: list[str], rows: dict[str, np.ndarray], moments: np.ndarray) -> Wide:
    own = [rows.get(label, np.empty(0, np.intp)) for label in labels]
    places = np.unique(moments[np.concatenate(own)])
    behind = np.full((len(labels), len(places)), -1)
    for column, some in zip(behind, own, strict=True):
        column[np.searchsorted(places, moments[some])] = some
    by_label = dict(zip(labels, behind, strict=True))

    def moved(cells: Cells) -> Cells:
        return {one: np.flatnonzero(np.isin(at, cells[name])) for one, at in by_label.items()} if name in cells else {}

    marks, absent = table.marks, {one: np.flatnonzero(at < 0) for one, at in by_label.items()}
    marks = Marks(
        bad=moved(marks.bad),
        suspect=moved(marks.suspect),
        events=moved(marks.events),
        filled=moved(marks.filled),
        meaningful={why: moved(cells) for why, cells in marks.meaningful.items()},
        unfillable={NO_ROW: absent} | {why: moved(cells) for why, cells in marks.unfillable.items()},
    )
    keys = [table.frame[key].gather(places) for key in (*table.time, *table.by)]
    values = [table.frame[name].gather(pl.Series(at).replace(-1, None)).alias(one) for one, at in by_label.items()]
    return Wide(MarkedFrame(pl.DataFrame([*keys, *values]), marks), by_label)
