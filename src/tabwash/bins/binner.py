"""What all binners share: the codes, the bin for gaps, and the table of counts and weights of evidence."""

from dataclasses import KW_ONLY, replace
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl

from tabwash.base import PerColumn, Transformer
from tabwash.base.supervised import Supervised, read_target
from tabwash.bins.bin_counts import Bins
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.exhibits import BarsExhibit, Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.numerics import robust

# A bin table is for reading, and each bin costs a turn of a Python loop.
BinCount = Annotated[int, Within(1, 10_000)]
SHOWN_TABLES = 12


class Binner(PerColumn, Transformer):
    """Bins count from 0, and a value equal to a cut goes to the bin above. Gaps have their own bin, -1.

    Parameters:
        output: code is the bin's number, label its interval, and woe its weight of evidence for the target's
            second class (1, true, Yes), or with more classes a column for each.
    """

    _: KW_ONLY
    output: Literal["code", "label", "woe"] = "code"

    @property
    def cuts_(self) -> dict[str, list[float]]:
        """Each column's cut points."""
        return {name: bins.cuts.tolist() for name, bins in self.states_.items()}

    def _cuts(self, values: np.ndarray, name: str) -> np.ndarray:
        """From known values, at least two of them different."""
        raise NotImplementedError

    def _find_cuts(self, values: np.ndarray, target: np.ndarray | None, name: str) -> np.ndarray:
        values = robust.known(values)
        return self._cuts(values, name) if len(values) and values.min() < values.max() else np.empty(0)

    def _codes(self, values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), -1, np.searchsorted(cuts, values, side="right"))

    def _labels(self, cuts: np.ndarray) -> list[str]:
        edges = ["-inf", *_short(cuts), "inf"]
        return [*(f"[{low}, {high})" for low, high in pairwise(edges)), "missing"]

    def _fit(self, table: Table) -> None:
        target = None
        self.classes_: list[str] = []
        if table.y is not None:
            try:
                outcome = self._outcome(table) if isinstance(self, Supervised) else read_target(table.y)
                target, self.classes_ = pl.Series(outcome.values), outcome.classes
            except InputError:
                # Where the target only adorns the table, an unusable one is no reason to stop.
                if self.needs_target or self.output == "woe":
                    raise
        if self.output == "woe" and len(self.classes_) < 2:
            raise InputError(
                f"{self._name}: output=woe needs a target of two or more classes. "
                "Name one with --target, or leave `output` at code."
            )
        super()._fit(Table(table.frame, table.kinds, table.time, table.by, target))

    def _fit_column(self, table: Table, name: str) -> Bins:
        values, target = table.values(name), None if table.y is None else table.y.to_numpy()
        cuts = self._find_cuts(values, target, name)
        size = len(cuts) + 2
        places = self._codes(values, cuts) % size
        rows = np.bincount(places, minlength=size)
        if target is None:
            return Bins(cuts, rows, np.empty((size, 0)))
        places, target = places[~np.isnan(target)], target[~np.isnan(target)]
        if width := len(self.classes_):
            counts = np.bincount(places * width + target.astype(int), minlength=size * width)
            return Bins(cuts, rows, counts.reshape(size, width))
        return Bins(cuts, rows, np.column_stack([np.bincount(places, part, size) for part in (None, target)]))

    def _transform(self, table: Table) -> pl.DataFrame:
        outputs = {}
        for name in table.columns:
            values, names = table.values(name), self._outputs(name)
            places, offset, lookups = np.empty(table.height, dtype=np.intp), 0, []
            for rows, bins in self._parts(table, name):
                places[rows] = offset + self._codes(values[rows], bins.cuts) % len(bins.rows)
                offset += len(bins.rows)
                lookups.append(self._lookup(bins))
            lookup = pl.concat(lookups or [self._lookup(self.states_[name])])
            outputs[name] = [column.gather(places).alias(new) for column, new in zip(lookup, names, strict=True)]
        return self._replace(table.frame, outputs)

    def _run(self, table: Table) -> Effect:
        return replace(super()._run(table), binned=table.columns if self.output == "code" else [])

    def _lookup(self, bins: Bins) -> pl.DataFrame:
        """The output for each bin."""
        if self.output == "woe":
            return pl.DataFrame(bins.evidence()[0][:, -len(self._events) :], orient="row")
        return pl.DataFrame([self._labels(bins.cuts) if self._gives_labels else [*range(len(bins.cuts) + 1), -1]])

    @property
    def _gives_labels(self) -> bool:
        return self.output == "label"

    @property
    def _events(self) -> dict[int, str]:
        """The classes that have a weight of evidence, each with the ending of its columns' names."""
        if len(self.classes_) <= 2:
            return {1: ""} if len(self.classes_) == 2 else {}
        return {place: f"_{label}" for place, label in enumerate(self.classes_)}

    def _outputs(self, name: str) -> list[str]:
        return [name + ending for ending in self._events.values()] if self.output == "woe" else [name]

    def _names_out(self, names: list[str]) -> list[str]:
        return [new for name in names for new in (self._outputs(name) if name in self.kinds_ else [name])]

    def _describe(self, state: Bins) -> list[dict[str, Any]]:
        facts: dict[str, Any] = {"bin": [*range(len(state.cuts) + 1), -1], "label": self._labels(state.cuts)}
        facts["count"] = state.rows.tolist()
        if self.classes_:
            facts |= {
                f"count_{label}": part.tolist() for label, part in zip(self.classes_, state.totals.T, strict=True)
            }
            for measure, matrix in zip(("woe", "iv"), state.evidence(), strict=True):
                facts |= {measure + ending: matrix[:, place].tolist() for place, ending in self._events.items()}
        elif state.totals.shape[1]:
            facts["target_mean"] = [total / rows if rows else None for rows, total in state.totals.tolist()]
        return [dict(zip(facts, cells, strict=True)) for cells in zip(*facts.values(), strict=True)]

    def _reason(self, name: str) -> str:
        if name not in self.states_ or self.by_:
            return super()._reason(name)
        cuts = _short(self.states_[name].cuts)
        return msg("cut at {names}", names=text.listing(cuts, 9)) if cuts else msg("one bin: no cut was found")

    def _exhibits(self, table: Table) -> list[Exhibit]:
        learned, names, caption = self._learned(), list(self.states_), ""
        exhibits: list[Exhibit] = []
        if self._events and names:
            worth = {name: float(bins.evidence()[1].sum(axis=0).mean()) for name, bins in self.states_.items()}
            names.sort(key=lambda name: -worth[name])
            event = self.classes_[1] if len(self.classes_) == 2 else msg("the class")
            caption = msg(
                "A weight of evidence (woe) above 0 means that {event} is commoner in the bin than overall.",
                event=event,
            )
            advice = msg("By the usual rule, under 0.02 is useless and over 0.3 is strong.")
            exhibits.append(
                BarsExhibit(msg("Information value"), {name: worth[name] for name in names}, caption=advice)
            )
        for name in names[:SHOWN_TABLES]:
            rows = learned.filter(pl.col("column") == name, (pl.col("count") > 0) | (pl.col("bin") >= 0))
            exhibits.append(TableExhibit(msg("Bins of {column}", column=name), rows.drop("column"), caption=caption))
        return exhibits

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


def _short(cuts: np.ndarray) -> list[str]:
    """The cuts to six digits, or as many more as tell them apart."""
    for digits in range(6, 18):
        written = [text.number(float(f"{cut:.{digits}g}")) if digits < 16 else repr(cut) for cut in cuts.tolist()]
        if len(set(written)) == len(written):
            break
    return written
