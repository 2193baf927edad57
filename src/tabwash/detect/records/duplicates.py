import math

import numpy as np
import polars as pl

from tabwash.base.step import ALL_KINDS
from tabwash.base.whole_table import HASH, Sketch, WholeTableFinder, hashed, with_twins
from tabwash.core import text
from tabwash.core.findings import EVIDENCE_ROWS, Cause, Finding
from tabwash.core.frames import positional
from tabwash.core.messages import msg
from tabwash.core.parameters import Probability
from tabwash.core.table import Table
from tabwash.detect.records.record_check import SAMPLE_ROWS

CHANCE = 0.001


class Duplicates(WholeTableFinder):
    """Report rows that repeat an earlier row in every column.

    Among a few coarse columns, equal rows are bound to occur. So repeats count only if the table has an id, or
    if its values vary enough to make a match by chance unlikely. A copied block of rows is one finding.

    Parameters:
        chance: Report repeats if chance would give a row a twin less often than this. None reports all.

    >>> table = pl.DataFrame({"id": ["A1", "A2", "A1"], "kg": [7.5, 8.0, 7.5]})
    >>> Duplicates(chance=None).fit(table).detect(table)["row"].to_list()
    [2]
    """

    chance: Probability | None = CHANCE

    takes = ALL_KINDS
    whole_rows = True
    routine = True

    def compared(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The columns in which rows must agree."""
        names = frame.columns if self.columns is None else self.needs()
        return positional([frame[name] for name in names if frame[name].dtype != pl.Object])

    def _fit(self, table: Table) -> None:
        # Copies must not make their values look common.
        distinct = self.compared(table.sample(SAMPLE_ROWS, self._rng()).frame).unique()
        self.match_ = 0.0 if "id" in table.kinds.values() else chance_of_match(distinct)

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        frame = self.compared(table.frame)
        if not frame.width or not frame.height:
            return {}
        return {"rows": pl.DataFrame({HASH: hashed(frame), "check": hashed(frame, 1), "row": rows})}

    def _reduce(self, sketch: Sketch) -> Sketch:
        if not sketch:
            return {}
        return {"repeats": repeated(with_twins(sketch["rows"]).sort("row"), [HASH, "check"])["row", "first"]}

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        is_chance = self.chance is not None and height * self.match_ >= self.chance
        if not sketch or sketch["repeats"].is_empty() or is_chance:
            return []
        repeats, originals = (column.to_numpy() for column in sketch["repeats"].sort("row"))
        ends = np.flatnonzero((np.diff(repeats) != 1) | ~np.isin(np.diff(originals), [0, 1])) + 1
        return list(map(_finding, np.split(repeats, ends), np.split(originals, ends)))


def repeated(lines: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """The lines that repeat one above them, by row, with the row of that one as `first`."""
    return lines.with_columns(first=pl.col("row").first().over(by)).filter(pl.col("row") != pl.col("first")).sort("row")


def chance_of_match(frame: pl.DataFrame) -> float:
    """That two rows agree, were the columns independent."""
    pairs = max(1, frame.height * (frame.height - 1))
    counts = (column.unique_counts().to_numpy().astype(float) for column in frame)
    return math.prod(min(1.0, float((count * (count - 1)).sum() + 1) / pairs) for count in counts)


def _finding(rows: np.ndarray, originals: np.ndarray) -> Finding:
    distance = text.count(int(rows[0] - originals[0]), "row")
    if len(rows) == 1:
        reason = msg("the row repeats the one {distance} earlier in every column", distance=distance)
    else:
        reason = msg(
            "{n:,} rows repeat those that start {distance} earlier, in every column", n=len(rows), distance=distance
        )
    cause = Cause("", msg("rows repeat an earlier one in every column"))
    return Finding(rows, None, "duplicate", reason, cause=cause, evidence=np.unique(originals)[:EVIDENCE_ROWS])
