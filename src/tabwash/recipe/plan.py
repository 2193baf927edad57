"""The default policy: which steps a table gets, and why."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError, suggest
from tabwash.io import Reading
from tabwash.profile import CONVENTIONAL_CODES
from tabwash.recipe.build import build, specify
from tabwash.recipe.options import Options
from tabwash.recipe.spec import Plan, StepSpec
from tabwash.recipe.storage.plan_file import read_plan

_CELLS = StepSpec("detect.auto_cells", why="Compare each value with what the rest of the data predicts for it.")
_STUCK = StepSpec("detect.stuck", why="Look for a sensor that froze.")
_EVENTS = StepSpec("detect.auto_events", why="Look for unusual stretches and level shifts.")
_STAMPS = StepSpec("detect.timestamps", why="Look for absent, repeated and out-of-order time stamps.")
_ROWS = [
    StepSpec("detect.auto_rows", why="Rank the rows that are odd as a whole."),
    StepSpec("detect.duplicates", why="Look for rows that were entered twice."),
]
_WHY_FILL = {
    "safe": "Fill only the gaps where hiding known cells shows that the fill beats the median. 'all' fills every gap.",
    "all": "Fill every gap.",
}


def recipe_of(options: Options) -> Plan | None:
    """The plan in the user's recipe file, if there is one, with the action and seed that the options ask for."""
    if not options.recipe:
        return None
    recipe = read_plan(options.recipe)
    seed = recipe.seed if options.seed is None else options.seed
    return replace(recipe, outliers=options.outliers or recipe.outliers, seed=seed)


def plan(reading: Reading, options: Options, recipe: Plan | None = None) -> Plan:
    return replace(recipe, read=reading.settled) if recipe else _default(reading, options)


def _default(reading: Reading, options: Options) -> Plan:
    """Declared gaps and ranges, then the finders and the fill or the user's steps, then resampling and features."""
    profile = reading.profile
    markers = _markers(reading, options)
    steps = [markers, *_range(reading, options)]
    fill = options.fill or ("none" if options.steps is not None else "safe")
    if options.steps is None:
        steps += [_CELLS, *_in_time(reading), *_ROWS]
    else:
        steps += map(specify, options.steps)
    if fill != "none":
        steps.append(StepSpec("impute.auto_imputer", {"fill": fill}, _WHY_FILL[fill]))
    assumptions: list[str] = []
    if options.resample or options.features:
        table = build(markers).fit_run(reading.table).frame
    if options.resample:
        steps.append(_resample(reading, table, options.resample, assumptions))
    if options.features:
        from tabwash.recipe.plan_features import feature_steps

        steps += feature_steps(table, dict(profile.kinds), reading.settled.target, profile.time, profile.by)
    return Plan(reading.settled, steps, options.outliers or "flag", options.seed or 0, assumptions)


def _in_time(reading: Reading) -> list[StepSpec]:
    """Neighbouring lines of a ledger are no signal, so they can neither freeze nor shift."""
    if not reading.profile.time:
        return [_STUCK] if _is_bare_log(reading) else []
    return [_STUCK, _EVENTS, _STAMPS] if reading.profile.is_log else [_STAMPS]


def _is_bare_log(reading: Reading) -> bool:
    """One column of unsorted measurements and nothing else, so that its order can only be that of time."""
    if list(reading.profile.kinds.values()) != ["number"] or not reading.table.dtypes[0].is_float():
        return False
    known = reading.table.to_series().drop_nulls()
    return not (known.is_sorted() or known.is_sorted(descending=True))


def _markers(reading: Reading, options: Options) -> StepSpec:
    target = reading.settled.target
    values: dict[str, list[Any]] = {
        name: [int(code) if float(code).is_integer() else code for code in codes]
        for name, codes in reading.profile.sentinels.items()
        if codes and name != target
    }
    # A code that several columns share belongs to the logger, and tomorrow it may turn up in another.
    uses = Counter(code for codes in values.values() for code in codes)
    shared = [code for code, columns in uses.items() if columns > 1 and code not in CONVENTIONAL_CODES]
    declared = options.declared_missing()
    for name, markers in _of_known_columns(declared, reading, "--missing"):
        values[name] = list(dict.fromkeys([*values.get(name, []), *markers]))
    params: dict[str, Any] = {"values": values} if values else {}
    if shared:
        params["codes"] = [*shared, *CONVENTIONAL_CODES]
    why = "Codes for 'no reading' become gaps before any statistic: those listed, and far ones such as -999."
    return StepSpec("impute.markers", params, why)


def _range(reading: Reading, options: Options) -> list[StepSpec]:
    limits = dict(_of_known_columns(options.declared_ranges(), reading, "--range"))
    return [StepSpec("detect.range", {"limits": limits}, "Values outside these limits are errors.")] if limits else []


def _of_known_columns(by_column: dict[str, Any], reading: Reading, option: str) -> Iterable[tuple[str, Any]]:
    for name in by_column:
        if name not in reading.table.columns:
            raise InputError(f"{option}: there is no column {name!r}. {suggest(name, reading.table.columns)}")
    return by_column.items()


def _resample(reading: Reading, table: pl.DataFrame, rule: str, assumptions: list[str]) -> StepSpec:
    from tabwash.rows.resampling.aggregates import choose_aggregates

    profile = reading.profile
    if not profile.time:
        raise InputError("--resample needs a time column, and none was found. Name it with --time.")
    columns = [name for name in table.columns if name not in (*profile.time, *profile.by)]
    chosen = choose_aggregates(table, columns, reading.units, profile.by, profile.kinds)
    by_choice: dict[tuple[str, str], list[str]] = {}
    for name, choice in chosen.items():
        by_choice.setdefault(choice, []).append(name)
    for (aggregate, why), names in by_choice.items():
        assumptions.append(f"Resampling takes the {aggregate} of {text.listing(names, most=50)}: {why}.")
    params = {"rule": rule, "fill": "auto", "aggregates": {name: aggregate for name, (aggregate, _) in chosen.items()}}
    # A wrong rule or an absurd grid is refused now, not after the cleaning.
    build(StepSpec("rows.resample", {**params, "time": profile.time, "by": profile.by})).fit(table)
    return StepSpec("rows.resample", params, "Put the clean table on a regular time grid. Edit any column's aggregate.")
