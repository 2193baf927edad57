"""Known cells to practise on, hidden in the shape of the real gaps."""

from dataclasses import dataclass

import numpy as np

from tabwash.core.timeline import Spans
from tabwash.impute.codings import NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.binomial import excess_chance

# With fewer trials nothing is learned or concluded from them.
FEWEST_TRIALS = 24
# The share of the trials that have other shapes than the real gaps, to prepare for tomorrow's.
OTHER_SHAPES = 0.3
# Another column goes missing together with this one if chance would rarely make it seem so.
CHANCE = 0.001
# The reverse needs less proof, since it only sets trials aside and hides nothing.
CHANCE_APART = 0.1
# Other shapes reach this length in rows, or that of the real gaps, within a share of the series.
LONGEST_OTHER, LONGEST_SHARE = 64, 1 / 8
# A series' cells are tried so many times each, with different gaps around them.
REPEATS = 2


@dataclass(frozen=True, eq=False)
class Cases:
    """Cells of one column to estimate, and what may be seen of their surroundings."""

    cells: np.ndarray
    # (cells, columns): the sheet's values in those rows, NaN for what is missing or hidden.
    rows: np.ndarray
    spans: Spans | None

    def decode(self, sheet: EncodedTable, name: str, estimates: np.ndarray) -> np.ndarray:
        """The estimates for these cells as values that the column could hold."""
        coding, values, spans = sheet.codings[name], sheet.values[name], self.spans
        if spans is None or not isinstance(coding, NumberCoding):
            return coding.decode(estimates)
        left, right = (np.where(spans.anchored, values[side], np.nan) for side in (spans.left, spans.right))
        return coding.decode_between(estimates, left, right, spans.between(left, right))


@dataclass(frozen=True, eq=False)
class Trials(Cases):
    # Whether each has the shape of a real gap.
    real: np.ndarray
    # Trials that share a unit overlap, so that one is no test of what was learned from another.
    units: np.ndarray


def spans_of(sheet: EncodedTable, name: str, cells: np.ndarray) -> Spans | None:
    """The readings on either side of these gaps, if the rows are series."""
    return sheet.timeline.spans(np.flatnonzero(~np.isnan(sheet.values[name])), cells) if sheet.timeline else None


def lengths(sheet: EncodedTable, cases: Cases) -> np.ndarray:
    """The length of each case's gap in steps, absent rows included; infinite at the end of a series."""
    if cases.spans is None:
        return np.ones(len(cases.cells))
    return np.maximum(np.round((cases.spans.since + cases.spans.until) / sheet.step) - 1, 1)


def straight_line(sheet: EncodedTable, name: str, cases: Cases) -> np.ndarray:
    """The values on the line between the readings on either side; for a direction, on the chord."""
    coding, values, spans = sheet.codings[name], sheet.values[name], cases.spans
    assert spans is not None
    return cases.decode(
        sheet, name, spans.between(*(coding.target(values[side]) for side in (spans.left, spans.right)))
    )


def draw_trials(
    sheet: EncodedTable,
    name: str,
    gaps: np.ndarray,
    pool: np.ndarray,
    most: int,
    rng: np.random.Generator,
    longest: float = LONGEST_OTHER,
) -> Trials:
    """Trials in the shape of these `gaps`: in a table from the `pool` of rows, in series from anywhere."""
    missing = np.isnan(sheet.values[name])
    known = np.flatnonzero(~missing)
    eligible = np.repeat(known, REPEATS) if sheet.timeline and len(known) < most else known
    eligible = eligible if sheet.timeline else pool[~missing[pool]]
    cells = np.sort(rng.choice(eligible, most, replace=False)) if len(eligible) > most else eligible
    rows = sheet.rows(cells)
    sound = ~np.isnan(sheet.without_gross(rows)[:, sheet.place[name]])
    cells, rows, real = cells[sound], rows[sound], np.ones(sound.sum(), dtype=bool)
    models = None
    if len(gaps) and len(cells):
        # Each trial takes a real gap for its model.
        models = rng.choice(gaps, len(cells))
        together, unlike = _compare_gaps(sheet.rows(models), rows, len(np.unique(models)), rng)
        together[:, sheet.place[name]] = False
        if together.any() or sheet.timeline:
            real = rng.random(len(cells)) >= OTHER_SHAPES
        real &= ~unlike
        rows[together & real[:, None]] = np.nan
    if not sheet.timeline:
        return Trials(cells, rows, None, real, cells)
    return _in_series(sheet, name, known, Trials(cells, rows, None, real, cells), models, longest, rng)


def _compare_gaps(
    models: np.ndarray, rows: np.ndarray, distinct: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The model rows' gaps in columns that lack more there than elsewhere; and the rows that lack what they do not."""
    blank, lacking = np.isnan(models), np.isnan(rows)
    there, elsewhere = blank.mean(axis=0), lacking.mean(axis=0)
    seen = np.round(there * distinct)
    together = (excess_chance(seen, distinct, elsewhere) < CHANCE) | (there - elsewhere > 0.5)
    apart = np.flatnonzero(excess_chance(distinct - seen, distinct, 1 - elsewhere) < CHANCE_APART)
    surplus = rng.random((len(rows), len(apart))) * elsewhere[apart] >= there[apart]
    return blank & together, (lacking[:, apart] & surplus).any(axis=1)


def _in_series(
    sheet: EncodedTable,
    name: str,
    known: np.ndarray,
    trials: Trials,
    models: np.ndarray | None,
    longest: float,
    rng: np.random.Generator,
) -> Trials:
    """The trials with a stretch of the column hidden around each."""
    timeline, cells, count = sheet.timeline, trials.cells, len(trials.cells)
    assert timeline is not None
    real = trials.real
    if models is None:
        # With no gaps to imitate, single readings go missing.
        real, open_ended = rng.random(count) >= OTHER_SHAPES, np.zeros(count, dtype=bool)
        real_before = real_after = np.ones(count, dtype=np.intp)
    else:
        model = timeline.spans(known, models)
        real_before = np.where(np.isinf(model.since), sheet.height, models - model.left)
        real_after = np.where(np.isinf(model.until), sheet.height, model.right - models)
        longest = max(longest, int((model.right - model.left).max()))
        open_ended = real & ~model.closed
    room = np.diff(timeline.bounds)[timeline.series_of(cells)] * LONGEST_SHARE
    length = np.exp(rng.random(count) * np.log(np.clip(room, 1, longest) + 1)).astype(np.intp)
    before = rng.integers(1, length + 1)
    spans = timeline.spans(
        known, cells, np.where(real, real_before, before), np.where(real, real_after, length + 1 - before)
    )
    # In half of the other shapes, all sensors fail at once.
    outage = ~real & (rng.random(count) < 0.5)
    others = [other != name and other in sheet.sensors for other in sheet.names]
    rows = np.where(outage[:, None] & others, np.nan, trials.rows)
    kept = spans.closed | (open_ended & spans.anchored)
    # Where the series are too short to have an inside, their ends must do.
    kept |= kept.sum() < FEWEST_TRIALS
    size = int(np.clip(2 * np.median((spans.right - spans.left)[kept]) if kept.any() else 1, 16, 256))
    size = max(1, min(size, len(known) // 25))
    return Trials(cells[kept], rows[kept], spans.take(kept), real[kept], cells[kept] // size)
