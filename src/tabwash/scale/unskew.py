from typing import Any

import numpy as np
import polars as pl

from tabwash.base import InvertibleMap
from tabwash.base.estimator import check_is_fitted
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.numerics.unskew import POWERS, bend, skewness, unbend
from tabwash.scale.affine import moments

# Skewness that is left alone, as is any that chance could give.
SLIGHT_SKEW = 0.3
# Beyond so many standard deviations, distance counts by its logarithm, in steps of GIVE deviations. Smaller values
# guard a linear model better against wild rows, and bend more honest extremes.
REACH, GIVE = 3.0, 0.5
# The share at each end that is drawn in where a column keeps its scale.
OUTERMOST = 0.005
# Rows enough to choose among the powers.
FIT_ROWS = 50_000


class Unskewing(Record):
    power: float
    unit: float
    # After the power: where the logarithmic ends begin, and their step.
    low: float
    high: float
    give: float

    def __post_init__(self) -> None:
        insist(self.unit > 0 and self.give > 0 and self.low <= self.high, "a column's tails")


class Unskew(InvertibleMap):
    """Shorten long tails and draw in far values, so that a few rows do not rule a model.

    A skewed column follows the Box-Cox curve of 1 + x / unit, mirrored below zero, with the power from 1 down to 0
    that leaves the least skew. The unit is its small values' size, so the result is the same in any unit. Then
    whatever lies over 3 standard deviations out, in new data too, is drawn in logarithmically. The order of the
    values is kept, every number has a place, and columns of two values stay as they are.

    Parameters:
        keep_linear: Beside each column that this bends, keep COLUMN_linear, in which only the outermost values are
            drawn in. A linear model can then use whichever scale its target follows.

    >>> Unskew().fit([10, 20, 30]).transform([25, 1000]).round().ravel().tolist()
    [25.0, 67.0]
    """

    keep_linear: bool = False

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        return {name: kind for name, kind in super()._choose(frame).items() if frame[name].drop_nulls().n_unique() > 2}

    def _fit_column(self, table: Table, name: str) -> Unskewing:
        values = robust.known(table.values(name))
        if not len(values) or values.min() == values.max():
            return Unskewing(1.0, 1.0, -np.inf, np.inf, 1.0)
        unit, power = float(np.quantile(np.abs(values[values != 0]), 0.1)), 1.0
        sample = self._rng().choice(values, FIT_ROWS) if len(values) > FIT_ROWS else values
        if abs(skewness(sample)) > max(SLIGHT_SKEW, 2 * (6 / len(sample)) ** 0.5):
            power = min(POWERS, key=lambda power: abs(skewness(_shorten(sample, power, unit))))
        bent = moments(_shorten(values, power, unit))
        return Unskewing(
            power, unit, bent.center - REACH * bent.scale, bent.center + REACH * bent.scale, GIVE * bent.scale
        )

    def _fit(self, table: Table) -> None:
        super()._fit(table)
        self.linear_: dict[str, Unskewing] = {}
        for name in table.columns if self.keep_linear else ():
            values, state = robust.known(table.values(name)), self.states_[name]
            if len(values) and f"{name}_linear" not in table.frame:
                low, high = np.quantile(values, [OUTERMOST, 1 - OUTERMOST]).tolist()
                if low < high and (state.power < 1 or low < state.low or high > state.high):
                    self.linear_[name] = Unskewing(1.0, 1.0, low, high, GIVE * moments(values.clip(low, high)).scale)

    def _transform(self, table: Table) -> pl.DataFrame:
        frame = super()._transform(table)
        linear = {
            name: [frame[name], pl.Series(f"{name}_linear", _beyond(table.values(name), state, np.log1p))]
            for name, state in self._linear.items()
        }
        return self._replace(frame, linear)

    def inverse_transform(self, X: Any) -> Any:
        check_is_fitted(self)
        if not self._linear:
            return super().inverse_transform(X)
        names, is_named = self._names_out(self.inputs_), hasattr(self, "feature_names_in_")
        adapter = self._adapter(X).matched(names, is_named, self._name)
        frame = adapter.frame.drop([f"{name}_linear" for name in self._linear], strict=False)
        return adapter.restore(super().inverse_transform(frame))

    @property
    def _linear(self) -> dict[str, Unskewing]:
        return self.linear_ if self.keep_linear else {}

    def _names_out(self, names: list[str]) -> list[str]:
        return [new for name in names for new in [name, f"{name}_linear"][: 1 + (name in self._linear)]]

    def _map(self, values: np.ndarray, state: Unskewing, name: str) -> np.ndarray:
        return _beyond(_shorten(values, state.power, state.unit), state, np.log1p)

    def _unmap(self, values: np.ndarray, state: Unskewing, name: str) -> np.ndarray:
        bent = _beyond(values, state, np.expm1)
        return bent if state.power == 1 else np.sign(bent) * unbend(np.abs(bent), state.power) * state.unit

    def _reason(self, name: str) -> str:
        if name not in self.states_:
            return msg(
                "{column} on its own scale, with the outermost values drawn in", column=name.removesuffix("_linear")
            )
        state = self.states_[name]
        drawn_in = msg("values over {reach:g} standard deviations out are drawn in", reach=REACH)
        if self.by_ or state.power == 1:
            return drawn_in
        curve = msg("the power {power:g}", power=state.power) if state.power else msg("the logarithm")
        return text.clauses(
            msg("skewed, so it takes {curve} of 1 + x / {unit}", curve=curve, unit=text.about(state.unit)), drawn_in
        )


def _shorten(values: np.ndarray, power: float, unit: float) -> np.ndarray:
    return values if power == 1 else np.sign(values) * bend(np.abs(values) / unit, power)


def _beyond(values: np.ndarray, state: Unskewing, curve: np.ufunc) -> np.ndarray:
    inside = np.clip(values, state.low, state.high)
    return inside + np.sign(values - inside) * state.give * curve(np.abs(values - inside) / state.give)
