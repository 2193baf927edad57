"""What a column measures, as far as its English or Chinese name, its unit and its values tell."""

import math
import re
import unicodedata
from typing import Literal, get_args

import numpy as np

from tabwash.core.quantity import PLAIN, Quantity, Sort
from tabwash.core.table import Table

# Whole numbers up to this in a direction column are codes, such as compass points, not degrees.
LARGEST_DIRECTION_CODE = 16


def pattern(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(english.split())})\b|{'|'.join(chinese.split())}")


_DIRECTION = pattern(
    "dir direction wd wdir winddir winddirection wind.deg heading azimuth yaw cog", "风向 方向 航向 方位 流向 波向 浪向"
)
_NOT_DIRECTION = pattern(
    "speed velocity std sd stdev sigma acc accel acceleration force radiation irradiance rate error x y z",
    "速 标准差 位移 应力 误差",
)
RATE_UNIT = re.compile(r"[/%]|-1\b|^(?:[kmg]?w|ppm|ppb|db)$")
_DEGREES = re.compile(r"deg|degs|degrees?|°|度")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")


def words_and_unit(column: str, unit: str) -> tuple[str, str]:
    """`WindDir_2 [deg]` gives `wind dir 2` and `deg`."""
    name = unicodedata.normalize("NFKC", column)
    if bracketed := _BRACKETED.search(name):
        unit, name = unit or bracketed[1], name[: bracketed.start()]
    elif "/" in name:  # 降水量/mm
        name, _, after = name.partition("/")
        unit = unit or (after if not name.isascii() else f"/{after}")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("kWh", "kwh").replace("pH", "ph"))
    words = re.findall(r"[a-z]+|\d+|[^\W\da-z_]+", spaced.lower())
    return " ".join(words), unicodedata.normalize("NFKC", unit).strip().lower()


def direction_kind(words: str, unit: str, known: np.ndarray) -> Literal["degrees", "radians", "codes"] | None:
    """How a column of directions is written; None for any other column."""
    in_degrees = bool(_DEGREES.fullmatch(unit) or re.search(r"\bdeg(?:rees)?$", words))
    if _NOT_DIRECTION.search(words) or (not in_degrees and RATE_UNIT.search(unit)):
        return None
    if _DIRECTION.search(words) or words in ("bearing", "course", "wind bearing"):
        if unit.startswith("rad") or words.endswith(" rad"):
            return "radians"
        return "codes" if not in_degrees and np.isin(known, range(-1, LARGEST_DIRECTION_CODE + 1)).all() else "degrees"
    if not (in_degrees or re.search(r"\b(?:angle|bearing|phase)\b|角", words)):
        return None
    # Degrees alone may be a temperature or a tilt; those do not leap from one side of north to the other.
    return "degrees" if ((known >= 0) & (known <= 360)).all() and (np.abs(np.diff(known)) > 270).any() else None


def full_turn(column: str, values: np.ndarray) -> float:
    """360 or 2 pi for a column of directions, and 0 for any other."""
    kind = direction_kind(*words_and_unit(column, ""), values[~np.isnan(values)])
    return {"degrees": 360.0, "radians": math.tau}.get(kind or "", 0.0)


def quantity_of(table: Table, name: str, unit: str = "", declared: str | None = None) -> Quantity:
    """What a number column measures. `declared` is a recipe's or the user's word for it."""
    if declared:
        turn = {"direction": 360.0, "direction radians": math.tau}.get(declared, 0.0)
        if not turn:
            return Quantity(declared)  # type: ignore[arg-type]
    else:
        turn = full_turn(name, table.frame[name].cast(float).to_numpy())
    return Quantity("direction", turn) if turn else PLAIN


def is_quantity(declared: str) -> bool:
    """Whether `quantity_of` takes these words."""
    return declared in (*get_args(Sort), "direction radians")
