"""The default imputer's model of one column: a first guess, and corrections that each had to earn their weight.

In a table the guess is what a Gaussian expects from the row. In a series it is the straight line across the gap,
bent by a regression (gap_regression). Extra trees then learn what is left.
"""

from dataclasses import dataclass, replace

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.core.sampling import thinned
from tabwash.impute.auto import gap_regression
from tabwash.impute.auto.features import Evidence, choose_sensors, from_row, with_series
from tabwash.impute.auto.holdout import FEWEST_TRIALS, Cases, Trials
from tabwash.impute.bagging import BaggedTrees, grow_bagged
from tabwash.impute.codings import LabelCoding
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.covariance import Gaussian
from tabwash.numerics.offsets import GroupOffsets, fit_offsets

# The least rows in a leaf, in tables and in series, where trials overlap. Smaller leaves make larger files.
TABLE_LEAF, SERIES_LEAF = 3, 8
# Trees that vote on labels grow in full, as each is one noisy vote, and there are this many times more.
LABEL_TREES = 2
# A correction that takes off a smaller share of the error is not worth its time and room.
WORTHWHILE = 0.005
# What is tried: for the share of the logarithmic guess, and for the weight of a correction in a series.
LEANS = (0.5, 0.0, 0.25, 0.75, 1.0)
WEIGHTS = np.linspace(0, 1.6, 9)
# Rows of the table at hand that offsets are worked out from.
OFFSET_ROWS = 25_000


class Filler(Record):
    # The logarithm's share in the Gaussian's guess.
    lean: float
    sensors: list[str]
    # Of the first guess's departure from the base and of the forest's correction; then the same for level gaps.
    weights: np.ndarray
    # The largest distance from readings that was practised, in steps. Further out the Gaussian takes over.
    practised: float
    regression: gap_regression.GapRegression | None = None
    forest: BaggedTrees | None = None
    offsets: GroupOffsets | None = None

    def __post_init__(self) -> None:
        insist(self.weights.shape == (2, 2) and self.practised > 0, "a filler's weights")

    def predict(self, sheet: EncodedTable, name: str, gaussian: Gaussian, cases: Cases) -> np.ndarray:
        seen = with_series(from_row(sheet, name, gaussian, cases, self.lean), sheet, name, cases, self.sensors)
        guess, correction = seen.expected, np.zeros(seen.base.shape)
        if self.regression and seen.clues is not None:
            guess = seen.base + self.regression.predict(seen.clues, seen.remoteness)[:, None]
        if self.forest:
            correction = self.forest.predict(seen.features(guess)) - (seen.base if self.forest.classes else 0)
        estimate = self.combine(seen, guess, correction)
        if self.offsets:
            estimate += self.offsets.predict(cases.rows[:, sheet.place[self.offsets.column]])[:, None]
        return estimate

    def with_own_offsets(self, sheet: EncodedTable, name: str, gaussian: Gaussian) -> "Filler":
        """Offsets for labels that were not stored, from the known rows of the table at hand."""
        if self.offsets is None or len(self.offsets.offsets):
            return self
        groups = sheet.values[self.offsets.column]
        known = np.flatnonzero(~np.isnan(sheet.values[name] + groups))
        if not len(known := thinned(known, OFFSET_ROWS)):
            return self
        expected = self.predict(sheet, name, gaussian, Cases(known, sheet.rows(known), None))
        errors = (sheet.codings[name].target(sheet.values[name][known]) - expected)[:, 0]
        offsets, _ = fit_offsets(self.offsets.column, groups[known], int(np.nanmax(groups)) + 1, errors)
        return replace(self, offsets=offsets)

    def combine(self, seen: Evidence, guess: np.ndarray, correction: np.ndarray) -> np.ndarray:
        weights = self.weights[seen.level]
        estimate = seen.base + weights[:, :1] * (guess - seen.base) + weights[:, 1:] * correction
        distrust = 1 - self.practised / np.maximum(seen.remoteness, self.practised)
        return estimate + distrust[:, None] * (seen.expected - estimate)


@dataclass(frozen=True, eq=False)
class Fit:
    filler: Filler
    # Each trial's estimate, as if the model had never seen it.
    estimates: np.ndarray
    # For each column of the sheet, the share of the error that the corrections took off with its help.
    credits: np.ndarray


