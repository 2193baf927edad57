"""How a table looked in its source, so that it can be written back alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

import numpy as np
import polars as pl

# A workbook's defined name that marks a sheet as remarks on the table. Such a sheet is read only when named.
REMARKS = "tabwash_remarks"


@dataclass(frozen=True, eq=False)
class Appearance:
    sheet: str | None = None
    # By column, Excel's format with its unit. Under a percentage format the table holds 30 and the sheet 0.3.
    number_formats: dict[str, str] = field(default_factory=dict)
    # By column: `row` (ascending), `value` and `text` of the cells that the writer would spell otherwise, as 250.00.
    spellings: dict[str, pl.DataFrame] = field(default_factory=dict)
    # By column of a type that only Parquet holds, such as pandas' periods: each `text` of the table, and its `value`.
    originals: dict[str, pl.DataFrame] = field(default_factory=dict)
    # By column, the decimals that all its numbers were written with, as 2 for 250.00 and 9.95; 0 if they differed.
    decimals: dict[str, int] = field(default_factory=dict)

    def without(self, columns: Collection[str]) -> "Appearance":
        """For a table in which steps have given these columns another meaning, as by scaling."""
        return replace(
            self,
            number_formats={name: way for name, way in self.number_formats.items() if name not in columns},
            spellings={name: cells for name, cells in self.spellings.items() if name not in columns},
            decimals={name: places for name, places in self.decimals.items() if name not in columns},
        )

    def at(self, origin: np.ndarray | None) -> "Appearance":
        """For a table made of these source rows, in this order. None for a new time grid."""
        if origin is None:
            return replace(self, spellings={})
        if not self.spellings or np.array_equal(origin, np.arange(len(origin))):
            return self
        places = pl.DataFrame({"row": origin}, schema={"row": pl.Int64}).with_row_index("place")
        moved = {
            name: places.join(cells, on="row", maintain_order="left").select(
                pl.col("place").cast(pl.Int64).alias("row"), "value", "text"
            )
            for name, cells in self.spellings.items()
        }
        return replace(self, spellings=moved)

    @classmethod
    def stacked(cls, parts: Sequence["Appearance"]) -> "Appearance":
        """Of parts whose rows are numbered as in the whole. The first to have a format gives it."""
        spellings = {
            name: pl.concat([part.spellings[name] for part in parts if name in part.spellings]).sort("row")
            for name in dict.fromkeys(name for part in parts for name in part.spellings)
        }
        formats = {name: way for part in reversed(parts) for name, way in part.number_formats.items()}
        originals = {
            name: pl.concat([part.originals[name] for part in parts])
            for name, first in parts[0].originals.items()
            if all(name in part.originals and part.originals[name].schema == first.schema for part in parts)
        }
        decimals: dict[str, int] = {}
        for name, places in (pair for part in parts for pair in part.decimals.items()):
            decimals[name] = places if decimals.get(name, places) == places else 0
        return cls(parts[0].sheet, formats, spellings, originals, decimals)

    def restored(self, column: pl.Series) -> pl.Series:
        """The column in its own type again, if it had one and holds nothing new."""
        if (known := self.originals.get(column.name)) is None or column.dtype != pl.String:
            return column
        first = known["text"].drop_nulls().unique(maintain_order=True)
        rows = (known["text"].is_first_distinct() & known["text"].is_not_null()).arg_true()
        places = column.replace_strict(first, rows, default=None)
        return known["value"].gather(places).alias(column.name) if places.count() == column.count() else column

    def unchanged(self, column: pl.Series) -> pl.DataFrame | None:
        """The spellings of the cells that still hold their value; None if there are none."""
        cells = self.spellings.get(column.name)
        if cells is None or not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            return None
        # In NumPy, since a wide table comes here for each column.
        rows = cells["row"].to_numpy()
        is_same = rows < len(column)
        is_same[is_same] = comparable(column).to_numpy()[rows[is_same]] == cells["value"].to_numpy()[is_same]
        return None if not is_same.any() else cells if is_same.all() else cells.filter(is_same)

    def spelt(self, column: pl.Series) -> pl.DataFrame | None:
        """The same, and new numbers with as many decimals as all the old ones have. None is rounded."""
        cells, places = self.unchanged(column), self.decimals.get(column.name, 0)
        if not places or not column.dtype.is_float():
            return cells
        values = column.to_numpy()
        with np.errstate(over="ignore"):
            is_short = (values.round(places - 1) == values) & np.isfinite(values)
        is_short[[] if cells is None else cells["row"].to_numpy()] = False
        if not is_short.any():
            return cells
        rows = pl.Series(np.flatnonzero(is_short))
        new = column.gather(rows)
        texts = [f"{Decimal(shortest):.{places}f}" for shortest in new.cast(pl.String)]
        padded = spelling_of(rows, new, pl.Series(texts))
        return padded if cells is None else pl.concat([cells, padded]).sort("row")


def spelling_of(rows: pl.Series, values: pl.Series, texts: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"row": rows.cast(pl.Int64), "value": comparable(values), "text": texts})


def comparable(values: pl.Series) -> pl.Series:
    """As floats, which stay equal when a column's type is widened."""
    if values.dtype in (pl.Date, pl.Datetime):
        values = values.dt.epoch("us")
    return values.to_physical().cast(pl.Float64)
