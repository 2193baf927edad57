"""The checks of readings in time."""

from dataclasses import replace
from typing import Any

from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.recipe.spec import StepSpec

_FAULTS = StepSpec(
    "detect.faults",
    why=msg("Look for readings far outside a sensor's range, offsets, other units and a shifted clock."),
)
_STUCK = StepSpec("detect.stuck", why=msg("Look for a sensor that froze."))
_EVENTS = StepSpec("detect.auto_events", {"natural": "unusual"}, msg("Look for unusual stretches and level shifts."))
_STAMPS = StepSpec("detect.timestamps", why=msg("Look for absent, repeated and out-of-order time stamps."))


def with_checks_in_time(reading: Reading, cells: StepSpec) -> list[StepSpec]:
    """The check of cells among those of a log. Whole faults come first, so that the later checks can leave them out."""
    if not reading.profile.time:
        return [cells, _STUCK] if _is_bare_log(reading) else [cells]
    if reading.profile.is_log:
        return [_FAULTS, _STUCK, cells, _EVENTS, _STAMPS]
    # Neighbouring lines of a ledger are no signal, and it keeps no schedule.
    return [replace(cells, params=cells.params | {"time": []})]


def ranking(reading: Reading, rows: StepSpec) -> StepSpec:
    if not reading.profile.time:
        return rows
    more: dict[str, Any] = {"log": True} if reading.profile.is_log else {"time": []}
    return replace(rows, params=rows.params | more)


def _is_bare_log(reading: Reading) -> bool:
    """One column of unsorted measurements and nothing else, so that its order can only be that of time."""
    if list(reading.profile.kinds.values()) != ["number"] or not reading.table.dtypes[0].is_float():
        return False
    known = reading.table.to_series().drop_nulls()
    return not (known.is_sorted() or known.is_sorted(descending=True))
