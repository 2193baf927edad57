"""The cells whose own spelling is plain, and yet not the writer's: 250.00, +7, 2024-03-01T08:00."""

import polars as pl

from tabwash.core.clock import label_text
from tabwash.io.appearance import spelling_of

ISO_TIME = (
    r"^([0-9]{4}-[0-9]{2}(-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[-+][0-9]{2}(:?[0-9]{2})?)?)?)?"
    r"|-?[0-9]+:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)$"
)
# Printing every number to compare it would take twice as long as this search for those that may differ.
_MAY_DIFFER = r"^[+.]|^-\.|^-?0[0-9]|\.[0-9]*0$|\.$|^-0$|[eE]|^-?0\.0000|^.{16}"


def odd_spellings(columns: list[tuple[pl.Series, pl.Series]]) -> dict[str, pl.DataFrame]:
    """From each column's plain text and its values. Columns that the writer would spell just so are left out."""
    numbers = {values.name: plain for plain, values in columns if values.dtype.is_numeric()}
    may_differ = dict(zip(numbers, _rows_that_may_differ(list(numbers.values())), strict=True))
    spellings = {}
    for plain, values in columns:
        if values.dtype.is_temporal():
            usual = 10 if values.dtype == pl.Date else 19 if values.dtype == pl.Datetime else 8
            has_usual_length = ((plain.str.len_bytes() == usual) | values.is_null()).all()
            is_usual = has_usual_length and not plain.str.contains("T| 24:|:60|:..[-+]").any()
            rows = values.is_not_null().arg_true().head(0 if is_usual else len(values))
        elif len(rows := may_differ[values.name]):
            rows = rows.filter(label_text(values.gather(rows)) != plain.gather(rows))
        if len(rows):
            spellings[values.name] = spelling_of(rows, values.gather(rows), plain.gather(rows))
    return spellings


def fixed_decimals(plain: pl.Series, values: pl.Series) -> int:
    """How many decimals every one of the numbers is written with; 0 if they differ."""
    if not values.dtype.is_float():
        return 0
    cells = plain.filter(values.is_not_null()) if values.null_count() > plain.null_count() else plain
    tails = {cell.partition(".")[2] for cell in cells.drop_nulls().head(20).to_list()}
    if len(sizes := set(map(len, tails))) != 1 or not all(map(str.isdigit, tails)):
        return 0
    places = sizes.pop()
    return places if (cells.str.slice(-places - 1, 1) == ".").all() else 0


def _rows_that_may_differ(columns: list[pl.Series]) -> list[pl.Series]:
    """In one search, since each costs more than a short column does."""
    if not columns:
        return []
    stacked = pl.concat([column.alias("cell") for column in columns]).to_frame()
    found, height = stacked.lazy().select(pl.first().str.contains(_MAY_DIFFER)).collect().to_series(), len(columns[0])
    return [found.slice(start, height).arg_true() for start in range(0, len(found), height)]
