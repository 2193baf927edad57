"""A column's label: the words of its name, its unit, and the limits that follow from the two."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from tabwash.profile import names

# Matched against the whole unit, in lower case. Those of a name's last word must not be everyday words too.
_DIMENSIONS = {
    "celsius": r"(°|deg(rees?)?) ?c|celsius|摄氏度",
    "fahrenheit": r"(°|deg(rees?)?) ?f|fahrenheit",
    "kelvin": r"k|kelvin",
    "degrees": r"degs?|degrees?|grad|°|度",
    "radians": r"rad(ians?)?",
    "percent": r"%|% ?rh|pct|percent",
    "conductivity": r"[μum]s ?[/ ] ?cm|uscm",
    "speed": r"m ?/ ?s|km ?/ ?h|mph|kmh|knots?|kts",
    "length": r"mm|inch(es)?",
    "amount": r"[kmg]?wh|千瓦时|件|笔|人次",
    "rate": r".*/.*|.*-1|[kmg]?w|ppm|ppb|db|[hk]pa|mbar|mm ?(h|hr|d|day)",
}
_DIMENSION = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _DIMENSIONS.items()))
_BRACKETED = re.compile(r"[(\[【]([^()\[\]]*)[)\]】]\s*$")
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Label:
    # Without the unit.
    words: str
    unit: str
    # A key of `_DIMENSIONS`, or empty.
    dimension: str

    @staticmethod
    @lru_cache(maxsize=2**14)
    def of(name: str, unit: str = "") -> "Label":
        """From a column's name, and the unit that a header row or the cells state.

        >>> Label.of("WindDir_2 [deg]"), Label.of("降水量/mm").unit, Label.of("energy_kWh").dimension
        (Label(words='wind dir 2', unit='deg', dimension='degrees'), 'mm', 'amount')
        """
        name, unit = (unicodedata.normalize("NFKC", part).strip() for part in (name, unit))
        if bracketed := _BRACKETED.search(name):
            unit, name = unit or bracketed[1].strip(), name[: bracketed.start()]
        elif "/" in name and not name.isascii():
            name, _, after = name.partition("/")
            unit = unit or after.strip()
        elif (last := re.search(r"(?<=\S)(?:[ _]+(\S*/\S*|[^\s_]+(?:_(?:h|hr|d|day|cm))?)|(%|°\w?))$", name)) and (
            _DIMENSION.fullmatch((found := last[1] or last[2]).lower().replace("_", " "))
        ):
            unit, name = unit or found, name[: last.start()]
        dimension = _DIMENSION.fullmatch(unit.lower().replace("_", " "))
        return Label(names.words_of(name), unit, str(dimension.lastgroup) if dimension else "")

    def says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.words) for pattern in patterns)

    @property
    def is_intensive(self) -> bool:
        """Whether it names a rate, a share or a condition, which neither adds up nor accumulates."""
        return self.dimension not in ("", "length", "amount", "degrees", "kelvin") or self.says(names.INTENSIVE)

    @property
    def is_amount(self) -> bool:
        return self.dimension == "amount" or self.says(names.PRECIPITATION, names.AMOUNT, names.AMOUNT_OR_LEVEL)

    @property
    def is_temperature(self) -> bool:
        return self.dimension in ("celsius", "fahrenheit") or self.says(names.TEMPERATURE)

    @property
    def names_a_quantity(self) -> bool:
        return bool(self.dimension) or self.is_amount or self.says(names.MONEY, names.RUNNING, names.LEVEL)

    @property
    def limits(self) -> tuple[float, float]:
        """What is physically possible. Concentrations have no limit: near zero, sound instruments read below it."""
        if self.says(names.DERIVED):
            return UNBOUNDED
        dimension = self.dimension
        is_bare = not dimension and self.unit.lower() in ("", "ph", "-", "units", "ph units", "su", "无量纲")
        for holds, limits in (
            (is_bare and self.says(names.PH), (0, 14)),
            ((is_bare or dimension == "percent") and self.says(names.RELATIVE_HUMIDITY), (0, 100)),
            (dimension == "percent" and (self.says(names.SHARE) or "rh" in self.unit.lower()), (0, 100)),
            (dimension == "celsius", (-273.15, math.inf)),
            (dimension == "fahrenheit", (-459.67, math.inf)),
            (dimension == "kelvin" and self.says(names.TEMPERATURE), (0, math.inf)),
            (dimension == "conductivity" or self.says(names.WIND_SPEED), (0, math.inf)),
            (not self.is_intensive and self.says(names.PRECIPITATION), (0, math.inf)),
            ((is_bare or dimension == "degrees") and self.says(names.LATITUDE), (-90, 90)),
            ((is_bare or dimension == "degrees") and self.says(names.LONGITUDE), (-180, 360)),
        ):
            if holds:
                return float(limits[0]), float(limits[1])
        return UNBOUNDED
