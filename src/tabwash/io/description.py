"""A reading as plain values: what `tabwash inspect` shows."""

from dataclasses import asdict
from typing import Any

import polars as pl

from tabwash.io.reading import Reading

_LISTED_LINES = 200  # of those set aside; the assumptions count them all


def describe(reading: Reading) -> dict[str, Any]:
    """The table's size, columns, roles and assumptions. `missing` counts blanks, markers, stray text and sentinels."""
    profile = reading.profile
    stray = dict(reading.emptied.filter("stray").group_by("column").len().iter_rows())
    return {
        "file": reading.name,
        "sheet": reading.sheet,
        "rows": reading.table.height,
        "columns": [
            {
                "name": column.name,
                "kind": profile.kinds[column.name],
                "missing": _missing(column, profile.sentinels.get(column.name, [])),
                "stray": stray.get(column.name, 0),
                "sentinels": profile.sentinels.get(column.name, []),
                "measures": profile.measures(column.name),
                "unit": reading.units.get(column.name),
            }
            for column in reading.table
        ],
        "time": profile.time,
        "by": profile.by,
        "newest_first": profile.newest_first,
        "assumptions": reading.assumptions,
        "suggestions": [doubt.reason for doubt in profile.doubts],
        "set_aside": [asdict(aside) for aside in reading.set_aside[:_LISTED_LINES]],
    }


def _missing(column: pl.Series, sentinels: list[float]) -> int:
    return column.null_count() + (int(column.cast(pl.Float64).is_in(sentinels).sum()) if sentinels else 0)
