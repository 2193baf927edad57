"""Cleaning a table that comes in parts, and its result."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tabwash.api import folder, writing
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.io import check_writable, write_table
from tabwash.partitioned import cross_fitting
from tabwash.partitioned.batches import check_splittable, plan_batches
from tabwash.partitioned.loading import load
from tabwash.partitioned.parts import Parts, find_parts, is_dask_frame
from tabwash.partitioned.running import Output, run_batches
from tabwash.partitioned.sampling import sample
from tabwash.partitioned.workers import Workers, workers_for
from tabwash.recipe import log, run, tidy_findings
from tabwash.recipe.options import Options
from tabwash.recipe.outcome import Fitted, RunResult
from tabwash.recipe.planning.default import plan, recipe_of
from tabwash.recipe.summary import summarise

if TYPE_CHECKING:
    from tabwash.api.recipe import Recipe


class Scratch:
    """A temporary folder that lasts as long as anything refers to it."""

    def __init__(self, inside: Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=".tabwash-", dir=inside)).absolute()
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass(eq=False, repr=False)
class PartedResult:
    """Like Result, but the table and the log stay on disk until they are asked for or saved."""

    parts: Parts
    output: Output
    # The run on the sample, which the report draws.
    sampled: RunResult
    findings_table: pl.DataFrame
    summary: dict[str, Any]
    scratch: Scratch

    @cached_property
    def table(self) -> Any:
        """A Dask frame for a Dask frame; otherwise all parts as one Polars frame."""
        if self.parts.paths:
            return pl.concat([self.output.table(number) for number in range(self.output.count)])
        import dask.dataframe as dd

        # The frame may outlive this result, so its files stay until the program ends.
        _OUTLIVED.append(self.scratch)
        meta = self.output.schema.to_frame().to_pandas(use_pyarrow_extension_array=True)
        return dd.from_map(_Partition(self.output), range(self.output.count), meta=meta)

    @cached_property
    def changes(self) -> Any:
        parts = [self.output.changes(number) for number in self.output.stored.numbers]
        return self._like_input(log.joined([*parts, self.output.whole_changes]))

    @cached_property
    def findings(self) -> Any:
        return self._like_input(self.findings_table)

    @property
    def assumptions(self) -> list[str]:
        return self.summary["assumptions"]

    @property
    def recipe(self) -> "Recipe":
        from tabwash.api.recipe import Recipe

        return Recipe.of(self.sampled.fitted)

    def save(
        self,
        out: str | os.PathLike[str],
        *,
        format: str | None = None,
        force: bool = False,
        verbatim: bool = False,
        workers: Workers | None = None,
    ) -> Path:
        """Write the table as clean/part-00000.csv and so on, with one log, list of findings and report."""
        out, output, workers = Path(out), self.output, workers or Workers()
        format = format or self.sampled.reading.format
        check_writable(output.schema.to_frame(), format)
        folder.check_free(out, force, self.parts.paths)
        with folder.staged(out, folder.earlier_results(out)) as scratch:
            (scratch / folder.PARTS).mkdir()
            digits = max(5, len(str(output.count)))
            names = [scratch / folder.PARTS / f"part-{number:0{digits}}.{format}" for number in range(output.count)]
            workers.map(_write_part, [(at, output, path, format, verbatim) for at, path in enumerate(names)], "Writing")
            self._write_log(scratch, verbatim)
            writing.write_account(self.sampled, self.summary, self.findings_table, scratch, out, verbatim)
            writing.write_summary(self.summary | {"review": None}, scratch)
        return out

    def _write_log(self, scratch: Path, verbatim: bool) -> None:
        piece = scratch / "piece.csv"
        with (scratch / folder.CHANGES).open("wb") as whole:
            for number in [*self.output.stored.numbers, None]:
                changes = self.output.whole_changes if number is None else self.output.changes(number)
                write_table(changes, piece, format="csv", verbatim=verbatim)
                with piece.open("rb") as file:
                    header = file.readline()
                    whole.write(b"" if whole.tell() else header)
                    shutil.copyfileobj(file, whole)
        piece.unlink()

    def _like_input(self, frame: pl.DataFrame) -> Any:
        return frame if self.parts.paths else frame.to_pandas()


_OUTLIVED: list[Scratch] = []


class _Partition:
    def __init__(self, output: Output) -> None:
        self.output = output

    def __call__(self, number: int) -> Any:
        return self.output.table(number).to_pandas(use_pyarrow_extension_array=True)


def _write_part(number: int, output: Output, path: Path, format: str, verbatim: bool) -> None:
    write_table(output.table(number), path, format=format, verbatim=verbatim)


@contextmanager
def running(
    data: Any, recipe: Options | Fitted, cluster: Any, scratch: Scratch | None = None
) -> Iterator[tuple[PartedResult, Workers]]:
    """Fit by the options or replay what is fitted. The workers stay until the block ends."""
    parts = find_parts(data)
    if isinstance(recipe, Fitted):
        check_splittable(recipe.steps)
    scratch = scratch or Scratch()
    try:
        with workers_for(cluster, dask_default=is_dask_frame(data)) as workers:
            yield _run(parts, recipe, workers, scratch), workers
    except OSError as error:
        raise InputError(f"Cannot work in {scratch.path}: {error.strerror or error}.") from None


def _run(parts: Parts, recipe: Options | Fitted, workers: Workers, scratch: Scratch) -> PartedResult:
    given = recipe.plan if isinstance(recipe, Fitted) else recipe_of(recipe)
    asked = recipe.plan.read if isinstance(recipe, Fitted) else recipe.reading(given.read if given else None)
    seed = given.seed if given else getattr(recipe, "seed", 0) or 0
    stored, bare = load(parts, asked, workers, scratch.path)
    reading, rows, drawn = sample(stored, bare, asked, workers, seed)
    if isinstance(recipe, Fitted):
        sampled, learning = run.replay(recipe, reading), "The report's charts show"
    else:
        sampled, learning = run.fit(plan(reading, recipe, given), reading), "The fit and the report's charts use"
        cross_fitting.remember(sampled, rows, stored)
    batches = plan_batches(stored, sampled.fitted, workers)
    doubts = [replace(found, rows=rows[found.rows]) for found in sampled.findings if found.kind == tidy_findings.CODE]
    # The sample has spoken of doubtful codes, so that each batch need not.
    profile = replace(reading.profile, doubts=[], sentinels={})
    bare = replace(bare, profile=profile, settled=reading.settled, set_aside=[])
    output, tally, findings = run_batches(stored, sampled.fitted, bare, batches, doubts, workers)
    sampled.assumptions[:0] = [
        f"{text.count(len(parts.items), 'part')} make one table: row counts across them, line within each.",
        f"{learning} {drawn}.",
        *(["Series too long for one worker were judged in overlapping pieces."] if batches.cut else []),
    ]
    summary = summarise(sampled, tally, findings)
    summary["parts"] = [{"name": parts.label(number), "first_row": stored.starts[number]} for number in stored.numbers]
    return PartedResult(parts, output, sampled, findings, summary, scratch)
