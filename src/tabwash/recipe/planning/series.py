"""The checks of readings in time."""

from dataclasses import replace
from typing import Any

from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.io import Reading
from tabwash.profile.long_layout import LongLayout, long_layout
from tabwash.recipe.build import plain
from tabwash.recipe.options import Options
from tabwash.recipe.spec import StepSpec

_FAULTS = StepSpec(
    "detect.faults",
    why=msg("Look for readings far outside a sensor's range, offsets, other units and a shifted clock."),
)
_STUCK = StepSpec("detect.stuck", why=msg("Look for a sensor that froze."))
_EVENTS = StepSpec("detect.auto_events", {"natural": "unusual"}, msg("Look for unusual stretches and level shifts."))
_STAMPS = StepSpec("detect.timestamps", why=msg("Look for absent, repeated and out-of-order time stamps."))


def with_checks_in_time(reading: Reading, options: Options, cells: StepSpec) -> list[StepSpec]:
    """The check of cells among those of a log. Whole faults come first, so that the later checks can leave them out."""
    if not reading.profile.time:
        return [cells, _STUCK] if _is_bare_log(reading) else [cells]
    if reading.profile.is_log:
        return [*_on_every_column(reading, options, [_FAULTS, _STUCK, cells, _EVENTS]), _STAMPS]
    # Neighbouring lines of a ledger are no signal, and it keeps no schedule.
    return [replace(cells, params=cells.params | {"time": []})]


def long_table(reading: Reading, options: Options) -> tuple[Table, LongLayout] | None:
    """A table whose labels say what its values measure, unless the user has said that of the whole column."""
    profile, said = reading.profile, options.reading().quantities
    kinds = {name: kind for name, kind in profile.kinds.items() if name not in (*profile.time, *profile.by)}
    table = Table(reading.table, kinds, profile.time, profile.by)
    layout = long_layout(table)
    return (table, layout) if layout and {*said, reading.settled.target}.isdisjoint(layout.values) else None


def by_parameter(spec: StepSpec, parameter: str, values: list[str], **more: Any) -> StepSpec:
    params = {"detector": plain(spec), "parameter": parameter, "columns": values, **more}
    return StepSpec("detect.by_parameter", params, spec.why)


def _on_every_column(reading: Reading, options: Options, checks: list[StepSpec]) -> list[StepSpec]:
    if not (reading.profile.is_log and (long := long_table(reading, options))):
        return checks
    table, layout = long
    others = [name for name in table.numbers if name not in (*layout.values, reading.settled.target)]
    steps = []
    for spec in checks:
        steps.append(by_parameter(spec, *layout))
        steps += [replace(spec, params=spec.params | {"columns": others})] if others else []
    return steps


def ranking(reading: Reading, options: Options, rows: StepSpec) -> list[StepSpec]:
    if not reading.profile.time:
        return [rows]
    more: dict[str, Any] = {"log": True} if reading.profile.is_log else {"time": []}
    return _on_every_column(reading, options, [replace(rows, params=rows.params | more)])[:1]


def _is_bare_log(reading: Reading) -> bool:
    """One column of unsorted measurements and nothing else, so that its order can only be that of time."""
    if list(reading.profile.kinds.values()) != ["number"] or not reading.table.dtypes[0].is_float():
        return False
    known = reading.table.to_series().drop_nulls()
    return not (known.is_sorted() or known.is_sorted(descending=True))
