"""The files of one result."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tabwash.api import decision_files, folder, manifest
from tabwash.api.decision_files import DECISIONS
from tabwash.core.messages import rendered
from tabwash.core.progress import doing
from tabwash.io import Appearance, write_table
from tabwash.recipe.storage import archive
from tabwash.recipe.storage.plan_file import to_toml
from tabwash.report import render

if TYPE_CHECKING:
    from tabwash.api.result import Result


def write(result: "Result", scratch: Path, out: Path, format: str | None, verbatim: bool) -> None:
    """Write into the scratch folder what is bound for `out`."""
    outcome, findings, summary = result.outcome, result.noted_findings, result.summary
    format = format or outcome.reading.format
    verbatim = verbatim or outcome.fitted.plan.read.verbatim

    def write_table_and_notes() -> dict[str, Any] | None:
        return result.review_notes(result.write_table(scratch, format, verbatim), scratch, out, verbatim)

    # Polars and the digests work without the GIL, so the report is drawn meanwhile.
    with doing("Writing"), ThreadPoolExecutor(2) as pool:
        notes = pool.submit(write_table_and_notes)
        log = pool.submit(result.write_log, scratch / folder.CHANGES, verbatim)
        (scratch / folder.RECIPE).write_bytes(to_toml(outcome.fitted.plan).encode())
        archive.save(outcome.fitted, scratch / folder.FITTED)
        write_table(findings, scratch / folder.FINDINGS, format="csv", verbatim=verbatim)
        with doing("Drawing the report"):
            (scratch / folder.REPORT).write_text(render(outcome, summary, findings), encoding="utf-8")
        log.result()
        judged = list(result.verdicts.judged.values()) if result.verdicts else []
        if judged:
            decision_files.write_decisions(judged, scratch / DECISIONS, outcome.language)
        personal = [folder.FINDINGS, DECISIONS] if judged or decision_files.own_columns(findings) else []
        manifest.write_summary(summary | {"review": notes.result()}, scratch, personal)


def part_paths(scratch: Path, count: int, format: str) -> list[Path]:
    (scratch / folder.PARTS).mkdir()
    digits = max(5, len(str(count)))
    return [scratch / folder.PARTS / f"part-{number:0{digits}}.{format}" for number in range(count)]


def appearance(source: Appearance, changes: pl.DataFrame) -> Appearance:
    """A column that a step has rewritten as a whole, as by scaling, is no longer in the source's unit."""
    return source.without(set(changes.filter(pl.col("row").is_null(), pl.col("action") == "replaced")["column"]))


def for_review(result: "Result", table: Path, scratch: Path, out: Path, verbatim: bool) -> dict[str, Any]:
    """What `review` needs to get the input and the recipe back."""
    reading, source, findings = result.outcome.reading, result.source, result.noted_findings
    inputs = [_relative(path, out) for path in source.paths]
    lines = np.asarray(reading.lines, dtype=np.int64)
    jumps = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
    return {
        "input": inputs if source.parts else next(iter(inputs), None),
        "input_sha256": result.source.digest,
        "table": table.relative_to(scratch).as_posix(),
        "table_sha256": folder.digest(table),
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
