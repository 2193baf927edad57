"""Excel's number formats (ECMA-376, 18.8.31): what one says about a cell, and the one that shows a unit."""

import re
from collections.abc import Callable

import polars as pl

_LITERAL = r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|[_*].|\[(?![hms]+\])[^\]]*\]'
_MOST_DECIMALS = 6
# The formats that a workbook names by number alone. Those from 27 to 36 and from 50 are Chinese Excel's.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: "mm-dd-yy",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "m/d/yy h:mm",
    37: "#,##0 ;(#,##0)",
    38: "#,##0 ;[Red](#,##0)",
    39: "#,##0.00;(#,##0.00)",
    40: "#,##0.00;[Red](#,##0.00)",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    49: "@",
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    **dict.fromkeys((32, 34, 55), 'h"时"mm"分"'),
    **dict.fromkeys((33, 35, 56), 'h"时"mm"分"ss"秒"'),
    30: "m-d-yy",
    31: 'yyyy"年"m"月"d"日"',
}


def _codes(layout: str) -> str:
    """The part for positive numbers, without literal text, padding, colours and conditions."""
    return re.sub(_LITERAL, "", layout, flags=re.I).split(";")[0].lower().replace("general", "#")


def is_percentage(layout: str) -> bool:
    return "%" in _codes(layout)


def is_temporal(layout: str) -> bool:
    return re.search("[ymdhs]", _codes(layout)) is not None


def is_duration(layout: str) -> bool:
    return "[" in _codes(layout)


def is_clock(layout: str) -> bool:
    """A time of day or a duration, with no date."""
    return re.search("[hs[]", _codes(layout)) is not None and not re.search("[yd]", _codes(layout))


def having(cells: pl.DataFrame, trait: Callable[[str], bool]) -> pl.Series:
    """For each cell, whether its `layout` has the trait."""
    return cells["layout"].is_in(list(filter(trait, cells["layout"].unique())))


def telling(layouts: list[str]) -> set[str]:
    """Those of a workbook's formats that must be known cell by cell. Units are among them if there are several."""
    units = {layout: unit_in(layout) for layout in set(layouts)}
    are_mixed = len(set(units.values()) - {None, "%"}) > 1
    return {layout for layout, unit in units.items() if _changes_meaning(layout) or (unit and are_mixed)}


def _changes_meaning(layout: str) -> bool:
    """Whether the fast reader gives such a cell otherwise than Excel shows it. It knows no Chinese date by number."""
    is_chinese_date = is_temporal(layout) and "月" in layout
    return is_percentage(layout) or is_clock(layout) or bool(digit_mask(layout)) or is_chinese_date


def masked(digits: str, mask: str) -> str:
    """
    >>> masked("2134", "00000"), masked("105551234", "000-0000")
    ('02134', '10555-1234')
    """
    padded = digits.zfill(mask.count("0"))
    surplus = len(padded) - mask.count("0")
    digit_for_zero = iter([padded[: surplus + 1], *padded[surplus + 1 :]])
    return re.sub("0", lambda _: next(digit_for_zero), mask)


def digit_mask(layout: str) -> str | None:
    """The picture of a code that is padded with zeros or has text among its digits.

    >>> digit_mask("00000"), digit_mask('000\\\\-0000'), digit_mask("0"), digit_mask("0.00")
    ('00000', '000-0000', None, None)
    """
    if not re.fullmatch(r"[-/ ()]*0[-/ ()0]*0", _codes(layout).strip()):
        return None
    return _shown(layout).strip()


def unit_in(layout: str) -> str | None:
    """The text or sign that a format sets beside its number.

    >>> unit_in('0.0" kg"'), unit_in('[$€-407] #,##0.00'), unit_in("0%"), unit_in("#,##0.00_);(#,##0.00)")
    ('kg', '€', '%', None)
    """
    if is_temporal(layout) or digit_mask(layout) or re.search(r"[0#],+(?![0#,])|!", layout):
        return None  # The last are formats that show the number in thousands, under a word that says so.
    return re.sub(r"(?i)general|[0#?][0#?,./ ]*(e[-+]0+)?|@", "", _shown(layout)).strip(" -+()") or None


def _shown(layout: str) -> str:
    """The part for positive numbers, with its literal text as it shows."""
    return re.sub(_LITERAL, lambda found: found[1] or found[2] or found[3] or "", layout, flags=re.I).split(";")[0]


def showing(unit: str, values: pl.Series, *, is_before: bool) -> str:
    """A format for numbers that had this unit in their text."""
    places = next((n for n in range(_MOST_DECIMALS) if (values.round(n) == values).all()), _MOST_DECIMALS)
    if unit == "%":
        return "0." + "0" * places + "%" if places else "0%"
    if is_before:
        return f'"{unit}"#,##0' + ("." + "0" * max(2, places) if places else "")
    return f'General" {unit}"' if unit.isascii() else f'General"{unit}"'


def suits(layout: str, column: pl.Series) -> bool:
    """Whether the format still shows the column's values, which steps may have turned into something else."""
    if column.dtype.is_numeric():
        return not is_temporal(layout) and layout != "@"
    if column.dtype.is_temporal():
        return is_temporal(layout) and is_clock(layout) == (column.dtype in (pl.Time, pl.Duration))
    return layout == "@" or digit_mask(layout) is not None
