"""Which gaps the default imputer fills, with what, and the reason for each that it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tabwash.core import text
from tabwash.core.effect import GapsLeft
from tabwash.core.records import Record
from tabwash.impute.along import NO_READING, ONE_SIDED
from tabwash.impute.auto.column_blocks import ColumnBlock, ColumnModel
from tabwash.impute.auto.exact import exact_values
from tabwash.impute.auto.holdout import FEWEST_TRIALS, Cases, real_cases
from tabwash.impute.auto.structural_missing import BlankCondition
from tabwash.impute.auto.validation import LEAST_GAIN, MOST_WRONG, HoldoutScore, helped
from tabwash.impute.codings import NumberCoding
from tabwash.impute.encoded_table import EncodedTable

# A column that lacks more would be more invention than measurement.
MOST_MISSING = 0.3
# Gaps estimated at once, which bounds the memory.
BATCH = 25_000


class Blanks(Record):
    """What the fitted table showed of a column's blanks."""

    share: float
    conditions: list[BlankCondition]
    # If a blank means none: the whole that the row's parts add up to.
    whole: str | None


@dataclass(frozen=True, eq=False)
class FillResult:
    cells: np.ndarray
    # NaN for a gap that is left.
    values: np.ndarray
    exact: np.ndarray
    left: list[GapsLeft]


def fill_column(
    whole: EncodedTable, sheet: EncodedTable, team: ColumnBlock, all_blanks: Mapping[str, Blanks], safe: bool, name: str
) -> FillResult:
    """The fills for a column's gaps. `sheet` holds its team, and `whole` every column."""
    model, blanks, missing = team.models[name], all_blanks[name], np.isnan(sheet.values[name])
    known, gaps = np.flatnonzero(~missing), np.flatnonzero(missing)
    fills, exact, left = np.full(len(gaps), np.nan), np.zeros(len(gaps), dtype=bool), dict[str, int]()
    for start in range(0, len(gaps), BATCH):
        part = slice(start, start + BATCH)
        cases = real_cases(sheet, known, gaps[part])
        values = exact_values(sheet, name, model.exact, cases)
        if blanks.whole:
            values = np.where(values > getattr(sheet.codings[name], "low", 0) / 2, values, 0.0)
        wanted = np.ones(len(values), dtype=bool)
        for rows, reason in _objections(whole, sheet, name, blanks, model, cases, values) if safe else ():
            if cells := int((wanted & rows).sum()):
                left[reason] = left.get(reason, 0) + cells
                wanted &= ~np.asarray(rows)
        exact[part] = wanted & ~np.isnan(values)
        if (guessed := wanted & np.isnan(values)).any():
            rest = cases.take(guessed)
            values[guessed] = rest.decode(sheet, name, model.filler.predict(sheet, name, team.gaussian, rest))
        fills[part] = np.where(wanted, values, np.nan)
    return FillResult(gaps, fills, exact, [GapsLeft(name, cells, reason) for reason, cells in left.items()])


def _objections(
    whole: EncodedTable,
    sheet: EncodedTable,
    name: str,
    blanks: Blanks,
    model: ColumnModel,
    cases: Cases,
    exact: np.ndarray,
) -> list[tuple[np.ndarray | bool, str]]:
    """Reasons not to fill, each with the cases that it applies to. The first that applies is given."""
    coding, verdict, spans, guessed = sheet.codings[name], model.verdict, cases.spans, np.isnan(exact)
    none = "a blank means none or not detected: the row's parts already add up"
    objections: list[tuple[np.ndarray | bool, str]] = [
        (blanks.whole is not None, f"{none} to {blanks.whole}"),
        *(
            (
                found.holds(whole.values[found.column][cases.cells]),
                f"it does not apply: it is blank where {found.wording}",
            )
            for found in blanks.conditions
        ),
        (
            blanks.share > MOST_MISSING,
            f"{min(blanks.share, 0.999):.1%} of the column is missing, more than {MOST_MISSING:.0%}",
        ),
        (isinstance(coding, NumberCoding) and coding.low > 0 and exact == 0, none),
    ]
    if spans:
        objections += [
            (guessed & ~spans.anchored, NO_READING),
            (guessed & ~spans.closed, ONE_SIDED),
        ]
    if model.exact and not verdict.longest_helped:
        return [*objections, (guessed, f"the row lacks what would give it exactly ({model.exact})")]
    if not verdict.longest_helped:
        return [*objections, (guessed, failure(verdict, coding.typical_name))]
    unvouched, aided = guessed & ~verdict.vouches(sheet, cases), helped(sheet, cases, verdict.relatives)
    blind = f"the row has no usable {text.listing(verdict.relatives, 3)}, which the fill needs"
    if not spans:
        return [*objections, (unvouched, blind)]
    too_long = "longer than the {} that the test vouches for".format
    if verdict.longest_alone and verdict.relatives and verdict.longest_alone < verdict.longest_helped:
        blind = too_long(text.count(verdict.longest_alone, "step")) + " when the related columns are missing too"
    elif verdict.longest_alone:
        aided[:] = True
    return [*objections, (unvouched & aided, too_long(text.count(verdict.longest_helped, "step"))), (unvouched, blind)]


def failure(verdict: HoldoutScore, typical: str) -> str:
    if verdict.error is None or verdict.baseline is None or verdict.tested < FEWEST_TRIALS:
        return "too few values are known to test a fill"
    if not verdict.baseline:
        return "the known values are all alike, so a blank may mean something else"
    if typical == "mode" and MOST_WRONG < verdict.error < (1 - LEAST_GAIN) * verdict.baseline:
        return f"a guess would too often be wrong (on hidden cells, {figures(verdict, typical)})"
    return f"no fill clearly beat the {typical} on hidden cells ({figures(verdict, typical)})"


def figures(verdict: HoldoutScore, typical: str) -> str:
    """The test's result in words."""
    if verdict.error is None or verdict.baseline is None:
        return "untested, as too few values are known"
    if typical == "mode":
        return f"wrong in {verdict.error:.0%} of them, the mode in {verdict.baseline:.0%}"
    return f"off by {text.about(verdict.error)} on average, the {typical} by {text.about(verdict.baseline)}"
