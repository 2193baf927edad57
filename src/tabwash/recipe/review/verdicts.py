"""What a person has said of the findings."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from tabwash.base.actions import to_act_on
from tabwash.core.choices import NORMAL_WORDS, OUTLIER_WORDS, Action
from tabwash.core.errors import InputError
from tabwash.core.findings import LEVELS, SCHEMA, Finding, Kind
from tabwash.io import read_strings

_MEANINGS = dict.fromkeys(OUTLIER_WORDS, "outlier") | dict.fromkeys(NORMAL_WORDS, "normal")
# A verdict on a duplicate or an absent time stamp says nothing about what odd values look like.
TEACHING_KINDS = ("row", "value", "spike")

# row, last_row, column, kind: what tells findings apart, however the file was sorted or filtered.
Key = tuple[int | None, int | None, str | None, str]


def key_of(found: Finding) -> Key:
    rows = found.rows.tolist()
    return min(rows, default=None), max(rows, default=None), found.column, found.kind


@dataclass(frozen=True)
class Verdicts:
    """The judged findings, as findings.csv had them: `rows` holds only the first and the last."""

    judged: dict[Key, Finding] = field(default_factory=dict)
    # Asked for at review: it applies to confirmed findings alone, in place of the recipe's own action.
    action: Action | None = None

    def about(self, columns: list[str], listed: pl.DataFrame) -> "Verdicts":
        """With the column names put right that a spreadsheet has garbled, as by saving 销量 as ??."""
        judged = {}
        for (first, last, column, kind), found in self.judged.items():
            if column is not None and column not in columns:
                same = listed.filter(row=first, last_row=last, kind=kind).drop_nulls("column")
                same = same.filter(value=found.value) if same.height > 1 else same
                if same.height != 1 and first is not None:
                    raise InputError(f"The verdict on row {first} names the column {column!r}, which the table lacks.")
                found = replace(found, column=same["column"][0]) if same.height == 1 else found
            judged[key_of(found)] = found
        return replace(self, judged=judged)

    def findings(self, groups: dict[str, np.ndarray], height: int) -> list[Finding]:
        """The judged findings with all their rows: a run takes in the rows of its own series only."""
        group = np.zeros(height, dtype=np.intp)
        for number, rows in enumerate(groups.values()):
            group[rows] = number
        findings = []
        for (first, last, _, _), found in self.judged.items():
            if first is not None and last is not None:
                if not 0 <= first <= last < height:
                    raise InputError(f"A verdict is given on row {last}, but the table has {height:,} rows.")
                span = np.arange(first, last + 1)
                found = replace(found, rows=span[np.isin(group[span], group[[first, last]])])
            findings.append(found)
        return findings

    def to_act_on(self, findings: list[Finding], judged: list[Finding]) -> list[Finding]:
        """The findings that an action may touch. None touches a row judged normal, unless that cell was confirmed."""
        normal = [found for found in judged if found.verdict == "normal"]
        spared = {row for found in normal for row in found.rows.tolist()}
        whole = {row for found in normal if found.column is None for row in found.rows.tolist()}
        chosen = [found for found in to_act_on(findings) if found.verdict or self.action is None]
        trimmed = [found.without(whole if found.verdict else spared) for found in chosen]
        return [found for found in trimmed if len(found.rows)]


def row_labels(judged: list[Finding], height: int) -> np.ndarray:
    """1 for each row of a confirmed finding, 0 for those judged normal, -1 for the rest."""
    labels = np.full(height, -1)
    # That one of its values is right does not clear a row with a confirmed one; a verdict on the row does.
    for verdict, whole_rows, label in (("normal", False, 0), ("outlier", False, 1), ("normal", True, 0)):
        for found in judged:
            if found.kind in TEACHING_KINDS and found.verdict == verdict and (found.column is None or not whole_rows):
                labels[found.rows] = label
    return labels


def read_verdict_file(path: Path) -> dict[Key, Finding]:
    """One or two Chinese verdicts are too little to guess an encoding from, but we know which words to expect."""
    content = path.read_bytes()
    cells = set(re.findall(rb"(?<=[,;\t])[\x81-\xfe][^,;\t\r\n]{1,3}(?=[,;\t\r\n]|\Z)", content))
    encoding = next(
        (name for name in ("gb18030", "big5") for word in _MEANINGS if word.encode(name, "replace") in cells), None
    )
    return read_verdicts(read_strings(path, encoding=encoding), str(path))


def read_verdicts(findings: pl.DataFrame, source: str) -> dict[Key, Finding]:
    """From a table of findings, whose cells may all be text."""
    if absent := [name for name in ("row", "column", "verdict") if name not in findings.columns]:
        raise InputError(f"{source} has lost its column {absent[0]!r}. Put it back, with its heading.")
    judged: dict[Key, Finding] = {}
    cells = findings.select(
        (pl.col(name) if name in findings.columns else pl.lit(None)).cast(pl.String).replace("", None).alias(name)
        for name in SCHEMA
    )
    for entry in cells.with_row_index("place", offset=2).drop_nulls("verdict").iter_rows(named=True):
        where = f"{source}, line {entry['place']}"
        if not (word := unicodedata.normalize("NFKC", entry["verdict"]).strip(" \t.。").lower()):
            continue
        if word not in _MEANINGS:
            raise InputError(
                f"{where}: the verdict {entry['verdict']!r} is unknown. "
                "Type outlier or normal (or 1, 0, yes, no, 是, 否), or leave it empty."
            )
        try:
            found = _finding(entry, _MEANINGS[word])
        except (ValueError, OverflowError):
            raise InputError(f"{where}: row, last_row and score must be numbers.") from None
        if judged.setdefault(key_of(found), found).verdict != found.verdict:
            raise InputError(f"{where}: row {entry['row']} is judged both outlier and normal. Keep one verdict.")
    return judged


def _finding(entry: dict[str, str | None], verdict: str) -> Finding:
    """A line that the user added may give no more than the row and the verdict."""
    first, last, score = (entry[name] and float(str(entry[name]).replace(",", ".")) for name in _NUMBERS)
    return Finding(
        np.array([int(row) for row in (first, last) if isinstance(row, float)], dtype=np.intp),
        entry["column"],
        next((kind for kind in get_args(Kind) if kind == entry["kind"]), "value" if entry["column"] else "row"),
        entry["reason"] or "added at review",
        level=next((level for level in LEVELS if level == entry["level"]), "suspect"),
        score=score if isinstance(score, float) else 1.0,
        value=entry["value"],
        expected=entry["expected"],
        verdict=verdict,
    )


_NUMBERS = ("row", "last_row", "score")
