"""A value against the rest of its row."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Kind
from tabwash.core.progress import track
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Cells, Hit
from tabwash.detect.cells.cellwise_model import CellwiseModel, Doubts, fit_panel
from tabwash.detect.cells.in_formula import Breach, FormulaCheck, fit_formula_check
from tabwash.detect.cells.related import related_columns, with_predictors
from tabwash.detect.cells.robust_scaler import FEWEST_CASES
from tabwash.detect.cells.wording import slip_remark
from tabwash.numerics.compiled import in_chunks
from tabwash.numerics.robust import bounded

# The rows that are learned from: as many as fit in so many cells, within these bounds.
SAMPLE_CELLS, FEWEST_ROWS, MOST_ROWS = 400_000, 750, 3_000
# A category's commonest labels, which may serve as hints. The rest count as one.
MOST_LEVELS = 500
# Rows in one thread's turn. More saves Python calls, and costs memory.
CHUNK_ROWS = 49_152


class RowCheck(Record):
    judged: list[str]
    formulas: FormulaCheck
    # The results of formulas are in no panel: they would vouch for their own inputs.
    panels: list[tuple[list[str], CellwiseModel]]
    # Where its formula cannot be worked out, a result is held against its own column.
    results: dict[str, CellwiseModel]
    # The categories that panels take hints from, by their position among those offered, with their labels.
    categories: dict[int, tuple[str, list[str]]]

    def judge(self, table: Table, threshold: float, limit: float, n_jobs: int | None) -> Iterator[Cells]:
        """`limit` is the usual threshold, by which the breach of a formula is scored."""
        breaches = self._breaches(table)
        # A cell that broke a formula is judged once, and misleads no other.
        mended = [
            table.frame[name].cast(pl.Float64).scatter([one.row for one in own], [one.expected for one in own])
            for name, own in breaches.items()
        ]
        table, judged = replace(table, frame=table.frame.with_columns(mended)), set(self.judged)
        for names, panel in track(self.panels, "Checking values against their rows"):
            for cells in self._judge_panel(table, names, panel, threshold, n_jobs):
                if cells.column in judged:
                    yield _with_breaches(cells, breaches.get(cells.column, []), limit)
        for name, panel in self.results.items():
            alone = np.full(table.height, np.nan)
            rows = self.formulas.untestable(table, name)
            alone[rows] = table.values(name)[rows]
            untested = replace(table, frame=table.frame.with_columns(pl.Series(name, alone)))
            (cells,) = self._judge_panel(untested, [name], panel, threshold, n_jobs)
            yield _with_breaches(cells, breaches.get(name, []), limit)

    def witnesses(self, names: list[str], panel: CellwiseModel) -> list[str]:
        return [*names, *(self.categories[hint.source][0] for hint in panel.hints)]

    def _codes(self, table: Table, panel: CellwiseModel) -> dict[int, np.ndarray]:
        return {hint.source: table.codes(*self.categories[hint.source]) for hint in panel.hints}

    def _breaches(self, table: Table) -> dict[str, list[Breach]]:
        found = defaultdict(list)
        for start in range(0, table.height if self.formulas.formulas else 0, CHUNK_ROWS):
            part = table.slice(start, CHUNK_ROWS)
            values = bounded(part.matrix(self.formulas.names))
            if len(rows := self.formulas.broken_rows(values)):
                for breach in self.formulas.repair(values[rows], partial(self._surprise, part.take(rows))):
                    found[breach.column].append(breach._replace(row=start + int(rows[breach.row])))
        return {name: sorted(own) for name, own in found.items()}

    def _surprise(self, table: Table, values: np.ndarray) -> np.ndarray:
        total = np.zeros(table.height)
        for names, panel in self.panels:
            columns = [self.formulas.names.index(name) for name in names]
            total += panel.surprise(values[:, columns], self._codes(table, panel))
        return total

    def _judge_panel(
        self, table: Table, names: list[str], panel: CellwiseModel, threshold: float, n_jobs: int | None
    ) -> Iterator[Cells]:
        scores = np.empty((len(names), table.height), dtype=np.float32)

        def judge(start: int, stop: int) -> list[Doubts]:
            part = table.slice(start, stop - start)
            found, doubts = panel.judge(bounded(part.matrix(names)), self._codes(part, panel), threshold)
            scores[:, start:stop] = found.T
            return [some._replace(rows=some.rows + start) for some in doubts]

        chunks = in_chunks(judge, table.height, CHUNK_ROWS, n_jobs)
        for column, parts in enumerate(zip(*chunks, strict=True)):
            doubts = Doubts(*map(np.concatenate, zip(*parts, strict=True)))
            # In a series, a value that nothing but its own column predicts is a spike.
            kind: Kind = "spike" if table.time and not panel.predictors(column) else "value"
            yield _cells(table, names[column], kind, scores[column], doubts, self.witnesses(names, panel))


def fit_row_check(table: Table, judged: list[str], rng: np.random.Generator) -> RowCheck:
    """Other number columns take part only where they predict the judged ones."""
    sample = _sample(table, rng) if judged else table
    names = [name for name in table.numbers if judged and sample.frame[name].count() >= FEWEST_CASES]
    values = bounded(sample.matrix(names))
    used = with_predictors(values, np.isin(names, judged))
    formulas = fit_formula_check([names[column] for column in used], values[:, used])
    results, wanted = formulas.results(), set(judged)
    used = np.array([column for column in used if names[column] not in results], dtype=np.intp)
    labelled = dict.fromkeys(table.categories + table.by) if judged else {}
    categories = [(name, sample.levels(name)[:MOST_LEVELS]) for name in labelled]
    codes, sizes = [sample.codes(*category) for category in categories], [len(levels) for _, levels in categories]
    panels, cells = [], table.height * len(judged)
    for columns in track(related_columns(values[:, used]), "Learning how the columns relate"):
        own = [names[column] for column in used[columns]]
        if results or wanted.intersection(own):
            summed = np.isin(own, formulas.summed())
            panels.append((own, fit_panel(values[:, used[columns]], codes, sizes, cells, summed)))
    sources = sorted({hint.source for _, panel in panels for hint in panel.hints})
    alone = {name: values[:, [names.index(name)]] for name in results if name in wanted}
    lone_panels = {name: fit_panel(column, [], [], cells, np.array([False])) for name, column in alone.items()}
    return RowCheck(judged, formulas, panels, lone_panels, {source: categories[source] for source in sources})


def _sample(table: Table, rng: np.random.Generator) -> Table:
    size = int(np.clip(SAMPLE_CELLS // len(table.numbers), FEWEST_ROWS, MOST_ROWS))
    rows = [rng.choice(table.height, min(size, table.height), replace=False)]
    # A column that is nearly all gaps gets rows of its own, or it would not be learned at all.
    for name in table.numbers:
        column = table.frame[name]
        if len(rows) < 10 and column.count() * size < 30 * table.height and size < table.height:
            known = column.is_not_null().arg_true().to_numpy()
            rows.append(rng.permutation(known)[:60].astype(np.intp))
    # Shuffled, so that ties among similar rows do not favour the top of a sorted file.
    return table.take(rng.permutation(np.unique(np.concatenate(rows))))


def _cells(table: Table, name: str, kind: Kind, score: np.ndarray, doubts: Doubts, columns: list[str]) -> Cells:
    if not len(doubts.rows):
        return Cells(name, score)
    expected, low, high, mended = dense = np.full((4, table.height), np.nan)
    dense[:, doubts.rows] = doubts.expected, doubts.low, doubts.high, doubts.mended
    facts: dict[int, list[str]] = {row: [] for row in doubts.rows.tolist()}
    for witnesses in doubts.witnesses.T:
        for witness in np.unique(witnesses[witnesses >= 0]):
            rows = doubts.rows[witnesses == witness]
            for row, value in zip(rows.tolist(), table.frame[columns[witness]].gather(rows), strict=True):
                facts[row].append(f"{columns[witness]} {text.cell(value) or 'blank'}")

    def explain(hit: Hit) -> str:
        given = " and ".join(facts[hit.row])
        reason = f"{name} is {hit.value}; about {hit.expected} is expected" + (given and f" at {given}")
        return reason + slip_remark(mended[hit.row])

    return Cells(name, score, expected, low, high, kind=kind, explain=explain, mended=mended)


def _with_breaches(cells: Cells, breaches: list[Breach], limit: float) -> Cells:
    if not breaches:
        return cells
    by_row, rows = {breach.row: breach for breach in breaches}, [breach.row for breach in breaches]
    parts = (cells.expected, cells.low, cells.high, cells.mended)
    expected, low, high, mended = (np.full(len(cells.score), np.nan) if part is None else part for part in parts)
    expected[rows] = low[rows] = high[rows] = mended[rows] = [breach.expected for breach in breaches]
    cells.score[rows] = [limit * breach.score for breach in breaches]

    def explain(hit: Hit) -> str:
        if hit.row not in by_row and cells.explain:
            return cells.explain(hit)
        reason = f"{hit.column} is {hit.value}; about {hit.expected} is expected"
        breach = by_row.get(hit.row)
        return f"{reason}, as {breach.formula} in other rows{slip_remark(breach.mended)}" if breach else reason

    return replace(cells, expected=expected, low=low, high=high, mended=mended, kind="value", explain=explain)
