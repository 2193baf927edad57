"""The runner: steps go over the table in turn, and it keeps the log, the findings and each row's origin."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.base import Detector, Finder, Imputer, Step
from tabwash.core import process, text
from tabwash.core.choices import Language
from tabwash.core.effect import Effect, GapsLeft
from tabwash.core.errors import InputError, naming
from tabwash.core.findings import Finding
from tabwash.core.frames import write_cells
from tabwash.core.marks import MarkedFrame
from tabwash.core.progress import doing
from tabwash.io import Reading
from tabwash.recipe import broken_columns, log, references, scores, tidy_findings
from tabwash.recipe.build import build
from tabwash.recipe.marking import CellMarks
from tabwash.recipe.outcome import Fitted, RunResult, StepRun
from tabwash.recipe.review import teaching
from tabwash.recipe.review.decisions import Decisions
from tabwash.recipe.review.settling import Settling
from tabwash.recipe.roles import Roles
from tabwash.recipe.spec import Plan, StepSpec


def fit(
    plan: Plan,
    reading: Reading,
    decisions: Decisions | None = None,
    keep: Fitted | None = None,
    language: Language = "en",
) -> RunResult:
    """Fit each step on the table as the steps before it leave it. The steps of `keep` are run as they are."""
    decisions = decisions or Decisions()
    plan, taught = teaching.taught(plan, decisions.judged.values(), reading)
    labels = teaching.row_labels(decisions.judged.values(), reading.table.height)
    teaches, learned_before = bool((labels >= 0).any()), bool(keep and teaching.LEARNER in keep.steps)
    specs = labelled(teaching.with_learner(plan.steps) if teaches or learned_before else plan.steps)
    kept = _kept(keep, specs) if keep else {}
    steps = {label: kept.get(label) or build(spec) for label, spec in specs.items()}
    run = _Run(plan, reading, steps, decisions)
    for label, spec in specs.items():
        if teaches and label == teaching.LEARNER:
            steps[label] = build(spec)
            run.step(label, steps[label], spec, labels)
        else:
            run.step(label, steps[label], None if label in kept else spec)
    fitted = (
        replace(keep, plan=plan, steps=steps) if keep else Fitted(plan, steps, reading.table.columns, reading.sheet)
    )
    return replace(run.finish(fitted, keep is None, language), taught=taught)


def _kept(keep: Fitted, specs: Mapping[str, StepSpec]) -> dict[str, Step]:
    """By the new labels, since a step that decisions have added shifts the numbering of its method."""
    old = {id(spec): label for label, spec in labelled(keep.plan.steps).items()}
    labels = {label: label if label == teaching.LEARNER else old.get(id(spec)) for label, spec in specs.items()}
    return {label: keep.steps[was] for label, was in labels.items() if was is not None and was in keep.steps}


def replay(
    fitted: Fitted,
    reading: Reading,
    given: Mapping[str, list[Finding]] | None = None,
    known: Mapping[str, tuple[np.ndarray, pl.DataFrame]] | None = None,
    language: Language = "en",
    decisions: Decisions | None = None,
) -> RunResult:
    """Run the fitted steps.

    For a batch of a larger table, `given` holds the findings of finders that were run on the whole, and `known`
    the output of cross-fitted steps for the rows that they were fitted on.
    """
    unneeded = references.absent_references(fitted, reading)
    present = {*unneeded, *reading.table.columns, fitted.plan.read.target}
    if absent := [name for name in fitted.columns if name not in present]:
        names = text.listing([repr(name) for name in absent], most=20)
        raise InputError(
            f"{reading.name} lacks {names}, which the recipe was fitted with. Columns are matched by name."
        )
    run = _Run(fitted.plan, references.with_blank(reading, unneeded), fitted.steps, decisions or Decisions())
    for label, step in fitted.steps.items():
        if given and label in given:
            run.hold(step, [replace(found, step=label) for found in given[label]])
        else:
            run.step(label, step)
        if known and label in known:
            run.overwrite(*known[label])
    return references.without(run.finish(fitted, False, language), reading, unneeded)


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

    def __init__(self, plan: Plan, reading: Reading, steps: Mapping[str, Step], decisions: Decisions) -> None:
        reading = _as_declared(reading, steps.values())
        self.plan, self.reading, self.steps = plan, reading, steps
        self.settling = Settling(decisions, reading, plan)
        self.frame = reading.table
        self.origin = np.arange(self.frame.height)
        self.regridded = False
        # The input row behind each row that the log counts, and the same for each entry of the log.
        self.sources = pl.Series(self.origin, dtype=pl.Int64)
        self.traces: list[pl.DataFrame] = []
        profile = reading.profile
        self.roles = Roles(
            # Like an id, a column whose kind is left open passes every step by.
            profile.kinds | dict.fromkeys(reading.open_kinds(plan.read), "id"),
            profile.time,
            profile.by,
            plan.read.target,
            profile.quantities,
            profile.sentinels.get(plan.read.target or "", ()),
        )
        self.log = [self._with_lines(log.of_reading(reading))]
        self.findings: list[Finding] = []
        self.marks = CellMarks(reading)
        # Findings that the action has yet to see.
        self.pending: list[Finding] = []
        self.gaps_left: list[GapsLeft] = []
        self.notes: list[str] = []
        self.passes: list[StepRun] = []
        self.waiting = set(steps)
        self.reasons = {log.STRAY, log.MARKER, log.REGRIDDED, *(entry.reason for entry in reading.conversions)}
        doubts = tidy_findings.of_doubts(reading, self.log[0])
        self.marks.note_doubts(
            reading, [decisions.judged.get(one.key, one) for one in doubts if not self.settling.dismisses(one)]
        )
        self._act(self.settling.marked(tidy_findings.of_reading(reading)))

    def step(self, label: str, step: Step, spec: StepSpec | None = None, verdicts: np.ndarray | None = None) -> None:
        """Run a step, after fitting it if its specification is given. `verdicts` on the rows are what it learns."""
        after_finder = bool(self.pending or (self.passes and isinstance(self.passes[-1].step, Finder)))
        if not isinstance(step, Finder) and (after_finder or not step.declares_gaps):
            self._settle(after_finder)
        self.waiting.discard(label)
        marks = self.marks.at(self.origin, self.roles.quantities)
        marked = MarkedFrame(self.frame, broken_columns.with_broken(marks, self._broken(), self.frame.height))
        with naming(f"Step {label}"), doing(label):
            if spec is None:
                effect = step.run(marked)
            elif not self.frame.height:
                raise InputError("no rows are left to learn from. Loosen the step that drops them.")
            else:
                self.roles.hand_to(step, spec, self.plan.seed)
                is_ledger = not self.reading.profile.is_log and "time" not in spec.params
                if is_ledger and isinstance(step, Detector) and step.scope == "row":
                    # Two orders of one day are two findings, not a run that one decision would overwrite.
                    step.set_params(time=None)
                if step.judges_new_tables:
                    step.fit(marked)
                    return
                effect = step.fit_run(marked, self.roles.y(self.frame) if verdicts is None else verdicts[self.origin])
        origin = None if self.regridded else self.origin
        self.passes.append(StepRun(label, step, self.frame, origin, effect.scores, effect.threshold, effect.row_labels))
        found = [self._by_origin(found, label) for found in effect.findings]
        found = self.settling.marked(self.settling.unjudged(found) if label == teaching.LEARNER else found)
        if isinstance(step, Imputer):
            self.gaps_left = [left for left in self.gaps_left if left.column not in step.kinds_] + effect.gaps_left
        process.release_memory()
        self._take(effect, label)
        if isinstance(step, Finder):
            self.hold(step, found)
        else:
            self._act(found, by_recipe=False)

    def hold(self, finder: Step, findings: list[Finding]) -> None:
        """Until the finders are through. Meanwhile, later ones do not judge by what is known to be wrong."""
        self.pending += findings
        if isinstance(finder, Finder) and not finder.yields_to_definite:
            self.marks.note_findings(found for found in findings if not self.settling.dismisses(found))

    def overwrite(self, rows: np.ndarray, values: pl.DataFrame) -> None:
        _, here, there = np.intersect1d(self.origin, rows, return_indices=True)
        self.frame = self.frame.with_columns(write_cells(self.frame[new.name], here, new[there]) for new in values)

    def finish(self, fitted: Fitted, learned_here: bool, language: Language) -> RunResult:
        self._settle(True)
        if self.plan.scores:
            self._take(scores.appended(self.frame, None if self.regridded else self.origin, self.passes), scores.SCORES)
        changes = log.joined(self.log)
        doubts = self.settling.by_rules(self.settling.undecided(tidy_findings.of_doubts(self.reading, changes)))
        assumptions = [*self.reading.assumptions, *self.plan.assumptions, *self.notes, *self.settling.notes()]
        gappy = {column.name for column in self.frame if column.has_nulls()}
        return RunResult(
            self.reading,
            fitted,
            learned_here,
            self.frame,
            None if self.regridded else self.origin,
            changes,
            broken_columns.unexplained(self.findings + doubts, self._broken()),
            [left for left in self.gaps_left if left.column in gappy and not self.regridded],
            list(dict.fromkeys(assumptions)),
            self.passes,
            self.reasons,
            language,
            traces=pl.concat(self.traces),
        )

    def _broken(self) -> dict[str, str]:
        return broken_columns.broken_by([*self.findings, *self.pending])

    def _by_origin(self, found: Finding, label: str) -> Finding:
        """In place, since a step makes its findings anew at each run."""
        found.evidence = None if found.evidence is None else self.origin[found.evidence]
        found.rows, found.step, found.on_grid = self.origin[found.rows], label, self.regridded
        return found

    def _settle(self, after_finder: bool) -> None:
        """Act on the findings of the finders that have just run, before any step changes the table."""

        def is_due(found: Finding) -> bool:
            has_run = found.step not in self.waiting and found.on_grid == self.regridded
            return has_run and bool(found.action or after_finder)

        findings = [*broken_columns.unexplained(self.pending, self._broken()), *self.settling.no_longer_found(is_due)]
        self.pending = []
        self._act(tidy_findings.merged(findings, self.steps))

    def _act(self, findings: list[Finding], by_recipe: bool = True) -> None:
        findings = self.settling.by_rules(findings)
        self.findings += findings
        changes = self.settling.changes(
            [one for one in findings if by_recipe or one.verdict], self.frame, self.roles.time
        )
        # A cell that a person has put right is as good as any other.
        self.marks.note_findings(found for found in findings if not (found.verdict and found.action == "replace"))
        for change in changes:
            self._take(change.effect(self.frame, self.origin), change.label, blanks_are_meant=change.action == "blank")

    def _take(self, effect: Effect, label: str, blanks_are_meant: bool = False) -> None:
        self.notes += effect.notes
        if effect.frame is self.frame:
            return
        self.reasons.update(effect.reasons.values(), (why.reason for why in effect.cell_reasons))
        entries = log.of_step(self.frame, effect, label)
        entries = entries.with_columns(row=pl.Series(self.origin, dtype=pl.Int64).gather(entries["row"]))
        self.log.append(self._with_lines(entries))
        self.marks.note_changes(entries, blanks_are_meant)
        self.roles = self.roles.after(self.frame, effect)
        self.frame = effect.frame
        if effect.regridded:
            sources = np.full(self.frame.height, -1) if effect.sources is None else effect.sources
            self.sources = self.sources.gather(self.origin).gather(pl.Series(sources).replace(-1, None))
            self.marks = self.marks.carried(self.origin, effect.sources)
            self.origin, self.regridded = np.arange(self.frame.height), True
        elif effect.kept is not None:
            self.origin = self.origin[effect.kept]

    def _with_lines(self, entries: pl.DataFrame) -> pl.DataFrame:
        sources = self.sources.gather(entries["row"])
        self.traces.append(pl.DataFrame({"source": sources, "on_grid": np.full(len(sources), self.regridded)}))
        return entries.with_columns(line=pl.Series(self.reading.lines, dtype=pl.Int64).gather(sources))
