"""Statistics of the window that ends at each reading, in time linear in the readings."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

Feature = Literal["mean", "std", "min", "max", "range", "median", "rms", "slope"]


def window_features(values: np.ndarray, window: int, features: Sequence[Feature]) -> np.ndarray:
    """(readings, features). The slope is that of a least-squares line, per reading. Gaps carry no weight."""
    series = pl.Series(values, nan_to_null=True)
    return np.column_stack([_feature(series, window, feature).to_numpy() for feature in features])


def _feature(series: pl.Series, window: int, feature: Feature) -> pl.Series:
    match feature:
        case "range":
            return _feature(series, window, "max") - _feature(series, window, "min")
        case "rms":
            return _feature(series**2, window, "mean").clip(0).sqrt()
        case "std":
            return series.rolling_std(window, min_samples=2)
        case "slope":
            place = pl.Series(np.arange(len(series), dtype=float)) + 0 * series
            together = pl.select(pl.rolling_cov(pl.lit(place), pl.lit(series), window_size=window, min_samples=2))
            return together.to_series() / place.rolling_var(window, min_samples=2)
    return getattr(series, f"rolling_{feature}")(window, min_samples=1)
