"""Where decisions are kept in a folder of results, and the files into which people type them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.findings import SCHEMA, Finding
from tabwash.io import read_strings
from tabwash.io.grid import NoSheetError
from tabwash.recipe.review.decisions import from_line, to_line
from tabwash.recipe.review.edits import ACTION_WORDS, VERDICT_WORDS

# Those that the folder's results rest on, one to a line.
DECISIONS = "decisions.jsonl"
# The name has a number if the table's own sheet is called findings.
FINDINGS_SHEETS = ("findings 2", "findings")
KEY = ["row", "last_row", "column", "kind"]


def write_decisions(decisions: list[Finding], path: Path) -> None:
    path.write_bytes(_encoded(decisions))


def _encoded(decisions: list[Finding]) -> bytes:
    return "".join(to_line(found) + "\n" for found in decisions).encode()


def read_decisions(path: Path, content: bytes) -> list[Finding]:
    try:
        return [from_line(line) for line in content.decode("utf-8-sig").split("\n") if line.strip()]
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged. Delete it, and the decisions in findings.csv are used.") from None


@dataclass(frozen=True)
class Journal:
    """Decisions that the workbench has saved and no review has yet carried out. An empty line ends each batch."""

    path: Path

    @classmethod
    def of(cls, out: Path, notes: dict[str, Any]) -> "Journal":
        """Named for the input, so that it waits while the folder holds another table's results."""
        digest = re.sub(r"\W", "", str(notes["input_sha256"] or notes["table_sha256"]))
        return cls(out / f".decisions-{digest[:12]}.jsonl")

    def read(self) -> list[Finding]:
        return read_decisions(self.path, self._whole_batches())

    def append(self, decisions: list[Finding]) -> None:
        whole = len(self._whole_batches())
        with self.path.open("ab") as file:
            file.truncate(whole)
            file.write(_encoded(decisions) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _whole_batches(self) -> bytes:
        """Without one that a crash cut short, and that was therefore never shown as saved."""
        batches, end, _ = (self.path.read_bytes() if self.path.is_file() else b"").rpartition(b"\n\n")
        return batches + end


def read_findings(path: Path) -> tuple[pl.DataFrame, bool]:
    """The findings as a spreadsheet may have saved them, all text; and whether it writes a decimal comma."""
    if path.suffix == ".xlsx":
        return _findings_sheet(path), False
    content = path.read_bytes()
    # One or two Chinese words are too little to guess an encoding from, but we know which to expect.
    cells = set(re.findall(rb"(?<=[,;\t])[\x81-\xfe][^,;\t\r\n]{1,3}(?=[,;\t\r\n]|\Z)", content))
    words = [*VERDICT_WORDS, *ACTION_WORDS]
    encoding = next((name for name in ("gb18030", "big5") for w in words if w.encode(name, "replace") in cells), None)
    return read_strings(path, encoding=encoding), b";" in content.partition(b"\n")[0]


def _findings_sheet(path: Path) -> pl.DataFrame:
    """A workbook of format 1 has none."""
    for name in FINDINGS_SHEETS:
        with suppress(NoSheetError):
            return read_strings(path, sheet=name)
    return SCHEMA.to_frame()


def own_columns(findings: pl.DataFrame) -> list[str]:
    """Those that the user has added."""
    return [name for name in findings.columns if name not in SCHEMA and name != "file"]


def with_notes(findings: pl.DataFrame, notes: pl.DataFrame | None) -> pl.DataFrame:
    """With the user's own columns. A note on what is no longer found keeps a line of its own."""
    if notes is None:
        return findings
    return findings.join(notes, on=KEY, how="full", coalesce=True, nulls_equal=True, maintain_order="left_right")
