"""The findings of a finished run, as something to decide on. The files and the workbench both go through it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, get_args

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.core.findings import Finding, Key, Kind, Problem
from tabwash.core.messages import msg
from tabwash.recipe.log import cell_text
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.decisions import Decisions, choices, decided, with_scope
from tabwash.recipe.review.typed_values import Refusal, checked, code_width


class Listing:
    def __init__(self, outcome: RunResult) -> None:
        self.outcome, self.table = outcome, outcome.reading.table
        self.code_width = cache(lambda name: code_width(self.table[name]) if name in self.table else 0)
        self.problem_of: dict[Key, Problem] = {}
        self.findings: dict[Key, Finding] = {}
        for problem in outcome.problems:
            for found in problem.findings:
                key = found.key
                self.problem_of[key], self.findings[key] = problem, found

    def decision(
        self,
        found: Finding,
        action: str | None,
        typed: str | None = None,
        verdict: str | None = None,
        decimal_comma: bool = False,
    ) -> Finding:
        """The finding as decided. Raises a Refusal if that cannot be carried out."""
        if action == "replace" and typed is not None and "type" in choices(found):
            name, units = str(found.column), self.outcome.reading.units
            typed = checked(typed, name, self._columns[name], units.get(name), decimal_comma)
            return decided(found, action, typed, verdict)
        if action not in (None, "keep") and action not in (possible := choices(found)):
            if action == "replace" and "type" in possible:
                raise Refusal(msg("There is no proposal to take. Type a value, or choose blank."))
            words = text.listing([word for word in possible if word != "type"])
            raise Refusal(msg("This finding cannot take {action}, only {choices}.", action=action, choices=words))
        return decided(found, action, None, verdict)

    def with_scopes(self, decisions: Decisions, made: list[Finding], outright: Iterable[Problem] = ()) -> list[Finding]:
        """The new decisions, and the earlier ones that begin or cease to speak for their problem by them."""
        judged, whole = decisions.then(made).judged, set(outright)
        touched = dict.fromkeys(self.problem_of.get(found.key) for found in made)
        rescoped = [one for problem in touched if problem for one in with_scope(problem, judged, problem in whole)]
        return list({found.key: found for found in [*made, *rescoped]}.values())

    def find(
        self, first: int | None, last: int | None, column: str | None, kind: str | None, value: str | None = None
    ) -> Finding | None:
        """The finding that a line means, though a spreadsheet has garbled its column's name or it lacks a kind."""
        if found := self.findings.get((first, last, column, kind or "")):
            return found
        near = [found for found in self._by_first[first] if kind in (None, found.kind)]
        if column is None or column in self._columns:
            near = [found for found in near if found.column == column and (last is None or kind == "code")]
        else:
            near = [found for found in near if found.column is not None]
            near = near if len(near) < 2 else [found for found in near if found.value == value]
        return near[0] if len(near) == 1 else None

    def added(self, first: int, last: int, column: str | None, kind: str | None = None) -> Finding:
        """A finding of the person's own. A run takes in the rows of its own series only."""
        if not 0 <= first <= last < self.table.height:
            raise Refusal(msg("There is no row {row}: the table has {n:,}.", row=last, n=self.table.height))
        if column is not None and column not in self._columns:
            raise Refusal(msg("The table has no column {column!r}.", column=column))
        span = np.arange(first, last + 1)
        rows = span if first == last else span[np.isin(self._group[span], self._group[[first, last]])]
        known: Any = next((one for one in get_args(Kind) if one == kind), "value" if column else "row")
        found = Finding(rows, column, known, msg("added at review"))
        if column is None or column not in self.table:
            return found
        return replace(found, value=cell_text(self.table[column][[first]])[0])

    @cached_property
    def _columns(self) -> dict[str, pl.DataType]:
        """Every column that the table had at any step, with its type as read."""
        frames = [self.table, self.outcome.table, *(done.frame for done in self.outcome.passes)]
        return {name: dtype for frame in reversed(frames) for name, dtype in frame.schema.items()}

    @cached_property
    def _by_first(self) -> dict[int | None, list[Finding]]:
        by_first = defaultdict(list)
        for (first, *_), found in self.findings.items():
            by_first[first].append(found)
        return by_first

    @cached_property
    def _group(self) -> np.ndarray:
        group = np.zeros(self.table.height, dtype=np.intp)
        for number, rows in enumerate(clock.groups(self.table, self.outcome.reading.profile.by).values()):
            group[rows] = number
        return group
