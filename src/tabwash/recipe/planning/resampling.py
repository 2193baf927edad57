"""The time grid, and the quality flags."""

from typing import Any

import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.rules import parse_rule
from tabwash.core.table import Table
from tabwash.io import Reading
from tabwash.profile import quantities_of
from tabwash.recipe.build import build
from tabwash.recipe.options import Options
from tabwash.recipe.planning.series import long_table
from tabwash.recipe.spec import StepSpec

# On a finer grid a line joins neighbouring readings only: gaps are for the fill policy.
NEIGHBOURS = 1.5


def absent_row_steps(reading: Reading, options: Options, fills: list[StepSpec]) -> list[StepSpec]:
    """A period must not depend on whether the logger wrote blank rows or none."""
    if not (options.resample and fills and reading.profile.is_log):
        return []
    # Rows that the policy would leave blank need not be made. No estimate spans more rows than the log has.
    longest = {"safe": "short" if options.max_gap is None else options.max_gap, "estimate": reading.table.height}
    params = {"max_gap": longest[policy]} if (policy := fills[0].params["fill"]) in longest else {}
    return [StepSpec("rows.regrid", params, msg("Insert the absent rows, so that they are filled like blanks."))]


def flag_steps(options: Options) -> list[StepSpec]:
    if options.flags and options.features:
        raise InputError("--flags adds columns of words, and --features makes a table of numbers. Run them apart.")
    why = msg("Put a flag beside each measured value: good, suspect, bad, filled or missing.")
    return [StepSpec("sensors.flags", why=why)] if options.flags and not options.resample else []


def resample_step(reading: Reading, table: pl.DataFrame, options: Options, assumptions: list[str]) -> StepSpec:
    from tabwash.rows.resampling.aggregates import Choice, choose_aggregates, choose_by_label, sentences_on

    profile, rule = reading.profile, str(options.resample)
    if not profile.time:
        raise InputError("--resample needs a time column, and none was found. Name it with --time.")
    params: dict[str, Any] = {"rule": rule}
    if options.fill != "none" and profile.is_log:
        params |= {"fill": "auto", "max_gap": NEIGHBOURS}
    params |= ({"repeats": "once"} if profile.is_log else {}) | ({"flags": True} if options.flags else {})
    kinds = {name: kind for name, kind in profile.kinds.items() if name not in (*profile.time, *profile.by)}
    # The profile passes the target over, but it needs an aggregate too.
    target = [name for name in (reading.settled.target,) if name and kinds.get(name) == "number"]
    quantities = quantities_of(Table(table, kinds, profile.time, profile.by), target) | profile.quantities
    seconds = parse_rule(rule).seconds
    chosen = choose_aggregates(table, kinds, quantities, seconds)
    long = long_table(reading, options)
    by_label = choose_by_label(Table(table, kinds, profile.time, profile.by), seconds) if long else {}
    for name, some in by_label.items():
        chosen[name] = Choice("mean", "measurement")
        if others := {label: choice.aggregate for label, choice in some.items() if choice.aggregate != "mean"}:
            params.setdefault("by_label", {})[name] = others
    assumptions += sentences_on(
        pair for name, own in chosen.items() for pair in by_label.get(name, {name: own}).items()
    )
    params["aggregates"] = {name: choice.aggregate for name, choice in chosen.items()}
    # A wrong rule or an absurd grid is refused now, not after the cleaning.
    build(StepSpec("rows.resample", {**params, "time": profile.time, "by": profile.by, "columns": []})).fit(table)
    return StepSpec(
        "rows.resample", params, msg("Put the clean table on a regular time grid. Edit any column's aggregate.")
    )
