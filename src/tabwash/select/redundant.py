from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

import numpy as np

from tabwash.base.supervised import read_target, variable_of
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Share
from tabwash.core.table import Table
from tabwash.numerics.association import Variable
from tabwash.select import redundancy
from tabwash.select.selector import Selector

# The sample holds about so many cells, and never fewer rows: enough to tell 0.95 from 0.94.
SAMPLE_CELLS, LEAST_ROWS = 4_000_000, 2_000


class Redundant(Selector):
    """Drop the columns that are near copies of others, and say which column stands for each.

    Of two near copies, the one stays that has fewer gaps, then is closer to the target if there is one, then is
    less like the other columns. Ties go by content, so neither names nor order change what is kept. A column
    stands for another only where it is known as well. Categories are copies when each determines the other.

    Parameters:
        threshold: The least absolute correlation, or for categories the least share of information in common.
        measure: both needs Pearson's and Spearman's to reach it, so that one shared outlier makes no copy.
        spare_useful: Keep a near copy whose difference from the other column clearly predicts the target.

    >>> Redundant().fit([[0, 32], [10, 50], [20, 68], [30, None]]).stands_for_
    {'x1': 'x0'}
    """

    threshold: Share = 0.95
    measure: Literal["both", "pearson", "spearman"] = "both"
    spare_useful: bool = False

    @property
    def stands_for_(self) -> dict[str, str]:
        """For each dropped column, the kept one that stands for it."""
        return self.facts_.get("stand_in", {})

    def _select(self, table: Table) -> dict[str, str]:
        sample = table.sample(max(LEAST_ROWS, SAMPLE_CELLS // len(table.columns)), self._rng())
        target = None
        # The target only settles which copy stays, so an unusable one is no reason to stop.
        with suppress(InputError):
            target = None if sample.y is None else read_target(sample.y).variable()
        self.facts_ = {"stand_in": {}, "likeness": {}}
        dropped = {}
        for names in filter(None, (table.numbers, table.categories)):
            variables = [variable_of(sample, name) for name in names]
            by_labels = variables[0].is_category
            likeness = (
                redundancy.shared_information(variables, self.threshold)
                if by_labels
                else redundancy.correlation(sample.matrix(), self.measure)
            )
            for copy, original, alike in self._copies(variables, likeness, target):
                name = names[copy]
                self.facts_["stand_in"][name], self.facts_["likeness"][name] = names[original], alike
                how = (
                    msg("they share {alike:.0%} of their information", alike=alike)
                    if by_labels
                    else msg("correlation {alike}", alike=text.about(alike))
                )
                dropped[name] = msg("{column} stands for it ({how})", column=names[original], how=how)
        return dropped

    def _copies(
        self, variables: list[Variable], likeness: Iterable[np.ndarray], target: Variable | None
    ) -> Iterator[tuple[int, int, float]]:
        """Each column to drop, the kept one that stands for it, and their likeness."""
        near, totals = [], []
        for column, row in enumerate(likeness):
            row = row.round(redundancy.DIGITS)
            others = np.flatnonzero(np.abs(row) >= self.threshold)
            near.append({other: float(row[other]) for other in others.tolist() if other != column})
            totals.append(np.abs(row).sum())
        involved = {one for column, others in enumerate(near) if others for one in (column, *others)}
        kept: list[int] = []
        for column in sorted(
            sorted(involved), key=lambda one: redundancy.precedence(variables[one], totals[one], target)
        ):
            alike = near[column]
            closest = max(
                (other for other in kept if other in alike), key=lambda other: abs(alike[other]), default=None
            )
            if closest is None or self._spares(variables[column], variables[closest], target):
                kept.append(column)
            else:
                yield column, closest, alike[closest]

    def _spares(self, copy: Variable, original: Variable, target: Variable | None) -> bool:
        return self.spare_useful and target is not None and redundancy.difference_matters(copy, original, target)
