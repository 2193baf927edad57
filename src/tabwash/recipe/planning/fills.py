"""The fill policy."""

from tabwash.recipe.options import Options
from tabwash.recipe.spec import StepSpec

_WHY_FILL = {
    "safe": "Fill only the gaps where hiding known cells shows that the fill beats the median. 'all' fills every gap.",
    "estimate": "Estimate the gaps where hiding known cells shows that the fill clearly beats the median.",
    "all": "Fill every gap.",
}


def fill_steps(options: Options) -> list[StepSpec]:
    fill = options.fill or ("none" if options.steps is not None else "estimate" if options.features else "safe")
    return [] if fill == "none" else [StepSpec("impute.auto_imputer", {"fill": fill}, _WHY_FILL[fill])]
