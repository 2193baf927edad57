"""A recipe before it has learned anything: how to read, and which methods to run with which parameters."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabwash.core.choices import Action
    from tabwash.io import ReadOptions
    from tabwash.recipe.review.rules import Rule


@dataclass(frozen=True)
class StepSpec:
    method: str
    params: dict[str, Any] = field(default_factory=dict)
    # Why the step is there: its comment in recipe.toml.
    why: str = ""
    # Set for a user's own class, which the catalogue cannot name.
    cls: type | None = None


@dataclass(frozen=True)
class Plan:
    read: "ReadOptions"
    steps: list[StepSpec]
    outliers: "Action" = "flag"
    seed: int = 0
    # Whether the table gets each detector's score.
    scores: bool = field(default=False, kw_only=True)
    # Choices made in planning that a user should check.
    assumptions: list[str] = field(default_factory=list)
    # What to do about some findings in place of `outliers`. The first that fits counts.
    rules: list["Rule"] = field(default_factory=list)
