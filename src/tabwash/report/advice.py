"""What could be added to the recipe: steps on text, and rules that nearly all rows keep."""

from dataclasses import replace
from typing import NamedTuple

from tabwash.core import text
from tabwash.core.table import Table
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.step_text import parse_step
from tabwash.recipe.storage.plan_file import step_to_toml

MOST_COLUMNS = 100


class Advice(NamedTuple):
    # Why, and the lines for recipe.toml.
    steps: list[tuple[str, str]]
    # Each rule, and the share of the rows that keep it.
    rules: list[tuple[str, str]]


def advice(outcome: RunResult) -> Advice:
    """Only where the recipe was made, since that is where it can be changed."""
    if not outcome.learned_here:
        return Advice([], [])
    from tabwash.detect.records.suggested_rules import suggested_rules
    from tabwash.text import suggestions

    reading, planned = outcome.reading, outcome.fitted.plan.steps
    done = {(label.partition(" ")[0], name) for label, step in outcome.fitted.steps.items() for name in step.kinds_}
    offered = ((one, parse_step(one.step)) for one in suggestions(outcome.table[:, :MOST_COLUMNS]))
    steps = [
        (one.message, step_to_toml(replace(spec, why="")) + "\n")
        for one, spec in offered
        if (spec.method, one.column) not in done
    ]
    if reading.profile.is_log:
        return Advice(steps, [])
    declared = [spec.params.get("rules") or [] for spec in planned]
    rules = suggested_rules(Table(reading.table, dict(reading.profile.kinds)))
    return Advice(
        steps, [(rule, text.percent(share)) for rule, share in rules if not any(rule in some for some in declared)]
    )
