"""A column that is broken as a whole has one finding. Its cells are not listed, acted on, leaned on or filled."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from tabwash.core.findings import Finding
from tabwash.core.marks import Marks
from tabwash.core.messages import msg

# These causes leave the column's other values sound; the last concerns some series alone.
_ONLY_GAPS, _SOME_SERIES = "blank", "dead"
# One finding for a whole stretch floods no list, and the action should reach it.
_STRETCHES = ("batch", "stuck", "fault", "shift")


def broken_by(findings: Iterable[Finding]) -> dict[str, str]:
    """By column, the cause."""
    return {
        found.column: found.cause.key
        for found in findings
        if found.kind == "batch" and found.column and found.cause and found.level != "unusual"
        if found.verdict != "normal" and found.cause.key != _SOME_SERIES
    }


def unexplained(findings: list[Finding], broken: Mapping[str, str]) -> list[Finding]:
    if not broken:
        return findings
    return [found for found in findings if found.column not in broken or found.verdict or _is_of_many(found)]


def _is_of_many(found: Finding) -> bool:
    """Such as a frozen stretch, or the reader's word that the cells are in another unit."""
    return found.kind in _STRETCHES or (found.kind == "text" and len(found.rows) > 1)


def with_broken(marks: Marks, broken: Mapping[str, str], height: int) -> Marks:
    if not broken:
        return marks
    everywhere = np.arange(height)
    wrong = {name: everywhere for name, cause in broken.items() if cause != _ONLY_GAPS}
    why = msg("the column is broken in this file")
    return replace(
        marks, bad={**marks.bad, **wrong}, meaningful={why: dict.fromkeys(broken, everywhere), **marks.meaningful}
    )
