"""The checks of readings in time."""

from tabwash.io import Reading
from tabwash.recipe.spec import StepSpec

_STUCK = StepSpec("detect.stuck", why="Look for a sensor that froze.")
_EVENTS = StepSpec("detect.auto_events", why="Look for unusual stretches and level shifts.")
_STAMPS = StepSpec("detect.timestamps", why="Look for absent, repeated and out-of-order time stamps.")


def checks_in_time(reading: Reading) -> list[StepSpec]:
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
