"""What broke in a column, judged by size of effect. Real periods always differ significantly, so no test will do."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core import clock, text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.detect.batch.column_stats import LEVELS, MEDIAN, ColumnStats, Mean, NumberStats
from tabwash.detect.series.faults.conversions import TEMPERATURES, Conversion
from tabwash.profile.units import Label

# A break takes this share of the rows that were otherwise, and at least so many rows.
TAKEN, LEAST_ROWS = 0.3, 3
# A smaller share of the file is a matter for the checks on cells.
NOTICEABLE = 0.1
STANDARD_ERRORS = 3.5
# A column's level may grow or shrink by less than this factor of itself; one that is steady, by less than the second.
OTHER_SCALE, OTHER_UNIT = 10.0, 1.5
# Of two distributions, the share that must lie apart for a drift to be mentioned or a swap to be looked for.
APART = 0.3
# A frost or a thaw may move a temperature so far.
WEATHER_DEGREES = 30
# Bounds the pairs that are tried for a swap.
MOST_MOVED = 60


class Change(NamedTuple):
    # The same from day to day, such as "blank".
    key: str
    reason: str
    # False for a drift that looks natural.
    broken: bool = True
    # A person's guide to the order of reading; 1 is at the threshold.
    score: float = 1.0

    def finding(self, column: str | None) -> Finding:
        found = Finding(np.empty(0, np.intp), column, "batch", self.reason, "error" if self.broken else "unusual")
        return replace(found, score=self.score, actionable=False, cause=Cause(self.key, self.reason))


class Comparison(NamedTuple):
    name: str
    then: ColumnStats
    now: ColumnStats
    # The new table's values, without gaps, and its number of rows, of which they may be a sample.
    values: pl.Series
    height: int
    fitted_height: int
    # If the column has one value a day, as a weekday has, the most days that it kept one; and the new table's days.
    days_held: int = 0
    days: int = 0
    # Whether the fitted table shows what the season allows.
    in_season: bool = False
    # Whether it is a log of several series.
    is_pooled: bool = False

    @property
    def may_hold(self) -> bool:
        return 0 < self.days <= 2 * self.days_held

    @property
    def is_calendar(self) -> bool:
        """Whether it goes by the day in small whole numbers, as the day of the year or a holiday's flag does."""
        return self.may_hold and all(
            stats and stats.whole == 1 and 0 <= stats.quantiles[0] <= stats.quantiles[-1] <= 366
            for stats in (self.then.numbers, self.now.numbers)
        )


def rose(then: Mean, share: float, rows: int) -> bool:
    """Whether a share has grown by more than chance and its own wander allow, and by enough to matter."""
    gain = share - then.value
    # What was all but unknown needs to take less.
    taken = TAKEN * (1 - then.value) if then.value > NOTICEABLE**2 else 0
    least = max(taken, 2 * NOTICEABLE, STANDARD_ERRORS * then.standard_error(rows))
    return gain >= least and gain * rows > LEAST_ROWS - 0.5


def emptied(one: Comparison) -> Change | None:
    then, now = one.then.blank, one.now.blank
    is_empty = now.value == 1 and now.rows >= LEAST_ROWS
    if not (
        rose(then, now.value, now.rows) or (is_empty and (then.value < 0.5 or one.height > 2 * _longest_blank(one)))
    ):
        return None
    shares = {"column": one.name, "now": text.percent(now.value), "then": text.percent(then.value)}
    reason = msg("{column} is blank or unreadable in {now} of the rows; in the fitted file, in {then}", **shares)
    return Change("blank", reason, score=(now.value - then.value) / TAKEN)


def _longest_blank(one: Comparison) -> float:
    """How many blanks in a row the fitted share could give by chance, or for ever if they came in stretches."""
    blank = one.then.blank
    return np.inf if blank.value == 1 or blank.wander > NOTICEABLE**2 else np.log(1e-3) / np.log(blank.value)


