"""What decisions add to a plan, so that it does the same to tomorrow's file."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.base import Finder, Step
from tabwash.base.per_parameter import PerParameter
from tabwash.core import clock, text
from tabwash.core.findings import Finding, Kind
from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.build import build
from tabwash.recipe.review.decisions import is_about_value
from tabwash.recipe.review.rules import Rule
from tabwash.recipe.spec import Plan, StepSpec

LEARNER = "detect.reviewed"
# The learner starts from this one's ranking, and so takes its place.
_RANKER = "detect.auto_rows"
# A verdict on a duplicate or an absent time stamp says nothing about what odd values look like.
_TEACHING: tuple[Kind, ...] = ("row", "value", "spike")
# Findings that come in degrees, so that a verdict says nothing of a far higher score.
_GRADED: tuple[Kind, ...] = (*_TEACHING, "stuck", "fault", "shift", "event", "sensor", "alarm", "absent", "silence")
# The kinds for which a decision's action is repeated tomorrow.
TAUGHT_ACTIONS: tuple[Kind, ...] = ("text", "placeholder")
# Tomorrow's score for the same case differs a little.
_LEEWAY = 1.1
_MOST_TRUST = 4.0


class Taught(NamedTuple):
    """Which parts of a plan came from decisions: a run of its steps, and its first rules."""

    first_step: int = 0
    steps: int = 0
    rules: int = 0

    def taken_from(self, plan: Plan) -> Plan:
        steps = plan.steps[: self.first_step] + plan.steps[self.first_step + self.steps :]
        return replace(plan, steps=steps, rules=plan.rules[self.rules :])


def taught(plan: Plan, decisions: Iterable[Finding], reading: Reading) -> tuple[Plan, Taught]:
    if not (made := [found for found in decisions if not found.on_grid]):
        return plan, Taught()
    steps = [*_codes(made), *_labels(made, reading)]
    rules = [*_problem_rules(made), *_trust_rules(made)]
    at = [*(build(spec).declares_gaps for spec in plan.steps), False].index(False)
    plan = replace(plan, steps=[*plan.steps[:at], *steps, *plan.steps[at:]], rules=[*rules, *plan.rules])
    return plan, Taught(at, len(steps), len(rules))


def _codes(made: list[Finding]) -> list[StepSpec]:
    values = defaultdict(list)
    for found in made:
        if found.kind == "code" and found.action == "blank" and found.value:
            values[found.column].append(float(found.value))
    params = {"values": dict(values), "codes": [], "columns": list(values)}
    return [StepSpec("impute.markers", params, msg("Codes that were confirmed at review."))] if values else []


def _labels(made: list[Finding], reading: Reading) -> list[StepSpec]:
    """A label becomes a mapping if it is wrong in itself, and was corrected alike wherever it stands."""
    corrected: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for found in made:
        name, new = found.column, found.typed or found.proposal
        if found.action != "replace" or name is None or name not in reading.table or not new:
            continue
        # A phone number's correction is of no use tomorrow, and would put it into the recipe.
        is_category = reading.profile.kinds[name] == "category"
        if found.kind == "spelling" or {"pattern": is_category, "placeholder": found.for_all}.get(found.kind):
            corrected[name] += [(row, new) for row in found.rows.tolist()]
    mapping = {}
    for name, cells in corrected.items():
        labels = clock.label_text(reading.table[name]).alias("old")
        done = pl.DataFrame(cells, schema=["row", "new"], orient="row").unique("row", keep="last")
        pairs = done.with_columns(labels[done["row"]]).group_by("old", "new").len("count")
        pairs = pairs.join(labels.value_counts(), on=["old", "count"]).filter(pl.col("old") != pl.col("new"))
        if pairs.height:
            mapping[name] = dict(pairs.sort("old").select("old", "new").rows())
    return [StepSpec("text.map", {"mapping": mapping}, msg("Labels that were corrected at review."))] if mapping else []


def _problem_rules(made: list[Finding]) -> list[Rule]:
    """Dismissed problems, and what was done about text that is no value. Other changes are not made unseen."""
    problems = defaultdict(list)
    for found in made:
        if found.for_all and found.cause:
            problems[Rule(found.column, found.kind, found.cause.key)].append(found)
    rules = []
    for rule, (found, *others) in problems.items():
        if found.verdict == "normal":
            rules.append(replace(rule, action="keep", up_to=_highest([found, *others])))
        elif found.action == "blank" and found.kind in TAUGHT_ACTIONS:
            rules.append(replace(rule, action="blank"))
        elif found.action == "replace" and found.kind == "text" and (is_about_value(found) or not found.typed):
            rules.append(replace(rule, action="replace", value=found.typed))
    return rules


def _trust_rules(made: list[Finding]) -> list[Rule]:
    """Laplace's odds that a check is right in a column. A problem about one label counts once."""
    checks: dict[Rule, dict[object, Finding]] = defaultdict(dict)
    for found in made:
        if found.column is not None and found.step and found.level != "error":
            case = found.cause.key if found.cause and found.kind not in _GRADED else found.key
            checks[Rule(found.column, found.kind)][case, found.verdict] = found
    rules = []
    for rule, cases in checks.items():
        wrong = [found for found in cases.values() if found.verdict == "normal"]
        odds = (len(cases) - len(wrong) + 1) / (len(wrong) + 1)
        if len(cases) > 1 and odds != 1:
            trust = float(text.about(min(max(odds, 1 / _MOST_TRUST**2), _MOST_TRUST)))
            rules.append(replace(rule, trust=trust, up_to=_highest(wrong) if odds < 1 else None))
    return rules


def _highest(findings: list[Finding]) -> float | None:
    if findings[0].kind not in _GRADED:
        return None
    return math.ceil(100 * min(_LEEWAY * max(found.score for found in findings), 1e9)) / 100


def row_labels(decisions: Iterable[Finding], height: int) -> np.ndarray:
    """1 for each row of a confirmed finding, 0 for those judged normal, -1 for the rest."""
    # A cell that the person has rewritten unprompted no longer looks as it did.
    judged = [one for one in decisions if one.kind in _TEACHING and not one.on_grid and (one.step or not one.typed)]
    labels = np.full(height, -1)
    # The learner keeps rows in the fitted file. Cells that were merely corrected or kept are no reason for that.
    if all(found.column is not None and found.action for found in judged):
        return labels
    # That one of its values is right does not clear a row with a confirmed one; a verdict on the row does.
    for verdict, whole_rows, label in (("normal", False, 0), ("outlier", False, 1), ("normal", True, 0)):
        for found in judged:
            if found.verdict == verdict and (found.column is None or not whole_rows):
                labels[found.rows] = label
    return labels


def with_learner(specs: list[StepSpec]) -> list[StepSpec]:
    """Without a ranker to replace, the learner comes before the first step that changes more than markers."""
    methods = [spec.method for spec in specs]
    if LEARNER in methods:
        return specs
    if _RANKER in methods:
        at = methods.index(_RANKER)
        shared = {
            name: value
            for name, value in specs[at].params.items()
            if name in (*Step.__dataclass_fields__, "log", "drift", "jointly")
        }
        return [*specs[:at], StepSpec(LEARNER, shared), *specs[at + 1 :]]
    steps = list(map(build, specs))
    if any(isinstance(step, PerParameter) for step in steps):
        # A long table's values are in several units, so no row is like another by its value.
        return specs
    looks = [step.declares_gaps or isinstance(step, Finder) for step in steps]
    at = [*looks, False].index(False)
    return [*specs[:at], StepSpec(LEARNER), *specs[at:]]
