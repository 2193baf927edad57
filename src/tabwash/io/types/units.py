"""The one unit and scale of a column whose numbers are written with them."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwash.io import words
from tabwash.io.types.numbers import SCALES, parts_of

UNIT_SHARE = 0.8  # of a column's numbers must carry a unit or a scale word for it to be the column's
ALIKE_SHARE = 0.2  # suffices for a unit where the other numbers have none, and are of the same size


@dataclass(frozen=True, eq=False)
class Measure:
    """As in 万元: a word for a power of ten, and a unit. Either may be empty."""

    scale: str
    unit: str
    # For each distinct cell: whether it is in this unit, and the power of ten that brings it onto this scale.
    fits: pl.Series
    powers: pl.Series

    @property
    def name(self) -> str:
        return self.scale + self.unit


def measure_of(parts: pl.DataFrame, name: str, pinned: str | None) -> Measure:
    """From `parts_of` the distinct cells, with each one's `value` and `count`. The pin is "" for a fit without unit."""
    scale, unit = _split(pinned) if pinned else ("", "")
    keys = _keys({*parts["unit"].unique(), unit}, name)
    parts = parts.with_columns(key=parts["unit"].replace(keys))
    unit = unit if pinned else _unit(parts.drop_nulls("value"))
    fits = parts["key"].is_in(["", keys[unit]])
    known = parts.filter(fits).drop_nulls("value")
    is_scaled = pl.col("scale") != ""
    scaled, bare = known.filter(is_scaled), known.filter(~is_scaled, pl.col("value") != 0)
    # A name such as 收入(万元), or bare numbers as small as the others' digits, mean that the word was left out.
    named = re.search(r"万亿|[万萬亿億]|千(?=元)", name)
    is_left_out = not bare.height or not scaled.height or _are_alike(bare["value"], scaled["value"])
    if pinned is None and scaled.height:
        commonest, count = _commonest(scaled, "scale")
        among = _cells_in(scaled) if is_left_out else _cells_in(known)
        scale = named[0] if named else commonest if count >= UNIT_SHARE * among else ""
        if is_left_out and not named and _cells_in(bare) > (1 - ALIKE_SHARE) * _cells_in(known):
            scale, fits = "", fits & (parts["scale"] == "")  # A few cells do not tell what all the others mean.
    elif pinned == "" and named:
        scale = named[0] if scaled.height else ""
    power = SCALES.get(scale, 0)
    own = parts["scale"].replace_strict(SCALES, default=power if is_left_out or named else 0, return_dtype=pl.Int64)
    return Measure(scale, unit, fits, own - power)


def _split(pinned: str) -> tuple[str, str]:
    _, scale, unit, _ = parts_of(pl.Series(["1" + pinned])).row(0)
    return (scale, unit) if scale else ("", pinned)


def _unit(known: pl.DataFrame) -> str:
    marked = known.filter(pl.col("unit") != "")
    if not marked.height:
        return ""
    key, count = _commonest(marked, "key")
    unit, total = _commonest(marked.filter(key=key), "unit")[0], _cells_in(known)
    if count >= UNIT_SHARE * total:
        return unit
    if count < UNIT_SHARE * _cells_in(marked):
        return ""
    # A currency sign changes no number. A percent sign, or grams among kilos, may: then the sizes differ.
    if re.fullmatch(rf"{words.CURRENCY}|元", unit):
        return unit
    is_alike = _are_alike(known.filter(key="")["value"], marked["value"], within=2)
    return unit if is_alike and count >= max(3, ALIKE_SHARE * total) else ""


def _keys(units: set[str], name: str) -> dict[str, str]:
    """A bare $ is the dollar that the column's name gives, or else the US one, unless the column has another."""
    keys = {unit: unit_key(unit) for unit in units}
    named = [unit_key(word) for word in re.findall(rf"(?<![A-Z])(?:{words.ANY_CURRENCY})(?![A-Z])", name.upper())]
    dollars = {key for key in (*named, *keys.values()) if key[1:].endswith("$")}
    return keys | {"$": dollars.pop()} if len(dollars) == 1 and dollars <= {*named, "US$"} else keys


def unit_key(unit: str) -> str:
    """The same for day and days, or EUR and €."""
    singular = re.sub(r"^([a-z]{2,})s$", r"\1", unit)
    return words.SAME_UNITS.get(singular, singular)


def _cells_in(distinct: pl.DataFrame) -> int:
    return int(distinct["count"].sum())


def _commonest(cells: pl.DataFrame, column: str) -> tuple[str, int]:
    return cells.group_by(column).agg(pl.col("count").sum()).sort("count", column, descending=True).row(0)


def _are_alike(bare: pl.Series, marked: pl.Series, within: float = 5) -> bool:
    first, second = np.abs(bare.to_numpy()), np.abs(marked.to_numpy())
    if not len(first) or first.max() > 2 * within * second.max():
        return False
    return bool(np.median(second) / within <= np.median(first) <= np.median(second) * within)
