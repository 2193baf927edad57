"""Wavelet coefficients of a series: taking apart, shrinking the noise, putting together."""

import numpy as np

from tabwash.core.errors import InputError, suggest
from tabwash.numerics.robust import MAD_PER_SIGMA


def decompose(values: np.ndarray, wavelet: str, levels: int | None) -> list[np.ndarray]:
    """The approximation, then the details from coarse to fine, along the first axis."""
    import pywt

    if wavelet not in (known := pywt.wavelist(kind="discrete")):
        raise InputError(f"There is no wavelet {wavelet!r}. {suggest(wavelet, known)}")
    deepest = pywt.dwt_max_level(len(values), wavelet)
    return pywt.wavedec(np.array(values), wavelet, level=min(levels or deepest, deepest), axis=0)


def shrink(coefficients: list[np.ndarray]) -> list[np.ndarray]:
    """BayesShrink (Chang, Yu and Vetterli 2000): each band loses its noise variance over its signal's spread."""
    approximation, *details = coefficients
    if not details:
        return coefficients
    noise = (np.median(np.abs(details[-1])) / MAD_PER_SIGMA) ** 2
    shrunk = [approximation]
    for band in details:
        signal = np.mean(band**2) - noise
        cut = noise / np.sqrt(signal) if signal > 0 else np.inf
        shrunk.append(np.sign(band) * np.maximum(np.abs(band) - cut, 0))
    return shrunk


def compose(coefficients: list[np.ndarray], wavelet: str, length: int) -> np.ndarray:
    import pywt

    return pywt.waverec(coefficients, wavelet)[:length]
