"""The time grid."""

import polars as pl

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.io import Reading
from tabwash.recipe.build import build
from tabwash.recipe.spec import StepSpec


def resample_step(reading: Reading, table: pl.DataFrame, rule: str, assumptions: list[str]) -> StepSpec:
    from tabwash.rows.resampling.aggregates import REASONS, choose_aggregates

    profile = reading.profile
    if not profile.time:
        raise InputError("--resample needs a time column, and none was found. Name it with --time.")
    columns = [name for name in table.columns if name not in (*profile.time, *profile.by)]
    kinds = {name: profile.kinds[name] for name in columns}
    chosen = choose_aggregates(table, kinds, profile.quantities)
    by_choice: dict[tuple[str, str], list[str]] = {}
    for name, choice in chosen.items():
        by_choice.setdefault(choice, []).append(name)
    for (aggregate, why), names in by_choice.items():
        assumptions.append(f"Resampling takes the {aggregate} of {text.listing(names, most=50)}: {REASONS[why]}.")
    params = {"rule": rule, "fill": "auto", "aggregates": {name: aggregate for name, (aggregate, _) in chosen.items()}}
    # A wrong rule or an absurd grid is refused now, not after the cleaning.
    build(StepSpec("rows.resample", {**params, "time": profile.time, "by": profile.by})).fit(table)
    return StepSpec("rows.resample", params, "Put the clean table on a regular time grid. Edit any column's aggregate.")
