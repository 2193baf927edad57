"""The default policy: which steps a table gets, and why."""

from dataclasses import replace

from tabwash.base import Finder
from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.build import build, specify
from tabwash.recipe.options import Options
from tabwash.recipe.planning.declared import markers_step, range_steps
from tabwash.recipe.planning.fills import fill_steps
from tabwash.recipe.planning.records import record_checks
from tabwash.recipe.planning.resampling import absent_row_steps, flag_steps, resample_step
from tabwash.recipe.planning.series import ranking, with_checks_in_time
from tabwash.recipe.spec import Plan, StepSpec
from tabwash.recipe.storage.plan_file import read_plan

_CELLS = StepSpec(
    "detect.auto_cells", {"drift": True}, msg("Compare each value with what the rest of the data predicts for it.")
)
_ROWS = StepSpec("detect.auto_rows", {"drift": True, "jointly": True}, msg("Rank the rows that are odd as a whole."))


def recipe_of(options: Options) -> Plan | None:
    """The plan in the user's recipe file, if there is one, with the action and seed that the options ask for."""
    if not options.recipe:
        return None
    recipe = read_plan(options.recipe)
    seed = recipe.seed if options.seed is None else options.seed
    return replace(recipe, outliers=options.outliers or recipe.outliers, seed=seed)


def plan(reading: Reading, options: Options, recipe: Plan | None = None) -> Plan:
    planned = replace(recipe, read=reading.settled) if recipe else _default(reading, options)
    if (kinds := reading.open_kinds(planned.read)) and not all(map(_can_spare_columns, planned.steps)):
        planned = replace(planned, read=replace(planned.read, kinds=planned.read.kinds | kinds))
    return replace(planned, scores=planned.scores or options.scores)


def _can_spare_columns(spec: StepSpec) -> bool:
    """Checks and safe fills learn nothing from a cell or two. Any other step needs the same kind tomorrow."""
    step = build(spec)
    return isinstance(step, Finder) or step.declares_gaps or spec.params.get("fill") == "safe"


def _default(reading: Reading, options: Options) -> Plan:
    """Declared gaps and ranges, then the finders and the fill or the user's steps, then resampling and features."""
    profile = reading.profile
    markers = markers_step(reading, options)
    batch = [_batch_step(reading)] if options.steps is None else []
    steps = [markers, *batch, *range_steps(reading, options)]
    if options.steps is None:
        steps += [*with_checks_in_time(reading, options, _CELLS), *ranking(reading, options, _ROWS)]
        steps += record_checks(reading, options)
    else:
        own = [specify(step) for step in options.steps]
        steps += [*record_checks(reading, options), *own]
        # A value that nothing has checked must not be called good.
        if options.flags and not any(isinstance(build(spec), Finder) for spec in own):
            steps += with_checks_in_time(reading, options, _CELLS)
    fills = fill_steps(reading, options)
    steps += [*absent_row_steps(reading, options, fills), *fills, *flag_steps(options)]
    assumptions: list[str] = []
    if options.resample or options.features:
        table = build(markers).fit_run(reading.table).frame
    if options.resample:
        steps.append(resample_step(reading, table, options, assumptions))
    if options.features:
        from tabwash.recipe.planning.features import feature_steps

        steps += feature_steps(table, dict(profile.kinds), reading.settled.target, profile.time, profile.by)
    return Plan(reading.settled, steps, options.outliers or "flag", options.seed or 0, assumptions)


def _batch_step(reading: Reading) -> StepSpec:
    why = msg("Remember what this file is like, so that `apply` can tell a broken one. min_rows demands a size.")
    return StepSpec("detect.batch", {"log": True} if reading.profile.is_log else {}, why)
