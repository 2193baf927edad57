from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.records.formats import ALSO_RIGHT, IS_VALID, fault_of, format_of
from tabwash.detect.records.placeholder import is_placeholder
from tabwash.detect.records.record_check import LabelCheck, plain_columns
from tabwash.detect.records.shapes import IN_USE, Shape, fit_shape, repairs, shapes_of
from tabwash.detect.records.units import amounts, misspelt_unit

# Patterns show in few rows, and taking cells apart is slow.
SAMPLE_ROWS = 3_000
# Repairs are sought for so many labels of a column.
MOST_REPAIRS = 5_000


class Pattern(LabelCheck):
    """Report the few codes that depart from the shape that the others have, such as 999-9999.

    A column of Chinese ID-card numbers, Chinese mobile numbers or e-mail addresses is known by its cells, and is
    held to that format, checksum included. Amounts whose one unit is spelled in several ways are reported too, with
    the bare number as the proposal.

    >>> orders = pl.DataFrame({"order": [f"SO-{number:04}" for number in range(40)] + ["SO-004O"]})
    >>> Pattern().fit(orders).detect(orders).select("value", "expected").rows()
    [('SO-004O', 'SO-0040')]
    """

    shows_sound_rows = True

    def _fit(self, table: Table) -> None:
        sample = table.sample(SAMPLE_ROWS, self._rng())
        self.formats_: dict[str, str] = {}
        self.units_: dict[str, str] = {}
        self.shapes_: dict[str, Shape] = {}
        for name in plain_columns(table):
            labels = sample.labels(name).drop_nulls()
            labels = labels.filter(~is_placeholder(labels)).str.strip_chars()
            if format := format_of(labels):
                self.formats_[name] = format
            elif unit := misspelt_unit(labels):
                self.units_[name] = unit
            elif shape := fit_shape(labels):
                self.shapes_[name] = shape

    def _checked(self) -> list[str]:
        return [*self.formats_, *self.units_, *self.shapes_]

    def _watched(self, labels: pl.Series) -> pl.Series:
        name, bare = labels.name, labels.str.strip_chars()
        if name in self.units_:
            return labels.is_not_null()
        if format := self.formats_.get(name):
            return ~(IS_VALID[format](bare) | bare.str.contains(ALSO_RIGHT[format]))
        return ~bare.str.contains(f"^(?:{self.shapes_[name].regex})$")

    def _flaws(self, name: str, counts: pl.DataFrame) -> pl.DataFrame:
        counts = counts.filter(~is_placeholder(counts["label"]), pl.col("label").str.strip_chars() != "")
        if name in self.units_:
            return counts.hstack(amounts(counts["label"])).filter(unit=self.units_[name])
        if name in self.formats_:
            return counts
        shape = self.shapes_[name]
        mended = repairs(counts["label"].head(MOST_REPAIRS), shape.regex)
        mended += [(None, False)] * (counts.height - len(mended))
        counts = counts.hstack(pl.DataFrame(mended, schema={"meant": pl.String, "near": pl.Boolean}, orient="row"))
        # Where many cells depart, the column also holds other things, and only near misses are errors.
        slips = [OSA.distance(written, shape.example) <= 1 for written in shapes_of(counts["label"])]
        return counts.filter(pl.col("near") | pl.Series(slips, dtype=pl.Boolean) | (shape.share >= 1 - IN_USE))

    def _finding(self, name: str, flaw: dict[str, Any], rows: np.ndarray) -> Finding:
        label = flaw["label"]
        found = Finding(rows, name, "pattern", "", value=label, actionable=False)
        if format := self.formats_.get(name):
            fault = fault_of(format, label.strip())
            found.reason = msg("{column} is {label!r}, {difference}", column=name, label=label, difference=fault)
            found.cause = Cause(format, msg("{column} has values that are not of its format", column=name))
            found.score = 4.0
        elif unit := self.units_.get(name):
            headline = msg("{column} spells its unit {unit!r} in several ways, so it is text", column=name, unit=unit)
            found.reason = msg("{headline}; here it is {label!r}", headline=headline, label=label)
            found.cause, found.expected = Cause(unit, headline), flaw["number"].removesuffix(".0")
            found.score, found.actionable = 2.5, not flaw["rest"]
        else:
            shape = self.shapes_[name]
            usual = msg("{share} of its values look like {shape}", share=text.percent(shape.share), shape=shape.example)
            if shape.share == 1:
                usual = msg("its values usually look like {shape}", shape=shape.example)
            found.reason = msg("{column} is {label!r}, but {usual}", column=name, label=label, usual=usual)
            found.cause = Cause("", msg("{column} has values of another shape; {usual}", column=name, usual=usual))
            found.expected, found.score = flaw["meant"], 1.1
        return found

    def _learned(self) -> pl.DataFrame:
        patterns = self.formats_ | {name: f"9 {unit}" for name, unit in self.units_.items()}
        patterns |= {name: shape.example for name, shape in self.shapes_.items()}
        return pl.DataFrame(list(patterns.items()), schema={"column": pl.String, "pattern": pl.String}, orient="row")
