"""The files of one result."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tabwash.api import folder
from tabwash.api.source import digest
from tabwash.core.errors import InputError
from tabwash.core.progress import doing
from tabwash.io import check_writable, write_table
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.verdicts import key_of, read_verdict_file
from tabwash.recipe.storage import archive
from tabwash.recipe.storage.plan_file import to_toml
from tabwash.report import render

if TYPE_CHECKING:
    from tabwash.api.result import Result


def write(result: "Result", scratch: Path, out: Path, format: str | None, verbatim: bool) -> None:
    """Write into the scratch folder what is bound for `out`."""
    outcome, findings = result.outcome, result.findings_table
    format = format or outcome.reading.format
    verbatim = verbatim or outcome.fitted.plan.read.verbatim
    check_writable(outcome.table, format)
    table = scratch / f"clean.{format}"

    def write_tables() -> dict[str, Any]:
        marks = _marks(outcome) if format == "xlsx" else None
        write_table(outcome.table, table, format=format, marks=marks, verbatim=verbatim)
        write_table(outcome.changes_table(), scratch / folder.CHANGES, format="csv", verbatim=verbatim)
        return _for_review(result, findings, table, out, verbatim)

    # Polars writes without the GIL, so the report is drawn meanwhile.
    with doing("Writing"), ThreadPoolExecutor(1) as pool:
        tables = pool.submit(write_tables)
        write_account(outcome, result.summary, findings, scratch, out, verbatim)
        write_summary(result.summary | {"review": tables.result()}, scratch)


def write_account(
    outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame, scratch: Path, out: Path, verbatim: bool
) -> None:
    """The recipe, the fitted file, the findings and the report."""
    (scratch / folder.RECIPE).write_text(to_toml(outcome.fitted.plan), encoding="utf-8")
    archive.save(outcome.fitted, scratch / folder.FITTED)
    write_table(findings, scratch / folder.FINDINGS, format="csv", verbatim=verbatim)
    with doing("Drawing the report"):
        (scratch / folder.REPORT).write_text(render(outcome, summary, findings), encoding="utf-8")
    _keep_other_verdicts(outcome, scratch, out)


def write_summary(summary: dict[str, Any], scratch: Path) -> None:
    content = json.dumps(summary, ensure_ascii=False, indent=2, default=str)
    (scratch / folder.SUMMARY).write_text(content + "\n", encoding="utf-8")


def _marks(outcome: RunResult) -> pl.DataFrame | None:
    """The cells to colour, by their row in the output."""
    if outcome.origin is None:
        return None
    suspect = [found for found in outcome.findings if found.level != "unusual" and found.verdict != "normal"]
    flagged = pl.DataFrame(
        [(row, found.column) for found in suspect for row in found.rows.tolist()],
        schema={"row": pl.Int64, "column": pl.String},
        orient="row",
    )
    changed = outcome.changes.filter(pl.col("action") != "dropped").select("row", "column")
    marks = pl.concat([changed.with_columns(mark=pl.lit("changed")), flagged.with_columns(mark=pl.lit("suspect"))])
    places = pl.DataFrame({"row": outcome.origin}, schema={"row": pl.Int64}).with_row_index("place")
    marks = marks.filter(pl.col("column").is_in(outcome.table.columns) | pl.col("column").is_null())
    marks = marks.unique(["row", "column"], keep="first", maintain_order=True).join(places, on="row")
    return marks.select(pl.col("place").cast(pl.Int64).alias("row"), "column", "mark")


def _for_review(result: "Result", findings: pl.DataFrame, table: Path, out: Path, verbatim: bool) -> dict[str, Any]:
    """What `review` needs to get the input back, and a second copy of the verdicts."""
    reading, path = result.outcome.reading, result.source.path
    lines = np.asarray(reading.lines, dtype=np.int64)
    jumps = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
    return {
        "input": None if path is None else _relative(path, out),
        "input_sha256": result.source.digest,
        "table": table.name,
        "table_sha256": digest(table),
        "verbatim": verbatim,
        "read_as": list(reading.assumptions),
        # "row:line" wherever the lines stop counting on by one.
        "lines": " ".join(f"{row}:{line}" for row, line in zip(jumps, lines[jumps], strict=True)),
        "outliers": result.verdicts.action if result.verdicts else None,
        "verdicts": findings.drop_nulls("verdict").to_dicts(),
    }


def _relative(path: Path, out: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), out.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def _keep_other_verdicts(outcome: RunResult, scratch: Path, out: Path) -> None:
    """If the findings.csv about to be replaced holds verdicts that the new one lacks, it stays under another name."""
    earlier = out / folder.FINDINGS
    if not earlier.is_file():
        return
    carried = {key_of(found) for found in outcome.findings if found.verdict}
    try:
        lost = bool(read_verdict_file(earlier).keys() - carried)
    except InputError:
        lost = True
    if lost:
        names = (f"earlier-findings-{number}.csv" for number in range(1, 10_000))
        shutil.copyfile(earlier, scratch / next(name for name in names if not (out / name).exists()))
