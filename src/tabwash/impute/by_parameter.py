from collections import Counter
from copy import copy
from dataclasses import KW_ONLY
from typing import Annotated, Any

import polars as pl

from tabwash.base import Imputer
from tabwash.base.per_parameter import NO_ROW, PerParameter
from tabwash.core.effect import CellReason, Effect, GapsLeft
from tabwash.core.frames import write_cells
from tabwash.core.parameters import Within
from tabwash.core.table import Table
from tabwash.impute.auto.auto_imputer import AutoImputer
from tabwash.impute.auto.policy import Policy


class ByParameter(PerParameter, Imputer):
    """Fill a long table (time, parameter, value) as `impute.auto_imputer` would with a column for each parameter.

    Parameters:
        fill: The policy: safe, estimate or all.
        max_gap: The longest gap to fill: steps, or a time such as "4h".

    >>> long = pl.DataFrame({"sort": ["ph", "flow"] * 3, "value": [7, 120, 7, 120, None, None]})
    >>> ByParameter(by="sort").fit_transform(long)["value"].to_list()
    [7, 120, 7, 120, 7, 120]
    """

    fill: Policy = "all"
    _: KW_ONLY
    max_gap: Annotated[int, Within(0)] | str | None = None

    local = True

    def check_fitted_for(self, fill: Policy) -> None:
        for steps in self.steps_.values():
            for step in steps:
                step.check_fitted_for(fill)

    def _unfitted(self) -> Any:
        return AutoImputer(self.fill, max_gap=self.max_gap)

    def _transform(self, table: Table) -> pl.DataFrame:
        return self._run(table).frame

    def _run(self, table: Table) -> Effect:
        effect, left = Effect(table.frame, "filled"), Counter[tuple[str, str]]()
        for name, imputer, wide in self._each_wide(table):
            # A replay may have changed the policy.
            own = copy(imputer).set_params(fill=self.fill, max_gap=self.max_gap).run(wide.marked)
            for gaps in (gaps for gaps in own.gaps_left if gaps.reason != NO_ROW):
                left[name, gaps.reason] += gaps.cells
            effect.cell_reasons += [CellReason(wide.rows[label][at], name, why) for at, label, why in own.cell_reasons]
            for label, behind in wide.rows.items():
                at = (wide.marked.frame[label].is_null() & own.frame[label].is_not_null()).arg_true().to_numpy()
                if len(at):
                    filled = write_cells(effect.frame[name], behind[at], own.frame[label][at])
                    effect.frame = effect.frame.with_columns(filled)
                    effect.cell_reasons.append(CellReason(behind[at], name, own.reasons.get(label, "")))
        effect.gaps_left = [GapsLeft(name, cells, why) for (name, why), cells in left.items()]
        return effect
