"""Deal the rows into batches that each hold what every step must see at once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from tabwash.base import Step, WholeTableFinder
from tabwash.core import clock
from tabwash.core.errors import InputError
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.workers import Workers
from tabwash.recipe.outcome import Fitted

# A worker needs about 0.6 GB for a batch of this size, and 1.2 GB for the longest whole series.
BATCH_CELLS = 3_000_000
WHOLE_SERIES_CELLS = 12_000_000
# A longer series is cut, and each piece also sees this share of a batch before and after it.
OVERLAP = 0.1
# Every so many time stamps are enough to place the cuts.
STAMP_STRIDE = 64


@dataclass(frozen=True)
class Piece:
    """The times of a series that a batch answers for, and the wider span that it sees."""

    batch: int
    own: tuple[float, float] = (-np.inf, np.inf)
    seen: tuple[float, float] = (-np.inf, np.inf)


@dataclass(frozen=True)
class Batches:
    count: int
    time: list[str]
    by: list[str]
    # By series. Rows that are in none count as one, by their numbers.
    pieces: dict[str, list[Piece]]

    @property
    def cut(self) -> bool:
        return any(piece.own != piece.seen for pieces in self.pieces.values() for piece in pieces)

    def deal(self, frame: pl.DataFrame, first_row: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each batch: the part's rows that it sees, and whether it answers for each."""
        ticks, dealt = _ticks(frame, self.time, first_row), defaultdict(list)
        for key, rows in clock.groups(frame, self.by).items() if frame.height else ():
            first, last = ticks[rows].min(), ticks[rows].max()
            for piece in (one for one in self.pieces[key] if first < one.seen[1] and last >= one.seen[0]):
                seen = rows[_within(ticks[rows], piece.seen)]
                dealt[piece.batch].append((seen, _within(ticks[seen], piece.own)))
        for batch, shares in dealt.items():
            seen, own = (np.concatenate(arrays) for arrays in zip(*shares, strict=True))
            if len(seen):
                yield batch, seen, own


def check_splittable(steps: dict[str, Step]) -> None:
    for label, step in steps.items():
        if step.scope == "table" and not isinstance(step, WholeTableFinder):
            raise InputError(
                f"{label} must see the whole table at once, so it cannot run on parts. "
                "Take it out of the recipe, or run it on a single file."
            )


def plan_batches(stored: Stored, fitted: Fitted, workers: Workers) -> Batches:
    check_splittable(fitted.steps)
    in_series = {label: step for label, step in fitted.steps.items() if step.scope == "group"}
    # With a time, even steps of row scope join neighbouring findings.
    deciding = list(in_series.values()) or [step for step in fitted.steps.values() if step.time_]
    if not deciding:
        count = min(stored.height, -(-stored.height * len(stored.schema) // BATCH_CELLS))
        spans = pairwise(np.linspace(0, stored.height, count + 1).round().tolist())
        return Batches(count, [], [], {"": [Piece(batch, span, span) for batch, span in enumerate(spans)]})
    time = [name for name in deciding[0].time_ if name in stored.schema]
    by = [name for name in stored.schema if all(name in step.by_ for step in deciding)]
    sizes: Counter[str] = Counter()
    stamps = defaultdict(list)
    for survey in workers.map(_survey, [(number, stored, time, by) for number in stored.numbers], "Finding series"):
        for key, (size, ticks) in survey.items():
            sizes[key] += size
            stamps[key].append(ticks)
    batch_rows = max(10 * STAMP_STRIDE, BATCH_CELLS // len(stored.schema))
    pieces, batch, room = {}, -1, 0
    for key, size in sizes.items():
        if size * len(stored.schema) > WHOLE_SERIES_CELLS:
            _check_local(in_series, key, size)
            pieces[key] = _cut(np.sort(np.concatenate(stamps[key])), -(-size // batch_rows), batch + 1)
            batch, room = pieces[key][-1].batch, 0
            continue
        if size > room:
            batch, room = batch + 1, batch_rows
        pieces[key], room = [Piece(batch)], room - size
    return Batches(batch + 1, time, by, pieces)


def _ticks(frame: pl.DataFrame, time: list[str], first_row: int) -> np.ndarray:
    """Each row's place in time, or in the table where there is no time. Rows without a stamp come first."""
    if not time:
        return first_row + np.arange(float(frame.height))
    return clock.stamps(frame, time).to_physical().cast(pl.Float64).fill_null(-np.inf).to_numpy()


def _within(ticks: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    return (ticks >= span[0]) & (ticks < span[1])


def _survey(number: int, stored: Stored, time: list[str], by: list[str]) -> dict[str, tuple[int, np.ndarray]]:
    frame = stored.part(number, list(dict.fromkeys([*time, *by])))
    ticks = _ticks(frame, time, stored.starts[number])
    return {key: (len(rows), ticks[rows[::STAMP_STRIDE]]) for key, rows in clock.groups(frame, by).items() if len(rows)}


def _cut(ticks: np.ndarray, count: int, first_batch: int) -> list[Piece]:
    def at(share: float) -> float:
        return -np.inf if share <= 0 else np.inf if share >= count else float(ticks[int(share / count * len(ticks))])

    return [Piece(first_batch + n, (at(n), at(n + 1)), (at(n - OVERLAP), at(n + 1 + OVERLAP))) for n in range(count)]


def _check_local(steps: dict[str, Step], key: str, size: int) -> None:
    for label, step in steps.items():
        if not step.local:
            raise InputError(
                f"{label} must see a whole series at once, and {f'the series {key}' if key else 'this one'} has "
                f"{size:,} rows, past the limit of {WHOLE_SERIES_CELLS:,} cells. Take the step out of the recipe, "
                "or run it on a shorter period."
            )
