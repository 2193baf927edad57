"""Numbers as people write them: decimal commas, thousands marks, full-width digits, brackets and units."""

import re
import unicodedata

import polars as pl

from tabwash.core.text import DECIMAL
from tabwash.io import words
from tabwash.io.types import numerals

_PLAIN = f"[-+]?{DECIMAL}"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}((({marks})[0-9]{{3}})+|({mark}[0-9]{{2}})+{mark}[0-9]{{3}})"
_STYLES = {
    ".": "^(" + _PLAIN + "|" + _GROUPED.format(marks="[, '’]", mark=",") + r"(\.[0-9]*)?)$",
    ",": "^(" + _PLAIN.replace(r"\.", ",") + "|" + _GROUPED.format(marks="[. '’]", mark=r"\.") + "(,[0-9]*)?)$",
}
# Words for powers of ten. They match lazily, since 千米 and 千克 are units.
SCALES = {"万亿": 12, "千万": 7, "百万": 6, "万": 4, "萬": 4, "亿": 8, "億": 8, "千": 3}
_AFFIXED = (
    rf"^(?<sign>[-+]?)(?<before>{words.ANY_CURRENCY})? ?(?<digits>[-+]?[0-9.,](?:[0-9.,'’ ]*[0-9])?)"
    rf" ?(?<scale>{'|'.join(SCALES)})??(?<after>{words.MEASURE}|{words.ANY_CURRENCY})?$"
)
_ACCOUNTING = (
    (rf"([0-9])[.,]-+( ?(?:{words.CURRENCY}))?$", "${1}${2}"),  # 3,- € has no cents.
    (rf"^({words.CURRENCY}) ?\(([^-+()]+)\)$", "-${1}${2}"),
    (rf"^\(([^-+()]+)\)( ?(?:{words.MEASURE}))?$", "-${1}${2}"),
    (rf"^([^-+]*[0-9])-( ?(?:{words.CURRENCY}))?$", "-${1}${2}"),
    (rf"^({words.CURRENCY}) *-+$|^-+ *({words.CURRENCY})$", "${1}0${2}"),
)
_LOOKS_NUMERIC = re.compile(
    rf"\(?[-+−–]?(?:{words.CURRENCY})? *\(?[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eE][-+]?\d+)?\)?"
    rf" ?(?:{'|'.join(SCALES)})?(?:{words.MEASURE})?[-)]?|(?:{words.CURRENCY}) *-+|-+ *(?:{words.CURRENCY})"
)


def looks_numeric(cell: str) -> bool:
    plain = cell if cell.isascii() else numerals.mixed_in_digits(unicodedata.normalize("NFKC", cell))
    return _LOOKS_NUMERIC.fullmatch(plain) is not None


def parts_of(cells: pl.Series) -> pl.DataFrame:
    """Each cell's `digits` with their sign and marks, its `scale` word and `unit`, and whether that stands `before`.

    >>> parts_of(pl.Series(["$(1,200.50)", "１.2万元", "3千米", "none"])).rows()
    [('-1,200.50', '', '$', True), ('1.2', '万', '元', False), ('3', '', '千米', False), ('none', '', '', False)]
    """
    text = cells.str.strip_chars()
    if not text.str.contains(r"[^0-9.,\-]|.-").any():
        return text.to_frame("digits").with_columns(scale=pl.lit(""), unit=pl.lit(""), before=False)
    # A superscript is a footnote's mark or a power; NFKC would make it one more digit.
    text = text.str.replace_all(r"([0-9])[¹²³⁰-₉①-⓿¼-¾⅐-⅞]", "${1}^").str.normalize("NFKC")
    text = text.str.replace_all("[−–—‐‑‒]", "-").str.replace_all(r"\p{Cf}", "").str.replace_all("  +", " ")
    if text.str.contains(r"\(|.-|-\D").any():
        for pattern, replacement in _ACCOUNTING:
            text = text.str.replace(pattern, replacement)
    found = numerals.in_digits(text).str.extract_groups(_AFFIXED).struct.unnest()
    return found.select(
        digits=(pl.col("sign") + pl.col("digits")).fill_null(text),
        scale=pl.col("scale").fill_null(""),
        unit=pl.concat_str("before", "after", ignore_nulls=True),
        before=pl.col("before").is_not_null(),
    )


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
    return plain.set(~digits.str.contains(_STYLES[decimal]).fill_null(False), None)


def shifted(numbers: pl.Series, places: int | pl.Series) -> pl.Series:
    """Numbers in text times a power of ten, without the noise of a product: 0.07 gives 7, not 7.000000000000001."""
    parts = numbers.str.to_lowercase().str.split_exact("e", 1).struct.unnest()
    powers = parts.to_series(1).cast(pl.Int64, strict=False).fill_null(0) + places
    return (parts.to_series(0) + "e" + powers.cast(pl.String)).cast(pl.Float64, strict=False).alias(numbers.name)
