"""Blanks that say something, which no back-test can see: "does not apply", and "none" or "not detected"."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import bdtrc

from tabwash.core import text
from tabwash.core.records import Record
from tabwash.impute.auto.compositional import FEWEST_ROWS, blank_parts
from tabwash.impute.codings import LabelCoding
from tabwash.impute.encoded_table import EncodedTable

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


class BlankCondition(Record):
    """The rows where another column lies between two values."""

    column: str
    low: float
    high: float
    wording: str

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)


def explain_blanks(sheet: EncodedTable, gappy: Sequence[str], sample: np.ndarray) -> dict[str, list[BlankCondition]]:
    """For each column, the conditions under which it is blank: no garage, so no garage year.

    `sample` is rows in random order, among them enough of each column's gaps.
    """
    leads = [lead for name in sheet.names for lead in _leads(sheet, name, sample)] if gappy else []
    firsts = np.full((len(leads), FIRST_ROWS), -1)
    for first, (_, _, rows) in zip(firsts, leads, strict=True):
        first[: len(rows)] = rows[:FIRST_ROWS]
    explained = {}
    for name in gappy if leads else ():
        blank = np.isnan(sheet.values[name])
        depth = int(np.clip(np.ceil(np.log(CHANCE / len(leads)) / np.log(blank.mean())), FEWEST_ROWS, FIRST_ROWS))
        hits = (blank[firsts[:, :depth]] & (firsts[:, :depth] >= 0)).sum(axis=1)
        promising = [place for place in np.argsort(-hits)[:CLOSE_LOOKS] if hits[place] >= 0.8 * depth]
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
    values, coding = sheet.values[name][rows], sheet.codings[name]
    ends = np.flatnonzero(np.append(np.diff(values) != 0, True))
    merits = np.cumsum(blank[rows] - BLANK_SHARE)[ends]
    if merits.max() < 0:
        return None
    value = float(values[ends[merits.argmax()]])
    shown = coding.levels[int(value)] if isinstance(coding, LabelCoding) else text.number(value)
    if value == values[0]:
        return BlankCondition(name, value, value, f"{name} is {shown}")
    low, high = (-np.inf, value) if side < 0 else (value, np.inf)
    return BlankCondition(name, low, high, f"{name} is {shown} or {'less' if side < 0 else 'more'}")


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
        if share >= BLANK_SHARE and bdtrc(evidence - 1, round(evidence / share), blank.mean()) * tried < CHANCE:
            proven.append(condition)
            uncovered &= ~covered
    # Where the column is mostly blank in the other rows too, nothing has been explained.
    return proven if uncovered.sum() < len(blank) - len(gaps) else []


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
