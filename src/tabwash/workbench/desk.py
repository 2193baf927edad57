"""One folder's problems and the decisions on them, for as long as the workbench is open."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from tabwash.api.reviewing import Review
from tabwash.api.transaction import locked
from tabwash.core.choices import Language
from tabwash.core.findings import Finding, Key, Problem
from tabwash.core.messages import msg
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.decisions import choices, decided
from tabwash.recipe.review.listing import Listing
from tabwash.recipe.review.typed_values import Refusal
from tabwash.report.column_story import stories
from tabwash.report.problems import state_of
from tabwash.report.scene import Scene
from tabwash.report.tally import Standing

# In place of a problem's number: every open finding that the filters leave.
SELECTION = 0


class Filters(NamedTuple):
    column: str | None = None
    kind: str | None = None
    series: int | None = None
    show: Literal["all", "open", "settled"] = "all"


class Desk:
    """Each decision is saved at once. The table follows when they are carried out, which ranks the rest again."""

    def __init__(self, out: Path, input: Path | None = None, language: Language | None = None) -> None:
        self.out, self.input = out, input
        self._undo: list[list[Finding]] = []
        with locked(out, wait=5):
            self.review = Review(out, input, language)
            self.language, self.decisions = self.review.language, self.review.decisions
            if self.review.is_behind:
                self._carry_out(self.review)
            else:
                self._show(self.review.listing, self.review.summary)

    def carry_out(self) -> None:
        """With whatever has been typed into the folder's files meanwhile."""
        with locked(self.out, wait=5):
            self._carry_out(Review(self.out, self.input, self.language))

    def _carry_out(self, review: Review) -> None:
        result = review.carry_out()
        self.review, self.decisions = Review(self.out, self.input), review.decisions
        self._show(Listing(result.outcome), result.summary)

    def _show(self, listing: Listing, summary: dict[str, Any]) -> None:
        self.listing, self.scene = listing, Scene(listing.outcome, summary)
        self.stories = {story.name: story for story in stories(listing.outcome)}
        self.problems = listing.outcome.problems
        # Problems are known by their numbers, so a page of another edition must not decide anything.
        self.edition = secrets.token_hex(8)
        self.pending = 0
        self._since: dict[Key, Finding] = {}
        self._now: dict[Finding, Finding] = {}
        worst = [problem.worst for problem in self.problems]
        self._columns = np.array([found.column for found in worst], dtype=object)
        self._kinds = np.array([found.kind for found in worst], dtype=object)
        self._counts = np.array([self._count(problem) for problem in self.problems], dtype=int).reshape(-1, 4)
        pairs = {
            (problem.number - 1, self.scene.series_of(found))
            for problem in (self.problems if self.scene.by else ())
            for found in problem.findings
        }
        self._in_series = np.array(list(pairs), dtype=int).reshape(-1, 2)

    @property
    def outcome(self) -> RunResult:
        return self.listing.outcome

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def standing(self) -> Standing:
        left, _, by_recipe, by_person = self._counts.T
        return Standing(int(np.count_nonzero(left)), int(left.sum()), int(by_recipe.sum()), int(by_person.sum()))

    def now(self, found: Finding) -> Finding:
        """With the decision that holds now."""
        return self._now.get(found, found)

    def options(self) -> dict[str, list[Any]]:
        """What there is to filter by."""
        columns = set(self._columns)
        return {
            "column": [
                name for name in dict.fromkeys([*self.scene.table.columns, *columns]) if name and name in columns
            ],
            "kind": list(dict.fromkeys(self._kinds)),
            "series": [(at, self.scene.series[at].key) for at in np.unique(self._in_series[:, 1]).tolist() if at >= 0],
        }

    def numbers(self, filters: Filters) -> np.ndarray:
        """Of the problems that the filters leave."""
        shown = np.ones(len(self.problems), dtype=bool)
        for wanted, values in ((filters.column, self._columns), (filters.kind, self._kinds)):
            shown &= True if wanted is None else values == wanted
        if filters.series is not None:
            shown &= np.isin(np.arange(len(shown)), self._in_series[self._in_series[:, 1] == filters.series, 0])
        if filters.show != "all":
            shown &= self._counts[:, 0] > 0 if filters.show == "open" else self._counts[:, 1] == 0
        return np.flatnonzero(shown) + 1

    def next_open(self, number: int, filters: Filters) -> int | None:
        numbers = self.numbers(filters._replace(show="all"))
        # From an unusual row it goes on to the next; otherwise those are left alone.
        is_unusual = number != SELECTION and self.problems[number - 1].worst.level == "unusual"
        left = numbers[self._counts[numbers - 1, int(is_unusual)] > 0]
        return next(iter([*left[left > number][:1].tolist(), *left[:1].tolist()]), None)

    def problem(self, number: int, filters: Filters) -> Problem:
        """With only those of its findings that the filters leave."""
        if number == SELECTION:
            members = (one for at in self.numbers(filters).tolist() for one in self.problems[at - 1].findings)
            findings = [found for found in members if self.now(found).is_open]
        else:
            findings = self.problems[number - 1].findings
        if filters.series is not None:
            findings = [found for found in findings if self.scene.series_of(found) == filters.series]
        return Problem(number, findings)

    def on_cell(self, row: int, column: str) -> Finding:
        """The finding on any one cell, so that it can be corrected unprompted."""
        found = self.listing.find(row, None, column, None)
        found = (
            found if found and len(found.rows) == 1 and found.kind != "code" else self.listing.added(row, row, column)
        )
        return self._since.get(found.key) or self.decisions.judged.get(found.key) or found

    def corrected_cells(self, rows: Sequence[int], columns: Sequence[str]) -> dict[tuple[int, str], Finding]:
        judged = self.decisions.judged
        cells = (
            {(row, name): judged.get((row, row, name, "value")) for row in rows for name in columns} if judged else {}
        )
        return {cell: found for cell, found in cells.items() if found and found.action != "keep"}

    def decide(self, findings: Sequence[Finding], action: str | None, typed: str | None = None) -> list[Finding]:
        """One decision on each that can take it. Of several, those already decided stand while any is open."""
        if len(findings) > 1 and action:
            wanted = action if typed is None else "type"
            findings = [found for found in findings if not self.now(found).verdict] or findings
            findings = [found for found in findings if wanted in choices(found)] or findings[:1]
        if typed is not None and len({found.column for found in findings}) > 1:
            raise Refusal(msg("One value cannot be typed into several columns."))
        made = [self.listing.decision(found, action, typed) for found in findings]
        problems = {self.listing.problem_of.get(found.key) for found in made}
        outright = [problem for problem in problems if problem and len(made) > 1 and len(problems) == 1]
        batch = self.listing.with_scopes(self.decisions, made, outright)
        before = [self.decisions.judged.get(found.key) or decided(found, None) for found in batch]
        self._take(batch)
        self._undo.append(before)
        return made

    def undo(self) -> Problem | None:
        """Gives the problem that the decision was on, if it is still listed."""
        if not self._undo:
            return None
        self._take(self._undo[-1])
        return self.listing.problem_of.get(self._undo.pop()[0].key)

    def _take(self, batch: list[Finding]) -> None:
        self.review.record(batch)
        self.decisions, self.pending, touched = self.decisions.then(batch), self.pending + 1, set()
        for made in batch:
            self._since[key := made.key] = made
            if found := self.listing.findings.get(key):
                self._now[found] = made
                touched.add(self.listing.problem_of[key])
        for problem in touched:
            self._counts[problem.number - 1] = self._count(problem)

    def _count(self, problem: Problem) -> tuple[int, int, int, int]:
        """Its findings that are open; that are open or unusual; that the recipe acted on; that were decided."""
        now = [self.now(found) for found in problem.findings]
        unsettled, by_person = sum(not state_of(found) for found in now), sum(bool(found.verdict) for found in now)
        return sum(found.is_open for found in now), unsettled, len(now) - unsettled - by_person, by_person
