"""Which files in a folder tabwash wrote, and what they held then: the digests under "files" in summary.json."""

import hashlib
import json
import re
import zipfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tabwash.api.transaction import digest, is_inside
from tabwash.recipe.storage import archive

FINDINGS, SUMMARY, CHANGES, FITTED = "findings.csv", "summary.json", "changes.csv", "fitted.zip"
REPORT, RECIPE, PARTS = "report.html", "recipe.toml", "clean"
WORKBOOK = "clean.xlsx"
TABLES = ("clean.csv", WORKBOOK, "clean.parquet")
ACCOUNT = (CHANGES, FINDINGS, REPORT, RECIPE, FITTED, SUMMARY)


def is_table(name: str) -> bool:
    """Whether this is the name of a clean table, or of one of its parts."""
    return name in TABLES or re.fullmatch(rf"{PARTS}/part-\d+\.(csv|xlsx|parquet)", name) is not None


def files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file()]


def write_summary(summary: dict[str, Any], scratch: Path, personal: Collection[str] = ()) -> None:
    """The last file of a result. `personal` are those that hold decisions or notes, which no run deletes unread."""
    known = _table_digest(summary)
    names = files_in(scratch)
    with ThreadPoolExecutor(4) as pool:
        digests = pool.map(lambda name: known[name] if name in known else digest(scratch / name), names)
    manifest = {
        "files": dict(zip(names, digests, strict=True)),
        "personal": list(personal),
    }
    summary = json.loads(json.dumps(summary | manifest, default=str))
    summary["files"][SUMMARY] = _own_digest(summary)
    (scratch / SUMMARY).write_text(json.dumps(summary, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _own_digest(summary: dict[str, Any]) -> str:
    """Of the content, but for the entry that holds this digest."""
    others = {name: value for name, value in summary["files"].items() if name != SUMMARY}
    return hashlib.sha256(json.dumps(summary | {"files": others}).encode()).hexdigest()


def _table_digest(summary: dict[str, Any]) -> dict[str, str | None]:
    notes = summary["review"]
    return {notes["table"]: notes["table_sha256"]} if notes and notes["table_sha256"] else {}


def own_summary(out: Path) -> dict[str, Any] | None:
    """None if there is none, or it is damaged or another program's."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        summary: dict[str, Any] = json.loads((out / SUMMARY).read_bytes())
        names = [*_table_digest(summary), *summary.get("files", {}), *summary.get("personal", [])]
        if {"name", "sheet"} <= set(summary["input"]) and isinstance(summary.get("files", {}), dict):
            return summary if all(map(is_inside, names)) else None
    return None


def earlier_files(out: Path) -> dict[str, str | None]:
    """The files that are left of an earlier run, each with its digest as written, where that is known."""
    summary = own_summary(out)
    # Whoever wrote it, a file of this name would be read as rows of the next table.
    files: dict[str, str | None] = {f"{PARTS}/{path.name}": None for path in sorted((out / PARTS).glob("part-*"))}
    if summary and "files" in summary:
        unchanged = summary["files"].get(SUMMARY) == _own_digest(summary)
        files |= summary["files"] | {SUMMARY: digest(out / SUMMARY) if unchanged else None}
        files |= dict.fromkeys(summary.get("personal", []))
    elif summary:
        files |= _without_manifest(out, summary)
    return {name: written for name, written in files.items() if (out / name).exists()}


def _without_manifest(out: Path, summary: dict[str, Any]) -> dict[str, str | None]:
    """Format 1 recorded only the table's digest. The fitted file has its own seal, and a copy of the recipe."""
    files: dict[str, str | None] = dict.fromkeys(ACCOUNT)
    files |= _table_digest(summary) | {SUMMARY: digest(out / SUMMARY)}
    with suppress(OSError, zipfile.BadZipFile, KeyError), zipfile.ZipFile(out / FITTED) as fitted:
        files |= {RECIPE: hashlib.sha256(fitted.read(archive.RECIPE)).hexdigest(), FITTED: digest(out / FITTED)}
    return files
