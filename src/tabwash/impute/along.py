"""What the imputers share that fill from a column's own neighbours in time."""

from collections.abc import Iterator
from dataclasses import KW_ONLY

import numpy as np
import polars as pl

from tabwash.base import Imputer, TimeStep
from tabwash.core import text
from tabwash.core.effect import GapsLeft
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.core.timeline import Spans, Timeline

# Why a gap in a series is left.
NO_READING = msg("there is no reading in its series, or the row has no time")
ONE_SIDED = msg("at the start or end of a series, with a reading on one side only")


class AlongSeries(TimeStep, Imputer):
    """A method that fills a gap from the readings around it, never from another series.

    Parameters:
        limit: The longest gap to fill, in rows. A longer one is left whole.
    """

    _: KW_ONLY
    limit: Count | None = None

    def _reaches(self, has_before: np.ndarray, has_after: np.ndarray) -> np.ndarray:
        """Whether the method can fill a gap with readings on these sides."""
        raise NotImplementedError

    def _gaps(self, table: Table) -> Iterator[tuple[str, Timeline, Spans]]:
        """Each column that has gaps, with those to fill."""
        for name, timeline, spans in self._all_gaps(table):
            yield name, timeline, spans.take(~np.any(list(self._obstacles(spans).values()), axis=0))

    def _all_gaps(self, table: Table) -> Iterator[tuple[str, Timeline, Spans]]:
        if gappy := [name for name in table.columns if table.frame[name].has_nulls()]:
            timeline = table.timeline
            for name in gappy:
                missing = table.frame[name].is_null().to_numpy()[timeline.order]
                yield name, timeline, timeline.spans(np.flatnonzero(~missing), np.flatnonzero(missing))

    def _obstacles(self, spans: Spans) -> dict[str, np.ndarray]:
        """Each reason to leave a gap, with the cells that it is the first reason for."""
        reached = self._reaches(np.isfinite(spans.since), np.isfinite(spans.until))
        too_long = msg("longer than the limit of {rows}", rows=text.count(self.limit or 0, "row"))
        return {
            NO_READING: ~spans.anchored,
            ONE_SIDED: spans.anchored & ~reached,
            too_long: reached & (spans.rows > (self.limit or np.inf)),
        }

    def _gaps_left(self, table: Table, filled: pl.DataFrame) -> list[GapsLeft]:
        return [
            GapsLeft(name, int(cells.sum()), reason)
            for name, _, spans in self._all_gaps(table)
            for reason, cells in self._obstacles(spans).items()
            if cells.any()
        ]
