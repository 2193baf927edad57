"""The runner: steps go over the table in turn, and it keeps the log, the findings and each row's origin."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.base import Finder, Imputer, Step
from tabwash.core import text
from tabwash.core.choices import Language
from tabwash.core.effect import Effect, GapsLeft
from tabwash.core.errors import InputError
from tabwash.core.findings import Finding
from tabwash.core.frames import write_cells
from tabwash.core.marks import MarkedFrame
from tabwash.core.progress import doing
from tabwash.io import Reading
from tabwash.recipe import broken_columns, log, tidy_findings
from tabwash.recipe.build import build
from tabwash.recipe.marking import CellMarks
from tabwash.recipe.outcome import Fitted, RunResult, StepRun
from tabwash.recipe.review.settling import Settling
from tabwash.recipe.review.teaching import LEARNER, with_learner
from tabwash.recipe.review.verdicts import Verdicts
from tabwash.recipe.roles import Roles
from tabwash.recipe.spec import Plan, StepSpec

# The step that the log names for the action on findings.
ACTION = "outliers"


def fit(
    plan: Plan,
    reading: Reading,
    verdicts: Verdicts | None = None,
    keep: Fitted | None = None,
    language: Language = "en",
) -> RunResult:
    """Fit each step on the table as the steps before it leave it. The steps of `keep` are run as they are."""
    settling = Settling(verdicts or Verdicts(), reading, plan.outliers)
    teaches = bool((settling.labels >= 0).any())
    specs = labelled(with_learner(plan.steps) if teaches else plan.steps)
    steps = {label: build(spec) for label, spec in specs.items()}
    run = _Run(plan, _as_declared(reading, steps.values()), settling)
    for label, spec in specs.items():
        if teaches and label == LEARNER:
            run.step(label, steps[label], spec, taught=True)
        elif keep and label in keep.steps:
            steps[label] = keep.steps[label]
            run.step(label, steps[label])
        else:
            run.step(label, steps[label], spec)
    fitted = replace(keep, steps=steps) if keep else Fitted(plan, steps, reading.table.columns, reading.sheet)
    return run.finish(fitted, keep is None, language)


def replay(
    fitted: Fitted,
    reading: Reading,
    given: Mapping[str, list[Finding]] | None = None,
    known: Mapping[str, tuple[np.ndarray, pl.DataFrame]] | None = None,
    language: Language = "en",
) -> RunResult:
    """Run the fitted steps.

    For a batch of a larger table, `given` holds the findings of finders that were run on the whole, and `known`
    the output of cross-fitted steps for the rows that they were fitted on.
    """
    present = {*reading.table.columns, fitted.plan.read.target}
    if absent := [name for name in fitted.columns if name not in present]:
        names = text.listing([repr(name) for name in absent], most=20)
        raise InputError(
            f"{reading.name} lacks {names}, which the recipe was fitted with. Columns are matched by name."
        )
    run = _Run(
        fitted.plan, _as_declared(reading, fitted.steps.values()), Settling(Verdicts(), reading, fitted.plan.outliers)
    )
    for label, step in fitted.steps.items():
        if given and label in given:
            run.pending += [replace(found, step=label) for found in given[label]]
        else:
            run.step(label, step)
        if known and label in known:
            run.overwrite(*known[label])
    return run.finish(fitted, False, language)


def labelled(specs: list[StepSpec]) -> dict[str, StepSpec]:
    seen: Counter[str] = Counter()
    by_label = {}
    for spec in specs:
        seen[spec.method] += 1
        by_label[spec.method if seen[spec.method] == 1 else f"{spec.method} #{seen[spec.method]}"] = spec
    return by_label


def _as_declared(reading: Reading, steps: Iterable[Step]) -> Reading:
    """Text in a number column is no stray once the user has declared that it means missing."""
    emptied = reading.emptied
    for step in steps:
        for name, markers in step.declared_gaps().items():
            is_declared = (pl.col("column") == name) & pl.col("old").str.strip_chars().is_in(markers)
            emptied = emptied.with_columns(pl.col("stray") & ~is_declared)
    return replace(reading, emptied=emptied)


class _Run:
    """Findings and log entries count the input's rows, or those of the new grid once there is one."""

    def __init__(self, plan: Plan, reading: Reading, settling: Settling) -> None:
        self.plan, self.reading, self.settling = plan, reading, settling
        self.frame = reading.table
        self.origin = np.arange(self.frame.height)
        self.regridded = False
        profile = reading.profile
        self.roles = Roles(dict(profile.kinds), profile.time, profile.by, plan.read.target, profile.quantities)
        self.log = [self._with_lines(log.of_reading(reading))]
        self.findings = settling.marked(tidy_findings.of_reading(reading))
        self.marks = CellMarks(reading)
        self.marks.note_findings(self.findings)
        # Findings that the action has yet to see.
        self.pending: list[Finding] = []
        self.gaps_left: list[GapsLeft] = []
        self.notes: list[str] = []
        self.passes: list[StepRun] = []
        self.reasons = {log.STRAY, log.MARKER, log.REGRIDDED, *(entry.reason for entry in reading.conversions)}

    def step(self, label: str, step: Step, spec: StepSpec | None = None, taught: bool = False) -> None:
        """Run a step, after fitting it if its specification is given."""
        after_finder = bool(self.pending or (self.passes and isinstance(self.passes[-1].step, Finder)))
        if after_finder and not isinstance(step, Finder):
            self._settle()
        marks = self.marks.at(self.origin, self.roles.quantities)
        marked = MarkedFrame(self.frame, broken_columns.with_broken(marks, self._broken(), self.frame.height))
        with _named(label):
            if spec is None:
                effect = step.run(marked)
            elif not self.frame.height:
                raise InputError("no rows are left to learn from. Loosen the step that drops them.")
            else:
                self.roles.hand_to(step, spec, self.plan.seed)
                if step.judges_new_tables:
                    step.fit(marked)
                    return
                effect = step.fit_run(marked, self.settling.labels[self.origin] if taught else self.roles.y(self.frame))
        origin = None if self.regridded else self.origin
        self.passes.append(StepRun(label, step, self.frame, origin, effect.scores, effect.threshold, effect.row_labels))
        found = [self._by_origin(found, label) for found in effect.findings]
        found = self.settling.marked(self.settling.unseen(found) if taught else found)
        if isinstance(step, Finder):
            self.pending += found
        else:
            self.findings += found
            self.marks.note_findings(found)
        if isinstance(step, Imputer):
            self.gaps_left = [left for left in self.gaps_left if left.column not in step.kinds_] + effect.gaps_left
        self._take(effect, label)

    def overwrite(self, rows: np.ndarray, values: pl.DataFrame) -> None:
        _, here, there = np.intersect1d(self.origin, rows, return_indices=True)
        self.frame = self.frame.with_columns(write_cells(self.frame[new.name], here, new[there]) for new in values)

    def finish(self, fitted: Fitted, learned_here: bool, language: Language) -> RunResult:
        self._settle()
        changes = log.joined(self.log)
        doubts = self.settling.marked(tidy_findings.of_doubts(self.reading, changes))
        gappy = {column.name for column in self.frame if column.has_nulls()}
        return RunResult(
            self.reading,
            fitted,
            learned_here,
            self.frame,
            None if self.regridded else self.origin,
            changes,
            self.settling.once_each(broken_columns.unexplained(self.findings + doubts, self._broken())),
            [left for left in self.gaps_left if left.column in gappy and not self.regridded],
            list(dict.fromkeys([*self.reading.assumptions, *self.plan.assumptions, *self.notes])),
            self.passes,
            self.reasons,
            language,
        )

    def _broken(self) -> dict[str, str]:
        return broken_columns.broken_by([*self.findings, *self.pending])

    def _by_origin(self, found: Finding, label: str) -> Finding:
        evidence = None if found.evidence is None else self.origin[found.evidence]
        return replace(found, rows=self.origin[found.rows], evidence=evidence, step=label)

    def _settle(self) -> None:
        """Act on the findings of the finders that have just run, before any step changes the table."""
        earlier = self.settling.no_longer_found([*self.findings, *self.pending])
        steps = {done.label: done.step for done in self.passes}
        findings = tidy_findings.merged(broken_columns.unexplained(self.pending + earlier, self._broken()), steps)
        self.findings += findings
        self.pending = []
        self.marks.note_findings(findings)
        self._take(self.settling.effect(self.frame, self.origin, findings, self.roles.time), ACTION)

    def _take(self, effect: Effect, label: str) -> None:
        self.notes += effect.notes
        if effect.frame is self.frame:
            return
        self.reasons.update(effect.reasons.values(), (why.reason for why in effect.cell_reasons))
        entries = log.of_step(self.frame, effect, label)
        entries = entries.with_columns(row=pl.Series(self.origin, dtype=pl.Int64).gather(entries["row"]))
        self.log.append(entries if self.regridded else self._with_lines(entries))
        self.marks.note_changes(entries, blanks_are_meant=label == ACTION and self.settling.action == "blank")
        self.roles = self.roles.after(self.frame, effect)
        self.frame = effect.frame
        if effect.regridded:
            self.origin, self.regridded, self.marks = np.arange(self.frame.height), True, CellMarks()
        elif effect.kept is not None:
            self.origin = self.origin[effect.kept]

    def _with_lines(self, entries: pl.DataFrame) -> pl.DataFrame:
        return entries.with_columns(line=pl.Series(self.reading.lines, dtype=pl.Int64).gather(entries["row"]))


@contextmanager
def _named(label: str) -> Iterator[None]:
    """Show the step as running, and name it in any error."""
    try:
        with doing(label):
            yield
    except InputError as error:
        raise type(error)(f"Step {label}: {error}") from None
