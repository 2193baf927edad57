"""Blanks that say something, which no back-test can see: "does not apply", "stated once", "out of range", "none"."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.records import Record
from tabwash.impute.auto.compositional import FEWEST_ROWS, blank_parts
from tabwash.impute.codings import Coding, LabelCoding, NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.binomial import excess_chance

# A condition explains blanks if at least this share of its rows are blank, and chance would hardly do that.
BLANK_SHARE, CHANCE = 0.9, 0.001
# The first rows of each condition are a cheap look at it; so many conditions per column get a full one.
FIRST_ROWS, CLOSE_LOOKS = 32, 40
# A category's commonest labels, each of which is tried as a condition.
MOST_LABELS = 200
# What parts are known to add up to, besides a column of totals: a share, per cent, per mille, ppm.
WHOLES = (1.0, 100.0, 1e3, 1e6)
# The columns of largest values that are tried as totals, and the rows on which they are.
MOST_TOTALS, PART_ROWS = 40, 300
# The first rows, in which values that are stated once for each key are sought.
ONCE_ROWS = 20_000
# A series is censored if this share of its gaps, in so many first rows, lie beside this share of its readings.
CENSORED_SHARE, CENSOR_ROWS, EXTREME = 0.7, 100_000, 0.1


class BlankCondition(Record):
    """The rows where another column lies between two values."""

    column: str
    low: float
    high: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)

    def wording(self, coding: Coding) -> str:
        if self.low < self.high:
            if self.low == -np.inf:
                return msg("{column} is {value} or less", column=self.column, value=text.number(self.high))
            return msg("{column} is {value} or more", column=self.column, value=text.number(self.low))
        value = coding.levels[int(self.low)] if isinstance(coding, LabelCoding) else text.number(self.low)
        return msg("{column} is {value}", column=self.column, value=value)


class Blanks(Record):
    """What the fitted table showed of a column's blanks."""

    share: float
    conditions: list[BlankCondition]
    # If a blank means none: the whole that the row's parts add up to.
    whole: str | None
    # The key, such as an order's number, of whose rows only one states the value.
    once_per: str | None = None
    # 1 if the gaps of a series lie among its highest readings, -1 if among its lowest.
    censored: int = 0


def explain_blanks(sheet: EncodedTable, gappy: Sequence[str], sample: np.ndarray) -> dict[str, list[BlankCondition]]:
    """For each column, the conditions under which it is blank: no garage, so no garage year.

    `sample` is rows in random order, among them enough of each column's gaps.
    """
    leads = [lead for name in sheet.names for lead in _leads(sheet, name, sample)] if gappy else []
    firsts = np.full((FIRST_ROWS, len(leads)), -1)
    for first, (_, _, rows) in zip(firsts.T, leads, strict=True):
        first[: len(rows)] = rows[:FIRST_ROWS]
    explained = {}
    for name in gappy if leads else ():
        blank = np.isnan(sheet.values[name])
        depth = int(np.clip(np.ceil(np.log(CHANCE / len(leads)) / np.log(blank.mean())), FEWEST_ROWS, FIRST_ROWS))
        hits = np.append(blank, False)[firsts[:depth]].sum(axis=0, dtype=np.int8)
        promising = np.flatnonzero(hits >= 0.8 * depth)
        promising = promising[np.argsort(-hits[promising], kind="stable")[:CLOSE_LOOKS]]
        conditions = [_condition(sheet, blank, *leads[place]) for place in promising]
        explained[name] = _proven(sheet, [found for found in conditions if found], blank, len(leads))
    return explained


def _leads(sheet: EncodedTable, name: str, sample: np.ndarray) -> Iterator[tuple[str, int, np.ndarray]]:
    """Where a condition might lie: a column, a side (-1 lowest, 1 highest, 0 one value), and its rows from there."""
    values = sheet.values[name][sample]
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    coding = sheet.codings[name]
    if isinstance(coding, LabelCoding):
        singles: Sequence[float] = range(min(len(coding.levels), MOST_LABELS))
    else:
        singles = getattr(coding, "few", [])[1:-1] or [0]
        yield name, -1, sample[order]
        yield name, 1, sample[order[::-1]]
    ranked = values[order]
    for start, stop in zip(*(np.searchsorted(ranked, singles, side) for side in ("left", "right")), strict=True):
        if stop - start >= FEWEST_ROWS:
            yield name, 0, sample[order[start:stop]]


def _condition(sheet: EncodedTable, blank: np.ndarray, name: str, side: int, rows: np.ndarray) -> BlankCondition | None:
    """The widest condition along a lead whose rows are nearly all blank."""
    values = sheet.values[name][rows]
    ends = np.flatnonzero(np.append(np.diff(values) != 0, True))
    merits = np.cumsum(blank[rows] - BLANK_SHARE)[ends]
    if merits.max() < 0:
        return None
    value = float(values[ends[merits.argmax()]])
    low, high = (value, value) if value == values[0] else (-np.inf, value) if side < 0 else (value, np.inf)
    return BlankCondition(name, low, high)


