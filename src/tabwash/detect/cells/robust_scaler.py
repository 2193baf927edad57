"""Columns on a common footing: unskewed, centred and scaled, with what is known of their grid and range."""

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics import robust
from tabwash.numerics.robust import winsorized_rms, winsorized_sigma
from tabwash.numerics.unskew import ShiftedBoxCox

# A value that this share of a column holds, such as 0 for "no garage", is a kind of its own.
USUAL_SHARE = 0.03
# Fewer cases than this are no pattern: they may all be errors.
FEWEST_CASES = 4
# A tail is long if a tenth of the values lie this many half quartile ranges out; a normal one's lie 1.9 out.
LONG_TAIL, TAIL_VALUES = 3.0, 30
# Standardised values stop here, so that their squares stay finite.
FARTHEST = 1e9


class RobustPowerScaler(Record):
    curve: ShiftedBoxCox
    centre: np.ndarray
    # Where tails stay long even so, as those of profits do, distances beyond this one count logarithmically; else 0.
    core: np.ndarray
    unit: np.ndarray
    # The size of the few amounts in a column of zeros, which are too few to learn from; otherwise 0.
    rare: np.ndarray
    # The rest are in the columns' own units. `usual` is NaN where no value is that common.
    spread: np.ndarray
    step: np.ndarray
    usual: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    def __post_init__(self) -> None:
        insist(all(fact.shape == self.curve.power.shape for fact in self._facts()), "the axes' shapes")

    def _facts(self) -> list[np.ndarray]:
        return list(self.as_dict().values())[1:]

    def take(self, columns: np.ndarray | list[int]) -> "RobustPowerScaler":
        return RobustPowerScaler(self.curve.take(columns), *(fact[columns] for fact in self._facts()))

    def forward(self, values: np.ndarray) -> np.ndarray:
        points = self.curve.forward(values)
        points -= self.centre
        for column in np.flatnonzero(self.core):
            points[:, column] = np.arcsinh(points[:, column] / self.core[column])
        points /= self.unit
        return np.clip(points, -FARTHEST, FARTHEST, out=points)

    def inverse(self, points: np.ndarray) -> np.ndarray:
        points = points * self.unit
        for column in np.flatnonzero(self.core):
            points[:, column] = np.sinh(np.clip(points[:, column], -200, 200)) * self.core[column]
        return self.curve.inverse(points + self.centre)

    def grain(self, points: np.ndarray) -> np.ndarray:
        """The size of one step of each column's resolution, at these standardised points."""
        return np.abs(self.forward(self.inverse(points) + self.step) - points)


def fit_axes(values: np.ndarray) -> RobustPowerScaler:
    """From rows by columns, each column with at least one known value."""
    curve = ShiftedBoxCox.fit(values)
    facts = [_column_facts(raw, straight) for raw, straight in zip(values.T, curve.forward(values).T, strict=True)]
    return RobustPowerScaler(curve, *np.array(facts).reshape(-1, 9).T.copy())


def usual_value(known: np.ndarray) -> float:
    distinct, counts = np.unique(known, return_counts=True)
    common = counts.max() >= max(FEWEST_CASES + 1, USUAL_SHARE * len(known))
    return float(distinct[counts.argmax()]) if common else np.nan


def _core(deviations: np.ndarray) -> float:
    if len(deviations) < TAIL_VALUES:
        return 0.0
    middle, left, right, *outer = np.quantile(deviations, [0.5, 0.25, 0.75, 0.1, 0.9, 0.03, 0.97])
    if not (half := float(right - left) / 2):
        return 0.0
    near, far = np.abs(np.reshape(outer, (2, 2)) - middle).max(axis=1) / half
    # A few errors lengthen the far tail alone, so the near one must be long too.
    return half if near > LONG_TAIL and far > 2 * LONG_TAIL else 0.0


def _column_facts(raw: np.ndarray, straight: np.ndarray) -> tuple[float, ...]:
    raw, straight = robust.known(raw), robust.known(straight)
    centre, step, usual = float(np.median(straight)), robust.resolution(raw), usual_value(raw)
    core = _core(straight[raw != usual] - centre)
    away = np.abs(np.arcsinh((straight - centre) / core) if core else straight - centre)
    unit = float(winsorized_sigma(away))
    others = away[raw != usual]
    rare = usual == 0 and min(0.01 * len(raw), FEWEST_CASES - 1) < len(others) < min(3 * FEWEST_CASES, len(raw) / 2)
    if rare or len(others) >= FEWEST_CASES:
        unit = max(unit, float(np.median(others)))
    least = step or abs(centre) * 1e-6 or 1.0
    spread = float(winsorized_rms(np.abs(raw - np.median(raw)), 0.02))
    return centre, core, unit or least, float(rare), spread or least, step, usual, raw.min(), raw.max()