def flattened(one: Comparison) -> Change | None:
    """One value throughout, for longer than the fitted file ever kept one, or far more zeros."""
    then, now, rows = one.then, one.now, len(one.values) * one.height / one.now.blank.rows
    if one.may_hold and not (then.numbers and now.numbers and now.numbers.zero.value and not then.numbers.zero.value):
        return None
    if now.modal == 1 and 0 < then.modal <= 1 - 2 * NOTICEABLE and rows > max(2 * then.longest_run, 2 * LEAST_ROWS):
        value = text.cell(one.values[0])
        reason = msg("{column} is {value} in every row; in the fitted file it varied", column=one.name, value=value)
        return Change("constant", reason, score=1 / TAKEN)
    if then.numbers and now.numbers and rose(then.numbers.zero, share := now.numbers.zero.value, len(one.values)):
        shares = {"column": one.name, "now": text.percent(share), "then": text.percent(then.numbers.zero.value)}
        reason = msg("{column} is 0 in {now} of the rows; in the fitted file, in {then}", **shares)
        return Change("zero", reason, score=(share - then.numbers.zero.value) / TAKEN)
    return None


def rescaled(one: Comparison, follows_seasons: bool) -> Change | None:
    then, now = one.then.numbers, one.now.numbers
    if not (then and now) or min(then.magnitude.rows, now.magnitude.rows) < LEAST_ROWS:
        return None
    sizes = np.abs(one.values.to_numpy())
    magnitudes = np.log10(sizes[sizes > 0])
    in_part = _partly(one, then, magnitudes, follows_seasons)
    shift = float(now.magnitudes[MEDIAN] - then.magnitudes[MEDIAN])
    in_nearly_all = _strangers(then, magnitudes, np.sign(shift)).mean() > 1 - 2 * NOTICEABLE
    is_other = _on_other_scale(then, now, one.height / one.fitted_height, follows_seasons)
    if follows_seasons and not is_other:
        is_other = _converted(one, then, now)
    if (is_other and (in_nearly_all or not in_part)) or (one.is_pooled and _all_shifted(one, then, now)):
        reason = msg(
            "{column} seems to be in another unit: its values are about {factor} times those of the fitted file "
            "(typically {now}, against {then})",
            column=one.name,
            factor=text.number(float(f"{10**shift:.2g}")),
            now=text.about(10 ** now.magnitudes[MEDIAN]),
            then=text.about(10 ** then.magnitudes[MEDIAN]),
        )
        return Change("scale", reason, score=1 + abs(shift))
    return in_part


def negated(one: Comparison, follows_seasons: bool) -> Change | None:
    """All values had one sign and now have the other, at their former sizes."""
    then, now = one.then.numbers, one.now.numbers
    if not (then and now and then.magnitude.rows) or now.magnitude.rows < max(LEAST_ROWS, len(one.values) / 2):
        return None
    was_positive = then.negative.value == 0 and now.quantiles[-1] <= 0
    if not (was_positive or (then.quantiles[-1] <= 0 < then.negative.value and now.negative.value == 0)):
        return None
    # Mirrored, where a temperature that has only fallen below 0 is not.
    if not then.magnitudes[2] - NOTICEABLE <= now.magnitudes[MEDIAN] <= then.magnitudes[-3] + NOTICEABLE:
        return None
    if follows_seasons and not _is_beyond_weather(one, then):
        return None
    reason = msg("{column} has changed its sign: it is negative throughout", column=one.name)
    if not was_positive:
        reason = msg("{column} has changed its sign: it is positive throughout", column=one.name)
    return Change("sign", reason, score=2.0)


def _is_beyond_weather(one: Comparison, then: NumberStats) -> bool:
    """Whether no season could have carried a log's column to the other side of zero."""
    if Label.of(one.name).is_temperature:
        return one.in_season and 2 * abs(then.quantiles[MEDIAN]) > WEATHER_DEGREES
    return one.in_season or bool(np.abs(then.quantiles).min() > np.ptp(then.quantiles))


