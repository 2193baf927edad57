from dataclasses import KW_ONLY
from typing import Literal

import numpy as np

from tabwash.core.clock import Series
from tabwash.core.parameters import Count
from tabwash.core.timeline import interpolated
from tabwash.numerics import wavelets
from tabwash.sensors.level_fusion import LevelFusion, Pooled, Sensors


class WaveletFusion(LevelFusion):
    """Fuse several sensors of one quantity by merging their wavelet coefficients.

    The coarse parts are averaged by precision. The details are averaged too, or taken from whichever sensor shows
    them most strongly (Li, Manjunath and Mitra 1995). It looks both ways in time. The variance given is that of the
    readings' weighted mean, before any noise is shrunk.

    Parameters:
        details: mean; max, where some sensors are too slow to see sharp features; or median.
        denoise: Shrink the merged details by BayesShrink.
        wavelet: A discrete wavelet of PyWavelets, such as haar, db4 or sym8.
        levels: How many bands of detail there are. By default as many as the length allows.

    >>> sharp_and_slow = [[0, 2], [4, 2], [3, 3], [3, 3]]
    >>> fusion = WaveletFusion(1, details="max", denoise=False, wavelet="haar")
    >>> fusion.fit_transform(sharp_and_slow)[:, 2].round(9).tolist()
    [0.0, 4.0, 3.0, 3.0]
    """

    _: KW_ONLY
    details: Literal["mean", "max", "median"] = "mean"
    denoise: bool = True
    wavelet: str = "sym4"
    levels: Count | None = None

    def _refine(self, pooled: Pooled, series: Series, state: Sensors) -> tuple[np.ndarray, np.ndarray]:
        level = interpolated(pooled.level)
        # The transform is linear, so these are the weighted means of the sensors' coefficients.
        bands = wavelets.decompose(level, self.wavelet, self.levels)
        if self.details != "mean":
            # Where a sensor is absent or has failed, the others stand in for it.
            readings = np.where(pooled.weights > 0, pooled.readings, level[:, None])
            bands[1:] = map(self._merge, wavelets.decompose(readings, self.wavelet, self.levels)[1:])
        fused = wavelets.compose(wavelets.shrink(bands) if self.denoise else bands, self.wavelet, len(level))
        return np.where(np.isnan(pooled.level), np.nan, fused), pooled.variance

    def _merge(self, band: np.ndarray) -> np.ndarray:
        if self.details == "median":
            return np.median(band, axis=1)
        return np.take_along_axis(band, np.abs(band).argmax(axis=1)[:, None], axis=1).ravel()