def _proven(
    sheet: EncodedTable, conditions: list[BlankCondition], blank: np.ndarray, tried: int
) -> list[BlankCondition]:
    """The fewest conditions that hold in the whole table and cover what they can of the blanks."""
    gaps = np.flatnonzero(blank)
    # In a series, one outage is one piece of evidence however long it lasts.
    outage = np.cumsum(np.diff(gaps, prepend=-2) > 1) if sheet.timeline else gaps
    proven, uncovered = [], np.ones(len(gaps), dtype=bool)
    for condition in sorted(conditions, key=lambda found: -found.holds(sheet.values[found.column][gaps]).sum()):
        values = sheet.values[condition.column]
        covered = condition.holds(values[gaps])
        if (evidence := len(np.unique(outage[covered & uncovered]))) < FEWEST_ROWS:
            continue
        share = covered.sum() / condition.holds(values).sum()
        if share >= BLANK_SHARE and _beyond_chance(evidence, round(evidence / share), blank.mean(), tried):
            proven.append(condition)
            uncovered &= ~covered
    # Where the column is mostly blank in the other rows too, nothing has been explained.
    return proven if uncovered.sum() < len(blank) - len(gaps) else []


def _beyond_chance(hits: int, tries: int, chance: float, tests: int) -> bool:
    """A one-sided binomial test with Bonferroni's correction."""
    return bool(excess_chance(hits, tries, chance) * tests < CHANCE)


def stated_once(frame: pl.DataFrame, gappy: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
    """The columns that have a value on just one of each key's rows, as a total has on an order's first line."""
    frame, found = frame.head(ONCE_ROWS), dict[str, str]()
    for key in keys if gappy else ():
        most = 2 * frame[key].n_unique()
        if not (names := [name for name in gappy if name != key and frame[name].count() <= most]):
            continue
        counts = [pl.col(name).count().alias(str(place)) for place, name in enumerate(names)]
        groups = (
            frame.drop_nulls(key).group_by(pl.col(key).alias("key")).agg(pl.len(), *counts).filter(pl.col("len") > 1)
        )
        sizes = groups["len"].to_numpy().astype(float)
        for place, name in enumerate(names):
            once, blank = int((groups[str(place)] == 1).sum()), frame[name].null_count() / frame.height
            if once >= max(BLANK_SHARE * len(sizes), FEWEST_ROWS):
                chance = float(np.mean(sizes * (1 - blank) * blank ** (sizes - 1)))
                if _beyond_chance(once, len(sizes), chance, len(keys)):
                    found.setdefault(name, key)
    return found


def censored_side(sheet: EncodedTable, name: str) -> int:
    """Censoring: the end of a sensor's range beside which its gaps gather, as a logger writes a code beyond it."""
    values = sheet.values[name][:CENSOR_ROWS]
    if sheet.timeline is None or not isinstance(sheet.codings[name], NumberCoding):
        return 0
    known = np.flatnonzero(~np.isnan(values))
    series = sheet.timeline.series_of(known)
    same = series[1:] == series[:-1]
    before, after, is_gap = values[known[:-1][same]], values[known[1:][same]], np.diff(known)[same] > 1
    for side in (1, -1) if is_gap.sum() >= FEWEST_ROWS else ():
        beside = np.maximum(side * before, side * after) > np.quantile(side * values[known], 1 - EXTREME)
        hits, gaps = int(beside[is_gap].sum()), int(is_gap.sum())
        if hits >= CENSORED_SHARE * gaps and _beyond_chance(hits, gaps, float(beside.mean()), 2):
            return side
    return 0


def blanks_meaning_none(sheet: EncodedTable, sample: np.ndarray) -> dict[str, str]:
    """The columns that are parts of a whole which their rows reach without them, each with that whole in words."""
    amounts = [name for name in sheet.sensors if sheet.codings[name].low >= 0]  # type: ignore[union-attr]
    rows = sheet.select(amounts).rows(sample[:PART_ROWS])
    if not np.isnan(rows).any() or len(rows) < FEWEST_ROWS:
        return {}
    typical = np.array([sheet.codings[name].median for name in amounts])
    wholes = [(text.number(whole), np.full(len(rows), whole), -1) for whole in WHOLES]
    wholes += [(amounts[place], rows[:, place], place) for place in np.argsort(-typical)[:MOST_TOTALS]]
    found: dict[str, str] = {}
    for wording, whole, place in wholes:
        for member in blank_parts(rows, whole, place, typical):
            found.setdefault(amounts[member], wording)
    return found
