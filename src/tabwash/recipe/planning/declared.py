"""What is known before any statistic: codes for no reading, and allowed ranges."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from tabwash.core.errors import InputError, suggest
from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.io import Reading
from tabwash.profile import CONVENTIONAL_CODES
from tabwash.profile.long_layout import quantities_by_label
from tabwash.recipe.options import Options
from tabwash.recipe.planning.series import by_parameter, long_table
from tabwash.recipe.spec import StepSpec


def markers_step(reading: Reading, options: Options) -> StepSpec:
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
    why = msg("Codes for 'no reading' become gaps before any statistic: those listed, and far ones such as -999.")
    return StepSpec("impute.markers", params, why)


def range_steps(reading: Reading, options: Options) -> list[StepSpec]:
    """In a long table the limits go by label too."""
    declared, said = options.declared_ranges(), options.reading().quantities
    why, steps = msg("Values outside these limits are errors."), []

    def possible(name: str, quantity: Quantity) -> list[float] | None:
        # What is physically possible belongs to the default checks, unless the user has said it with --kind.
        is_checked = options.steps is None or options.flags or name in said
        is_bounded = math.isfinite(quantity.low) or math.isfinite(quantity.high)
        return [quantity.low, quantity.high] if is_checked and is_bounded else None

    if long := long_table(reading, options):
        labels_of = defaultdict(list)
        for name, label, _, quantity in quantities_by_label(long[0]):
            if pair := declared.pop(label, None) or possible(label, quantity):
                labels_of[name, tuple(pair)].append(label)
        steps = [
            by_parameter(
                StepSpec("detect.range", {"limits": list(ends)}, why), long[1].parameter, [name], labels=labels
            )
            for (name, ends), labels in labels_of.items()
        ]
    limits = dict(_of_known_columns(declared, reading, "--range"))
    for name, quantity in reading.profile.quantities.items():
        if pair := possible(name, quantity):
            limits.setdefault(name, pair)
    return [StepSpec("detect.range", {"limits": limits}, why), *steps] if limits else steps


def _of_known_columns(by_column: dict[str, Any], reading: Reading, option: str) -> Iterable[tuple[str, Any]]:
    for name in by_column:
        if name not in reading.table.columns:
            raise InputError(f"{option}: there is no column {name!r}. {suggest(name, reading.table.columns)}")
    return by_column.items()
