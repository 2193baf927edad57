"""What the two searches over sets of columns share: the cross-validated choice of a size, and its curve."""

from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np

from tabwash.base.supervised import Supervised
from tabwash.core.exhibits import Exhibit, LinesExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative, Within
from tabwash.core.table import Table
from tabwash.select.selector import Selector


class Search(Supervised, Selector):
    """Models see at most 10,000 rows, standardised, with gaps at the mean. A category stays or goes whole.

    Parameters:
        folds: The number of folds for cross-validation.
        scoring: A scikit-learn scorer's name. By default r2, roc_auc for two classes, else balanced_accuracy.
        tolerance: Without `k`, the fewest columns are kept that score within this of the best.
    """

    _: KW_ONLY
    folds: Annotated[int, Within(2)] = 5
    scoring: str | None = None
    tolerance: NonNegative = 0.002

    def _fit(self, table: Table) -> None:
        # The cross-validated score by the number of columns.
        self.scores_: dict[int, float] = {}
        super()._fit(table)

    def _best_size(self) -> int:
        enough = max(self.scores_.values()) - self.tolerance
        return min(size for size, score in self.scores_.items() if not score < enough)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        if len(self.scores_) < 2:
            return super()._exhibits(table)
        sizes, scores = np.array(sorted(self.scores_.items())).T
        caption = msg(
            "Cross-validated on the fitted rows, so a little hopeful. {n:,} columns are kept.", n=len(self.selected_)
        )
        curve = LinesExhibit(msg("Score by number of columns"), sizes, {"score": scores}, "columns", caption=caption)
        return [curve, *super()._exhibits(table)]
