"""The map of gaps: what each column lacked, what was filled and how, and what the clean table still lacks."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwash.core import clock
from tabwash.core.messages import msg
from tabwash.recipe.outcome import RunResult
from tabwash.report.changes import as_messages
from tabwash.report.column_story import ColumnStory
from tabwash.report.figures import clipped
from tabwash.report.svg import Canvas

MOST_COLUMNS = 80
WIDTH, HEIGHT = 200, 14


@dataclass
class GapLine:
    name: str
    strip: Canvas | None
    # None for a column that the input, or the clean table, does not have.
    missing: int | None
    blanked: int
    filled: int
    left: int | None
    how_filled: list[str]
    why_left: list[str]


def gap_lines(outcome: RunResult, stories: list[ColumnStory]) -> tuple[list[GapLine], int]:
    """A line for each of the columns with most gaps, and the number of columns left out."""
    by_name = {story.name: story for story in stories}
    missing = {story.name: story.values.null_count() for story in stories}
    left = {column.name: column.null_count() for column in outcome.table}
    cells = outcome.changes.filter(pl.col("action").is_in(["filled", "blanked"]), pl.col("row").is_not_null())
    ways = cells.group_by("action", "column", "reason").len().sort("len", "reason", descending=[True, False])
    done: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for (action, name, _, amount), reason in zip(ways.rows(), as_messages(ways["reason"], outcome), strict=True):
        done[action, name].append((amount, reason))
    sizes = {
        name: max(missing.get(name, 0), left.get(name, 0), len(done["filled", name]), len(done["blanked", name]))
        for name in missing | left
    }
    gappy = [name for name, size in sizes.items() if size]
    chosen = set(sorted(gappy, key=lambda name: -sizes[name])[:MOST_COLUMNS])
    reasons = defaultdict(list)
    for gaps in outcome.gaps_left:
        reasons[gaps.column].append((gaps.cells, gaps.reason))
    lines = []
    for name in (name for name in gappy if name in chosen):
        filled, blanked = (sum(amount for amount, _ in done[action, name]) for action in ("filled", "blanked"))
        how = _counted(done["filled", name], most=2) if filled else []
        why = _why_left(outcome, left[name], reasons[name], blanked) if left.get(name) else []
        strip = _strip(outcome, name, by_name.get(name))
        lines.append(GapLine(clipped(name, 40), strip, missing.get(name), blanked, filled, left.get(name), how, why))
    return lines, len(gappy) - len(chosen)


def _counted(parts: list[tuple[int, str]], most: int) -> list[str]:
    if len(parts) == 1:
        return [parts[0][1]]
    said: list[str] = [msg("{n:,}: {reason}", n=amount, reason=reason) for amount, reason in parts[:most]]
    rest = sum(amount for amount, _ in parts[most:])
    return [*said, msg("{n:,} more", n=rest)] if rest else said


def _why_left(outcome: RunResult, left: int, reasons: list[tuple[int, str]], blanked: int) -> list[str]:
    if outcome.origin is None:
        return [msg("periods without a reading")]
    explained = sum(cells for cells, _ in reasons)
    if explained > left:
        # A later step has dropped or filled some of them.
        return [reason for _, reason in reasons[:3]]
    if not reasons and blanked:
        reasons, explained = [(min(blanked, left), msg("these cells were blanked as outliers"))], min(blanked, left)
    rest = [(left - explained, msg("no step fills them"))] if left > explained else []
    return _counted([*reasons, *rest], most=5)


def _strip(outcome: RunResult, name: str, story: ColumnStory | None) -> Canvas | None:
    """The clean table's rows from first to last. A pixel's colour is deeper the more of its rows it stands for."""
    if not (height := outcome.table.height):
        return None
    filled = np.zeros(outcome.reading.table.height, dtype=bool)
    filled[story.filled if story else []] = True
    masks = {
        "fill": None if outcome.origin is None else filled[outcome.origin],
        "gap": outcome.table[name].is_null().to_numpy() if name in outcome.table else None,
    }
    slots = min(height, WIDTH)
    starts = np.arange(slots) * height // slots
    canvas = Canvas(WIDTH, HEIGHT, msg("Gaps in {column}", column=clipped(name, 40)))
    canvas.boxes(0, WIDTH, 0, HEIGHT, "track")
    for style, mask in masks.items():
        if mask is not None and mask.any():
            counts = np.bincount(np.searchsorted(starts, np.flatnonzero(mask), "right") - 1, minlength=slots)
            share = counts / np.diff(starts, append=height)
            for some, depth in (((share > 0) & (share < 0.5), "faint"), (share >= 0.5, "")):
                left, right = (edge * WIDTH / slots for edge in clock.stretches(some))
                canvas.boxes(left, right, 0, HEIGHT, f"{style} {depth}")
    return canvas
