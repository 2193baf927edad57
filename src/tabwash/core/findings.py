"""What deserves doubt: one record per value, row or run of readings."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.choices import Language
from tabwash.core.messages import render

Level = Literal["error", "suspect", "unusual"]
LEVELS: tuple[Level, ...] = ("error", "suspect", "unusual")

# The rows shown beside a finding.
EVIDENCE_ROWS = 3
Kind = Literal[
    # Of values and rows.
    "value", "row", "text", "code", "leak", "batch",
    # Of records.
    "duplicate", "key", "dependency", "spelling", "placeholder", "pattern", "rule",
    # Of readings in time.
    "spike", "stuck", "fault", "clipped", "shift", "event", "sensor", "alarm",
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
        # `expected` as it was written, so that an edit shows even after a spreadsheet has respelt both.
        "proposed": pl.String,
    }
)
# row, last_row, column, kind: what tells findings apart, however the file was sorted or filtered.
Key = tuple[int | None, int | None, str | None, str]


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
    # Whether the rows are those of a new time grid, not of the input.
    on_grid: bool = False
    # What earlier verdicts on this check in this column say of it. It scales the rank.
    trust: float = 1.0
    # A person's judgement, outlier or normal. Every decision has one.
    verdict: str | None = None
    # What is done about it: keep, replace, blank, clip or drop. Without a verdict, the recipe chose it.
    action: str | None = None
    # The value that a person gave for `replace`, as the log would write it.
    typed: str | None = None
    # Whether the decision is about its whole problem, and so about the like of it tomorrow.
    for_all: bool = False

    @property
    def key(self) -> Key:
        if len(self.rows) == 1:
            return (row := self.rows.item()), row, self.column, self.kind
        rows = self.rows.tolist()
        return min(rows, default=None), max(rows, default=None), self.column, self.kind

    @property
    def proposal(self) -> str | None:
        """For one cell, exactly what `replace` would write. For a run, what was expected at its worst."""
        if len(self.rows) != 1 or self.replacements is None:
            return self.expected
        proposed = text.cell(self.replacements.tolist()[0]) or self.expected
        # Stray text is its value even where its cell is empty, and reads like its proposal at times.
        return None if proposed == self.value and self.kind != "text" else proposed

    @property
    def is_open(self) -> bool:
        """Whether it still asks for a person's time."""
        return not (self.verdict or self.action) and self.level != "unusual"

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
        first, last, *_ = found.key
        line = None if lines is None or first is None or found.on_grid else int(lines[first])
        proposal = found.proposal
        facts = (found.column, found.kind, found.level, found.value, found.typed or proposal)
        judged = (round(float(found.score), 3), render(found.reason, language), found.verdict)
        records.append((first, last, line, *facts, *judged, number, found.action, proposal))
    return pl.DataFrame(records, schema=SCHEMA, orient="row")


def still_open(findings: pl.DataFrame) -> pl.DataFrame:
    """Those that neither a person nor the recipe has decided on."""
    return findings.filter(pl.col("verdict").is_null(), pl.col("action").is_null())


def first_to_read(findings: pl.DataFrame, most: int) -> pl.DataFrame:
    """Of each of the first problems, the worst error or suspect that is still open."""
    flagged = still_open(findings).filter(pl.col("level") != "unusual")
    return flagged.unique("problem", keep="first", maintain_order=True).head(most)