def _on_other_scale(then: NumberStats, now: NumberStats, size_ratio: float, follows_seasons: bool) -> bool:
    shift = float(now.magnitude.value - then.magnitude.value)
    if then.whole == 1 and now.whole < 0.5 and -shift >= np.log10(OTHER_SCALE):
        return True
    if then.monotone:
        # A counter or a period's number goes on as far as it likes, but at about its former pace.
        if now.step and now.step == then.step:
            return False
        spans = np.ptp(then.quantiles) * size_ratio, np.ptp(now.quantiles)
        if min(spans) and np.sign(shift) * np.log10(spans[1] / spans[0]) < np.log10(OTHER_SCALE):
            return False
        leap = now.magnitudes[MEDIAN] - then.magnitudes[-1 if shift > 0 else 0]
        has_leapt = abs(leap) >= np.log10(5 * OTHER_SCALE) and leap * shift > 0
        return bool(has_leapt and (spans[1] or not spans[0]))
    # Beyond the wander, which for a quantity that nears 0 can be great on a logarithmic scale.
    if abs(shift) < STANDARD_ERRORS * then.magnitude.standard_error(now.magnitude.rows):
        return False
    if follows_seasons:
        # A flood or a frost moves the level as far, but leaves the resolution as it was.
        ratio = np.log10(now.step / then.step) * np.sign(shift) if now.step and then.step else 0.0
        return bool(min(abs(shift), ratio) >= np.log10(3 * OTHER_SCALE))
    is_steady = then.magnitude.wander < NOTICEABLE * then.magnitude.variance
    # By the quartiles too: a mixture moves the mean of the logarithms, but not all of its quantiles.
    least = np.abs(now.magnitudes - then.magnitudes)[3:-3].min()
    if is_steady and then.negative.value == now.negative.value == 0 and apart(then, now) >= 1 - NOTICEABLE:
        return bool(least >= np.log10(OTHER_UNIT))
    return bool(min(abs(shift), 1.5 * least) >= np.log10(OTHER_SCALE) - 0.15)


def _converted(one: Comparison, then: NumberStats, now: NumberStats) -> bool:
    """Whether a log's column has left its range altogether, and a common change of unit would bring it back."""
    (low, high), (least, most) = then.quantiles[[0, -1]], now.quantiles[[0, -1]]
    if then.monotone or not (least > high or most < low):
        return False
    ways = []
    if one.in_season and Label.of(one.name).is_temperature:
        middle = then.quantiles[MEDIAN]
        ways = [way for way in TEMPERATURES if abs((way.factor - 1) * middle + way.offset) > WEATHER_DEGREES]
    elif low > 0 and least > 0:
        power, breadth = round(float(now.magnitudes[MEDIAN] - then.magnitudes[MEDIAN])), np.log10(high / low)
        # Air pressure never moves tenfold. A river does, but a flood leaves the resolution as it was.
        is_no_flood = power < 0 or now.step >= 3 * then.step
        if abs(power) > breadth * (2 if one.in_season and is_no_flood else 30):
            ways = [Conversion(10.0**power)]
    margin = max(high - low, NOTICEABLE / 2 * abs(high)) / 2
    return any(low - margin <= (least - zero) / gain and (most - zero) / gain <= high + margin for gain, zero in ways)


def _all_shifted(one: Comparison, then: NumberStats, now: NumberStats) -> bool:
    """Series that differ widely stay within their joint range in another unit, but all move by one power of ten."""
    shifts = (now.magnitudes - then.magnitudes)[1:-1]
    power = round(float(np.median(shifts)))
    # A quantile that falls between two series may leap.
    is_even = power and (np.abs(shifts - power) < 2 * NOTICEABLE).mean() > 1 - TAKEN
    # Weather leaves the resolution as it was. Smaller values may have been rounded to it.
    is_no_weather = now.step >= 3 * then.step if power > 0 else one.in_season or 3 * now.step <= then.step
    return bool(is_even and is_no_weather and np.ptp(then.magnitudes[1:-1]) > abs(power) / 2)


def _strangers(then: NumberStats, magnitudes: np.ndarray, side: float) -> np.ndarray:
    edge = then.magnitudes[-1 if side > 0 else 0]
    return side * (magnitudes - edge) > np.log10(2 * OTHER_UNIT)


