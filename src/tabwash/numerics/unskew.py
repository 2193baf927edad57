"""Straighten long right tails, so that a large value in a skewed column is not mistaken for an error.

Each column gets a shifted Box-Cox curve (Box and Cox, 1964). Its power is the one that makes the quantiles most
symmetric (Hinkley, 1975); the likelihood would follow the very errors that are being looked for.
"""

from __future__ import annotations

import numpy as np

from tabwash.core.records import Record, insist

# From no change to the logarithm. A stronger power would squeeze gross errors back in among the data.
POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
# The quantiles that are balanced. Further out sees more of the tail, and more of the errors.
TAILS = np.array([0.03, 0.1])
# Bowley's skewness that is left alone, with as much again as chance gives. Lower bends harmless columns too.
SLIGHT_SKEW = 0.06
# With fewer positive values the quantiles say nothing of a tail.
FEWEST_VALUES = 12
# Past this `skewness` the mean is no typical value, and a logarithm straightens products and powers.
SKEWED = 0.5
_LARGEST_EXPONENT = 700.0


class ShiftedBoxCox(Record):
    """A rising curve for each column, defined for every number. Gaps stay gaps.

    From its `knee` upward a column follows ((1 + (x - knee) / unit) ** power - 1) / power. Below the knee the curve
    goes on as a straight line, so a zero or a negative value in new data is far away but finite.

    >>> values = np.exp(np.linspace(0, 5, 99))[:, None]
    >>> curve = ShiftedBoxCox.fit(values)
    >>> curve.power, bool(np.allclose(curve.inverse(curve.forward(values)), values))
    (array([0.]), True)
    """

    power: np.ndarray
    knee: np.ndarray
    unit: np.ndarray

    def __post_init__(self) -> None:
        insist(self.power.ndim == 1 and self.power.shape == self.knee.shape == self.unit.shape, "the curves' number")
        insist(((self.unit > 0) & (self.power >= 0) & (self.power <= 1)).all(), "a curve that does not rise")

    @classmethod
    def fit(cls, values: np.ndarray) -> ShiftedBoxCox:
        """Choose the curves for a table of rows by columns. Symmetric and few-valued columns stay as they are."""
        curves = np.array([_choose(column[np.isfinite(column)]) for column in values.T]).reshape(-1, 3)
        return cls(*np.ascontiguousarray(curves.T))

    def take(self, columns: np.ndarray | list[int]) -> ShiftedBoxCox:
        """The curves of some of the columns."""
        return ShiftedBoxCox(self.power[columns], self.knee[columns], self.unit[columns])

    def forward(self, values: np.ndarray) -> np.ndarray:
        """The straightened copy of a table. It is neither centred nor scaled."""
        result = np.array(values, dtype=np.float64)
        for j in np.flatnonzero(self.power != 1):
            result[:, j] = bend((result[:, j] - self.knee[j]) / self.unit[j], self.power[j])
        return result

    def inverse(self, straightened: np.ndarray) -> np.ndarray:
        """Back to the columns' own units."""
        result = np.array(straightened, dtype=np.float64)
        for j in np.flatnonzero(self.power != 1):
            result[:, j] = self.knee[j] + self.unit[j] * unbend(result[:, j], self.power[j])
        return result


def logarithm(values: np.ndarray, floor: float = 0.0) -> np.ndarray:
    """The natural logarithm, with a gap for each value that is not above the floor."""
    return np.log(np.where(values > floor, values, np.nan))


def skewness(values: np.ndarray) -> float:
    """The third standardised moment of known values; 0 if they are all alike."""
    centred = values - values.mean()
    centred /= np.abs(centred).max() or 1.0
    return float(np.mean(centred**2 * centred) / (np.mean(centred**2) ** 1.5 or 1.0)) if np.ptp(values) else 0.0


def bend(excess: np.ndarray, power: float) -> np.ndarray:
    """The Box-Cox curve of 1 + excess, continued as a straight line below zero."""
    logs = np.log1p(np.maximum(excess, 0))
    return np.minimum(excess, 0) + (np.expm1(power * logs) / power if power else logs)


def unbend(bent: np.ndarray, power: float) -> np.ndarray:
    above = np.maximum(bent, 0)
    logs = np.log1p(power * above) / power if power else above
    return np.minimum(bent, 0) + np.expm1(np.minimum(logs, _LARGEST_EXPONENT))


def _choose(known: np.ndarray) -> tuple[float, float, float]:
    """The power, knee and unit of one column."""
    unchanged = (1.0, 0.0, 1.0)
    # Zeros are a kind of their own ("no garage") and say nothing about the shape of the rest.
    positive = known[known > 0]
    if len(positive) < FEWEST_VALUES or np.mean(known < 0) > TAILS[0]:
        return unchanged
    quantiles = np.quantile(positive, np.concatenate([TAILS, [0.5], 1 - TAILS]))
    low, middle, high = quantiles[0], quantiles[2], quantiles[3]
    if high <= middle or len(np.unique(positive)) < 5:
        return unchanged
    if np.mean(known <= 0) > TAILS[0] / 3:
        # The curve is shifted, to keep zero near the small values.
        knee, unit = 0.0, max(quantiles[1], middle / 10)
    else:
        knee = unit = low / 2
    costs = [_asymmetry(bend((quantiles - knee) / unit, power)) for power in POWERS]
    if costs[0] < SLIGHT_SKEW + 1 / np.sqrt(len(positive)):
        return unchanged
    power = POWERS[int(np.argmin(costs))]
    return unchanged if power == 1 else (power, knee, unit)


def _asymmetry(quantiles: np.ndarray) -> float:
    """Bowley's skewness, without its sign, over both pairs of quantiles."""
    below, above = (quantiles[2] - quantiles[:2]).sum(), (quantiles[3:] - quantiles[2]).sum()
    return float(abs(above - below) / (above + below))
