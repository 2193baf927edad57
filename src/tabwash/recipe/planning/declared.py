"""What is known before any statistic: codes for no reading, and allowed ranges."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tabwash.core.errors import InputError, suggest
from tabwash.core.messages import msg
from tabwash.io import Reading
from tabwash.profile import CONVENTIONAL_CODES
from tabwash.recipe.options import Options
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
    limits = dict(_of_known_columns(options.declared_ranges(), reading, "--range"))
    said = options.reading().quantities
    # What is physically possible belongs to the default checks, unless the user has said it with --kind.
    for name, quantity in reading.profile.quantities.items():
        if (math.isfinite(quantity.low) or math.isfinite(quantity.high)) and (
            options.steps is None or options.flags or name in said
        ):
            limits.setdefault(name, [quantity.low, quantity.high])
    return (
        [StepSpec("detect.range", {"limits": limits}, msg("Values outside these limits are errors."))] if limits else []
    )


def _of_known_columns(by_column: dict[str, Any], reading: Reading, option: str) -> Iterable[tuple[str, Any]]:
    for name in by_column:
        if name not in reading.table.columns:
            raise InputError(f"{option}: there is no column {name!r}. {suggest(name, reading.table.columns)}")
    return by_column.items()
