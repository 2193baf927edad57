"""The numbers that stand inside a column's text: a range, several counts, or one amount."""

import polars as pl

from tabwash.core.records import Record, insist
from tabwash.io.types.numbers import SCALES, shifted
from tabwash.io.types.numerals import KILO_UNITS, in_digits

# A part must be in this share of the cells to get a column.
COMMON = 0.05
MOST_PARTS = 6

_WORDED = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "mn": 6, "bn": 9}
_POWERS = SCALES | _WORDED | {"k": 3, "K": 3, "w": 4, "W": 4, "M": 6, "m": 6, "B": 9}
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?"
# The engine has no look-ahead, so `tidied` puts this sign after each scale word that is one.
_SCALED = "\x1f"
_SCALE = f"(?:{'|'.join(_POWERS)}){_SCALED}"
_AMOUNT = rf"{_DIGITS}(?: ?{_SCALE})?"
_SHORT_SCALE = rf"(−?{_AMOUNT}(?: ?[MB]\b)?)"
_WORD = r"\p{Han}|[^\W\d_]+|%"
_RANGE = rf"(−?{_AMOUNT}) ?(?:[^\s\d]{{0,3}}? ?[-~–—至到]| to) ?[$€£¥]?(−?{_AMOUNT})"


class Part(Record):
    """One new column: a group of a regular expression."""

    suffix: str
    pattern: str
    group: int = 1
    is_number: bool = True

    def __post_init__(self) -> None:
        insist(self.group >= 0, "a pattern's group")


def tidied(labels: pl.Series) -> pl.Series:
    """In ordinary characters, with − for a minus that is no hyphen, and a mark after each word of scale."""
    labels = in_digits(labels.str.normalize("NFKC"), words_too=True)
    labels = labels.str.replace_all(r"(^|[\s(~<>$€£¥-])\.([0-9])", "${1}0.$2")
    # A decimal comma, and the points that group the digits before it.
    is_grouped = labels.str.contains(r"^\D*[0-9]{1,3}(\.[0-9]{3})+,[0-9]{1,2}\D*$").fill_null(False)
    labels = labels.str.replace_all(".", "", literal=True).zip_with(is_grouped, labels)
    labels = labels.str.replace(r"^(\D*[0-9]+),([0-9]{1,2}(?:\D+|$))$", "$1.$2")
    labels = labels.str.replace_all(r"(^|[(:=~至到]\s?|[^\W\d]{2} |[-–] )-([0-9])", "$1−$2")
    for word in _WORDED:
        labels = labels.str.replace_all(rf"([0-9])(\+?) ?(?i:{word})\b", f"${{1}}{word}{_SCALED}$2")
    # M and B may be metres and bytes, but not after a currency's sign.
    labels = labels.str.replace_all(r"([$€£¥][0-9.,]+(?:-[0-9.,]+)? ?[MmB])\b", f"${{1}}{_SCALED}")
    # The k of 5kg and the 千 of 3千米 are part of the unit, and a lone W is a watt.
    labels = labels.str.replace_all(r"([0-9] ?[kKw])($|[^A-Za-z])", f"${{1}}{_SCALED}$2")
    labels = labels.str.replace_all(f"([0-9] ?(?:{'|'.join(SCALES)}))", f"${{1}}{_SCALED}")
    return labels.str.replace_all(f"千{_SCALED}([{KILO_UNITS}])", "千$1")


def find_parts(labels: pl.Series) -> list[Part]:
    """From tidied labels without gaps."""
    counts = labels.str.count_matches(_DIGITS)
    with_digits = labels.filter(counts > 0)
    if not len(with_digits):
        return []
    ends = _range_ends(with_digits)
    if (ends[0] < ends[1]).sum() >= max(0.5 * len(with_digits), 0.9 * int((ends[0] != ends[1]).sum())):
        return [Part("low", _RANGE, 1), Part("high", _RANGE, 2)]
    words = with_digits.str.replace_all(_SCALE, "").str.extract_all(rf"{_AMOUNT} ?(?:{_WORD})")
    words = words.list.eval(pl.element().str.replace(rf"^{_AMOUNT} ?", ""))
    used = words.explode().drop_nulls()
    common = [word for word in used.unique(maintain_order=True) if (used == word).sum() >= COMMON * len(with_digits)]
    if (counts > 1).sum() < 0.5 * len(with_digits):
        if with_digits.str.contains(f"[kK]{_SCALED}").any() and {"M", "B"} & set(used):
            # Beside 500K, the M of 1.2M is no unit.
            return [Part("number", _SHORT_SCALE)]
        unit = Part("unit", rf"{_AMOUNT} ?([^\W\d_]+|%)(?:[^\w{_SCALED}]|\d|$)", is_number=False)
        is_mixed = used.str.to_lowercase().str.strip_suffix("s").n_unique() > 1
        return [Part("number", f"(−?{_AMOUNT})"), *[unit] * is_mixed]
    if (words.list.n_unique() == counts.filter(counts > 0)).mean() >= 1 - COMMON:  # type: ignore[operator]
        # Each number has a word of its own, so that one may be absent: 3室1卫.
        closing = {word: r"(?:[^A-Za-z]|$)" * word.isascii() for word in common[:MOST_PARTS]}
        return [Part(word, rf"(−?{_AMOUNT}) ?{word}{end}") for word, end in closing.items()]
    places = [place for place in range(MOST_PARTS) if (counts > place).sum() >= COMMON * len(with_digits)]
    pattern = r"[^0-9−]*" + rf"(?:(−?{_AMOUNT})[^0-9−]*)?" * len(places)
    return [Part(str(place + 1), pattern, place + 1) for place in places]


def taken(labels: pl.Series, part: Part) -> pl.Series:
    """From tidied labels."""
    if part.pattern == _RANGE:
        return _range_ends(labels)[part.group - 1]
    found = labels.str.extract(part.pattern, part.group)
    if part.pattern == _SHORT_SCALE:
        found = found.str.replace("([MB])$", f"${{1}}{_SCALED}")
    return as_numbers(found) if part.is_number else found


def as_numbers(amounts: pl.Series, scales: pl.Series | None = None) -> pl.Series:
    """From tidied amounts."""
    digits = amounts.str.extract(rf"^\s*([−+]?{_DIGITS})(?: ?{_SCALE})?\s*$").str.replace_many([",", "−"], ["", "-"])
    scales = _scales(amounts) if scales is None else scales
    return shifted(digits, scales.replace_strict(_POWERS, default=0))


def _scales(amounts: pl.Series) -> pl.Series:
    return amounts.str.extract(f"({'|'.join(_POWERS)}){_SCALED}")


def _range_ends(labels: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The scale of 15-25k is that of both ends. A lone amount is both, unless a word or sign leaves one end open."""
    first, second = (labels.str.extract(_RANGE, group) for group in (1, 2))
    high, own, shared = (
        as_numbers(second),
        as_numbers(first),
        as_numbers(first, _scales(first).fill_null(_scales(second))),
    )
    low = shared.zip_with((shared <= high).fill_null(False), own)
    lone = as_numbers(labels.str.extract(f"(−?{_AMOUNT})"))
    above = labels.str.contains(r"(?i)以上|起|[>≥]|[0-9\x1f]\+|\b(over|above|more|from|at least)\b")
    below = labels.str.contains(r"(?i)以下|以内|[<≤]|\b(under|below|less|up to|at most)\b")
    gap = lone.clear(1)
    return low.fill_null(lone.zip_with(~below, gap)), high.fill_null(lone.zip_with(~above, gap))
