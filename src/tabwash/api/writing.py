"""The files of one result."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tabwash.api import decision_files, folder
from tabwash.api.source import digest
from tabwash.core.messages import rendered
from tabwash.core.progress import doing
from tabwash.io import check_writable, write_table
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.storage import archive
from tabwash.recipe.storage.plan_file import to_toml
from tabwash.report import render, workbook

if TYPE_CHECKING:
    from tabwash.api.result import Result


def write(result: "Result", scratch: Path, out: Path, format: str | None, verbatim: bool) -> None:
    """Write into the scratch folder what is bound for `out`."""
    outcome, decisions = result.outcome, result.verdicts
    findings = decision_files.with_notes(result.findings_table, decisions.notes if decisions else None)
    format = format or outcome.reading.format
    verbatim = verbatim or outcome.fitted.plan.read.verbatim
    check_writable(outcome.table, format)
    table, summary = scratch / f"clean.{format}", result.summary

    def write_tables() -> dict[str, Any]:
        rewritten = outcome.changes.filter(pl.col("row").is_null(), action="replaced")["column"]
        looks: dict[str, Any] = {"appearance": outcome.reading.appearance.without(set(rewritten)).at(outcome.origin)}
        if format == "xlsx":
            sheets = workbook.further_sheets(outcome, summary, findings)
            looks |= {"marks": workbook.cell_marks(outcome), "more_sheets": sheets}
        write_table(outcome.table, table, format=format, verbatim=verbatim, **looks)
        if decisions and decisions.judged:
            judged = list(decisions.judged.values())
            decision_files.write_decisions(judged, scratch / decision_files.DECISIONS, outcome.language)
        write_table(outcome.changes_table(), scratch / folder.CHANGES, format="csv", verbatim=verbatim)
        return _for_review(result, findings, table, out, verbatim)

    # Polars writes without the GIL, so the report is drawn meanwhile.
    with doing("Writing"), ThreadPoolExecutor(1) as pool:
        tables = pool.submit(write_tables)
        write_account(outcome, result.summary, findings, scratch, out, verbatim)
        write_summary(result.summary | {"review": tables.result()}, scratch)
    if decisions is None:
        _keep_other_verdicts(scratch, out)


def write_account(
    outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame, scratch: Path, out: Path, verbatim: bool
) -> None:
    """The recipe, the fitted file, the findings and the report."""
    (scratch / folder.RECIPE).write_text(to_toml(outcome.fitted.plan), encoding="utf-8")
    archive.save(outcome.fitted, scratch / folder.FITTED)
    write_table(findings, scratch / folder.FINDINGS, format="csv", verbatim=verbatim)
    with doing("Drawing the report"):
        (scratch / folder.REPORT).write_text(render(outcome, summary, findings), encoding="utf-8")


def write_summary(summary: dict[str, Any], scratch: Path) -> None:
    content = json.dumps(summary, ensure_ascii=False, indent=2, default=str)
    (scratch / folder.SUMMARY).write_text(content + "\n", encoding="utf-8")


def _for_review(result: "Result", findings: pl.DataFrame, table: Path, out: Path, verbatim: bool) -> dict[str, Any]:
    """What `review` needs to get the input and the recipe back."""
    reading, path = result.outcome.reading, result.source.path
    lines = np.asarray(reading.lines, dtype=np.int64)
    jumps = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
    return {
        "input": None if path is None else _relative(path, out),
        "input_sha256": result.source.digest,
        "table": table.name,
        "table_sha256": digest(table),
        "verbatim": verbatim,
        "read_as": rendered(list(reading.assumptions), result.outcome.language),
        # "row:line" wherever the lines stop counting on by one.
        "lines": " ".join(f"{row}:{line}" for row, line in zip(jumps, lines[jumps], strict=True)),
        "outliers": result.verdicts.action if result.verdicts else None,
        "taught": result.outcome.taught,
        "own_columns": decision_files.own_columns(findings),
        "lang": result.outcome.language,
    }


def _relative(path: Path, out: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), out.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def _keep_other_verdicts(scratch: Path, out: Path) -> None:
    """A findings.csv with decisions or notes on another table stays, under another name."""
    if (earlier := out / folder.FINDINGS).is_file() and decision_files.holds_work(earlier):
        names = (f"earlier-findings-{number}.csv" for number in range(1, 10_000))
        shutil.copyfile(earlier, scratch / next(name for name in names if not (out / name).exists()))
