"""A column of amounts whose one unit is spelled in several ways, which keeps it from being read as numbers."""

import polars as pl

from tabwash.detect.records.shapes import FEWEST_CELLS, IN_USE
from tabwash.io.words import SAME_UNITS

_AMOUNT = r"^\s*([0-9]+(?:\.[0-9]+)?)\s*(\p{L}+\.?)(\s+\D*)?$"


def amounts(labels: pl.Series) -> pl.DataFrame:
    """Each label's `number`, the `spelling` of its unit, that `unit` in one form, and the `rest`."""
    parts = labels.str.extract_groups(_AMOUNT).struct.rename_fields(["number", "spelling", "rest"]).struct.unnest()
    # One patient and two patients are not two spellings.
    parts = parts.with_columns(pl.col("spelling").str.replace(r"(\p{L}\p{L})s(\.?)$", "$1$2"))
    word = pl.col("spelling").str.strip_suffix(".").str.to_lowercase().replace(SAME_UNITS)
    return parts.with_columns(unit=word.str.replace(r"^(min|sec)(ute|ond)$", "$1"))


def misspelt_unit(labels: pl.Series) -> str | None:
    """The unit, if nearly all the cells have it and no one spelling of it prevails."""
    if len(labels) < FEWEST_CELLS or labels.str.contains(_AMOUNT).mean() < 1 - IN_USE:  # type: ignore[operator]
        return None
    parts = amounts(labels)
    unit = parts["unit"].drop_nulls().mode().sort()[0]
    spellings = parts.filter(unit=unit)["spelling"].unique_counts()
    is_mixed = spellings.sum() >= (1 - IN_USE) * len(labels) and spellings.max() < 0.8 * len(labels)  # type: ignore[operator]
    # 12a and 12A are labels.
    return unit if is_mixed and len(unit.encode()) > 1 else None
