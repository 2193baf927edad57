"""Replay a fitted recipe on every batch, and put the answers together as one run would give them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import add

import numpy as np
import polars as pl

from tabwash.core.choices import Language
from tabwash.core.findings import Finding, findings_frame, problems_of
from tabwash.detect.bases.row_scorer import TOP_ROWS
from tabwash.io import Appearance
from tabwash.partitioned.batches import Batches
from tabwash.partitioned.dealing import Batch, Dealt, deal
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import ROW, common_schema, conformed, get, get_all, put
from tabwash.partitioned.sketches import Judged, judge
from tabwash.partitioned.stacking import Stack
from tabwash.partitioned.workers import Workers
from tabwash.recipe import log
from tabwash.recipe.outcome import Fitted, RunResult
from tabwash.recipe.summary import Tally
from tabwash.recipe.tidy_findings import listed


@dataclass(frozen=True)
class Output:
    """The clean table and its log in the scratch folder: by input part or, on a new time grid, by batch."""

    stored: Stored
    schema: pl.Schema
    regridded: bool
    count: int
    # Entries for whole columns, which are the same in every batch.
    whole_changes: pl.DataFrame
    # For each batch and step on a new time grid, the rows of that grid in the batches before.
    grid_starts: list[dict[str, int]]

    def table(self, number: int) -> pl.DataFrame:
        return conformed(self._with_rows(number), self.schema)

    def table_and_appearance(self, number: int) -> tuple[pl.DataFrame, Appearance]:
        table = self._with_rows(number)
        if self.regridded:
            return conformed(table, self.schema), self.stored.looks
        origin = table[ROW].to_numpy() - self.stored.starts[number]
        return conformed(table, self.schema), self.stored.appearance(number).at(origin)

    def logs(self) -> Iterator[pl.DataFrame]:
        """The entries of each input part, then those of each batch on a new time grid, then those for whole columns."""
        for number in self.stored.numbers:
            yield log.joined(get_all(self.stored.scratch, f"changes-{number}")).sort("row", maintain_order=True)
        for batch, starts in enumerate(self.grid_starts):
            start = pl.col("step").replace_strict(starts, default=next(iter(starts.values()), 0), return_dtype=pl.Int64)
            yield get(self.stored.scratch, "grid-changes", batch).with_columns(pl.col("row") + start)
        yield self.whole_changes

    def _with_rows(self, number: int) -> pl.DataFrame:
        if self.regridded:
            return get(self.stored.scratch, "grid", number)
        pieces = get_all(self.stored.scratch, f"clean-{number}") or [
            self.schema.to_frame().with_columns(pl.Series(ROW, dtype=pl.Int64))
        ]
        return pl.concat(pieces, how="vertical_relaxed").sort(ROW)


@dataclass
class _Answer:
    tally: Tally
    findings: list[Finding]
    # Each finding's first row, with its line.
    lines: dict[int, int]
    # By step, the best scores with their rows.
    tops: dict[str, list[tuple[float, int]]]
    schema: pl.Schema
    whole_changes: pl.DataFrame
    regridded: bool
    # The height of the table that each step on a new time grid was given.
    grids: dict[str, int]


def run_batches(
    stored: Stored,
    fitted: Fitted,
    bare: Stack,
    batches: Batches,
    extra: list[Finding],
    workers: Workers,
    language: Language,
) -> tuple[Output, Tally, pl.DataFrame]:
    """`extra` holds findings from elsewhere, to be listed with the rest."""
    dealt = deal(stored, bare, fitted, batches, workers)
    judged = judge(dealt, fitted, workers)
    jobs = [(batch, dealt, judged, language) for batch in range(batches.count)]
    answers = workers.map(_replay, jobs, "Cleaning")
    regridded = answers[0].regridded
    starts = [dict.fromkeys(answers[0].grids, 0)]
    for answer in answers:
        for found in (found for found in answer.findings if found.on_grid):
            found.rows = found.rows + starts[-1].get(found.step, 0)
        starts.append({label: start + answer.grids[label] for label, start in starts[-1].items()})
    output = Output(
        stored,
        common_schema([answer.schema for answer in answers]),
        regridded,
        batches.count if regridded else len(stored.numbers),
        _once_each(log.joined([answer.whole_changes for answer in answers])),
        starts[:-1] if regridded else [],
    )
    tally = reduce(add, (answer.tally for answer in answers))
    return output, tally, _findings(stored, fitted, answers, extra, language)


def _once_each(changes: pl.DataFrame) -> pl.DataFrame:
    """A step may give each batch its own reason, while the reader's reasons tell a column's conversions apart."""
    reason = pl.when(pl.col("step") == log.READING).then("reason")
    return changes.filter(pl.struct("column", "step", "action", "old", reason).is_first_distinct())


def _replay(batch: int, dealt: Dealt, judged: Judged, language: Language) -> _Answer:
    loaded, stored = Batch.load(dealt, batch), dealt.stored
    rows, lines, own = loaded.rows, loaded.reading.lines, loaded.own
    outcome = replace(loaded.replay(dealt.fitted(), judged), language=language)
    changes = outcome.traced_changes()
    _put_back(outcome, changes.drop_nulls("row"), batch, stored, rows, own)
    outer = {_key(found): found for found in chain(_of_reader(dealt.bare), *judged.values())}
    sorts = {key[:-1] for key in outer}
    findings = [found for found in outcome.findings if found.on_grid and (len(found.rows) or batch == 0)]
    for found in outcome.findings:
        if found.on_grid or not (own[found.rows.min()] if len(found.rows) else batch == 0):
            continue
        found = replace(found, rows=rows[found.rows], evidence=None)
        if whole := outer.get(_key(found)):
            # The batch with its first row has decided what becomes of a finding that spans several.
            findings.append(replace(found, rows=whole.rows, replacements=whole.replacements, bounds=whole.bounds))
        elif _key(found)[:-1] not in sorts:
            findings.append(found)
    firsts = [int(found.rows.min()) for found in findings if len(found.rows) and not found.on_grid]
    tops = {}
    for done in (done for done in outcome.passes if done.scores is not None and done.origin is not None):
        scores = np.where(own[done.origin], done.scores, -np.inf)  # type: ignore[arg-type]
        best = np.argsort(-scores, kind="stable")[:TOP_ROWS]
        tops[done.label] = list(zip((-scores[best]).tolist(), rows[done.origin][best].tolist(), strict=True))
    return _Answer(
        Tally.of(outcome, None if own.all() else own),
        findings,
        dict(zip(firsts, lines[np.searchsorted(rows, firsts)].tolist(), strict=True)),
        tops,
        outcome.table.schema,
        changes.filter(pl.col("row").is_null()).drop(outcome.traces.columns),
        outcome.origin is None,
        {done.label: done.frame.height for done in outcome.passes if done.origin is None},
    )


def _of_reader(reading: Stack) -> list[Finding]:
    return [replace(found, step=log.READING) for found in reading.findings]


def _key(found: Finding) -> tuple[object, ...]:
    return found.step, found.column, found.reason, int(found.rows.min()) if len(found.rows) else None


def _put_back(
    outcome: RunResult, cells: pl.DataFrame, batch: int, stored: Stored, rows: np.ndarray, own: np.ndarray
) -> None:
    """File the batch's own rows and changes under the parts that they came from."""
    changes = cells.filter(~pl.col("on_grid")).drop(outcome.traces.columns)
    places = changes["row"].to_numpy()
    _by_part(changes.with_columns(row=pl.Series(rows[places])).filter(own[places]), "row", "changes", batch, stored)
    if outcome.origin is None:
        put(outcome.table, stored.scratch, "grid", batch)
        on_grid = cells.filter("on_grid")
        put(
            on_grid.with_columns(source=pl.Series(rows).gather(on_grid["source"])),
            stored.scratch,
            "grid-changes",
            batch,
        )
    else:
        table = outcome.table.with_columns(pl.Series(ROW, rows[outcome.origin])).filter(own[outcome.origin])
        _by_part(table, ROW, "clean", batch, stored)


