"""The review loop: gather the decisions in a folder of results, carry them out, and update the folder."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.api import decision_files, manifest
from tabwash.api.decision_files import DECISIONS, KEY, Journal, own_columns
from tabwash.api.recipe import Recipe
from tabwash.api.result import Result
from tabwash.api.source import Source
from tabwash.api.transaction import digest, locked
from tabwash.api.venue import Recalled
from tabwash.api.workbook_digest import workbook_digest
from tabwash.core import parameters
from tabwash.core.choices import Action, Language
from tabwash.core.errors import InputError
from tabwash.core.findings import SCHEMA, Finding
from tabwash.core.forks import fork_safe
from tabwash.core.messages import msg
from tabwash.io import Conversion, Reading, SetAside, is_stray, read, read_strings
from tabwash.recipe import log, replay_log, run
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.review import edits
from tabwash.recipe.review.decisions import Decisions
from tabwash.recipe.review.listing import Listing
from tabwash.recipe.review.teaching import Taught
from tabwash.recipe.storage import archive
from tabwash.recipe.storage.codec import unpack_sentence


@fork_safe
def review(
    out: str | os.PathLike[str],
    *,
    outliers: Action | None = None,
    input: str | os.PathLike[str] | None = None,
    lang: Language | None = None,
) -> Result:
    """Carry out the decisions in findings.csv, the workbook and the workbench, and rank the rest again.

    `outliers` acts on the confirmed findings that have no action. `input` is the cleaned file, if it has moved.
    """
    wanted = {"outliers": Action | None, "lang": Language | None}
    parameters.check("review", {"outliers": outliers, "lang": lang}, wanted)
    with locked(Path(out)):
        return Review(Path(out), input, lang).carry_out(outliers)


class Review:
    """A folder of results as it is now. The input is read and the recipe replayed only if need be."""

    def __init__(self, out: Path, input: Any = None, language: Language | None = None) -> None:
        self.out, self.input = out, input
        self.summary = read_summary(out)
        self.notes = self.summary["review"]
        self.language: Language = language or self.notes.get("lang", "en")
        self.journal = Journal.of(out, self.notes)
        # Taken before they are read, so that whatever is typed into them later is not replaced unread.
        names = (manifest.FINDINGS, DECISIONS, self.journal.path.name, *{self.notes["table"]} & {manifest.WORKBOOK})
        self.digests = {name: digest(out / name) for name in names if (out / name).is_file()}

    @cached_property
    def absorbed(self) -> dict[str, str]:
        """The digests of the files in which a person has put nothing but what `decisions` carries on."""
        is_own_work = self.out / manifest.WORKBOOK in self._edited and not self.table_is_as_written
        return {name: was for name, was in self.digests.items() if not (is_own_work and name == manifest.WORKBOOK)}

    @cached_property
    def table_is_as_written(self) -> bool:
        """A workbook may have been saved again, with decisions in it."""
        table = self.out / self.notes["table"]
        if self.notes["table"] not in manifest.TABLES or not table.is_file():
            return False
        if table in self._edited:
            # In whatever way another program has written it, it is then kept.
            with suppress(LookupError, ValueError, SyntaxError):
                return workbook_digest(table) == self.notes.get("workbook_sha256")
        return bool(digest(table) == self.notes["table_sha256"])

    def carry_out(self, outliers: Action | None = None) -> Result:
        decisions, (source, reading) = self.decisions, self.source
        decisions = replace(decisions, action=outliers or decisions.action)
        plan = Taught(*self.notes.get("taught", ())).taken_from(self.fitted.plan)
        outcome = run.fit(plan, reading, decisions, None if self.summary["fitted_here"] else self.fitted, self.language)
        result = Result(outcome, source, Recipe.of, decisions, self.absorbed)
        result.save(self.out, format=Path(self.notes["table"]).suffix[1:], force=True, verbatim=self.notes["verbatim"])
        return result

    @cached_property
    def fitted(self) -> Fitted:
        return archive.load(self.out / manifest.FITTED)

    @cached_property
    def source(self) -> tuple[Source, Reading]:
        """The input if it is still as it was; otherwise the clean table with its changes taken back."""
        notes, name, said = self.notes, self.summary["input"]["name"], list(map(unpack_sentence, self.notes["read_as"]))
        if self.input or notes["input"]:
            source = Source.again(self.out, self.summary, self.input)
            if source.digest and source.digest == notes["input_sha256"]:
                reading = source.read(replace(self.fitted.plan.read, sheet=self.summary["input"]["sheet"]))[0]
                return source, replace(reading, assumptions=said)
            if self.input:
                raise InputError(
                    f"{self.input} is not the file that {self.out} was made from: its content differs from {name}'s."
                )
            if source.digest:
                edited = msg(
                    "{file} has changed since it was cleaned. These results are of its earlier content; "
                    "for the new, run tabwash clean again.",
                    file=name,
                )
                said.insert(0, edited)
        return Source(), replace(_taken_back(self), assumptions=said)

    @cached_property
    def stored(self) -> Decisions:
        """Those that the results rest on."""
        stored = Decisions(action=self.notes["outliers"])
        if (path := self.out / DECISIONS).is_file():
            return stored.then(decision_files.read_decisions(path, path.read_bytes()))
        if lines := self.notes.get("verdicts"):
            # Format 1 kept a copy of the judged lines.
            table = pl.DataFrame(lines, infer_schema_length=None)
            return stored.then(edits.edits(table, manifest.SUMMARY, self._run(stored), stored))
        return stored

    @cached_property
    def listing(self) -> Listing:
        """The findings as the folder's files have them."""
        return self._run(self.stored)

    @cached_property
    def decisions(self) -> Decisions:
        """Those of earlier reviews, over them the workbench's, and over those what has been typed into the files."""
        decisions = self.stored.then(self.journal.read())
        for path, (table, decimal_comma) in self._edited.items():
            if edits.marked_lines(table, str(path)).height:
                decisions = decisions.then(edits.edits(table, str(path), self.listing, decisions, decimal_comma))
        return replace(decisions, notes=self._notes())

    @property
    def is_behind(self) -> bool:
        """Whether there are decisions that the results do not rest on yet."""
        return self.decisions.judged != self.stored.judged or self.language != self.notes.get("lang", "en")

    def record(self, decisions: list[Finding]) -> None:
        """Save decisions at once, for the next review to carry out."""
        with locked(self.out, wait=5):
            self.journal.append(decisions)

    def _run(self, decisions: Decisions) -> Listing:
        is_own = self.summary["fitted_here"]
        fitted = self.fitted.for_own_table() if is_own else self.fitted
        outcome = run.replay(fitted, self.source[1], language=self.language, decisions=decisions)
        return Listing(replace(outcome, learned_here=is_own))

    @cached_property
    def _edited(self) -> dict[Path, tuple[pl.DataFrame, bool]]:
        if not (self.out / manifest.FINDINGS).is_file():
            raise InputError(f"{self.out} holds no {manifest.FINDINGS}. Save your decisions under that name, as CSV.")
        written = self.summary.get("files", {}) | {self.notes["table"]: self.notes["table_sha256"]}
        names = [name for name in (manifest.FINDINGS, manifest.WORKBOOK) if name in self.digests]
        paths = [self.out / name for name in names if self.digests[name] != written.get(name)]
        return {path: decision_files.read_findings(path) for path in paths}

    def _notes(self) -> pl.DataFrame | None:
        tables = {path: table for path, (table, _) in self._edited.items()}
        if not tables and self.notes.get("own_columns"):
            tables = {self.out / manifest.FINDINGS: read_strings(self.out / manifest.FINDINGS)}
        parts = []
        for path, table in tables.items():
            if own := own_columns(table):
                noted = table.filter(pl.any_horizontal(table[name].is_not_null() for name in own))
                keys = edits.keys_of(noted, str(path), self.listing) if noted.height else []
                parts.append(pl.DataFrame(keys, {name: SCHEMA[name] for name in KEY}, orient="row").hstack(noted[own]))
        if not parts:
            return None
        notes = pl.concat(parts, how="diagonal").group_by(KEY, maintain_order=True)
        return notes.agg(pl.all().drop_nulls().unique(maintain_order=True).str.join("; ").replace("", None))


