from collections.abc import Sequence
from typing import Literal

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import Positive, Probability
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import Hit
from tabwash.detect.univariate.limits import LimitDetector, Limits
from tabwash.numerics import robust


class ZScore(LimitDetector):
    """Flag values more than k standard deviations from the mean, or from a robust centre.

    Around the mean, the deviation is the sample standard deviation (divisor n - 1). Around any other centre
    it is the median absolute deviation from that centre, scaled to match a normal distribution's.

    Parameters:
        k: The limit, in deviations. A list gives several alarm levels; the lowest one flags.
        center: mean, median, mode, or a quantile such as 0.75.

    >>> ZScore().fit_predict([20, 21, 19, 20, 22, 21, 20, 19, 21, 20, 20, 95]).tolist()
    [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1]
    """

    k: Positive | Sequence[Positive] = 3.0
    center: Literal["mean", "median", "mode"] | Probability = "mean"

    def alarm_level(self, X: object) -> np.ndarray:
        """For each row, how many of the limits in `k` it passes."""
        return np.searchsorted(self._alarms(), self.outlier_score(X), side="left")

    def _alarms(self) -> np.ndarray:
        return np.sort(np.atleast_1d(self.k))

    def _threshold(self) -> float:
        return float(self._alarms()[0])

    def _fit(self, table: Table) -> None:
        super()._fit(table)
        # No value of n lies further than (n - 1) / sqrt(n) deviations from their mean (Shiffler 1988).
        sizes = {name: table.frame[name].count() for name in table.columns if self.center == "mean"}
        self.too_short_ = [name for name, n in sizes.items() if n and (n - 1) / n**0.5 <= self._threshold()]

    def _limits(self, values: np.ndarray, name: str) -> Limits:
        middle = self._middle(values)
        if self.center == "mean":
            sigma = values.std(ddof=1) if len(values) > 1 else 0.0
        else:
            sigma = robust.median_deviation(values, middle)
        # One step of the last digit is never an alarm.
        step = robust.resolution(values)
        reach = robust.ONE_STEP * step + min(float(np.abs(values - middle).min()), step / 2)
        sigma = max(sigma, reach / self._threshold()) if sigma else 0.0
        sigma = float(sigma or robust.spread(values))
        return Limits(middle, middle, middle, sigma, sigma)

    def _middle(self, values: np.ndarray) -> float:
        if self.center == "mean":
            return float(values.mean())
        if self.center == "mode":
            distinct, counts = np.unique(values, return_counts=True)
            commonest = distinct[counts == counts.max()]
            return float(commonest[len(commonest) // 2])
        return float(np.quantile(values, 0.5 if self.center == "median" else self.center))

    def _why(self, hit: Hit, limits: Limits) -> str:
        named = {"mean": msg("mean"), "median": msg("median"), "mode": msg("mode")}
        middle = named[self.center] if isinstance(self.center, str) else msg("{share:g} quantile", share=self.center)
        said = {"score": hit.score, "middle": middle, "expected": hit.expected}
        if len(alarms := self._alarms()) == 1:
            return msg("{score:.1f} deviations from the {middle} of {expected}", **said)
        said |= {"level": int(np.searchsorted(alarms, hit.score)), "levels": len(alarms)}
        return msg("{score:.1f} deviations (alarm level {level} of {levels}) from the {middle} of {expected}", **said)

    def _notes(self, table: Table) -> list[str]:
        note = msg(
            "{k:g} sigma cannot flag anything among as few values as {columns} had at fit. "
            "Use center=median or detect.grubbs.",
            k=self._threshold(),
            columns=text.listing(self.too_short_),
        )
        return [note] if self.too_short_ else []
