from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tabwash.base import Finder
from tabwash.base.estimator import clone
from tabwash.base.per_parameter import PerParameter, Wide
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.messages import values_in
from tabwash.core.table import Table
from tabwash.detect.series.faults.faults import Faults


def _as_detector(trait: str) -> Any:
    return property(lambda self: getattr(self.detector or Faults, trait))


class ByParameter(PerParameter, Finder):
    """Run a detector on a long table (time, parameter, value) as if each parameter had a column of its own.

    Parameters that are read at the same times stand side by side, so that they can vouch for each other.

    Parameters:
        detector: Any detector. By default, detect.faults.

    >>> import polars as pl
    >>> from tabwash.detect import Range
    >>> long = pl.DataFrame({"sort": ["ph", "flow", "ph", "flow"], "value": [7, 120, 71, 130]})
    >>> ByParameter(Range((0, 14)), by="sort", labels=["ph"]).fit(long).detect(long)["row", "reason"].rows()
    [(2, 'ph is 71, above the allowed 14')]
    """

    detector: Finder | None = None

    local, routine, yields_to_definite = map(_as_detector, ("local", "routine", "yields_to_definite"))

    def _unfitted(self) -> Any:
        return Faults() if self.detector is None else clone(self.detector)

    def _run(self, table: Table) -> Effect:
        effect = Effect(table.frame)
        for name, detector, wide in self._each_wide(table):
            own = detector.run(wide.marked)
            narrowed = (_narrowed(found, name, wide) for found in own.findings)
            effect.findings += [found for found in narrowed if len(found.rows)]
            # Where a counter has a clock to itself, that nothing was judged is no news.
            effect.notes += own.notes if own.scores is None or own.scores.any() else []
            if own.scores is not None:
                scores = np.zeros(table.height) if effect.scores is None else effect.scores
                for behind in wide.rows.values():
                    np.maximum.at(scores, behind[behind >= 0], own.scores[behind >= 0])
                effect.scores, effect.threshold = scores, own.threshold
        return effect


def _narrowed(found: Finding, name: str, wide: Wide) -> Finding:
    """In the long table's rows. Each parameter's findings stay problems of their own."""
    if (behind := wide.rows.get(str(found.column))) is None:
        # A finding about a whole row or its time stands at the first reading that its reason names.
        named = next((wide.rows[label] for label in values_in(found.reason) if label in wide.rows), np.array(-1))
        behind = np.where(named < 0, reduce(np.maximum, wide.rows.values()), named)
    else:
        cause = found.cause and found.cause._replace(key=f"{found.column}: {found.cause.key}")
        found = replace(found, column=name, cause=cause).without(set(found.rows[behind[found.rows] < 0].tolist()))
    evidence = None if found.evidence is None else behind[found.evidence]
    return replace(found, rows=behind[found.rows], evidence=None if evidence is None else evidence[evidence >= 0])
