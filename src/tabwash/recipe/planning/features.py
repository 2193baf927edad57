"""The steps of `--features`: from a clean table to one that is all numbers and has no gaps."""

import polars as pl

from tabwash.base.supervised import Target, read_target
from tabwash.core import clock
from tabwash.core.messages import msg
from tabwash.recipe.spec import StepSpec
from tabwash.text.suggested import holds_amounts

# Up to so many labels get a 0/1 column each. More columns hold more, and each rests on fewer rows.
ONE_HOT_LEVELS = 30
# Of more labels, those in so many rows get one beside the target's mean.
COMMON_ROWS = 50
# Target encoding makes a column for each class; with more classes than this it saves nothing.
TARGET_CLASSES = 10
# Only columns that are all but the same go: a model can use the difference between looser ones.
NEAR_COPY = 0.99

_DATE_PARTS = ["elapsed", "month", "day", "weekday", "weekend", "hour"]


def feature_steps(
    table: pl.DataFrame, kinds: dict[str, str], target: str | None, time: list[str], by: list[str]
) -> list[StepSpec]:
    """Ids and the target pass through. The steps choose their columns as they run, so any can be edited."""
    kinds = {name: kind for name, kind in kinds.items() if name != target and kind != "id"}
    outcome = read_target(table[target]) if target is not None else None
    groups = [name for name in by if name in kinds]
    prose = [name for name, kind in kinds.items() if kind == "text" and name not in (*time, *by)]
    dated = bool(time) or "time" in kinds.values()

    steps = [
        StepSpec("relate.overview", why=msg("Show how the columns relate, and report any that gives the target away."))
    ]
    if foreign := [name for name in prose if table[name].dtype != pl.String]:
        steps.append(StepSpec("select.drop", {"columns": foreign}, msg("A model cannot use lists or bytes.")))
    texts = [name for name, kind in kinds.items() if kind in ("text", "category") and table[name].dtype == pl.String]
    if amounts := [name for name in texts if holds_amounts(table[name].drop_nulls())]:
        steps.append(StepSpec("text.extract", {"columns": amounts}, msg("Take the numbers out of ranges and amounts.")))
    if dated:
        why = msg("Dates become a trend and calendar parts. Those that wrap around become a sine and a cosine.")
        steps.append(
            StepSpec("construct.date_parts", {"parts": _DATE_PARTS, "cyclic": True, "whole_cycles": True}, why)
        )
    steps += [
        StepSpec("impute.indicator", why=msg("A gap may mean something, so keep where the gaps were.")),
        StepSpec("select.variance", why=msg("Drop empty and constant columns.")),
        StepSpec(
            "scale.unskew",
            {"keep_linear": True},
            why=msg("Shorten long tails, so that a few rows do not rule a model."),
        ),
    ]
    steps += _text_steps(table, kinds, [name for name in prose if name not in foreign], by)
    if outcome:
        steps.append(StepSpec("select.useless", why=msg("Drop the columns that no test can tell from noise.")))
    steps += _encoding(table, groups, outcome) if groups or amounts or "category" in kinds.values() else []
    return [
        *steps,
        StepSpec("scale.standard", {"keep_flags": True}, msg("Put all numbers but the 0/1 columns on one scale.")),
        StepSpec("impute.constant", {"value": 0}, msg("Fill the gaps that are left with 0, which is now the mean.")),
        StepSpec("select.variance", why=msg("Drop the columns that encoding left constant.")),
        StepSpec(
            "select.redundant",
            {"threshold": NEAR_COPY, "spare_useful": True},
            msg("Drop near copies of other columns."),
        ),
    ]


def _text_steps(table: pl.DataFrame, kinds: dict[str, str], prose: list[str], by: list[str]) -> list[StepSpec]:
    steps = []
    if prose:
        why = msg("Free text becomes its topics and, with a target, what it predicts.")
        steps.append(StepSpec("encode.n_grams", {"columns": prose}, why))
    labels = [name for name, kind in kinds.items() if kind == "category" and name not in by]
    if many := [name for name in labels if table[name].dtype == pl.String and table[name].n_unique() > ONE_HOT_LEVELS]:
        why = msg("Among many labels, those that are spelled alike may well be alike.")
        steps.append(StepSpec("encode.n_grams", {"columns": many, "keep": True}, why))
    return steps


def _encoding(table: pl.DataFrame, groups: list[str], outcome: Target | None) -> list[StepSpec]:
    by_target = outcome is not None and len(outcome.classes) <= TARGET_CLASSES
    one_hot = {"max_levels": ONE_HOT_LEVELS, "drop": "binary"}
    steps = []
    if by_target:
        why = msg("Many labels become the target's mean for each, cross-fitted so that no row sees its own target.")
        steps.append(StepSpec("encode.target", {"min_levels": ONE_HOT_LEVELS + 1, "indicate": COMMON_ROWS}, why))
    steps.append(
        StepSpec("encode.one_hot", one_hot, msg("Labels become 0/1 columns; beyond the commonest, they share one."))
    )
    # A recipe hands the group columns to no step unasked.
    many = [name for name in groups if by_target and clock.label_text(table[name]).n_unique() > ONE_HOT_LEVELS]
    if few := [name for name in groups if name not in many]:
        steps.append(StepSpec("encode.one_hot", {"columns": few, **one_hot}, msg("The groups become 0/1 columns.")))
    if many and outcome:
        steps.append(StepSpec("encode.target", {"columns": many}, msg("The groups become the target's mean for each.")))
        if len(outcome.classes) <= 2:
            steps.append(StepSpec("scale.standard", {"columns": many}, msg("Put those means on the common scale.")))
    return steps