def _partly(one: Comparison, then: NumberStats, magnitudes: np.ndarray, follows_seasons: bool) -> Change | None:
    """A second population, far outside the fitted values and far from the other rows."""
    for side in (1, -1):
        strange = _strangers(then, magnitudes, side)
        if not max(LEAST_ROWS, NOTICEABLE * len(magnitudes)) <= strange.sum() < len(magnitudes):
            continue
        # A storm is one stretch of a log. Two loggers that write in turn are not.
        if follows_seasons and len(clock.stretches(strange)[0]) < max(LEAST_ROWS, strange.sum() / 3):
            continue
        gap = float(np.median(magnitudes[strange]) - np.median(magnitudes[~strange]))
        if abs(gap) >= np.log10(3 * OTHER_SCALE) and not (side < 0 and then.negative.value > 0):
            reason = msg(
                "{column} seems to be in two units: {share} of its values are about {factor} times the others, "
                "far outside those of the fitted file",
                column=one.name,
                share=text.percent(float(strange.mean())),
                factor=text.number(float(f"{10**gap:.1g}")),
            )
            return Change("mixed", reason, score=abs(gap))
    return None


def apart(then: NumberStats, now: NumberStats) -> float:
    """The Kolmogorov distance, as far as the quantiles show it."""
    points = np.concatenate([then.quantiles, now.quantiles])
    below = [np.r_[0, LEVELS[:-1], 1][np.searchsorted(one.quantiles, points, "right")] for one in (then, now)]
    return float(np.abs(below[0] - below[1]).max())


def drifted(one: Comparison) -> Change | None:
    then, now = one.then.numbers, one.now.numbers
    if then and now and not then.monotone and _has_moved(one):
        levels = {"now": text.about(now.quantiles[MEDIAN]), "then": text.about(then.quantiles[MEDIAN])}
        reason = msg(
            "{column} has drifted: its median is {now}, against {then} in the fitted file", column=one.name, **levels
        )
        return Change("drift", reason, False, apart(then, now))
    return None


def _has_moved(one: Comparison) -> bool:
    assert one.then.numbers and one.now.numbers
    rows = min(one.then.numbers.zero.rows, len(one.values))
    # Kolmogorov's critical value at a level of 0.001.
    return apart(one.then.numbers, one.now.numbers) >= max(APART, 1.95 * np.sqrt(2 / rows))


def swaps(comparisons: Mapping[str, Comparison]) -> Iterator[tuple[str, str]]:
    """Pairs in which each column is now far more like the other than like itself."""
    numbers = [one for one in comparisons.values() if one.then.numbers and one.now.numbers and _has_moved(one)]
    labels = [one for one in comparisons.values() if one.then.labels and one.now.labels and _unlike(one, one) > 0.5]
    own = {one.name: max(_unlike(one, one), 1e-9) for moved in (numbers, labels) for one in moved[:MOST_MOVED]}
    scored = []
    for first, second in (pair for moved in (numbers, labels) for pair in combinations(moved[:MOST_MOVED], 2)):
        ratios = [_unlike(one, other) / own[one.name] for one, other in ((first, second), (second, first))]
        if max(ratios) < 0.5:
            scored.append((sum(ratios), first.name, second.name))
    taken: set[str] = set()
    for _, first_name, second_name in sorted(scored):
        if taken.isdisjoint(pair_names := (first_name, second_name)):
            taken.update(pair_names)
            yield pair_names


def _unlike(new: Comparison, fitted: Comparison) -> float:
    """Numbers: the Bray-Curtis distance of the quantiles, as log odds. Labels: the share that was not seen."""
    if new.now.numbers and fitted.then.numbers:
        now, then = new.now.numbers.quantiles[1:-1], fitted.then.numbers.quantiles[1:-1]
        distance = np.abs(now - then).sum() / max(np.abs(now).sum() + np.abs(then).sum(), 1e-300)
        return float(np.arctanh(min(distance, 1 - 1e-9)))
    assert fitted.then.labels
    return 1 - int(new.values.is_in(list(fitted.then.labels.shares)).sum()) / len(new.values)
