"""What a run gives back, and saving it."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import polars as pl

from tabwash.api import decision_files, folder, manifest, notebook, writing
from tabwash.api.source import Source
from tabwash.core import text
from tabwash.core.errors import InputError, KeptFileWarning
from tabwash.core.forks import fork_safe
from tabwash.core.messages import msg, render
from tabwash.core.progress import doing
from tabwash.io import write_table
from tabwash.partitioned.stacking import Stack
from tabwash.recipe.outcome import Fitted, RunResult
from tabwash.recipe.review.decisions import Decisions
from tabwash.recipe.summary import Tally, summarise
from tabwash.report import workbook

if TYPE_CHECKING:
    from tabwash.api.recipe import Recipe


class Saveable:
    """One table's result, or those of a workbook's sheets."""

    def by_folder(self) -> dict[str, "Result"]:
        """Each result, by the subfolder that it is saved in."""
        raise NotImplementedError

    def save(
        self, out: str | os.PathLike[str], *, format: str | None = None, force: bool = False, verbatim: bool = False
    ) -> Path:
        """Write the clean table, the log, the findings, the report, the recipe and the summary into a folder.

        With `force` they replace earlier results. A file that was edited since is kept under another name, with
        a warning.
        """
        kept = _save(self, Path(out), format, force, verbatim)
        next(iter(self.by_folder().values())).kept = kept
        for sentence in kept:
            warnings.warn(sentence, KeptFileWarning, stacklevel=2)
        return Path(out)


@dataclass(eq=False, repr=False)
class Result(Saveable):
    """Frames come back as pandas if pandas went in, otherwise as Polars."""

    outcome: RunResult
    source: Source
    # Recipes make results, so they hand in the way back.
    recipe_of: Callable[[Fitted], "Recipe"]
    verdicts: Decisions | None = None
    # The digests of edited files in the output folder whose content this result carries on, by name.
    absorbed: Mapping[str, str] = field(default_factory=dict)
    # A sentence on each file that the last save kept under another name.
    kept: Sequence[str] = ()

    @cached_property
    @fork_safe
    def table(self) -> Any:
        adapter, outcome = self.source.adapter, self.outcome
        if adapter is None:
            return outcome.table
        same_rows = outcome.origin is not None and outcome.reading.table.height == adapter.frame.height
        return adapter.restore(outcome.table, outcome.origin if same_rows else None)

    @cached_property
    @fork_safe
    def changes(self) -> Any:
        return self._like_input(self._changes_table())

    @cached_property
    @fork_safe
    def findings(self) -> Any:
        return self._like_input(self.findings_table)

    @cached_property
    @fork_safe
    def findings_table(self) -> pl.DataFrame:
        return self._with_files(self.outcome.findings_table())

    @cached_property
    def noted_findings(self) -> pl.DataFrame:
        """With the columns that the user has added to findings.csv."""
        return decision_files.with_notes(self.findings_table, self.verdicts.notes if self.verdicts else None)

    @cached_property
    @fork_safe
    def summary(self) -> dict[str, Any]:
        summary, reading = summarise(self.outcome, self._tally(), self.findings_table), self.outcome.reading
        if isinstance(reading, Stack):
            summary["parts"] = [{"name": name, "first_row": row} for name, row in reading.first_rows.items()]
        return summary

    @property
    def assumptions(self) -> list[str]:
        return self.summary["assumptions"]

    @property
    def recipe(self) -> "Recipe":
        """The fitted recipe, to apply to other tables."""
        return self.recipe_of(self.outcome.fitted)

    def by_folder(self) -> dict[str, "Result"]:
        return {"": self}

    def _write(self, scratch: Path, out: Path, format: str | None, verbatim: bool) -> None:
        """Write into the scratch folder what is bound for `out`."""
        outcome, findings, summary = self.outcome, self.noted_findings, self.summary
        format = format or outcome.reading.format
        verbatim = verbatim or outcome.fitted.plan.read.verbatim
        # Polars and the digests work without the GIL, so the report is drawn meanwhile. The table, which may take
        # long, has this thread, where an interrupt stops it.
        with doing("Writing"), ThreadPoolExecutor(2) as pool:
            account = pool.submit(writing.write_account, outcome, summary, findings, scratch, verbatim)
            log = pool.submit(self._write_log, scratch / manifest.CHANGES, verbatim)
            notes = self._review_notes(self._write_table(scratch, format, verbatim), scratch, out, verbatim)
            account.result()
            log.result()
        personal = writing.write_decisions(self.verdicts, findings, scratch)
        manifest.write_summary(summary | {"review": notes}, scratch, personal)

    def _write_table(self, scratch: Path, format: str, verbatim: bool) -> Path:
        """Gives the file, or the first of the parts."""
        outcome, parts, adapter = self.outcome, self.source.parts, self.source.adapter
        table = adapter.for_file(outcome.table) if adapter else outcome.table
        looks = writing.appearance(outcome.reading.appearance, outcome.changes).at(outcome.origin)
        if not (parts and parts.stay_apart and isinstance(outcome.reading, Stack) and outcome.reading.first_rows):
            path, more = scratch / f"clean.{format}", {}
            if format == "xlsx":
                changes = self._changes_table()
                sheets = workbook.further_sheets(outcome, self.summary, self.noted_findings, changes)
                more = {"marks": workbook.cell_marks(outcome, changes), "more_sheets": sheets}
            write_table(table, path, format=format, appearance=looks, verbatim=verbatim, **more)  # type: ignore[arg-type]
            return path
        firsts = list(outcome.reading.first_rows.values())
        cuts = np.empty(0, np.intp) if outcome.origin is None else np.searchsorted(outcome.origin, firsts[1:])
        paths = writing.part_paths(scratch, len(cuts) + 1, format)
        for path, rows in zip(paths, np.split(np.arange(table.height), cuts), strict=True):
            write_table(table[rows], path, format=format, appearance=looks.at(rows), verbatim=verbatim)
        return paths[0]

    def _write_log(self, path: Path, verbatim: bool) -> None:
        write_table(self._changes_table(), path, format="csv", verbatim=verbatim)

    def _review_notes(self, table: Path, scratch: Path, out: Path, verbatim: bool) -> dict[str, Any] | None:
        return writing.for_review(self.outcome, self.source, table, scratch, out) | {
            "verbatim": verbatim,
            "outliers": self.verdicts.action if self.verdicts else None,
            "own_columns": decision_files.own_columns(self.noted_findings),
        }

    def _changes_table(self) -> pl.DataFrame:
        return self._with_files(self.outcome.traced_changes())

    def _tally(self) -> Tally:
        return Tally.of(self.outcome)

    def _head(self, rows: int) -> pl.DataFrame:
        head = self.outcome.table.head(rows)
        return self.source.adapter.for_file(head) if self.source.adapter else head

    def _with_files(self, entries: pl.DataFrame) -> pl.DataFrame:
        """Takes findings, or a log with its traces."""
        reading, bare = self.outcome.reading, entries.drop(self.outcome.traces.columns, strict=False)
        if not (isinstance(reading, Stack) and self.source.paths):
            return bare
        return reading.with_files(bare, entries.get_column("source", default=entries["row"]))

    def _like_input(self, frame: pl.DataFrame) -> Any:
        return self.source.adapter.frame_like(frame) if self.source.adapter else frame

    def __repr__(self) -> str:
        shape, changes = self.summary["output"], text.count(sum(self.summary["changes"].values()), "change")
        findings = text.count(sum(self.summary["findings"].values()), "finding")
        return f"<Result: {shape['rows']:,} x {shape['columns']:,}, {changes}, {findings}>"

    @fork_safe
    def _repr_html_(self) -> str:
        return notebook.card(self.summary, self.findings_table, self._head(notebook.ROWS), self.outcome.language)


@dataclass(eq=False)
class Sheets(Saveable, Mapping[str, Result]):
    """The results of a workbook with several filled sheets, by sheet name. Each is saved in a subfolder."""

    results: dict[str, Result]

    def __getitem__(self, sheet: str) -> Result:
        return self.results[sheet]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def _which(self) -> NoReturn:
        first = next(iter(self))
        raise InputError(f"The workbook has {len(self)} filled sheets. Use result[{first!r}], or pass sheet={first!r}.")

    table = changes = findings = summary = assumptions = recipe = property(_which)

    def by_folder(self) -> dict[str, Result]:
        return dict(zip(folder.subfolders(list(self)), self.values(), strict=True))

    def _repr_html_(self) -> str:
        return "\n".join(result._repr_html_() for result in self.values())


def one_or_several(results: Sequence[Result]) -> Result | Sheets:
    return results[0] if len(results) == 1 else Sheets({str(one.outcome.reading.sheet): one for one in results})


@fork_safe
def _save(whole: Saveable, out: Path, format: str | None, force: bool, verbatim: bool) -> list[str]:
    """Gives a sentence on each file that was kept under another name."""
    results = whole.by_folder()
    first = next(iter(results.values()))
    absorbed = {
        Path(place, name).as_posix(): digest for place, one in results.items() for name, digest in one.absorbed.items()
    }
    with folder.staged(out, force, first.source.paths, list(results), absorbed) as stage:
        for place, result in results.items():
            (stage.scratch / place).mkdir(exist_ok=True)
            result._write(stage.scratch / place, out / place, format, verbatim)
    # The parts of a table move together, and are told of once.
    moved = {(old, new) if old.parent == new.parent else (old.parent, new.parent) for old, new in stage.kept.items()}
    told = (
        msg("{file} may hold work of yours, so it is kept as {kept}.", file=str(old), kept=new.name)
        for old, new in sorted(moved)
    )
    return [render(sentence, first.outcome.language) for sentence in told]
