"""Cleaning a table that stays on disk in parts, and its result."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from tabwash.api import writing
from tabwash.api.result import Result
from tabwash.api.source import Source
from tabwash.api.venue import Venue
from tabwash.core.choices import Language
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.core.messages import msg
from tabwash.io import Reading, ReadOptions, write_table
from tabwash.partitioned import cross_fitting
from tabwash.partitioned.batches import check_splittable, plan_batches
from tabwash.partitioned.loading import load
from tabwash.partitioned.parts import Parts
from tabwash.partitioned.running import Output, run_batches
from tabwash.partitioned.sampling import sample
from tabwash.partitioned.workers import Workers, workers_for
from tabwash.recipe import run, tidy_findings
from tabwash.recipe.outcome import Fitted, RunResult
from tabwash.recipe.spec import Plan
from tabwash.recipe.summary import Tally

if TYPE_CHECKING:
    from tabwash.api.recipe import Recipe


class Job(NamedTuple):
    read: ReadOptions
    # Of a workbook's several filled sheets, the one that is meant.
    sheet: str | None
    seed: int
    language: Language
    # What to replay, or how to plan for the sample.
    recipe: Fitted | Callable[[Reading], Plan]


class Scratch:
    """A temporary folder that lasts as long as anything refers to it."""

    def __init__(self, inside: Path | None = None) -> None:
        if inside:
            inside.mkdir(exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix=".tabwash-", dir=inside)).absolute()
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def __getstate__(self) -> dict[str, Any]:
        _OUTLIVED.append(self)
        return vars(self)


# Those that a Dask frame or another process may need after their result is gone: they stay until the program ends.
_OUTLIVED: list[Scratch] = []


@dataclass(eq=False, repr=False, kw_only=True)
class PartedResult(Result):
    """The table and the log stay on disk until they are asked for or saved. `outcome` is the run on the sample."""

    output: Output
    tally: Tally
    all_findings: pl.DataFrame
    scratch: Scratch
    # Who writes the parts.
    workers: Workers = field(default_factory=Workers)

    @cached_property
    @fork_safe
    def table(self) -> Any:
        """A Dask frame for a Dask frame; otherwise all parts as one Polars frame."""
        if self.source.paths:
            return pl.concat([self.output.table(number) for number in range(self.output.count)])
        import dask.dataframe as dd

        _OUTLIVED.append(self.scratch)
        partition = _Partition(self.output, self.source.parts.index if self.source.parts else None)
        return dd.from_map(
            partition, range(self.output.count), meta=partition.like_input(self.output.schema.to_frame())
        )

    @cached_property
    @fork_safe
    def findings_table(self) -> pl.DataFrame:
        return self._with_files(self.all_findings)

    def _write_table(self, scratch: Path, format: str, verbatim: bool) -> Path:
        paths = writing.part_paths(scratch.absolute(), self.output.count, format)
        jobs = [(number, self.output, path, format, verbatim) for number, path in enumerate(paths)]
        self.workers.map(_write_part, jobs, "Writing")
        return paths[0]

    def _write_log(self, path: Path, verbatim: bool) -> None:
        piece = path.with_name("piece.csv")
        with path.open("wb") as whole:
            for changes in self.output.logs():
                write_table(self._with_files(changes), piece, format="csv", verbatim=verbatim)
                with piece.open("rb") as file:
                    header = file.readline()
                    whole.write(b"" if whole.tell() else header)
                    shutil.copyfileobj(file, whole)
        piece.unlink()

    def _review_notes(self, table: Path, scratch: Path, out: Path, verbatim: bool) -> None:
        return None

    def _changes_table(self) -> pl.DataFrame:
        return pl.concat(map(self._with_files, self.output.logs()))

    def _tally(self) -> Tally:
        return self.tally

    def _head(self, rows: int) -> pl.DataFrame:
        return self.output.table(0).head(rows)

    def _like_input(self, frame: pl.DataFrame) -> Any:
        return frame if self.source.paths else frame.to_pandas()


class _Partition:
    def __init__(self, output: Output, index: str | None) -> None:
        self.output, self.index = output, index

    def __call__(self, number: int) -> Any:
        return self.like_input(self.output.table(number))

    def like_input(self, table: pl.DataFrame) -> Any:
        frame = table.to_pandas(use_pyarrow_extension_array=True)
        return frame.set_index(self.index) if self.index in table.columns else frame


def _write_part(number: int, output: Output, path: Path, format: str, verbatim: bool) -> None:
    table, looks = output.table_and_appearance(number)
    write_table(
        table, path, format=format, appearance=writing.appearance(looks, output.whole_changes), verbatim=verbatim
    )


def run_parts(source: Source, job: Job, venue: Venue, recipe_of: Callable[[Fitted], "Recipe"]) -> PartedResult:
    assert source.parts is not None
    if isinstance(job.recipe, Fitted):
        check_splittable(job.recipe.steps)
    scratch = Scratch(venue.scratch)
    try:
        with workers_for(venue.cluster, dask_default=not source.paths) as workers:
            sampled, output, tally, findings = _run(source.parts, job, workers, scratch.path)
    except OSError as error:
        raise InputError(f"Cannot work in {scratch.path}: {error.strerror or error}.") from None
    # The command keeps its cluster until all is written. A caller's own may be gone by the time of saving.
    writers = venue.cluster if isinstance(venue.cluster, Workers) else Workers()
    return PartedResult(
        sampled, source, recipe_of, output=output, tally=tally, all_findings=findings, scratch=scratch, workers=writers
    )


def _run(parts: Parts, job: Job, workers: Workers, scratch: Path) -> tuple[RunResult, Output, Tally, pl.DataFrame]:
    if parts.index:
        job = job._replace(read=replace(job.read, kinds={parts.index: "id"} | job.read.kinds))
    stored, bare = load(parts, job.read, job.sheet, workers, scratch)
    reading, rows, drawn = sample(stored, bare, job.read, workers, job.seed)
    if isinstance(job.recipe, Fitted):
        sampled = run.replay(job.recipe, reading, language=job.language)
        told = [msg("The report's charts show {sample}.", sample=drawn)]
    else:
        sampled = run.fit(job.recipe(reading), reading, language=job.language)
        told = [msg("The fit and the report's charts use {sample}.", sample=drawn)]
        cross_fitting.remember(sampled, rows, stored)
    fitted = sampled.fitted.for_own_table() if sampled.learned_here else sampled.fitted
    batches = plan_batches(stored, fitted, workers)
    if batches.cut:
        told.append(msg("Series too long for one worker were judged in overlapping pieces."))
    doubts = [replace(found, rows=rows[found.rows]) for found in sampled.findings if found.kind == tidy_findings.CODE]
    # The sample has spoken of doubtful codes, so that each batch need not.
    profile = replace(reading.profile, doubts=[], sentinels={})
    bare = replace(bare, profile=profile, settled=reading.settled, set_aside=[])
    sampled.assumptions[:0] = told
    return sampled, *run_batches(stored, fitted, bare, batches, doubts, workers, job.language)
