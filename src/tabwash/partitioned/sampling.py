"""A bounded, seeded sample from all parts, to fit on and to draw."""

from dataclasses import replace

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.io import Reading, ReadOptions, read
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import LINE, ROW
from tabwash.partitioned.workers import Workers

# Several times what any default step learns from.
MOST_ROWS = 200_000
MOST_CELLS = 4_000_000
# A shorter stretch shows too little of a series' rhythm, so with many series only some are drawn.
LEAST_STRETCH = 500


def sample(
    stored: Stored, bare: Reading, asked: ReadOptions, workers: Workers, seed: int
) -> tuple[Reading, np.ndarray, str]:
    """The sample as a reading, the number of each of its rows, and a sentence that describes it."""
    settled = bare.settled
    share = min(MOST_ROWS, max(2_000, MOST_CELLS // len(stored.schema))) / max(1, stored.height)
    by = list(settled.by or []) if settled.time else None
    pieces = workers.map(_draw, [(number, stored, share, by, seed) for number in stored.numbers], "Sampling")
    frame = pl.concat([piece for piece, _ in pieces])
    rows = frame[ROW].to_numpy()
    emptied = pl.concat([cells for _, cells in pieces])
    # Whether a column tells series apart shows only across parts, if each holds one station.
    (reading,) = read(frame.drop(ROW, LINE), replace(settled, time=asked.time, by=asked.by))
    reading = replace(
        bare,
        table=reading.table,
        profile=reading.profile,
        lines=frame[LINE].to_numpy(),
        emptied=emptied.with_columns(row=pl.Series(np.searchsorted(rows, emptied["row"].to_numpy()))),
        settled=replace(settled, time=reading.settled.time, by=reading.settled.by),
        assumptions=[*reading.assumptions, *_of_first_part(bare, reading)],
    )
    how = "stretches of neighbouring rows" if settled.time else "rows at random"
    drawn = f"a sample of {text.count(len(rows), 'row')} ({how} from every part, seed {seed})"
    return reading, rows, drawn if share < 1 else "all rows"


def _of_first_part(bare: Reading, sampled: Reading) -> list[str]:
    return [f"First part: {sentence}" for sentence in bare.assumptions if sentence not in sampled.assumptions]


def _draw(
    number: int, stored: Stored, share: float, by: list[str] | None, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    frame, rng = stored.part(number), np.random.default_rng([seed, number])
    if share < 1 and frame.height:
        wanted = int(np.ceil(frame.height * share))
        rows = rng.choice(frame.height, wanted, replace=False) if by is None else _stretches(frame, by, wanted, rng)
        frame = frame[np.sort(rows)]
    return frame, stored.emptied(number).filter(pl.col("row").is_in(frame[ROW].implode()))


def _stretches(frame: pl.DataFrame, by: list[str], wanted: int, rng: np.random.Generator) -> np.ndarray:
    series, chosen, room = list(clock.groups(frame, by).values()), [], wanted
    for at in rng.permutation(len(series)):
        rows = series[at]
        size = min(len(rows), room, max(LEAST_STRETCH, -(-len(rows) * wanted // frame.height)))
        start = rng.integers(len(rows) - size + 1)
        chosen.append(rows[start : start + size])
        if not (room := room - size):
            break
    return np.concatenate(chosen)
