import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative
from tabwash.core.table import Table
from tabwash.numerics import robust
from tabwash.select.selector import Selector

# Values this close, relative to their size, differ only by rounding, as 0.3 and 0.1 + 0.2 do.
ROUNDING = 4 * np.finfo(float).eps


class Variance(Selector):
    """Drop the columns that are empty or constant, or whose variance is at most a threshold.

    Parameters:
        threshold: For number columns, with the divisor n. A variance depends on the unit, so the default drops
            only constants; put scale.min_max first to make a higher threshold fair.

    >>> Variance().fit([[1e-9, 7], [2e-9, 7]]).dropped_
    {'x1': 'constant: every value is 7'}
    """

    threshold: NonNegative = 0

    def _select(self, table: Table) -> dict[str, str]:
        dropped: dict[str, str] = {}
        variances = self.facts_["variance"] = {}
        for name in table.columns:
            known = table.frame[name].drop_nulls()
            if not len(known):
                dropped[name] = msg("empty: it has no values")
                continue
            if table.kinds[name] == "number":
                values = robust.known(table.values(name))
                constant = np.ptp(values) <= ROUNDING * abs(values[0])
                variances[name] = 0.0 if constant else float(values.var())
            else:
                constant = known.n_unique() == 1
            if constant:
                dropped[name] = msg("constant: every value is {value}", value=text.cell(known[0]))
            elif self.threshold and variances.get(name, np.inf) <= self.threshold:
                dropped[name] = msg(
                    "its variance, {variance}, is at most {threshold:g}",
                    variance=text.about(variances[name]),
                    threshold=self.threshold,
                )
        return dropped
