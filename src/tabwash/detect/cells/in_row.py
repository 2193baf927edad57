"""A value against the rest of its row."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import field, replace
from functools import partial

import numpy as np
import polars as pl

from tabwash.base.levels import STORED_ROWS, storable_labels
from tabwash.core.findings import Kind
from tabwash.core.progress import track
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Cells
from tabwash.detect.bases.directions import Direction, fit_directions, unrolled, with_values
from tabwash.detect.bases.peers import Peers, fit_peers, key_columns
from tabwash.detect.cells.amounts import SLIPPED, by_balances, goes_one_way, largest_amount
from tabwash.detect.cells.cellwise_model import CellwiseModel, Doubts, Hints, fit_cellwise_model
from tabwash.detect.cells.decimal_shift import slip_to
from tabwash.detect.cells.in_formula import Breach, FormulaCheck, fit_formula_check
from tabwash.detect.cells.related import related_columns, with_predictors
from tabwash.detect.cells.robust_scaler import FEWEST_CASES
from tabwash.detect.cells.row_reasons import RowReasons
from tabwash.numerics.compiled import in_chunks
from tabwash.numerics.exact_relations import Columns
from tabwash.numerics.robust import FEW_VALUES, bounded, known

# The rows that are learned from: as many as fit in so many cells, within these bounds.
SAMPLE_CELLS, FEWEST_ROWS, MOST_ROWS = 400_000, 750, 3_000
# The commonest names of series, which may serve as hints. The rest count as one.
MOST_LEVELS = 500
# Rows in one thread's turn. More saves Python calls, and costs memory.
CHUNK_ROWS = 16_384
# A row says little of an amount if so many times the expected one would pass.
LOOSE = 5


class RowCheck(Record):
    judged: list[str]
    formulas: FormulaCheck
    # The results of formulas are in no block: they would vouch for their own inputs.
    blocks: list[tuple[list[str], CellwiseModel]]
    # Where its formula cannot be worked out, a result is held against its own column.
    results: dict[str, CellwiseModel]
    # The categories that blocks take hints from, by their position among those offered, with their labels.
    categories: dict[int, tuple[str, list[str]]]
    peers: dict[str, Peers]
    directions: tuple[Direction, ...]
    # For the columns that take only a few values, such as sizes of a can, those that several rows had.
    sizes: dict[str, list[float]]
    # For the columns with a heavy tail, the greatest size that is natural.
    largest: dict[str, float] = field(default_factory=dict)
    # Those of them that are no statement of money in and out.
    one_way: list[str] = field(default_factory=list)

    def judge(self, table: Table, threshold: float, limit: float, n_jobs: int | None) -> Iterator[Cells]:
        """`limit` is the usual threshold, by which the breach of a formula is scored."""
        lined = unrolled(table, self.directions)
        medians = {name: peers.medians(lined) for name, peers in self.peers.items()}
        breaches = self._breaches(lined, medians)
        # A cell that broke a formula is judged once, and misleads no other.
        mended = {name: np.array(lined.values(name)) for name in breaches}
        for name, own in breaches.items():
            mended[name][list(own)] = [breach.expected for breach in own.values()]
        lined, wanted = with_values(lined, mended), set(self.judged)
        shown = by_balances(table) if self.judged else {}
        jobs = [(lined, names, model) for names, model in self.blocks if wanted.intersection(names)]
        for equation in (one for one in self.formulas.equations if one.result in self.results):
            name, untested = equation.result, np.isnan(equation.misfit(_columns(lined, equation.members)))
            alone = with_values(lined, {name: np.where(untested, lined.values(name), np.nan)})
            jobs.append((alone, [name], self.results[name]))
        for seen, names, model in track(jobs, "Checking values against their rows"):
            # To take rows costs time for each column.
            keys = [self.peers[name].key for name in names if name in self.peers]
            needed = [*self.witnesses(names, model), *keys, *self.formulas.members, *table.time, *table.by]
            seen, sound, given = (_narrowed(one, needed) for one in (seen, lined, table))
            verdicts = self._judge_block(seen, names, model, medians, threshold, n_jobs)
            for column, (scores, doubts) in enumerate(verdicts):
                if (name := names[column]) not in wanted:
                    continue
                balanced = self._excuse(sound, name, scores, doubts, medians, shown, threshold)
                own = breaches.get(name, {})
                scores[list(own)] = [limit * breach.score for breach in own.values()]
                reasons = RowReasons(given, name, scores, threshold, doubts, self.witnesses(names, model), own)
                # In a series, a value that nothing but its own column predicts is a spike.
                kind: Kind = "spike" if table.time and not own and not model.predictors(column) else "value"
                yield self._cells(reasons, kind, np.setdiff1d(balanced, list(own)))

    def witnesses(self, names: list[str], model: CellwiseModel) -> list[str]:
        keys = [self.peers[names[column]].key for column in model.peers]
        return [*names, *keys, *(self.categories[hint.source][0] for hint in model.hints)]

    def _hints(self, table: Table, names: list[str], model: CellwiseModel, medians: Columns) -> Hints:
        codes = {hint.source: table.codes(*self.categories[hint.source]) for hint in model.hints}
        return Hints({column: bounded(medians[names[column]]) for column in model.peers}, codes)

    def _breaches(self, table: Table, medians: Columns) -> dict[str, dict[int, Breach]]:
        found: dict[str, dict[int, Breach]] = defaultdict(dict)
        names = list(dict.fromkeys(self.formulas.members + [name for names, _ in self.blocks for name in names]))
        for start in range(0, table.height if self.formulas.equations else 0, CHUNK_ROWS):
            broken = self.formulas.broken(_columns(table.slice(start, CHUNK_ROWS), self.formulas.members))
            if len(rows := start + np.flatnonzero(broken)):
                part, theirs = table.take(rows), {name: values[rows] for name, values in medians.items()}
                hints = [self._hints(part, *block, theirs) for block in self.blocks]
                for breach in self.formulas.repair(_columns(part, names), partial(self._surprise, hints)):
                    found[breach.column][int(rows[breach.row])] = breach
        return found

    def _surprise(self, hints: list[Hints], columns: Columns) -> np.ndarray:
        members = set(self.formulas.members)
        return sum(
            model.surprise(np.column_stack([columns[name] for name in names]), theirs)
            for (names, model), theirs in zip(self.blocks, hints, strict=True)
            if members.intersection(names)
        ) + np.zeros(len(columns[self.formulas.members[0]]))

    def _judge_block(
        self, table: Table, names: list[str], model: CellwiseModel, medians: Columns, threshold: float, jobs: int | None
    ) -> Iterator[tuple[np.ndarray, Doubts]]:
        scores = np.empty((len(names), table.height), dtype=np.float32)

        def inputs(part: Table, rows: slice | np.ndarray) -> tuple[np.ndarray, Hints]:
            theirs = {name: values[rows] for name, values in medians.items()}
            return bounded(part.matrix(names)), self._hints(part, names, model, theirs)

        def screen(start: int, stop: int) -> np.ndarray:
            found, rows = model.screen(*inputs(table.slice(start, stop - start), slice(start, stop)), threshold)
            scores[:, start:stop] = found.T
            return start + rows

        def judge(start: int, stop: int) -> list[Doubts]:
            rows = doubtful[start:stop]
            found, doubts = model.judge(*inputs(table.take(rows), rows), threshold)
            scores[:, rows] = found.T
            return [some._replace(rows=rows[some.rows]) for some in doubts]

        doubtful = np.concatenate(in_chunks(screen, table.height, CHUNK_ROWS, jobs))
        chunks = in_chunks(judge, len(doubtful), CHUNK_ROWS, jobs) or [judge(0, 0)]
        for column, parts in enumerate(zip(*chunks, strict=True)):
            yield scores[column], Doubts(*map(np.concatenate, zip(*parts, strict=True)))

    def _excuse(
        self,
        table: Table,
        name: str,
        scores: np.ndarray,
        doubts: Doubts,
        medians: Columns,
        shown: Columns,
        threshold: float,
    ) -> np.ndarray:
        """Lower the scores of doubts that have an innocent reading. Gives the rows that a change would unbalance."""
        rows = doubts.rows
        if not len(rows):
            return rows
        part, balanced = table.take(rows), np.zeros(len(rows), dtype=bool)
        values, innocent = part.values(name), np.zeros(len(rows), dtype=bool)
        for equation in (one for one in self.formulas.equations if name in one.members):
            holds = equation.misfit(_columns(part, equation.members)) <= 1
            balanced |= holds
            # A total confirms its parts, unless a program did the adding and one is absurd for its column.
            innocent |= holds & (not equation.formula.product) & (doubts.extremity < threshold)
        reach = np.maximum(np.abs(doubts.low), np.abs(doubts.high))
        is_loose = (doubts.witnesses < 0).all(axis=1) | (reach > LOOSE * np.abs(doubts.expected))
        in_tail = (np.abs(values) < self.largest.get(name, 0)) & (doubts.extremity > 2)
        is_slip = (np.abs(values) > SLIPPED * np.abs(doubts.expected)) & (name in self.one_way)
        natural = is_loose & in_tail & ~is_slip & np.isnan(doubts.mended)
        if name in shown:
            # Where a balance speaks it decides. If it disagrees by other than a slip, a row may be missing.
            told, slipped = ~np.isnan(shown[name][rows]), slip_to(values, shown[name][rows])
            natural = np.where(told, np.isclose(shown[name][rows], values), natural)
            doubts.mended[told] = slipped[told]
            balanced |= told & np.isnan(slipped)
        innocent |= natural
        if peers := self.peers.get(name):
            # A key with few rows in this file may be any of the fitted ones.
            innocent |= np.isnan(medians[name][rows]) & (peers.low <= values) & (values <= peers.high)
        if peers and peers.key in table.frame:
            # A key may have a second usual value, such as a sale price.
            alike = pl.DataFrame({"key": part.frame[peers.key], "value": values}).select(pl.len().over("key", "value"))
            innocent |= (alike.to_series().to_numpy() >= FEWEST_CASES) & np.isnan(doubts.mended)
        # A rare size is no error for being rare, unless it is far enough out to be a code.
        is_size = np.isin(values, self.sizes.get(name, [])) & (np.abs(values) < 3 * np.abs(doubts.expected))
        innocent |= is_size & (doubts.witnesses < 0).all(axis=1) & np.isnan(doubts.mended)
        for direction in (one for one in self.directions if one.name == name):
            nearest = direction.near(values, doubts.expected)
            innocent |= (doubts.low <= nearest) & (nearest <= doubts.high)
        scores[rows[innocent]] = 0.99 * threshold
        return rows[balanced]

    def _cells(self, reasons: RowReasons, kind: Kind, balanced: np.ndarray) -> Cells:
        name, doubts, breaches = reasons.name, reasons.doubts, reasons.breaches
        rows = np.union1d(doubts.rows, list(breaches)).astype(np.intp)
        expected, low, high, mended = facts = np.empty((4, len(rows)))
        facts[:, np.searchsorted(rows, doubts.rows)] = doubts.expected, doubts.low, doubts.high, doubts.mended
        broken = np.searchsorted(rows, list(breaches))
        facts[:3, broken] = [breach.expected for breach in breaches.values()]
        mended[broken] = [breach.mended for breach in breaches.values()]
        for direction in (one for one in self.directions if one.name == name):
            facts[:3], mended[:] = direction.wrapped(expected), np.nan
        why = (reasons.explain, mended, reasons.cause, reasons.evidence)
        return Cells(name, reasons.scores, expected, low, high, kind, *why, kept=balanced, rows=rows)


def fit_row_check(table: Table, judged: list[str], rng: np.random.Generator) -> RowCheck:
    """Other number columns take part only where they predict the judged ones."""
    numbers = [name for name in table.numbers if table.quantity(name).is_comparable]
    judged = [name for name in judged if name in numbers and not table.quantity(name).is_discrete]
    if not judged:
        return RowCheck([], FormulaCheck([], []), [], {}, {}, {}, (), {})
    directions = fit_directions(table, numbers)
    table = unrolled(table, directions)
    sample = table.take(rows := _sample(table, rng))
    names = [name for name in numbers if sample.frame[name].count() >= FEWEST_CASES]
    values = bounded(sample.matrix(names))
    used = with_predictors(values, np.isin(names, judged))
    formulas = fit_formula_check([names[column] for column in used], values[:, used])
    results = [equation.result for equation in formulas.equations]
    used = np.array([column for column in used if names[column] not in results], dtype=np.intp)
    categories = [(name, storable_labels(table, name)) for name in table.categories]
    categories += [(name, sample.levels(name)[:MOST_LEVELS]) for name in table.by if name not in table.kinds]
    codes, sizes = [sample.codes(*category) for category in categories], [len(levels) for _, levels in categories]
    listed = {name for (name, _), own, size in zip(categories, codes, sizes, strict=True) if (own == size).mean() < 0.1}
    keys = [key for key in key_columns(table) if key not in listed]
    peers = {one.column: one for one in fit_peers(table, [names[at] for at in used if names[at] in judged], keys, rng)}
    blocks, cells = [], table.height * len(judged)
    for columns in track(related_columns(values[:, used]), "Learning how the columns relate"):
        own = [names[column] for column in used[columns]]
        if set(own).intersection(judged + formulas.members):
            medians = {at: bounded(peers[name].medians(table)[rows]) for at, name in enumerate(own) if name in peers}
            hints = Hints(medians, dict(enumerate(codes)))
            blocks.append((own, fit_cellwise_model(values[:, used[columns]], hints, sizes, cells)))
    alone = {name: values[:, [names.index(name)]] for name in results if name in judged}
    lone_models = {name: fit_cellwise_model(column, Hints({}, {}), [], cells) for name, column in alone.items()}
    sources = {hint.source: categories[hint.source] for _, model in blocks for hint in model.hints}
    largest = {
        name: largest_amount(column, table.quantity(name).sort == "amount")
        for name, column in zip(names, values.T, strict=True)
    }
    one_way = [name for name, column in zip(names, values.T, strict=True) if largest[name] and goes_one_way(column)]
    standard = _sizes(names, values)
    return RowCheck(judged, formulas, blocks, lone_models, sources, peers, directions, standard, largest, one_way)


def _sizes(names: list[str], values: np.ndarray) -> dict[str, list[float]]:
    seen = {name: np.unique(known(column), return_counts=True) for name, column in zip(names, values.T, strict=True)}
    return {
        name: sizes[rows >= STORED_ROWS].tolist() for name, (sizes, rows) in seen.items() if len(sizes) <= FEW_VALUES
    }


def _narrowed(table: Table, names: list[str]) -> Table:
    present = set(table.frame.columns)
    return replace(table, frame=pl.DataFrame([table.frame[name] for name in dict.fromkeys(names) if name in present]))


def _columns(table: Table, names: list[str]) -> Columns:
    return {name: bounded(table.values(name)) for name in names}


def _sample(table: Table, rng: np.random.Generator) -> np.ndarray:
    size = int(np.clip(SAMPLE_CELLS // len(table.numbers), FEWEST_ROWS, MOST_ROWS))
    rows = [rng.choice(table.height, min(size, table.height), replace=False)]
    # A column that is nearly all gaps gets rows of its own, or it would not be learned at all.
    for name in table.numbers:
        column = table.frame[name]
        if len(rows) < 10 and column.count() * size < 30 * table.height and size < table.height:
            known = column.is_not_null().arg_true().to_numpy()
            rows.append(rng.permutation(known)[:60].astype(np.intp))
    # Shuffled, so that ties among similar rows do not favour the top of a sorted file.
    return rng.permutation(np.unique(np.concatenate(rows)))
