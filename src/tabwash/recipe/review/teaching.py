"""The step that learns from verdicts, and its place in a plan."""

from tabwash.base import Finder, Step
from tabwash.recipe.build import build
from tabwash.recipe.spec import StepSpec

LEARNER = "detect.reviewed"
# The learner starts from this one's ranking, and so takes its place.
_RANKER = "detect.auto_rows"


def with_learner(specs: list[StepSpec]) -> list[StepSpec]:
    """Without a ranker to replace, the learner comes before the first step that changes more than markers."""
    methods = [spec.method for spec in specs]
    if LEARNER in methods:
        return specs
    if _RANKER in methods:
        at = methods.index(_RANKER)
        shared = {name: value for name, value in specs[at].params.items() if name in Step.__dataclass_fields__}
        return [*specs[:at], StepSpec(LEARNER, shared), *specs[at + 1 :]]
    looks = [step.declares_gaps or isinstance(step, Finder) for step in map(build, specs)]
    at = [*looks, False].index(False)
    return [*specs[:at], StepSpec(LEARNER), *specs[at:]]
