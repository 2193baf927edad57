"""A plan of format 1."""

from collections.abc import Mapping
from typing import Any

from tabwash.base import Step
from tabwash.recipe.build import VARIANT
from tabwash.recipe.spec import Plan

# Format 1 wrote these methods' parameter `method` over their name.
_VARIANTS = {
    "detect.knn": ("mean", "median", "largest"),
    "detect.pca": ("all", "major", "minor", "two_threshold", "reconstruction"),
    "detect.k_means": ("distance", "sse_gain"),
    "impute.interpolate": ("linear", "nearest", "cubic", "pchip", "polynomial", "lagrange", "random"),
}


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
    return plan


def upgrade_steps(steps: dict[str, Step], plan: Plan) -> None:
    pass
