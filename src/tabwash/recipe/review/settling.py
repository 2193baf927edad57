"""Decisions and the recipe's rules matched to a run's findings, and the changes that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabwash.base.actions import act
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding, Key, worst_first
from tabwash.core.messages import msg, plural
from tabwash.io import Reading
from tabwash.numerics.asof import places_in
from tabwash.recipe.review.decisions import Decisions, choices, is_about_value
from tabwash.recipe.review.rules import DISTRUSTED, Rule
from tabwash.recipe.review.teaching import row_labels
from tabwash.recipe.review.typed_values import checked
from tabwash.recipe.spec import Plan

# The steps that the log names for a person's decisions, and for the recipe's action on findings.
DECIDED, ACTION = "review", "outliers"
# Rows go last, so that the others keep their places.
_ORDER = ("replace", "clip", "blank", "drop")
_NO_RULE = Rule()


class Change(NamedTuple):
    """One action on findings, whose rows are those of the input."""

    label: str
    action: Any
    findings: list[Finding]

    def effect(self, frame: pl.DataFrame, origin: np.ndarray) -> Effect:
        """`origin` holds the input row of each of the frame's rows. A row may have been dropped since."""
        rows = np.concatenate([found.rows for found in self.findings])
        gone = set(rows[~places_in(origin, rows)[1]].tolist())
        present = (found.without(gone) for found in self.findings)
        placed = [replace(found, rows=np.searchsorted(origin, found.rows)) for found in present if len(found.rows)]
        return act(frame, placed, self.action)


