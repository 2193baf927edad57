from typing import Literal

import numpy as np
from scipy import special

from tabwash.base import InvertibleMap
from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.scale import power as powers
from tabwash.scale.domain import refuse_outside

# Rows that settle a power to about two decimals.
FIT_ROWS = 50_000

# Each curve with its inverse.
_FIXED = {"exp": (np.exp, np.log), "tan": (np.tan, np.arctan), "arctan": (np.arctan, np.tan)}
_POWERS = {
    "box_cox": (special.boxcox, special.inv_boxcox),
    "yeo_johnson": (powers.yeo_johnson, powers.inverse_yeo_johnson),
}
# Open intervals.
_DOMAINS = {"tan": (-np.pi / 2, np.pi / 2), "box_cox": (0, np.inf)}
_IMAGES = {"arctan": (-np.pi / 2, np.pi / 2), "exp": (0, np.inf)}


class Curve(InvertibleMap):
    """Bend each column along a rising curve: Yeo-Johnson, Box-Cox, exponential, tangent or arctangent.

    The powers of Box and Cox (1964) and Yeo and Johnson (2000) are fitted by maximum likelihood, between -5 and 5
    and never so strong that different values would round to one. The result is not standardised.

    Parameters:
        function: box_cox needs positive values, and tan values within pi/2 of 0.
        power: A fixed power for box_cox and yeo_johnson. By default it is fitted.

    >>> Curve("box_cox", power=0.5).fit_transform([1, 4, 9]).round(9).ravel().tolist()
    [0.0, 2.0, 4.0]
    """

    function: Literal["yeo_johnson", "box_cox", "exp", "tan", "arctan"] = "yeo_johnson"
    power: float | None = None

    def _fit_column(self, table: Table, name: str) -> float | None:
        self._check(values := robust.known(table.values(name)), _DOMAINS, name)
        if self.function in _FIXED:
            return None
        if self.power is not None:
            return float(self.power)
        sample = self._rng().choice(values, FIT_ROWS, replace=False) if len(values) > FIT_ROWS else values
        return powers.likeliest_power(sample, box_cox=self.function == "box_cox")

    def _map(self, values: np.ndarray, state: float | None, name: str) -> np.ndarray:
        self._check(values, _DOMAINS, name)
        bent = self._follow(values, state, inverse=False)
        rule = f"The {self.function} curve must stay within the range of a float"
        refuse_outside(np.isinf(bent), values, name, rule, "Put scale.standard before this step.")
        return bent

    def _unmap(self, values: np.ndarray, state: float | None, name: str) -> np.ndarray:
        self._check(values, _IMAGES, name)
        plain = self._follow(values, state, inverse=True)
        unreached = ~np.isfinite(plain) & ~np.isnan(values)
        refuse_outside(unreached, values, name, f"The {self.function} curve levels off", "Clip such values first.")
        return plain

    def _follow(self, values: np.ndarray, power: float | None, inverse: bool) -> np.ndarray:
        with np.errstate(over="ignore"):
            if power is None:
                return _FIXED[self.function][inverse](values)
            return _POWERS[self.function][inverse](values, power)

    def _check(self, values: np.ndarray, intervals: dict[str, tuple[float, float]], name: str) -> None:
        low, high = intervals.get(self.function, (-np.inf, np.inf))
        span = f"above {low:g}" if high == np.inf else f"between {low:.4g} and {high:.4g}"
        rule = f"The {self.function} curve needs values {span}"
        remedy = "Bring it there with scale.min_max and a feature_range, or use yeo_johnson, which takes any number."
        refuse_outside((values <= low) | (values >= high), values, name, rule, remedy)

    def _describe(self, state: float | None) -> list[dict[str, float | str | None]]:
        return [{"function": self.function, "power": state}]

    def _reason(self, name: str) -> str:
        power = None if self.by_ else self.states_[name]
        if power is None:
            return msg("bent by the {function} curve", function=self.function)
        return msg("bent by the {function} curve, power {power}", function=self.function, power=text.about(power))
