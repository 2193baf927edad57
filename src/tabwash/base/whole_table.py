"""Finders that need the whole table, as a map and a reduce, so that parts give the answer that memory gives."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwash.base.detector import Finder
from tabwash.base.step import Scope
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding
from tabwash.core.table import Table

# Frames by name. The sketches of several batches merge by stacking the frames of one name, in no fixed order.
Sketch = dict[str, pl.DataFrame]
# A frame that grows with the table has a UInt64 column of this name, made by `hashed`.
HASH = "hash"


class WholeTableFinder(Finder):
    """A method supplies `_sketch` and `_judge`, and `_reduce` if a sketch has a line for each row or key."""

    @property
    def scope(self) -> Scope:
        return "table"

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        """Summarise one batch, whose rows have these ascending numbers in the whole table."""
        raise NotImplementedError

    def _reduce(self, sketch: Sketch) -> Sketch:
        """Cut a share of the merged sketch down to what `_judge` needs. The answers are stacked.

        A share has all the lines of each HASH that it has. Frames without a HASH are whole in one share, and have
        no lines in the others.
        """
        return sketch

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        """The findings on a table of so many rows, by the numbers that `_sketch` was given."""
        raise NotImplementedError

    def _run(self, table: Table) -> Effect:
        sketch = self._reduce(self._sketch(table, np.arange(table.height)))
        return Effect(table.frame, findings=self._judge(sketch, table.height), notes=self._notes(table))


def stacked(sketches: Sequence[Sketch]) -> Sketch:
    names = dict.fromkeys(name for sketch in sketches for name in sketch)
    return {name: pl.concat([one[name] for one in sketches if name in one], how="diagonal_relaxed") for name in names}


def hashed(frame: pl.DataFrame, seed: int = 0) -> pl.Series:
    """A 64-bit hash of each row that is the same in every process. Two seeds make a collision negligible."""
    # A category hashes by its code, which differs from process to process.
    labels = {name: pl.String for name, dtype in frame.schema.items() if dtype == pl.Categorical}
    return frame.cast(labels).hash_rows(seed).alias(HASH)  # type: ignore[arg-type]


def with_twins(frame: pl.DataFrame) -> pl.DataFrame:
    """The lines whose HASH occurs more than once, by a sort, which needs far less memory than grouping."""
    ordered = np.sort(frame[HASH].to_numpy())
    return frame.filter(pl.col(HASH).is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()))
