"""What hiding a column's known cells showed, and so which of its gaps an estimate can be trusted in."""

import numpy as np

from tabwash.core.records import Record
from tabwash.core.sampling import stride
from tabwash.impute.auto.holdout import FEWEST_TRIALS, LONGEST_OTHER, Cases, Trials, draw_trials, lengths, straight_line
from tabwash.impute.codings import LabelCoding, NumberCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics import robust

# A fill clearly beats the median if it takes off this share of the error, by so many standard errors.
LEAST_GAIN, LEAST_CERTAINTY = 0.1, 2.0
# The longer a stretch is invented, the clearer the win must be: by this much more for each doubling of its length.
GAIN_PER_DOUBLING = 0.03
# A test vouches for a length only if the column's values would fill so many gaps of it.
FEWEST_STRETCHES = 12
# A wrong label is not nearly right, as a number may be: labels must also be right twice as often as not.
MOST_WRONG = 1 / 3
# Fewer trials give no figure for the error; a verdict also needs so many separate stretches or rows.
FEWEST_MEASURED, FEWEST_UNITS = 5, 8
# Trials of the straight line, for each column of a series.
LINE_TRIALS = 3_000


class HoldoutScore(Record):
    # The mean miss of the fills and of the median or mode, over so many trials.
    error: float | None
    baseline: float | None
    tested: int
    # The columns that the fills lean on, most first.
    relatives: list[str]
    # The longest gap, in steps, that the test vouches for: with a relative to go on, and without.
    # In a table every gap has length 1.
    longest_helped: int
    longest_alone: int

    def vouches(self, sheet: EncodedTable, cases: Cases) -> np.ndarray:
        longest = np.where(helped(sheet, cases, self.relatives), self.longest_helped, self.longest_alone)
        return lengths(sheet, cases) <= longest


def helped(sheet: EncodedTable, cases: Cases, relatives: list[str]) -> np.ndarray:
    return ~np.isnan(sheet.without_gross(cases.rows)[:, [sheet.place[name] for name in relatives]]).all(axis=1)


def judge(
    sheet: EncodedTable,
    name: str,
    trials: Trials,
    guesses: np.ndarray,
    computed: np.ndarray,
    relatives: list[str],
    reported: float | None,
) -> HoldoutScore:
    """Compare the trials' fills with the median or mode.

    The error is that of the gaps of up to `reported` steps that the test vouches for; of all gaps if that is None.
    """
    coding, truth = sheet.codings[name], sheet.values[name][trials.cells]
    guessed = np.isnan(computed)
    fills = np.where(guessed, guesses, computed)
    misses = np.array([coding.miss(fills, truth), coding.miss(_typical(sheet, name, trials), truth)])
    length, aided = lengths(sheet, trials), helped(sheet, trials, relatives)
    # Easier trials of another shape must not vouch for the real gaps of the same length.
    kind = 2 * np.frexp(np.minimum(length, 2**40))[1] + aided
    counted = trials.real | (np.bincount(kind, trials.real, minlength=1)[kind] < 4 * FEWEST_TRIALS)
    # Nor may exact values vouch for guesses.
    counted &= guessed
    counted &= length <= max(np.count_nonzero(~np.isnan(sheet.values[name])) / FEWEST_STRETCHES, 1)
    worst = MOST_WRONG if isinstance(coding, LabelCoding) else np.inf
    longest_helped, longest_alone = (
        _longest(misses[:, rows], length[rows], trials.units[rows], worst)
        for rows in (counted & aided, counted & ~aided)
    )
    longest_helped = max(longest_helped, longest_alone)
    vouched = trials.real & (~guessed | (length <= np.where(aided, longest_helped, longest_alone)))
    for rows in ([] if reported is None else [vouched & (length <= reported)]) + [trials.real, length > 0]:
        if rows.sum() >= FEWEST_MEASURED:
            error, baseline = misses[:, rows].mean(axis=1).tolist()
            return HoldoutScore(error, baseline, int(rows.sum()), relatives, longest_helped, longest_alone)
    return HoldoutScore(None, None, len(truth), relatives, 0, 0)


def judge_line(
    sheet: EncodedTable, name: str, gaps: np.ndarray, longest: float, rng: np.random.Generator
) -> HoldoutScore:
    """Back-test the straight line, which beats the median only where a reading resembles its neighbours in time."""
    sheet = sheet.select([name])
    trials = draw_trials(sheet, name, gaps, gaps, LINE_TRIALS, rng, max(longest, LONGEST_OTHER))
    guesses = straight_line(sheet, name, trials)
    guesses = np.where(np.isnan(guesses), sheet.codings[name].median, guesses)
    return judge(sheet, name, trials, guesses, np.full(len(guesses), np.nan), [], longest)


def _typical(sheet: EncodedTable, name: str, trials: Trials) -> np.ndarray:
    """The median or mode; among several series the median of each, since that of all is too easy to beat."""
    coding, values = sheet.codings[name], sheet.values[name]
    if trials.spans is None or not isinstance(coding, NumberCoding):
        return np.full(len(trials.cells), coding.median)
    firsts, one_of, series = np.unique(trials.spans.first, return_index=True, return_inverse=True)
    medians = []
    for first, last in zip(firsts, trials.spans.last[one_of], strict=True):
        own = np.sort(robust.known(values[first : last + 1 : stride(last - first, robust.PROBE, odd=True)]))
        medians.append(own[len(own) // 2] if len(own) >= FEWEST_TRIALS else coding.median)
    return np.array(medians, dtype=float)[series]


def _longest(misses: np.ndarray, length: np.ndarray, units: np.ndarray, worst: float) -> int:
    """Go through the lengths by doubling, pooling the trials until they settle it, and stop at the first failure."""
    longest = settled = 0
    for limit in 2 ** np.unique(np.frexp(length)[1]).astype(float):
        pooled = (length > settled) & (length < limit)
        error, baseline = misses[:, pooled]
        gains = np.bincount(np.unique(units[pooled], return_inverse=True)[1], baseline - error)
        if pooled.sum() < FEWEST_TRIALS or len(gains) < FEWEST_UNITS:
            continue
        doubt = LEAST_CERTAINTY * gains.std() * len(gains) ** 0.5
        if error.mean() > worst:
            break
        # Shorter gaps lend their certainty to the longest in the pool, but not their gain.
        top = length[pooled] >= limit / 2
        needed = LEAST_GAIN + GAIN_PER_DOUBLING * np.log2(limit / 2)
        if gains.sum() > doubt and error[top].sum() < (1 - needed) * baseline[top].sum():
            longest = settled = int(length[pooled].max())
        elif gains.sum() + doubt / 2 < needed * baseline.sum():
            break
    return longest
