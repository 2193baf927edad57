"""What the checks of records share: every column is in view, and a wrong cell is a finding of its own."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from tabwash.base.step import ALL_KINDS
from tabwash.base.whole_table import HASH, Sketch, WholeTableFinder
from tabwash.core import text
from tabwash.core.findings import EVIDENCE_ROWS, Finding
from tabwash.core.frames import is_opaque
from tabwash.core.messages import msg
from tabwash.core.table import Table

# Rows from which a check learns. More would hardly move a share.
SAMPLE_ROWS = 20_000
# A wider table is a matrix, whose further columns are like the first.
MOST_COLUMNS = 500
# One wrong value in more cells than this is a single finding, since nobody would settle them one by one.
MOST_CELLS = 1000


class RecordCheck(WholeTableFinder):
    takes = ALL_KINDS
    context = frozenset()
    whole_rows = True
    routine = True

    def _shown(self, name: str, label: str) -> str:
        """A cell in a reason. Text is quoted, so that its spaces show."""
        kind = self.kinds_.get(name, "time")
        return label.removesuffix(".000000") if kind == "time" else label if kind == "number" else text.quoted(label)


def per_cell(found: Finding, evidence: Sequence[int] | None = None) -> list[Finding]:
    """A finding on cells that hold the same value, as one for each. They offer `expected` as their replacement."""
    found.evidence = np.array(evidence) if evidence else None
    if found.expected is not None and found.replacements is None:
        found.replacements = np.array([found.expected], dtype=object)
    if (cells := len(found.rows)) == 1:
        return [found]
    if cells <= MOST_CELLS:
        return [replace(found, rows=row) for row in np.sort(found.rows)[:, None]]
    reason = msg("In {n:,} rows, {reason}", n=cells, reason=found.reason)
    offers = None if found.replacements is None else found.replacements.repeat(cells)
    return [replace(found, rows=np.sort(found.rows), reason=reason, replacements=offers)]


def first_rows(rows: pl.Series) -> list[int]:
    """As evidence."""
    return rows.drop_nulls().sort().head(EVIDENCE_ROWS).to_list()


def plain_columns(table: Table) -> list[str]:
    """The chosen columns whose cells can be written as labels. The target is not judged unasked."""
    schema, target = table.frame.schema, None if table.y is None else table.y.name
    names = [name for name in table.columns if name != target][:MOST_COLUMNS]
    return [name for name in names if not (is_opaque(schema[name]) or schema[name] in (pl.Null, pl.Duration))]


def text_columns(table: Table) -> list[str]:
    return [name for name in plain_columns(table) if not table.frame[name].dtype.is_numeric()]


class LabelCheck(RecordCheck):
    """Judges each distinct label of a column once, however many rows hold it."""

    takes = frozenset({"category", "id", "text"})
    # Whether the evidence of a finding is the first cells that are not watched.
    shows_sound_rows: ClassVar[bool] = False

    def _checked(self) -> list[str]:
        """The columns in which there is something to look for."""
        raise NotImplementedError

    def _watched(self, labels: pl.Series) -> pl.Series:
        """A mask of the cells that `_flaws` must see."""
        raise NotImplementedError

    def _sound(self, name: str) -> list[str]:
        """Labels that `_flaws` must count but will not report, so that their rows need not be carried."""
        return []

    def _flaws(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        """Of the lines `label`, `count` and `rows`, the wrong ones, with any further facts that `_finding` needs."""
        return counts

    def _finding(self, name: str, flaw: dict[str, Any], rows: np.ndarray) -> Finding:
        raise NotImplementedError

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        sketch = {}
        for name in (name for name in self._checked() if name in table.kinds):
            labels = table.labels(name)
            watched = self._watched(labels).fill_null(False)
            cells = pl.DataFrame({"label": labels, "row": rows}).filter(watched)
            if cells.is_empty() and not self.shows_sound_rows:
                continue
            counts = cells.group_by("label").agg(count=pl.len().cast(pl.Int64), rows="row")
            if sound := self._sound(name):
                few = pl.col("rows").list.head(EVIDENCE_ROWS)
                counts = counts.with_columns(rows=pl.when(pl.col("label").is_in(sound)).then(few).otherwise("rows"))
            if self.shows_sound_rows:
                sound_rows = rows[(labels.is_not_null() & ~watched).arg_true()[:EVIDENCE_ROWS]]
                counts = counts.vstack(
                    counts.clear(1).with_columns(rows=pl.Series([sound_rows.tolist()], dtype=counts["rows"].dtype))
                )
            # Labels are compared with each other, so one share gets the whole column.
            sketch[name] = counts.with_columns(pl.lit(zlib.crc32(name.encode()), pl.UInt64).alias(HASH))
        return sketch

    def _reduce(self, sketch: Sketch) -> Sketch:
        reduced = {}
        for name, counts in sketch.items():
            if (watched := counts.drop_nulls("label")).height:
                reduced[name] = self._flaws(name, _merged(watched))
                if self.shows_sound_rows:
                    sound = first_rows(counts.filter(pl.col("label").is_null())["rows"].explode())
                    reduced[name] = reduced[name].with_columns(evidence=pl.lit(sound, pl.List(pl.Int64)))
        return reduced

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        findings = []
        for name in filter(sketch.__contains__, self._checked()):
            for flaw in sketch[name].iter_rows(named=True):
                findings += per_cell(self._finding(name, flaw, np.array(flaw["rows"])), flaw.get("evidence"))
        return findings


def _merged(counts: pl.DataFrame) -> pl.DataFrame:
    """A line for each label, commonest first."""
    if counts["label"].n_unique() < counts.height:
        counts = counts.group_by("label").agg(pl.col("count").sum(), pl.col("rows").explode().sort())
    return counts.select("label", "count", "rows").sort("count", "label", descending=[True, False])