def result_folders(out: Path) -> list[Path]:
    """The folder itself if it holds results, or else that of each sheet in it."""
    sheets = sorted(path.parent for path in out.glob(f"*/{manifest.SUMMARY}"))
    return [out] if (out / manifest.SUMMARY).exists() or not sheets else sheets


def read_summary(out: Path) -> dict[str, Any]:
    if not (out / manifest.SUMMARY).is_file():
        raise InputError(f"{out} holds no {manifest.SUMMARY}. Give the folder that `tabwash clean` wrote.")
    try:
        summary: dict[str, Any] = json.loads((out / manifest.SUMMARY).read_text(encoding="utf-8-sig"))
        intact = summary["review"] is None or manifest.is_table(summary["review"]["table"])
    except (ValueError, LookupError, TypeError):
        intact = False
    if not intact:
        raise InputError(f"{out / manifest.SUMMARY} is damaged. Run `tabwash clean` again; verdicts are kept.")
    if summary["review"] is None:
        raise InputError(f"{out} holds a table in parts, which review cannot hold at once. Review one part instead.")
    return summary


def verdicts_on(source: Source, reading: Reading, out: Path) -> Recalled:
    """The decisions in a folder that is about to be replaced, if they are about this very table."""
    try:
        earlier = Review(out, source.path or source.paths)
    except InputError:
        return None, {}
    same = earlier.notes["input_sha256"] == source.digest and earlier.summary["input"]["rows"] == reading.table.height
    if not (same and source.digest):
        return None, {}
    try:
        return replace(earlier.decisions, action=None), earlier.absorbed
    except InputError:
        # What cannot be read is no reason to refuse --force. It is kept under another name.
        with suppress(InputError):
            saved = earlier.stored.then(earlier.journal.read())
            absorbed = {name: was for name, was in earlier.digests.items() if name.endswith(".jsonl")}
            return replace(saved, action=None), absorbed
        return None, {}


