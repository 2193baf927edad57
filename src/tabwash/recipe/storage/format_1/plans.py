"""A plan of format 1."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tabwash.base import Step
from tabwash.recipe.build import VARIANT
from tabwash.recipe.planning.fills import IMPUTER, fill_step
from tabwash.recipe.spec import Plan, StepSpec

# Format 1 wrote these methods' parameter `method` over their name.
_VARIANTS = {
    "detect.knn": ("mean", "median", "largest"),
    "detect.pca": ("all", "major", "minor", "two_threshold", "reconstruction"),
    "detect.k_means": ("distance", "sse_gain"),
    "impute.interpolate": ("linear", "nearest", "cubic", "pchip", "polynomial", "lagrange", "random"),
}
# Steps that turn a clean table into a model's input.
_FEATURE_PACKAGES = ("scale", "encode", "select")


def with_method(table: Mapping[str, Any]) -> dict[str, Any]:
    """A step's table with its method's name put back, and likewise for the detector inside it."""
    mended = dict(table)
    if isinstance(table.get("detector"), Mapping):
        mended["detector"] = with_method(table["detector"])
    for method, variants in _VARIANTS.items():
        if table.get("method") in variants:
            mended |= {"method": method, VARIANT: table["method"]}
    return mended


def upgraded(plan: Plan) -> Plan:
    """Format 1's `safe` is today's `estimate`. Only a recipe that builds features keeps it."""
    if not _builds_features(plan):
        return plan
    return replace(plan, steps=[fill_step("estimate", spec.params) if _was_safe(spec) else spec for spec in plan.steps])


def upgrade_steps(steps: dict[str, Step], plan: Plan) -> None:
    for label, step in steps.items():
        if label.startswith(IMPUTER) and step.get_params()["fill"] == "safe" and _builds_features(plan):
            step.set_params(fill="estimate")


def _was_safe(spec: StepSpec) -> bool:
    return spec.method == IMPUTER and spec.params.get("fill") == "safe"


def _builds_features(plan: Plan) -> bool:
    return any(spec.method.partition(".")[0] in _FEATURE_PACKAGES for spec in plan.steps)
