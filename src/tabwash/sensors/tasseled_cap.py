import re
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table
from tabwash.sensors.bank import with_new_columns

_THEMATIC_BANDS = (1, 2, 3, 4, 5, 7)
BANDS = {"mss": (1, 2, 3, 4), "oli": (2, 3, 4, 5, 6, 7)} | dict.fromkeys(
    ("tm", "tm_reflectance", "etm"), _THEMATIC_BANDS
)
COEFFICIENTS: dict[str, dict[str, tuple[float, ...]]] = {
    # Kauth and Thomas (1976), without their offsets.
    "mss": {
        "brightness": (0.433, 0.632, 0.586, 0.264),
        "greenness": (-0.290, -0.562, 0.600, 0.491),
        "yellowness": (-0.829, 0.522, -0.039, 0.194),
        "nonsuch": (0.223, 0.012, -0.543, 0.810),
    },
    # Landsat 4, as in GRASS GIS's i.tasscap, which cites Crist et al. (1986).
    "tm": {
        "brightness": (0.3037, 0.2793, 0.4743, 0.5585, 0.5082, 0.1863),
        "greenness": (-0.2848, -0.2435, -0.5435, 0.7243, 0.0840, -0.1800),
        "wetness": (0.1509, 0.1973, 0.3279, 0.3406, -0.7112, -0.4572),
    },
    # Crist (1985), for reflectance factors.
    "tm_reflectance": {
        "brightness": (0.2043, 0.4158, 0.5524, 0.5741, 0.3124, 0.2303),
        "greenness": (-0.1603, -0.2819, -0.4934, 0.7940, -0.0002, -0.1446),
        "wetness": (0.0315, 0.2021, 0.3102, 0.1594, -0.6806, -0.6109),
    },
    # Huang et al. (2002), for at-satellite reflectance.
    "etm": {
        "brightness": (0.3561, 0.3972, 0.3904, 0.6966, 0.2286, 0.1596),
        "greenness": (-0.3344, -0.3544, -0.4556, 0.6966, -0.0242, -0.2630),
        "wetness": (0.2626, 0.2141, 0.0926, 0.0656, -0.7629, -0.5388),
        "fourth": (0.0805, -0.0498, 0.1950, -0.1327, 0.5752, -0.7775),
        "fifth": (-0.7252, -0.0202, 0.6683, 0.0631, -0.1494, -0.0274),
        "sixth": (0.4000, -0.8172, 0.3832, 0.0602, -0.1095, 0.0985),
    },
    # Baig et al. (2014), for at-satellite reflectance.
    "oli": {
        "brightness": (0.3029, 0.2786, 0.4733, 0.5599, 0.5080, 0.1872),
        "greenness": (-0.2941, -0.2430, -0.5424, 0.7276, 0.0713, -0.1608),
        "wetness": (0.1511, 0.1973, 0.3283, 0.3407, -0.7117, -0.4559),
        "fourth": (-0.8239, 0.0849, 0.4396, -0.0580, 0.2013, -0.2773),
    },
}
_BAND_NAME = re.compile(r"(?:^|[^a-z])(?:b|band|波段)[ _]?0?(\d)$", re.IGNORECASE)


class TasseledCap(Transformer):
    """Add the Kauth-Thomas components of Landsat bands: brightness, greenness, wetness and the rest.

    Each component is a published weighted sum of the bands, and is missing where any band is.

    Parameters:
        sensor: mss, tm (Landsat 4), tm_reflectance, etm (ETM+) or oli. The last three take reflectances.
        bands: The band columns, shortest wavelength first: four for MSS, 2 to 7 for OLI, else 1 to 5 and 7. By
            default those named like B2, SR_B2 or band_2, or else `columns` in their order.
        components: How many to add. By default all that the table has.

    >>> TasseledCap("mss", components=2).fit_transform([[10, 10, 30, 20]])[0, 4:].round(2).tolist()
    [33.51, 19.3]
    """

    sensor: Literal["mss", "tm", "tm_reflectance", "etm", "oli"] | None = None
    _: KW_ONLY
    bands: Sequence[str | int] | None = None
    components: Count | None = None

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        # Three of the sensors have six bands each, so a default would be wrong in silence.
        if self.sensor is None:
            raise InputError(f"TasseledCap needs `sensor`: one of {', '.join(COEFFICIENTS)}.")
        numbers, offered = BANDS[self.sensor], list(super()._choose(frame))
        named = {int(match[1]): name for name in offered if (match := _BAND_NAME.search(name))}
        if self.sensor == "mss" and sorted(named) == [4, 5, 6, 7]:  # as Landsat 1 to 3 numbered them
            numbers = (4, 5, 6, 7)
        self.bands_ = self._resolve(self.bands, frame) or (
            [named[number] for number in numbers if number in named] if len(named) > 1 else offered
        )
        if len(self.bands_) != len(numbers):
            raise InputError(
                f"TasseledCap: {self.sensor} takes the bands {text.listing(list(map(str, numbers)), 6)}, but "
                f"{len(self.bands_)} were found. List their columns in `bands`, shortest wavelength first."
            )
        return self._named_kinds(self.bands_, frame)

    def _coefficients(self) -> dict[str, tuple[float, ...]]:
        return dict(list(COEFFICIENTS[str(self.sensor)].items())[: self.components])

    def _transform(self, table: Table) -> pl.DataFrame:
        bands = table.matrix(self.bands_)
        sums = {name: (bands * np.array(weights)).sum(axis=1) for name, weights in self._coefficients().items()}
        return with_new_columns(self, table.frame, sums)

    def _names_out(self, names: list[str]) -> list[str]:
        return [*names, *self._coefficients()]

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({"column": self.bands_, **self._coefficients()})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [
            TableExhibit(
                msg("Each band's weight"), self._learned(), caption=msg("The table for {sensor}.", sensor=self.sensor)
            )
        ]
