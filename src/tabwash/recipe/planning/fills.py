"""The fill policy: in the default plan, and changed for one replay."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from tabwash.core.choices import Fill
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.options import Options
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.planning.series import long_table
from tabwash.recipe.spec import StepSpec

if TYPE_CHECKING:
    from tabwash.impute import AutoImputer

IMPUTER = "impute.auto_imputer"
_WITH_POLICY = (IMPUTER, "impute.by_parameter")
_WHY = {
    "safe": msg(
        "Fill only what the data determines: formulas, code lists, short gaps in series. 'estimate' fills more."
    ),
    "estimate": msg("Fill what the data determines, and estimate where that clearly beats the median on hidden cells."),
    "all": msg("Fill every gap."),
}


def fill_steps(reading: Reading, options: Options) -> list[StepSpec]:
    """The user's own steps take the default's place, unless a policy is asked for as well."""
    asked = options.steps is None or options.max_gap is not None
    fill = options.fill or ("none" if not asked else "estimate" if options.features else "safe")
    if fill == "none":
        return []
    profile, params = reading.profile, dict[str, Any]()
    if options.max_gap is not None:
        params["max_gap"] = options.max_gap
    elif fill == "safe" and profile.time and not profile.is_log:
        # The lines before and after a ledger's say nothing of it.
        params["max_gap"] = 0
    steps = []
    if profile.is_log and not options.features and (long := long_table(reading, options)):
        table, (parameter, values) = long
        own = params | {"parameter": parameter, "columns": values}
        steps.append(replace(fill_step(fill, own), method=_WITH_POLICY[1]))
        others = [name for name in (*table.numbers, *table.categories) if name not in (*values, reading.settled.target)]
        if not others:
            return steps
        params["columns"] = others
    keys = [name for name, kind in profile.kinds.items() if kind in ("id", "text") and name != reading.settled.target]
    if options.features:
        # A model must be served the same row alone as in a batch.
        params["within_table"] = False
    # The user's steps may drop or rename the keys.
    if keys and options.steps is None:
        params["keys"] = keys
    return [*steps, fill_step(fill, params)]


def fill_step(fill: str, params: Mapping[str, Any]) -> StepSpec:
    return StepSpec(IMPUTER, {**params, "fill": fill}, _WHY[fill])


def with_fill(fitted: Fitted, fill: Fill | None, max_gap: str | int | None = None) -> Fitted:
    """The fitted recipe under another policy or longest gap. None keeps what it has."""
    if fill is None and max_gap is None:
        return fitted
    labels = [label for label in fitted.steps if label.startswith(_WITH_POLICY)]
    if fill == "none":
        specs = [spec for spec in fitted.plan.steps if spec.method not in _WITH_POLICY]
        kept = {label: step for label, step in fitted.steps.items() if label not in labels}
        return replace(fitted, plan=replace(fitted.plan, steps=specs), steps=kept)
    if not labels:
        raise InputError(f"The recipe was fitted without {IMPUTER}. Fit it again with --fill {fill or 'safe'}.")
    changes = {name: value for name, value in (("fill", fill), ("max_gap", max_gap)) if value is not None}
    steps = dict(fitted.steps)
    for label in labels:
        step = steps[label] = cast("AutoImputer", copy(steps[label]))
        step.set_params(**changes).check_parameters()
        step.check_fitted_for(step.fill)
    specs = [
        replace(spec, params=spec.params | changes, why=_WHY[fill or spec.params.get("fill", "all")])
        if spec.method in _WITH_POLICY
        else spec
        for spec in fitted.plan.steps
    ]
    return replace(fitted, plan=replace(fitted.plan, steps=specs), steps=steps)
