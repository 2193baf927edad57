from typing import Literal

import numpy as np

from tabwash.base.imputer import Estimates
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.impute.along import AlongSeries


class Carry(AlongSeries):
    """Carry the last known value forward, or the next one backward, within each series.

    A gap is filled whole or not at all. Without `time` the rows are taken in their order.

    Parameters:
        direction: forward, backward, or both: forward, and backward at the start of a series.

    >>> Carry(limit=1).fit_transform([1.0, None, 3.0, None, None, 6.0]).ravel().tolist()
    [1.0, 1.0, 3.0, nan, nan, 6.0]
    """

    direction: Literal["forward", "backward", "both"] = "forward"

    takes = frozenset({"number", "category"})
    local = True

    def _estimate(self, table: Table) -> Estimates:
        estimates = {}
        for name, timeline, spans in self._gaps(table):
            # Where one side has no reading, a span's two sides are the same.
            donors = spans.right if self.direction == "backward" else spans.left
            source = np.arange(table.height)
            source[timeline.order[spans.cells]] = timeline.order[donors]
            estimates[name] = table.frame[name].gather(source)
        return estimates

    def _reaches(self, has_before: np.ndarray, has_after: np.ndarray) -> np.ndarray:
        return {"forward": has_before, "backward": has_after, "both": has_before | has_after}[self.direction]

    def _reason(self, name: str) -> str:
        return {
            "forward": msg("the last known value"),
            "backward": msg("the next known value"),
            "both": msg("the last known value, or at the start of a series the first"),
        }[self.direction]