def _by_part(frame: pl.DataFrame, row: str, folder: str, batch: int, stored: Stored) -> None:
    part_of = stored.part_of(frame[row].to_numpy())
    for number in np.unique(part_of).tolist():
        put(frame.filter(part_of == number), stored.scratch, f"{folder}-{number}", batch)


def _findings(
    stored: Stored, fitted: Fitted, answers: list[_Answer], others: list[Finding], language: Language
) -> pl.DataFrame:
    """Each batch lists its own most unusual rows; only those of the whole table stay."""
    tops = {
        label: {row for _, row in sorted(entry for answer in answers for entry in answer.tops[label])[:TOP_ROWS]}
        for label in answers[0].tops
    }
    findings = list(others)
    for found in (found for answer in answers for found in answer.findings):
        if found.level == "unusual" and found.step in tops:
            found = found.without(set(found.rows.tolist()) - tops[found.step])
        if len(found.rows) or found.level != "unusual":
            findings.append(found)
    problems = problems_of(listed(findings, fitted.steps))
    table = findings_frame(problems, language=language)
    on_input = [not found.on_grid for problem in problems for found in problem.findings]
    rows = [row if is_input else None for row, is_input in zip(table["row"], on_input, strict=True)]
    lines: dict[int | None, int] = {row: line for answer in answers for row, line in answer.lines.items()}
    unknown = np.array(sorted({row for row in rows if row is not None} - lines.keys()), dtype=np.int64)
    part_of = stored.part_of(unknown)
    for number in np.unique(part_of).tolist():
        wanted = unknown[part_of == number]
        lines |= dict(stored.part(number, [])[wanted - stored.starts[number]].iter_rows())
    return table.with_columns(line=pl.Series([lines.get(row) for row in rows], dtype=pl.Int64))
