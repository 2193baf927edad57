"""A sheet's table as Excel shows it: percentages, padded codes, merged cells, and formulas without a result."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Cause, Finding
from tabwash.core.marks import Cells
from tabwash.core.messages import msg
from tabwash.io import words
from tabwash.io.layout.table import Layout
from tabwash.io.options import ReadOptions
from tabwash.io.types.columns import EMPTIED, Columns, Conversion
from tabwash.io.types.numbers import shifted
from tabwash.io.types.units import UNIT_SHARE, unit_key
from tabwash.io.workbook import number_formats
from tabwash.io.workbook.markup import Markup
from tabwash.io.write.table import text_of
from tabwash.numerics.asof import places_in
from tabwash.profile import kind_of

_MERGED = msg("these cells are the rest of a merged cell")
_NO_RESULT = msg("these cells hold a formula whose result was not saved")


@dataclass(frozen=True, eq=False)
class Shown:
    markup: Markup
    layout: Layout
    # The sheet's column that is the grid's first.
    first_column: int

    @cached_property
    def names(self) -> dict[int, str]:
        places = (self.first_column + at for at in self.layout.positions)
        return dict(zip(places, self.layout.cells.columns, strict=True))

    @cached_property
    def formats(self) -> dict[str, str]:
        """Each column's commonest number format, or @ if it holds text alone."""
        formats = {}
        for name, cells in self._by_column(self.markup.head):
            layouts = cells["layout"].filter(cells["layout"] != "@")
            formats[name] = layouts.mode().sort()[0] if len(layouts) else "@"
        return {name: layout for name, layout in formats.items() if layout != "General"}

    @property
    def units(self) -> dict[str, str]:
        found = {name: number_formats.unit_in(layout) for name, layout in self.formats.items()}
        return {name: unit for name, unit in found.items() if unit and unit != "%" and name not in self.mixed}

    @cached_property
    def mixed(self) -> set[str]:
        """The columns whose cells are shown in several units."""
        return {name for name, special in self._by_column(self.markup.special) if _several_units(special)}

    def cells(self, options: ReadOptions) -> tuple[pl.DataFrame, list[Conversion]]:
        """A column that is pinned as numbers without a unit keeps the stored ones, as it had them at the fit."""
        columns, conversions = self.layout.cells.to_dict(), []
        for name, special in self._by_column(self.markup.special):
            unit = options.formats.get(name, "") if options.kinds.get(name) == "number" else None
            before = columns[name]
            after = _with_percentages(before, special, unit)
            after = _with_masks(after, special) if unit is None else after
            after = _with_units(after, special)
            if len(rows := (after != before).arg_true()):
                said = msg("The numbers in {column} are read as their format shows them.", column=name)
                columns[name] = after
                conversions.append(Conversion(name, before[rows[0]], after[rows[0]], said))
        return pl.DataFrame(columns), conversions

    def completed(self, columns: Columns, options: ReadOptions) -> tuple[Columns, dict[str, Cells]]:
        """With merged labels in each of their rows and the formulas reported; and the blanks that are no gaps."""
        typed, conversions, rests = dict(columns.typed), list(columns.conversions), {}
        for name, (rows, tops) in self._merged_rows().items():
            found, values = typed[name], typed[name].values
            is_blank = self.layout.cells[name].gather(rows).is_null().to_numpy()
            # An amount would be counted twice.
            is_label = (found.kind or options.kinds.get(name) or kind_of(values)) != "number"
            copies = is_blank & (tops >= 0) & is_label
            rests[name] = np.sort(rows[is_blank & ~copies])
            if len(labels := values.gather(tops[copies])) > labels.null_count():
                typed[name] = replace(found, values=values.clone().scatter(rows[copies], labels))
                said = msg("A merged cell of {column} is repeated in each of its rows.", column=name)
                conversions.append(Conversion(name, None, text_of(labels.drop_nulls())[0], said))
        emptied, unknown = [columns.emptied], {}
        for name, cells in self._by_column(self.markup.formulas):
            unknown[name] = np.sort(cells["row"].to_numpy())
            emptied.append(cells.select("row", column=pl.lit(name), old="stored", stray=True).cast(EMPTIED))
            findings = [_without_result(name, *cell) for cell in cells.select("row", "stored").iter_rows()]
            typed[name] = replace(typed[name], findings=[*typed[name].findings, *findings])
        unfillable = {_MERGED: {name: rows for name, rows in rests.items() if len(rows)}, _NO_RESULT: unknown}
        all_emptied = pl.concat(emptied).sort("row", maintain_order=True)
        return replace(columns, typed=typed, conversions=conversions, emptied=all_emptied), {
            why: cells for why, cells in unfillable.items() if cells
        }

    def kept_formats(self, columns: Columns, kinds: dict[str, str]) -> dict[str, str]:
        """Those to write back. Digits that were text stay so only as codes."""
        return {
            name: layout
            for name, layout in self.formats.items()
            if name not in self.mixed
            and (
                kinds[name] == "id"
                if layout == "@"
                else number_formats.is_percentage(layout) == (columns.typed[name].unit == "%")
            )
        }

    def _merged_rows(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """By column, the rows that a merged cell covers, and for each the row that holds its value, or else -1."""
        pairs: dict[str, list[tuple[int, int]]] = {}
        lines = self.layout.lines
        for area in self.markup.merged:
            first, stop = lines.searchsorted([area.rows.start + 1, area.rows.stop + 1])
            has_top = first < stop and lines[first] == area.rows.start + 1
            for column in self.names.keys() & area.columns:
                top = first if has_top and column == area.columns.start else -1
                pairs.setdefault(self.names[column], []).extend((row, top) for row in range(first, stop) if row != top)
        return {name: tuple(np.array(some).T) for name, some in pairs.items() if some}

    def _by_column(self, cells: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        """The sheet's cells that lie in the table, with the table's row numbers."""
        rows, here = places_in(self.layout.lines, cells["row"].to_numpy() + 1)
        inside = cells.with_columns(row=pl.Series(rows, dtype=pl.Int64)).filter(pl.Series(here))
        for (column,), some in inside.partition_by("column", as_dict=True).items():
            if column in self.names:
                yield self.names[column], some


def _with_percentages(cells: pl.Series, special: pl.DataFrame, pinned: str | None) -> pl.Series:
    """On one scale: that of the percentages if most cells are, and otherwise that of the other numbers."""
    rows = special["row"].filter(number_formats.having(special, number_formats.is_percentage))
    stored = cells.cast(pl.Float64, strict=False)
    is_formatted = pl.int_range(len(cells), eager=True).is_in(rows.implode())
    if not (is_formatted := is_formatted & stored.is_not_null()).any():
        return cells
    points = text_of(shifted(cells, 2))
    typed, bare = int(cells.str.contains("[%％]").sum()), stored.filter(~is_formatted).drop_nulls().abs()
    are_most = typed + int(is_formatted.sum()) >= UNIT_SHARE * (typed + stored.count())
    if pinned == "%" or (are_most and pinned is None):
        # A fraction that has lost its format is the same number as its neighbours.
        is_fraction = stored.abs() <= max(1, stored.filter(is_formatted).abs().to_numpy().max())
        is_share = is_formatted | (is_fraction.fill_null(False) & (not typed))
        return (points + "%").zip_with(is_share, cells).alias(cells.name)
    are_points = 2 * (bare > 1).sum() > len(bare) and (bare <= 100).all()
    return points.zip_with(is_formatted, cells).alias(cells.name) if are_points else cells


def _several_units(special: pl.DataFrame) -> dict[str, str]:
    """By format; empty unless they differ."""
    found = {layout: number_formats.unit_in(layout) for layout in special["layout"].unique()}
    # An arrow or a star is decoration, and percentages have their own rule.
    units = {
        layout: unit
        for layout, unit in found.items()
        if unit and re.search(rf"\w|[￥℃℉]|{words.CURRENCY}", unit) and not number_formats.is_percentage(layout)
    }
    return units if len({unit_key(unicodedata.normalize("NFKC", unit)) for unit in units.values()}) > 1 else {}


def _with_units(cells: pl.Series, special: pl.DataFrame) -> pl.Series:
    """Where only their formats tell euros from dollars, each number gets its unit, as in a CSV file."""
    for layout, unit in _several_units(special).items():
        rows = special.filter(layout=layout)["row"]
        bare = cells.gather(rows)
        cells = cells.clone().scatter(rows, unit + bare if re.fullmatch(words.CURRENCY, unit) else bare + f" {unit}")
    return cells


def _with_masks(cells: pl.Series, special: pl.DataFrame) -> pl.Series:
    for (layout,), some in special.partition_by("layout", as_dict=True).items():
        if mask := number_formats.digit_mask(layout):
            rows = some["row"].filter(cells.gather(some["row"]).str.contains("^[0-9]+$"))
            cells = cells.clone().scatter(rows, [number_formats.masked(digits, mask) for digits in cells.gather(rows)])
    return cells


def _without_result(name: str, row: int, formula: str) -> Finding:
    remedy = msg("open the workbook in a spreadsheet program and save it")
    reason = msg("{column} is the formula {formula}, whose result was not saved", column=name, formula=formula)
    cause = Cause("=", text.clauses(msg("{column} has formulas whose results were not saved", column=name), remedy))
    reason = text.clauses(reason, remedy)
    return Finding(np.array([row]), name, "text", reason, "error", value=formula, actionable=False, cause=cause)
