"""What the imputers share that train a model per column on the rows where it is known."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from tabwash.base import Imputer
from tabwash.base.imputer import Estimates
from tabwash.base.levels import may_be_stored
from tabwash.core.parameters import Count
from tabwash.core.progress import track
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.impute.coding_choice import fit_coding
from tabwash.impute.codings import Coding, LabelCoding, NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.compiled import in_chunks
from tabwash.numerics.covariance import column_means, unit_columns

# A column is predicted from so many coordinates, the most correlated, which keeps wide tables affordable.
MOST_INPUTS = 60
# Rows in one thread's turn, which bounds the memory.
CHUNK_ROWS = 20_000


class ChainLink(Record):
    # The coordinates that the model reads. It has `predict`, from rows of them to rows of the column's outputs.
    inputs: np.ndarray
    model: Any


class Chained(Imputer):
    """Gaps start at the column's mean. Fills stay within the observed range and keep the column's resolution.

    Parameters:
        max_rows: The most rows to learn from; a larger table is sampled.
    """

    _: KW_ONLY
    max_rows: Count = 5_000

    asks_quantities = True

    def _train(self, features: np.ndarray, target: np.ndarray, labels: bool, rng: np.random.Generator) -> Any:
        """A model of one column, from its known rows. For `labels` the target is indicators."""
        raise NotImplementedError

    def _passes(self) -> int:
        """The most passes over the columns, each on the fills of the last. With none, no fill is a predictor."""
        return 0

    def _settled(self, changes: list[float]) -> bool:
        """Whether to stop, given each round's mean squared change of the fills, in standard deviations."""
        return True

    def _predictors(self, table: Table) -> dict[str, str]:
        """The columns to fill and to predict from, with their kinds."""
        return {**dict.fromkeys(table.by, "category"), **table.kinds}

    def _readable(self) -> list[str]:
        """Of those, the ones to predict from."""
        return list(self.codings_)

    def _fit(self, table: Table) -> None:
        rng, kinds = self._rng(), self._predictors(table)
        whole = Table(table.frame, kinds, quantities=table.quantities)
        self.codings_: dict[str, Coding] = {n: fit_coding(whole, n) for n in kinds if table.frame[n].count()}
        levels = {name: coding.levels for name, coding in self.codings_.items() if isinstance(coding, LabelCoding)}
        self.holds_labels_ = not may_be_stored(table, levels)
        self.links_: dict[str, ChainLink] = {}
        self.changes_: list[float] = []
        if not self.codings_:
            return
        sheet = EncodedTable.of(whole.sample(self.max_rows, rng), self.codings_)
        points, blocks = _outputs(sheet, np.arange(sheet.height))
        missing = np.isnan(points)
        self.start_ = column_means(points)
        points = np.where(missing, self.start_, points)
        readable = np.zeros(points.shape[1], dtype=bool)
        for name in blocks.keys() & self._readable():
            readable[blocks[name]] = True
        gaps = {name: missing[:, blocks[name].start] for name in table.columns if name in blocks}
        # Fewest gaps first, so that the surest fills are there to help the rest.
        order = sorted(gaps, key=lambda name: gaps[name].sum())
        gappy = [name for name in order if gaps[name].any() and self._passes()]
        for _ in track(range(self._passes() if gappy else 0), self._name):
            before = points[missing]
            for name in gappy:
                self.links_[name] = self._link(name, points[~gaps[name]], blocks[name], readable, rng)
                points[gaps[name], blocks[name]] = self._predict(name, points[gaps[name]], blocks[name])
            self.changes_.append(float(((points[missing] - before) ** 2).mean()))
            if self._settled(self.changes_):
                break
        for name in track([name for name in order if name not in self.links_], self._name):
            rows = ~gaps[name]
            # Means in place of predictors blur what a model learns, so it does without those rows if it can.
            if not self._passes() and (complete := rows & ~missing[:, readable].any(axis=1)).sum() > rows.sum() / 2:
                rows = complete
            self.links_[name] = self._link(name, points[rows], blocks[name], readable, rng)

    def _link(
        self, name: str, points: np.ndarray, block: slice, readable: np.ndarray, rng: np.random.Generator
    ) -> ChainLink:
        inputs = np.setdiff1d(np.flatnonzero(readable), np.arange(block.start, block.stop))
        if not (len(inputs) and len(points)):
            return ChainLink(inputs, None)
        if len(inputs) > MOST_INPUTS:
            units = unit_columns(points)
            links = np.abs(units[:, block].T @ units).max(axis=0)[inputs]
            inputs = np.sort(inputs[np.argsort(-links, kind="stable")[:MOST_INPUTS]])
        labels = isinstance(self.codings_[name], LabelCoding)
        return ChainLink(inputs, self._train(points[:, inputs], points[:, block], labels, rng))

    def _predict(self, name: str, points: np.ndarray, block: slice) -> np.ndarray:
        link, coding = self.links_[name], self.codings_[name]
        if link.model is None:
            return np.tile(self.start_[block], (len(points), 1))
        outputs = link.model.predict(points[:, link.inputs])
        # Held in range, regressions that feed each other cannot run away.
        if isinstance(coding, NumberCoding):
            return np.clip(outputs, *coding.target(np.array([coding.low, coding.high])))
        return np.clip(outputs, 0 if isinstance(coding, LabelCoding) else -1, 1)

    def _estimate(self, table: Table) -> Estimates:
        gappy = [name for name in self.links_ if table.frame[name].has_nulls()]
        if not gappy:
            return {}
        sheet = EncodedTable.of(table, self.codings_)
        rows = np.flatnonzero(np.any([np.isnan(sheet.values[name]) for name in gappy], axis=0))
        estimates = {name: np.full(table.height, np.nan) for name in gappy}

        def fill(start: int, stop: int) -> None:
            points, blocks = _outputs(sheet, rows[start:stop])
            gaps = {name: np.flatnonzero(np.isnan(points[:, blocks[name].start])) for name in gappy}
            points = np.where(np.isnan(points), self.start_, points)
            for _ in range(max(len(self.changes_), 3) if self._passes() else 1):
                for name in (name for name in gappy if len(gaps[name])):
                    outputs = self._predict(name, points[gaps[name]], blocks[name])
                    estimates[name][rows[start:stop][gaps[name]]] = self.codings_[name].decode(outputs)
                    if self._passes():
                        points[gaps[name], blocks[name]] = outputs

        in_chunks(fill, len(rows), CHUNK_ROWS, self.n_jobs)
        return {name: self.codings_[name].write(values, table, name) for name, values in estimates.items()}


def _outputs(sheet: EncodedTable, rows: np.ndarray) -> tuple[np.ndarray, dict[str, slice]]:
    """These rows as standardised numbers and indicators, and each column's place among them."""
    parts = {
        name: coding.encode(sheet.values[name][rows])[:, : coding.outputs] for name, coding in sheet.codings.items()
    }
    stops = np.cumsum([part.shape[1] for part in parts.values()])
    blocks = {name: slice(stop - parts[name].shape[1], stop) for name, stop in zip(parts, stops, strict=True)}
    return np.hstack(list(parts.values())), blocks
