"""Values that may stand for a gap, but may also be real: they are suggested, never assumed."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Level
from tabwash.core.frames import as_floats
from tabwash.core.messages import msg
from tabwash.core.sampling import stride
from tabwash.profile import names
from tabwash.profile.sentinels import CONVENTIONAL_CODES, Tally, far_codes

LEAST_REPEATS = 3  # fewer repeats of an ordinary far value are left to the outlier detectors
LEAST_DISTINCT = 10  # with fewer other values the column is a scale or a set of codes: only a survey's are "far"
ZERO_GAP_STEPS = 5  # zero looks impossible this many usual steps below the next value; less would doubt small counts
ZERO_GAP_SHARE = 0.01  # and by this share of the largest value; less would doubt a light sensor at night
MOST_ZEROS = 0.5  # above this share, zero is the column's normal state
_SURVEY_CODES = (-99, -98, -97, -9, -8, -7, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999)
_WITNESS_ROWS, _WITNESS_COLUMNS = 5_000, 100  # bounds on the search for a column that explains the zeros


@dataclass(frozen=True)
class Doubt:
    column: str
    value: float
    count: int
    first_row: int
    reason: str
    level: Level = "suspect"


def find_doubts(table: pl.DataFrame, tallies: dict[str, Tally], discrete: list[str]) -> list[Doubt]:
    """Repeated far values and impossible-looking zeros. The tallies are free of sentinels."""
    doubts, witnesses = [], _Witnesses(table, discrete)
    for name, tally in tallies.items():
        is_scale = len(tally.values) <= LEAST_DISTINCT
        found = _off_the_scale(tally) if is_scale else _doubted(table[name], tally, witnesses)
        for value, (count, others) in {one[0]: one[1:] for one in (*_far(tally), *found)}.items():
            shown = text.number(value)
            reason = msg(
                "{column} is {value} in {rows}, while its other values {others}. "
                "If {value} stands for a missing value, pass --missing {argument}.",
                column=msg("Column {name}", name=name) if name.isdigit() else name,
                value=shown,
                rows=text.count(count, "row"),
                others=others,
                argument=_quoted(f"{name}={shown}"),
            )
            first_row = int((table[name].cast(pl.Float64) == value).arg_true()[0])
            # A top rate or a cap repeats too. Codes are negative or have runs of one digit, but so has a price of 1999.
            has_run = re.search(r"^99\b|999|888|777", shown) and not names.says(names.MONEY, name)
            is_cap = value > 0 and not is_scale and value not in CONVENTIONAL_CODES and not has_run
            doubts.append(Doubt(name, value, count, first_row, reason, "unusual" if is_cap else "suspect"))
    # Where zero is a code in two columns, it is the file's. Elsewhere a zero that is not far off may just mean none.
    near = [doubt for doubt in doubts if not doubt.value and not _zero_is_far(table[doubt.column])]
    if sum(not doubt.value for doubt in doubts) - len(near) > 1:
        return doubts
    return [replace(doubt, level="unusual") if doubt in near else doubt for doubt in doubts]


def _zero_is_far(column: pl.Series) -> bool:
    """Whether it lies further below the other values than half their interquartile range."""
    values = as_floats(column)
    low, first, third = np.quantile(values[values > 0], [0, 0.25, 0.75]) if (values > 0).any() else (0, 0, 0)
    return bool(low >= (third - first) / 2)


def _quoted(argument: str) -> str:
    return shlex.quote(argument) if "'" in argument else f"'{argument}'"


def _far(tally: Tally) -> Iterator[tuple[float, int, str]]:
    """Conventional codes that could not be shown to be no real values."""
    if (codes := far_codes(tally)) and len(codes) < len(tally.values):
        for code in codes:
            yield code, int(tally.counts[tally.values == code][0]), _run_from(*tally.without(codes).span)


def _run_from(low: float, high: float) -> str:
    return msg("run from {low} to {high}", low=text.number(low), high=text.number(high))


def _doubted(column: pl.Series, tally: Tally, witnesses: "_Witnesses") -> Iterator[tuple[float, int, str]]:
    values, counts = tally.values.tolist(), tally.counts.tolist()
    starts = msg("start at {low}", low=text.number(values[1]))
    if values[0] == 0:
        if _zero_stands_apart(tally, column) and not witnesses.explain_zeros(column):
            yield 0.0, counts[0], starts
    elif _is_far_repeat(values[0], counts[0], values[1], values[-1]) or (
        values[0] < 0 <= values[1] and counts[0] >= LEAST_REPEATS and _is_lone_negative(tally)
    ):
        yield values[0], counts[0], starts
    if _is_far_repeat(values[-1], counts[-1], values[-2], values[0]):
        yield values[-1], counts[-1], msg("end at {high}", high=text.number(values[-2]))


def _off_the_scale(tally: Tally) -> Iterator[tuple[float, int, str]]:
    """A questionnaire's codes, such as 98 and 99 beside answers from 1 to 5."""
    is_code = np.isin(tally.values, _SURVEY_CODES)
    answers = tally.values[~is_code]
    if len(answers) < 2 or (answers[1:] != answers[:-1] + 1).any():
        return
    low, high = answers[[0, -1]]
    for value, count in zip(tally.values[is_code].tolist(), tally.counts[is_code].tolist(), strict=True):
        if count >= 2 and max(low - value, value - high) >= max(high - low, 2):
            yield value, count, _run_from(low, high)


def _is_far_repeat(value: float, count: int, nearest: float, furthest: float) -> bool:
    gap, span = abs(value - nearest), abs(nearest - furthest)
    if value in CONVENTIONAL_CODES or re.fullmatch(r"-?(99+|888+|777+)(\.9+)?", text.number(value)):
        return count >= 2 and gap >= span / 4
    return count >= LEAST_REPEATS and gap >= span


def _usual_step(tally: Tally) -> float:
    return float(np.median(np.diff(tally.values[1 : LEAST_DISTINCT + 1])))


def _is_lone_negative(tally: Tally) -> bool:
    """A whole negative number that does not continue the column's lower tail, as -1 degree after 0 would."""
    lowest, next_up = tally.values[:2]
    return lowest.is_integer() and (next_up - lowest > 2 * _usual_step(tally) or tally.counts[0] > 3 * tally.counts[1])


def _zero_stands_apart(tally: Tally, column: pl.Series) -> bool:
    is_minority = LEAST_REPEATS <= tally.counts[0] <= MOST_ZEROS * column.count()
    least_gap = max(ZERO_GAP_STEPS * _usual_step(tally), ZERO_GAP_SHARE * tally.values[-1])
    return bool(is_minority and tally.values[1] >= least_gap)


class _Witnesses:
    """The columns of labels and small counts, which may explain another's zeros: no garage, no garage area."""

    def __init__(self, table: pl.DataFrame, columns: list[str]) -> None:
        self._table, self._names = table, columns[:_WITNESS_COLUMNS]
        self._step = stride(table.height, _WITNESS_ROWS)

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array([self._table[name].gather_every(self._step).hash().to_numpy() for name in self._names])

    def explain_zeros(self, column: pl.Series) -> bool:
        is_zero = column.gather_every(self._step).cast(pl.Float64).to_numpy() == 0
        if not self._names or not is_zero.any():
            return False
        # A label that most of the zeros share is their median.
        usual = np.sort(self._labels[:, is_zero], axis=1)[:, is_zero.sum() // 2]
        has_label = self._labels == usual[:, None]
        return bool(((has_label & is_zero).sum(axis=1) >= 0.9 * (has_label | is_zero).sum(axis=1)).any())
