"""A bounded, seeded sample from all parts, to fit on and to draw."""

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.core.messages import msg
from tabwash.io import ReadOptions
from tabwash.partitioned.loading import Stored
from tabwash.partitioned.scratch import LINE, ROW
from tabwash.partitioned.stacking import Stack
from tabwash.partitioned.workers import Workers

# Several times what any default step learns from.
MOST_ROWS = 200_000
MOST_CELLS = 4_000_000
# A shorter stretch shows too little of a series' rhythm, so with many series only some are drawn.
LEAST_STRETCH = 500


def sample(
    stored: Stored, bare: Stack, asked: ReadOptions, workers: Workers, seed: int
) -> tuple[Stack, np.ndarray, str]:
    """The sample as a reading, the number of each of its rows, and a phrase that describes it."""
    share = min(MOST_ROWS, max(2_000, MOST_CELLS // len(stored.schema))) / max(1, stored.height)
    jobs = [(number, stored, share, stored.series_by, seed) for number in stored.numbers]
    frame, emptied = map(pl.concat, zip(*workers.map(_draw, jobs, "Sampling"), strict=True))
    rows = frame[ROW].to_numpy()
    reading = bare.at(rows, frame.drop(ROW, LINE), frame[LINE].to_numpy(), emptied).profiled(asked)
    how = msg("rows at random") if stored.series_by is None else msg("stretches of neighbouring rows")
    drawn = msg(
        "a sample of {rows} ({how} from every part, seed {seed})", rows=text.count(len(rows), "row"), how=how, seed=seed
    )
    return reading, rows, drawn if share < 1 else msg("all rows")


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