def fit_filler(
    sheet: EncodedTable,
    name: str,
    gaussian: Gaussian,
    taught: int,
    trials: Trials,
    trees: int,
    rng: np.random.Generator,
) -> Fit:
    """`taught` is the number of this column's values that the Gaussian was fitted to."""
    coding, in_series = sheet.codings[name], trials.spans is not None
    truth = coding.target(sheet.values[name][trials.cells])
    seen = from_row(sheet, name, gaussian, trials, LEANS[0])
    ways = {lean: coding.estimate(seen.row[:, sheet.block(name)], lean) for lean in LEANS}
    lean, sensors = min(LEANS, key=lambda lean: np.sum((ways[lean] - truth) ** 2)), choose_sensors(sheet, name, trials)
    # The Gaussian saw these rows. Leaving one out of a regression stretches its error by 1 / (1 - leverage).
    leverage = np.minimum((1 + gaussian.squared_distances(seen.row)) / max(taught, 1), 0.9)[:, None]
    honest = truth - (truth - ways[lean]) / (1 - leverage)
    seen = with_series(replace(seen, expected=honest), sheet, name, trials, sensors)

    filler = Filler(lean, sensors, np.array([[1.0 - in_series, 0.0]] * 2), float(gap_regression.KNOTS[-1]))
    nothing, credits = np.zeros(truth.shape), np.zeros(len(sheet.names))
    if len(truth) < FEWEST_TRIALS:
        return Fit(filler, filler.combine(seen, honest, nothing), credits)
    # The trees get the plain guess: from the honest one they could work back to the truth.
    guess = ways[lean]
    if seen.clues is not None:
        regression, bend = gap_regression.fit_bridge(
            seen.clues, seen.remoteness, (truth - seen.base)[:, 0], trials.units
        )
        filler, guess = replace(filler, regression=regression), seen.base + bend[:, None]
        honest = guess
    if len(reached := seen.remoteness[np.isfinite(seen.remoteness)]):
        filler = replace(filler, practised=float(np.quantile(reached, 0.99)) + 1)

    classify = isinstance(coding, LabelCoding)
    absolute = in_series and not classify

    def weighed(filler: Filler, correction: np.ndarray) -> tuple[Fit, float]:
        filler = replace(filler, weights=_blend(seen, honest, correction, truth, trials.real, absolute))
        estimates = filler.combine(seen, honest, correction)
        errors = (truth - estimates)[trials.real if trials.real.any() else ~trials.real]
        return Fit(filler, estimates, credits), float(np.abs(errors).mean() if absolute else _root_mean_square(errors))

    fit, loss = weighed(filler, nothing)
    if trees and loss > 0:
        forest, answer, gains = grow_bagged(
            seen.features(guess),
            truth if classify else truth - guess,
            trials.units,
            rng,
            trees=trees * (LABEL_TREES if classify else 1),
            leaf=SERIES_LEAF if in_series else 1 if classify else TABLE_LEAF,
            classify=classify,
            weights=gap_regression.absolute_weights(np.abs(truth - guess).sum(axis=1)) if absolute else None,
        )
        corrected, less = weighed(replace(filler, forest=forest), answer - seen.base if classify else answer)
        if less < (1 - WORTHWHILE) * loss:
            fit = replace(corrected, credits=np.bincount(sheet.owners, gains[: len(sheet.owners)]) * (1 - less / loss))
    return fit if in_series or coding.outputs > 1 or classify else _with_offsets(fit, sheet, trials, truth)


def _with_offsets(fit: Fit, sheet: EncodedTable, trials: Trials, truth: np.ndarray) -> Fit:
    """Add what the most telling category says whose labels are too many for indicators, such as a district."""
    errors, best = (truth - fit.estimates)[:, 0], fit
    loss = least = _root_mean_square(errors)
    for place, (name, coding) in enumerate(sheet.codings.items()):
        if isinstance(coding, LabelCoding) and len(coding.levels) != coding.width:
            groups = len(coding.levels) or int(np.fmax.reduce(trials.rows[:, place], initial=0)) + 1
            offsets, held_out = fit_offsets(name, trials.rows[:, place], groups, errors)
            offsets = replace(offsets, offsets=offsets.offsets[: len(coding.levels)])
            if (less := _root_mean_square(errors - held_out)) < (1 - WORTHWHILE) * least:
                credits = fit.credits + (np.arange(len(sheet.names)) == place) * (1 - less / loss)
                best, least = (
                    Fit(replace(fit.filler, offsets=offsets), fit.estimates + held_out[:, None], credits),
                    less,
                )
    return best


def _root_mean_square(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _blend(
    seen: Evidence, guess: np.ndarray, correction: np.ndarray, truth: np.ndarray, real: np.ndarray, absolute: bool
) -> np.ndarray:
    """The filler's weights, from the trials of the real gaps' shape if those are enough."""
    design, wanted = np.stack([guess - seen.base, correction], axis=2), truth - seen.base
    weights = np.zeros((2, 2))
    for level in (0, 1):
        options = (real & (seen.level == level), seen.level == level, np.ones(len(real), dtype=bool))
        chosen = next(rows for rows in options if rows.sum() >= FEWEST_TRIALS)
        weights[level] = _weights(design[chosen].reshape(-1, 2), wanted[chosen].ravel(), absolute)
    return weights


def _weights(design: np.ndarray, target: np.ndarray, absolute: bool) -> np.ndarray:
    if not absolute:
        from scipy.optimize import nnls

        return np.minimum(nnls(design, target)[0], WEIGHTS.max())
    # Reweighted least squares only creeps toward a weight of zero, which a mostly flat series needs exactly.
    losses = [np.abs(target - design[:, 0] * first - WEIGHTS[:, None] * design[:, 1]).sum(axis=1) for first in WEIGHTS]
    return WEIGHTS[list(np.unravel_index(np.argmin(losses), (len(WEIGHTS),) * 2))]
