"""The files of one result."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabwash.api import decision_files, manifest
from tabwash.api.decision_files import DECISIONS
from tabwash.api.source import Source
from tabwash.api.transaction import digest
from tabwash.api.workbook_digest import workbook_digest
from tabwash.io import Appearance, write_table
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.decisions import Decisions
from tabwash.recipe.storage import archive
from tabwash.recipe.storage.codec import pack_sentence
from tabwash.recipe.storage.plan_file import to_toml
from tabwash.report import render


def write_account(
    outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame, scratch: Path, verbatim: bool
) -> None:
    """The recipe, the fitted file, the findings and the report."""
    (scratch / manifest.RECIPE).write_bytes(to_toml(outcome.fitted.plan).encode())
    archive.save(outcome.fitted, scratch / manifest.FITTED)
    write_table(findings, scratch / manifest.FINDINGS, format="csv", verbatim=verbatim)
    (scratch / manifest.REPORT).write_text(render(outcome, summary, findings), encoding="utf-8")


def write_decisions(decisions: Decisions | None, findings: pl.DataFrame, scratch: Path) -> list[str]:
    """Gives the names of the files that hold a person's work."""
    if decisions and decisions.judged:
        decision_files.write_decisions(list(decisions.judged.values()), scratch / DECISIONS)
        return [manifest.FINDINGS, DECISIONS]
    return [manifest.FINDINGS] if decision_files.own_columns(findings) else []


def part_paths(scratch: Path, count: int, format: str) -> list[Path]:
    (scratch / manifest.PARTS).mkdir()
    digits = max(5, len(str(count)))
    return [scratch / manifest.PARTS / f"part-{number:0{digits}}.{format}" for number in range(count)]


def appearance(source: Appearance, changes: pl.DataFrame) -> Appearance:
    """A column that a step has rewritten as a whole, as by scaling, is no longer in the source's unit."""
    return source.without(set(changes.filter(pl.col("row").is_null(), pl.col("action") == "replaced")["column"]))


def for_review(outcome: RunResult, source: Source, table: Path, scratch: Path, out: Path) -> dict[str, Any]:
    """What `review` needs to get the input and the recipe back."""
    reading = outcome.reading
    inputs = [_relative(path, out) for path in source.paths]
    lines = np.asarray(reading.lines, dtype=np.int64)
    jumps = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
    notes = {
        "input": inputs if source.parts else next(iter(inputs), None),
        "input_sha256": source.digest,
        "table": table.relative_to(scratch).as_posix(),
        "table_sha256": digest(table),
        "read_as": list(map(pack_sentence, reading.assumptions)),
        # "row:line" wherever the lines stop counting on by one.
        "lines": " ".join(f"{row}:{line}" for row, line in zip(jumps, lines[jumps], strict=True)),
        "taught": outcome.taught,
        "lang": outcome.language,
    }
    return notes | ({"workbook_sha256": workbook_digest(table)} if notes["table"] == manifest.WORKBOOK else {})


def _relative(path: Path, out: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), out.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()
