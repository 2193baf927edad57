"""The review loop: read the verdicts in a folder of results, learn from them, and update the folder."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.api import folder
from tabwash.api.result import Result
from tabwash.api.source import Source, digest
from tabwash.core import parameters
from tabwash.core.choices import Action
from tabwash.core.errors import InputError
from tabwash.core.findings import SCHEMA
from tabwash.core.forks import fork_safe
from tabwash.io import Reading, SetAside, read, read_strings
from tabwash.recipe import log, replay_log, run
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.review.verdicts import Verdicts, read_verdict_file, read_verdicts
from tabwash.recipe.storage import archive


@fork_safe
def review(
    out: str | os.PathLike[str], *, outliers: Action | None = None, input: str | os.PathLike[str] | None = None
) -> Result:
    """Learn from the verdicts typed into findings.csv, rank the rest again, and update the folder.

    `outliers` acts on the confirmed findings alone. `input` is the cleaned file, if it has moved.
    """
    out = Path(out)
    parameters.check("review", {"outliers": outliers}, {"outliers": Action | None})
    summary = read_summary(out)
    notes = summary["review"]
    fitted = archive.load(out / folder.FITTED)
    verdicts = folder_verdicts(out, summary)
    verdicts = replace(verdicts, action=outliers or verdicts.action)
    source, reading = _input(out, summary, fitted, input)
    reading = replace(reading, assumptions=notes["read_as"])
    if any(found.column not in (None, *fitted.columns) for found in verdicts.judged.values()):
        outcome = run.replay(fitted, reading)
        verdicts = verdicts.about([*fitted.columns, *outcome.table.columns], outcome.findings_table())
    outcome = run.fit(fitted.plan, reading, verdicts, keep=None if summary["fitted_here"] else fitted)
    result = Result(outcome, source, verdicts)
    result.save(out, format=Path(notes["table"]).suffix[1:], force=True, verbatim=notes["verbatim"])
    return result


def read_summary(out: Path) -> dict[str, Any]:
    if not (out / folder.SUMMARY).is_file():
        raise InputError(f"{out} holds no {folder.SUMMARY}. Give the folder that `tabwash clean` wrote.")
    try:
        summary: dict[str, Any] = json.loads((out / folder.SUMMARY).read_text(encoding="utf-8-sig"))
        intact = summary["review"] is None or summary["review"]["table"] in folder.TABLES
    except (ValueError, LookupError, TypeError):
        intact = False
    if not intact:
        raise InputError(f"{out / folder.SUMMARY} is damaged. Run `tabwash clean` again; verdicts are kept.")
    if summary["review"] is None:
        raise InputError(f"{out} holds a table in parts, which review cannot hold at once. Review one part instead.")
    return summary


def folder_verdicts(out: Path, summary: dict[str, Any]) -> Verdicts:
    """Those of earlier reviews, and over them those now in findings.csv."""
    if not (out / folder.FINDINGS).is_file():
        raise InputError(f"{out} holds no {folder.FINDINGS}. Save the file with the verdicts under that name, as CSV.")
    earlier = read_verdicts(pl.DataFrame(summary["review"]["verdicts"], schema=SCHEMA), folder.SUMMARY)
    typed = read_verdict_file(out / folder.FINDINGS)
    return Verdicts(earlier | typed, summary["review"]["outliers"])


def verdicts_on(source: Source, reading: Reading, out: Path) -> Verdicts | None:
    """The verdicts in a folder that is about to be replaced, if they are about this very table."""
    try:
        summary = read_summary(out)
        same = summary["review"]["input_sha256"] == source.digest and summary["input"]["rows"] == reading.table.height
        return replace(folder_verdicts(out, summary), action=None) if same and source.digest else None
    except InputError:
        return None


def _input(out: Path, summary: dict[str, Any], fitted: Fitted, given: Any) -> tuple[Source, Reading]:
    """The input file if it is still as it was; otherwise the clean table with its changes taken back."""
    notes, name = summary["review"], summary["input"]["name"]
    if given or notes["input"]:
        source = Source(Path(given) if given else out / notes["input"])
        if source.digest and source.digest == notes["input_sha256"]:
            return source, source.read(replace(fitted.plan.read, sheet=summary["input"]["sheet"]))[0]
        if given:
            raise InputError(f"{given} is not the file that {out} was made from: its content differs from {name}'s.")
    table = out / notes["table"]
    changes = read_strings(out / folder.CHANGES).cast({"row": pl.Int64}, strict=False)
    if not table.is_file() or digest(table) != notes["table_sha256"] or changes["row"].has_nulls():
        raise InputError(f"{name} has moved or changed, and {table} cannot give it back. Name it with --input.")
    options = replace(fitted.plan.read, sheet=None, encoding=None, separator=None, decimal=None, header=None)
    clean = read(table, replace(options, formats={}, dates=None, header=None if table.suffix == ".parquet" else 1))[0]
    reading = read(replay_log.undo(clean.table, changes), options)[0]
    emptied = changes.filter(pl.col("step") == log.READING).select(
        "row", "column", "old", stray=pl.col("reason") == log.STRAY
    )
    return Source(), replace(
        reading,
        name=name,
        sheet=summary["input"]["sheet"],
        lines=_lines(notes["lines"], reading.table.height),
        emptied=emptied,
        set_aside=[SetAside(**{"text": ""} | aside) for aside in summary["set_aside"]],
    )


def _lines(jumps: str, height: int) -> np.ndarray:
    rows, lines = np.array([jump.split(":") for jump in jumps.split()], dtype=np.int64).reshape(-1, 2).T
    return np.arange(height) + np.repeat(lines - rows, np.diff(rows, append=height))
