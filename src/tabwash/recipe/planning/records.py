"""The checks of records: declared keys and rules, and those that every table gets."""

from tabwash.io import Reading
from tabwash.recipe.options import Options
from tabwash.recipe.spec import StepSpec

_DUPLICATES = StepSpec("detect.duplicates", why="Look for rows that were entered twice.")


def record_checks(reading: Reading, options: Options) -> list[StepSpec]:
    return [_DUPLICATES] if options.steps is None else []
