"""What deserves doubt: one record per value, row or run of readings."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tabwash.core.choices import Language
from tabwash.core.messages import render

Level = Literal["error", "suspect", "unusual"]
LEVELS: tuple[Level, ...] = ("error", "suspect", "unusual")

Kind = Literal[
    # Of values and rows.
    "value", "row", "text", "code", "leak", "batch",
    # Of records.
    "duplicate", "key", "dependency", "spelling", "placeholder", "pattern", "rule",
    # Of readings in time.
    "spike", "stuck", "fault", "shift", "event", "sensor", "alarm",
    # Of time stamps.
    "absent", "silence", "repeated", "order", "stray", "blank", "clock",
]  # fmt: skip

SCHEMA = pl.Schema(
    {
        "row": pl.Int64,
        "last_row": pl.Int64,
        "line": pl.Int64,
        "column": pl.String,
        "kind": pl.String,
        "level": pl.String,
        "value": pl.String,
        "expected": pl.String,
        "score": pl.Float64,
        "reason": pl.String,
        "verdict": pl.String,
        "problem": pl.Int64,
        "action": pl.String,
    }
)


class Cause(NamedTuple):
    """What several findings of one column and kind have in common, which makes them one problem."""

    # Data alone, such as the misspelt label: no wording and no counts, so that it is the same tomorrow.
    key: str
    # The problem in a sentence, without the number of its findings.
    headline: str


@dataclass(eq=False, slots=True)
class Finding:
    # Every row concerned, since the rows of one series need not be adjacent. Empty for a whole column.
    rows: np.ndarray
    # None for whole rows.
    column: str | None
    kind: Kind
    reason: str
    level: Level = "suspect"
    # Above 1 is past the detector's threshold, so that the findings of several detectors sort together.
    score: float = 1.0
    value: str | None = None
    expected: str | None = None
    # For each row, what `replace` and `clip` would write; None where there is nothing better than a gap.
    replacements: np.ndarray | None = None
    bounds: np.ndarray | None = None
    # False where the values may well be right (an event, an absent stamp): no action touches them unasked.
    actionable: bool = True
    # None where the finding is a problem by itself.
    cause: Cause | None = None
    # A few other rows that show why, such as those that agree with each other.
    evidence: np.ndarray | None = None
    step: str = ""
    verdict: str | None = None
    # What a person has decided to do about it.
    action: str | None = None

    def without(self, rows: Set[int]) -> "Finding":
        if not rows:
            return self
        stays = np.array([row not in rows for row in self.rows.tolist()], dtype=bool)
        replacements, bounds = (None if new is None else new[stays] for new in (self.replacements, self.bounds))
        return replace(self, rows=self.rows[stays], replacements=replacements, bounds=bounds)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, float, int, str]:
        first_row = int(finding.rows[0]) if len(finding.rows) else -1
        return LEVELS.index(finding.level), -round(finding.score, 6), first_row, finding.column or ""

    return sorted(findings, key=rank)


@dataclass(eq=False)
class Problem:
    """Findings of one column and kind that have one cause, worst first."""

    # From 1, by rank. It changes when the findings are ranked again; `key` does not.
    number: int
    findings: list[Finding]

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def key(self) -> tuple[str, str | None, str] | None:
        """The same in tomorrow's file. None for a finding that is a problem by itself."""
        return problem_key(self.worst)

    @property
    def headline(self) -> str:
        return self.worst.cause.headline if self.worst.cause and len(self.findings) > 1 else self.worst.reason


def problem_key(found: Finding) -> tuple[str, str | None, str] | None:
    return (found.kind, found.column, found.cause.key) if found.cause else None


def problems_of(findings: Iterable[Finding]) -> list[Problem]:
    """In the order of their first findings."""
    members: dict[object, list[Finding]] = {}
    for found in findings:
        members.setdefault(problem_key(found) or id(found), []).append(found)
    return [Problem(number, some) for number, some in enumerate(members.values(), start=1)]


def findings_frame(
    problems: Sequence[Problem], lines: np.ndarray | None = None, language: Language = "en"
) -> pl.DataFrame:
    """A line for each finding, those of one problem together. `lines` holds each row's line in the source file."""
    records = []
    for number, found in ((problem.number, found) for problem in problems for found in problem.findings):
        rows = found.rows.tolist()
        first, last = min(rows, default=None), max(rows, default=None)
        line = int(lines[first]) if lines is not None and first is not None and first < len(lines) else None
        facts = (found.column, found.kind, found.level, found.value, found.expected)
        judged = (round(float(found.score), 3), render(found.reason, language), found.verdict)
        records.append((first, last, line, *facts, *judged, number, found.action))
    return pl.DataFrame(records, schema=SCHEMA, orient="row")


def first_to_read(findings: pl.DataFrame, most: int) -> pl.DataFrame:
    """The worst that have no verdict yet, but few of a sort, so that one noisy column does not hide the rest."""
    open_ones = findings.filter(pl.col("verdict").is_null(), pl.col("level") != "unusual")
    open_ones = open_ones.unique("problem", keep="first", maintain_order=True)
    nth = pl.int_range(pl.len()).over("column", "kind")
    varied = open_ones.with_row_index("place").with_columns(late=nth >= 2).sort("late", "place")
    return varied.head(most).sort("place").drop("place", "late")
