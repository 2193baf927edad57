"""Resampling rules as people type them: `15min`, `1h30min`, `W-MON`, `2Q`, in old and new pandas spelling."""

import re
from dataclasses import dataclass
from fractions import Fraction

from tabwash.core.clock import DAY, HOUR, WEEK, YEAR
from tabwash.core.errors import InputError

WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
NANOSECONDS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_SECONDS = {"number": 0, "ns": 1e-9, "BH": HOUR, "D": DAY, "B": DAY, "C": DAY, "W": WEEK, "SME": YEAR / 24}
_SECONDS |= {"SMS": YEAR / 24, "M": YEAR / 12, "Q": YEAR / 4, "Y": YEAR}

_SPELLINGS = {
    "ns": "N",
    "us": "U µS",
    "ms": "L",
    "s": "S SEC SECOND SECONDS 秒",
    "min": "T MIN MINS MINUTE MINUTES 分钟",
    "h": "H HR HOUR HOURS 小时",
    "BH": "",
    "D": "DAY DAYS 天 日",
    "B": "",
    "C": "",
    "W": "WEEK WEEKS 周",
    "SME": "SM",
    "SMS": "",
    "ME": "M MO MONTH MONTHS 月",
    "MS": "",
    "BME": "BM",
    "BMS": "",
    "CBME": "CBM",
    "CBMS": "",
    "QE": "Q QUARTER QUARTERS 季度",
    "QS": "",
    "BQE": "BQ",
    "BQS": "",
    "YE": "A Y YEAR YEARS 年",
    "YS": "AS",
    "BYE": "BA BY",
    "BYS": "BAS",
}
# MS comes after ms, so in capitals it is the month's start; only the exact `ms` is milliseconds.
_CODES = {word.upper(): code for code, words in _SPELLINGS.items() for word in (code, *words.split())}
_PART = r"(\d{1,18}(?:\.\d{1,9})?)?\s*([^\W\d_]+)\s*"
# The most calendar periods in one: more would not fit between the years 1 and 9999 anyway.
MAX_MULTIPLE = 9_999


@dataclass(frozen=True)
class Rule:
    """A fixed duration (`code` is ns, and `count` of them), `count` calendar periods, or a plain number."""

    code: str
    count: float
    anchor: int = 0  # the weekday, from Monday, or the month, from January

    @property
    def is_fixed(self) -> bool:
        return self.code == "ns"

    @property
    def finest_nanoseconds(self) -> int | None:
        return int(self.count) if self.is_fixed else None

    @property
    def seconds(self) -> float:
        """About how long a period is; 0 for a plain number."""
        return self.count * (_SECONDS[self.code] if self.code in _SECONDS else _SECONDS[self.code[-2]])

    @property
    def default_side(self) -> str:
        return "right" if self.code in ("W", "ME", "BME", "QE", "BQE", "YE", "BYE") else "left"


def parse_rule(text: str | float) -> Rule:
    """Read a rule, or say what is wrong with it.

    >>> parse_rule("1h30min") == parse_rule("90T")
    True
    >>> parse_rule("2Q-NOV")
    Rule(code='QE', count=2, anchor=10)
    """
    if not isinstance(text, str) or re.fullmatch(r"\d*\.?\d+", text.strip()):
        if not 0 < float(text) < float("inf"):
            raise InputError(f"The rule {text!r} must be above 0, and finite.")
        return Rule("number", float(text))
    body, _, anchor = text.strip().partition("-")
    parts = re.findall(_PART, body)
    if not parts or re.sub(_PART, "", body):
        raise _unknown(text)
    counted = [(Fraction(count or 1), _code(word, text)) for count, word in parts]
    count, code = counted[0]
    if len(counted) == 1 and code not in NANOSECONDS and count.denominator == 1:
        if not 0 < count <= MAX_MULTIPLE:
            raise InputError(f"The rule {text!r} needs a multiple from 1 to {MAX_MULTIPLE:,}.")
        return Rule(code, int(count), _anchor(code, anchor.upper(), text))
    sizes = {**NANOSECONDS, "D": 24 * NANOSECONDS["h"]}
    if anchor or any(code not in sizes for _, code in counted):
        raise _unknown(text)
    size = sum(count * sizes[code] for count, code in counted)
    if not 0 < size < 2**62 or size != int(size):
        raise InputError(f"The rule {text!r} must come to whole nanoseconds, from 1 ns to 146 years.")
    return Rule("ns", int(size))


def _code(word: str, text: str) -> str:
    if word == "m":
        raise InputError(f"The rule {text!r} could mean minutes or months. Write 'min' or 'M'.")
    if word == "ms":
        return word
    if word.upper() not in _CODES:
        raise _unknown(text)
    return _CODES[word.upper()]


def _anchor(code: str, anchor: str, text: str) -> int:
    names = WEEKDAYS if code == "W" else MONTHS if "Q" in code or "Y" in code else ()
    if not anchor:
        return 0 if code.endswith("S") or not names else len(names) - 1
    if anchor not in names:
        remedy = f"End it with one of {', '.join(names)}" if names else "Leave it out"
        raise InputError(f"The rule {text!r} cannot be anchored on {anchor!r}. {remedy}.")
    return names.index(anchor)


def _unknown(text: str) -> InputError:
    return InputError(
        f"{text!r} is no resampling rule. Write a multiple and a unit, such as 100ms, 30s, 15min, 1h, D, "
        "B (business days), W, MS (month start), M (month end), Q or Y."
    )