def _taken_back(folder: Review) -> Reading:
    out, summary = folder.out, folder.summary
    notes, name = summary["review"], summary["input"]["name"]
    table = out / notes["table"]
    changes = read_strings(out / manifest.CHANGES).cast({"row": pl.Int64}, strict=False)
    converted, changes = changes.filter(action="read"), changes.filter(pl.col("action") != "read")
    if not folder.table_is_as_written or changes["row"].has_nulls():
        raise InputError(f"{name} has moved or changed, and {table} cannot give it back. Name it with --input.")
    options = replace(folder.fitted.plan.read, sheet=None, encoding=None, separator=None, decimal=None, header=None)
    options = replace(options, formats={}, marks={})
    clean = read(table, replace(options, dates=None, header=None if table.suffix == ".parquet" else 1))[0]
    reading = read(replay_log.undo(clean.table, changes), options)[0]
    emptied = changes.filter(pl.col("step") == log.READING).select(
        "row", "column", "old", stray=pl.col("old").map_batches(is_stray, pl.Boolean)
    )
    return replace(
        reading,
        name=name,
        sheet=summary["input"]["sheet"],
        lines=_lines(notes["lines"], reading.table.height),
        emptied=emptied,
        conversions=[Conversion(*entry) for entry in converted.select(Conversion._fields).iter_rows()],
        set_aside=[SetAside(**{"text": ""} | aside) for aside in summary["set_aside"]],
    )


def _lines(jumps: str, height: int) -> np.ndarray:
    rows, lines = np.array([jump.split(":") for jump in jumps.split()], dtype=np.int64).reshape(-1, 2).T
    return np.arange(height) + np.repeat(lines - rows, np.diff(rows, append=height))
