"""Numbers as people write them: decimal commas, thousands marks, full-width digits, brackets and units."""

import re
import unicodedata
from dataclasses import dataclass

import polars as pl

from tabwash.io import words

UNIT_SHARE = 0.8  # of a column's numbers must carry a unit for it to be the column's; a rarer one is stray text

_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}((({marks})[0-9]{{3}})+|({mark}[0-9]{{2}})+{mark}[0-9]{{3}})"
_STYLES = {
    ".": "^(" + _PLAIN + "|" + _GROUPED.format(marks="[, '’]", mark=",") + r"(\.[0-9]*)?)$",
    ",": "^(" + _PLAIN.replace(r"\.", ",") + "|" + _GROUPED.format(marks="[. '’]", mark=r"\.") + "(,[0-9]*)?)$",
}
_AFFIXED = (
    rf"^(?<sign>[-+]?)(?<before>{words.CURRENCY})? ?(?<digits>[-+]?[0-9.,](?:[0-9.,'’ ]*[0-9])?)"
    rf" ?(?<after>{words.UNIT}|{words.CURRENCY})?$"
)
_MYRIADS = {"万": 4, "亿": 8, "万亿": 12}
_IN_MYRIADS = r"^\s*(?<digits>[-+]?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?) ?(?<scale>万亿|万|亿)?元?\s*$"
_LEAST_ONES = 100
_LOOKS_NUMERIC = re.compile(
    rf"\(?[-+−–]?(?:{words.CURRENCY})? ?[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eE][-+]?\d+)?"
    rf" ?(?:{words.UNIT}|{words.CURRENCY})?[-)]?"
)


@dataclass(frozen=True, eq=False)
class Spelt:
    """A column's cells with signs and digits made plain, and the unit that they share taken off."""

    digits: pl.Series
    unit: str | None


def looks_numeric(cell: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(unicodedata.normalize("NFKC", cell)) is not None


def spell_plainly(cells: pl.Series, *, unit: str | None = None, find_unit: bool = True) -> Spelt:
    text = cells.str.strip_chars()
    if not text.str.contains(r"[^0-9.,\-]|.-").any():
        return Spelt(text, unit)
    # A superscript is a footnote's mark or a power; NFKC would make it one more digit.
    text = text.str.replace_all(r"([0-9])[¹²³⁰-₉①-⓿¼-¾⅐-⅞]", "${1}^").str.normalize("NFKC")
    text = text.str.replace_all("[−–‐‑‒]", "-").str.replace_all(r"\p{Cf}", "")
    text = text.str.replace(r"^\(([^-+()]+)\)$|^([^-+]*[0-9])-$", "-${1}${2}")
    if unit is None and not (find_unit and _most_have_units(text)):
        return Spelt(text, None)
    parts = text.str.extract_groups(_AFFIXED).struct.unnest()
    affixes = parts["before"].fill_null("") + parts["after"].fill_null("")
    if unit is None:
        unit = str(affixes.filter(affixes != "").mode().sort()[0])
        if (affixes == unit).sum() < UNIT_SHARE * parts["digits"].count():
            return Spelt(text, None)
    digits = (parts["sign"] + parts["digits"]).zip_with(affixes == unit, text)
    return Spelt(digits.alias(cells.name), unit)


def expand_myriads(cells: pl.Series, unit: str | None) -> pl.Series | None:
    """8000, 1.2万 and 3亿 on one scale: that of the pinned unit, or else ones. None if the cells do not mix scales.

    >>> expand_myriads(pl.Series(["8000", "1.2万", "3亿"]), None).to_list()
    ['8000e0', '1.2e4', '3e8']
    """
    if not cells.str.contains("[万亿]").any() or (unit and unit[0] not in _MYRIADS):
        return None
    parts = cells.str.normalize("NFKC").str.extract_groups(_IN_MYRIADS).struct.unnest()
    digits, scales = parts["digits"].str.replace_all(",", ""), parts["scale"]
    bare = digits.filter(scales.is_null()).cast(pl.Float64, strict=False).abs()
    # Small bare numbers, or a name such as 收入(万元), mean that the writer left the 万 out.
    has_ones = (bare >= _LEAST_ONES).sum() > (bare.is_between(0, _LEAST_ONES, "none")).sum()
    if re.search("[万亿]", cells.name) or not scales.count():
        return None
    if not has_ones and ((bare > 0).any() or (not unit and scales.drop_nulls().n_unique() == 1)):
        return None
    powers = scales.replace_strict(_MYRIADS, default=0, return_dtype=pl.Int64) - _MYRIADS.get((unit or " ")[0], 0)
    return (digits + "e" + powers.cast(pl.String)).zip_with(digits.is_not_null(), cells).alias(cells.name)


def _most_have_units(text: pl.Series) -> bool:
    with_digits = text.filter(text.str.contains("[0-9]"))
    suspects = with_digits.filter(with_digits.str.contains(r"[^0-9.,'’ +\-]"))
    if 2 * len(suspects) <= len(with_digits):
        return False
    return 2 * suspects.head(100).str.contains(_AFFIXED).sum() > min(100, len(suspects))


def decimal_votes(digits: pl.Series) -> tuple[int, int, pl.Series]:
    """How many cells need a decimal point, how many a decimal comma, and those that change with the choice."""
    marked = digits.filter(digits.str.contains("[.,]"))
    point, comma = marked.str.contains(_STYLES["."]), marked.str.contains(_STYLES[","])
    return int((point & ~comma).sum()), int((comma & ~point).sum()), marked.filter(point & comma)


def to_plain(digits: pl.Series, decimal: str) -> pl.Series:
    """The cells as Python would write them; null where a cell is no number with this decimal mark."""
    plain = digits.str.replace_all("[, '’]" if decimal == "." else "[. '’]", "")
    if decimal == ",":
        plain = plain.str.replace(",", ".", literal=True)
    return pl.select(pl.when(digits.str.contains(_STYLES[decimal])).then(plain)).to_series().alias(digits.name)