class Settling:
    """One run's view of the decisions."""

    def __init__(self, decisions: Decisions, reading: Reading, plan: Plan) -> None:
        self.decisions, self.reading, self.plan = decisions, reading, plan
        self._order = {key: place for place, key in enumerate(decisions.judged)}
        self._unmatched = dict(decisions.judged)
        self._carried_out: set[Key] = set()
        self._rules: dict[tuple[str | None, str], list[Rule]] = {}
        self._dismissed = self._left_whole = 0
        made = [found for found in decisions.judged.values() if found.action and not found.on_grid]
        normal = [found for found in made if found.verdict == "normal"]
        self._normal, self._decided = _rows(normal), _rows(made)
        self._normal_as_a_whole = _rows([found for found in normal if found.column is None])
        self._decided_cells: dict[str | None, set[int]] = defaultdict(set)
        for found in made:
            self._decided_cells[found.column].update(found.rows.tolist())

    def marked(self, findings: list[Finding]) -> list[Finding]:
        """Those that were decided on, as they were then: what a person saw is what is written."""
        if not self.decisions.judged:
            return findings
        marked = []
        for found in findings:
            made = self.decisions.judged.get(key := found.key)
            if made and made.on_grid == found.on_grid:
                self._unmatched.pop(key, None)
                found = replace(made, reason=found.reason, step=found.step, cause=found.cause or made.cause)
            marked.append(found)
        return marked

    def undecided(self, findings: list[Finding]) -> list[Finding]:
        return [found for found in findings if found.key not in self.decisions.judged]

    def unjudged(self, findings: list[Finding]) -> list[Finding]:
        """Without the rows that have a verdict."""
        seen = set(np.flatnonzero(row_labels(self.decisions.judged.values(), self.reading.table.height) >= 0).tolist())
        return [rest for found in findings if len((rest := found.without(seen)).rows)]

    def no_longer_found(self, is_due: Callable[[Finding], bool]) -> list[Finding]:
        """The decided findings that no step has given again, which stand all the same. Each is given once."""
        due = [key for key, found in self._unmatched.items() if is_due(found)]
        return [replace(self._unmatched.pop(key)) for key in due]

    def dismisses(self, found: Finding) -> bool:
        return not found.verdict and self._rule(found).action == "keep"

    def by_rules(self, findings: list[Finding]) -> list[Finding]:
        """Without those that the recipe dismisses, and with its trust in the others."""
        if not self.plan.rules:
            return findings
        listed = []
        for found in findings:
            if self.dismisses(found):
                self._dismissed += found.level != "unusual"
                continue
            rules = [] if found.verdict else self._rules_on(found)
            if trust := next((rule.trust for rule in rules if rule.trust), None):
                found.trust = trust
                found.level = "unusual" if trust <= DISTRUSTED and found.level == "suspect" else found.level
            listed.append(found)
        return listed

    def changes(self, findings: list[Finding], frame: pl.DataFrame, time: Collection[str]) -> list[Change]:
        """What is to be done about these findings. Those on which the recipe acts are given that action."""
        groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        taken: dict[str | None, set[int]] = defaultdict(set)
        columns = {None, *frame.columns}
        made = [found for found in findings if found.verdict and found.action and found.key not in self._carried_out]
        made = [found for found in made if found.column in columns]
        self._carried_out.update(found.key for found in made)
        acts = self.decisions.action or self.plan.outliers != "flag" or self.plan.rules
        others = worst_first(found for found in findings if not found.action and acts)
        for found in [*sorted(made, key=lambda found: -self._order[found.key]), *others]:
            if found.column not in columns:
                continue
            label, target = (DECIDED, _as_decided(found)) if found.action else (ACTION, self._as_planned(found, time))
            if target is None or target.action not in _ORDER:
                continue
            found.action, target = target.action, self._all_of(target)
            if target.action != "drop":
                # Of two findings on one cell, the first counts.
                target = target.without(taken[target.column])
                taken[target.column].update(target.rows.tolist())
            groups[label, str(target.action)].append(target)
        keys = [(label, action) for action in _ORDER for label in (DECIDED, ACTION)]
        return [Change(*key, groups[key]) for key in keys if key in groups]

    def notes(self) -> list[str]:
        dismissed = plural(
            "{n:,} finding of a problem that was dismissed is not listed. See [[findings]] in recipe.toml.",
            "{n:,} findings of problems that were dismissed are not listed. See [[findings]] in recipe.toml.",
            self._dismissed,
        )
        left_whole = msg(
            "No one value is to blame in {rows}, so --outliers {action} leaves them as they are. "
            "--outliers drop removes them.",
            rows=text.count(self._left_whole, "flagged row"),
            action=self.decisions.action or self.plan.outliers,
        )
        return [note for note, times in ((dismissed, self._dismissed), (left_whole, self._left_whole)) if times]

    def _rules_on(self, found: Finding) -> list[Rule]:
        if (check := (found.column, found.kind)) not in self._rules:
            self._rules[check] = [rule for rule in self.plan.rules if rule.is_about(*check)]
        return [rule for rule in self._rules[check] if rule.fits(found)]

    def _rule(self, found: Finding) -> Rule:
        return next((rule for rule in self._rules_on(found) if rule.action), _NO_RULE)

    def _as_planned(self, found: Finding, time: Collection[str]) -> Finding | None:
        """The finding with the recipe's action, and without the rows that a person has spoken for."""
        asked, rule = self.decisions.action, self._rule(found)
        if found.verdict:
            action = asked or rule.action or self.plan.outliers
        elif found.level != "unusual" and (found.actionable or rule.kind):
            action = rule.action or ("flag" if asked else self.plan.outliers)
        else:
            return None
        if action not in _ORDER or (found.column in time and not rule.kind) or "drop" not in choices(found):
            return None
        if found.kind == "spelling" and action != "replace" and not (rule.kind or found.verdict):
            # A stray space is no outlier, and no reason to lose the label or its row.
            return None
        if found.verdict:
            rest = found.without(self._normal_as_a_whole)
        else:
            rest = found.without(self._decided if action == "drop" else self._normal)
        rest = rest.without(self._decided_cells[found.column])
        if found.column is None and action != "drop":
            self._left_whole += 0 if rule.action else len(rest.rows)
            return None
        if action == "replace" and rule.value is not None and (name := str(found.column)) in self.reading.table:
            rest = _with_value(rest, checked(text.cell(rule.value) or "", name, self.reading.table[name].dtype))
        return replace(rest, action=action, reason=_fault(rest)) if len(rest.rows) else None

    def _all_of(self, found: Finding) -> Finding:
        """A finding on a code stands at its first row, and is about every cell that holds it. A proposal is not."""
        is_proposed = found.action == "replace" and not found.typed
        if found.kind != "code" or is_proposed or str(found.column) not in self.reading.table:
            return found
        column = self.reading.table[str(found.column)]
        rows = (column == column[int(found.rows[0])]).arg_true().to_numpy().astype(np.intp)
        whole = replace(found, rows=rows, replacements=None, bounds=None)
        return _with_value(whole, found.typed) if found.typed else whole


def _fault(found: Finding) -> str:
    """The reason, without what became of a stray text on reading, which a change makes untrue."""
    return found.cause.headline if found.kind == "text" and found.cause and is_about_value(found) else found.reason


def _as_decided(found: Finding) -> Finding:
    if found.typed:
        return _with_value(replace(found, reason=msg("typed at review: {reason}", reason=_fault(found))), found.typed)
    found = replace(found, reason=msg("decided at review: {reason}", reason=_fault(found)))
    return _with_value(found, found.proposal) if len(found.rows) == 1 and found.proposal else found


def _with_value(found: Finding, value: str) -> Finding:
    return replace(found, replacements=np.full(len(found.rows), value, dtype=object))


def _rows(findings: list[Finding]) -> set[int]:
    return {row for found in findings for row in found.rows.tolist()}
