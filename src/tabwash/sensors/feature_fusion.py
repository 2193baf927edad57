from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

import numpy as np
import polars as pl

from tabwash.base import TimeStep, Transformer
from tabwash.base.per_series import spell_rows
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Probability, Within
from tabwash.core.sampling import stride
from tabwash.core.table import Table
from tabwash.sensors import charts
from tabwash.sensors.bank import with_new_columns
from tabwash.sensors.window_features import Feature, window_features

# Rows from which the components are learned; more would not turn them by a visible amount.
FIT_ROWS = 100_000


class FeatureFusion(TimeStep, Transformer):
    """Describe each sensor over a trailing window, join the features and reduce them to principal components.

    The sensors may read different quantities, since the features are standardised. A sensor that is absent
    throughout a window counts as average. `contributions_` is each sensor's share of the variance that is kept.

    Parameters:
        window: The readings in the window, which ends at the row.
        features: Any of mean, std, min, max, range, median, rms and slope.
        components: How many to keep, or the share of the variance to keep; all for the joined features themselves.
        name: The new columns are NAME_1, NAME_2, ..., or NAME_SENSOR_FEATURE.

    >>> FeatureFusion(2, features=["mean", "slope"], components="all").fit_transform([1, 3, 9])[-1].tolist()
    [9.0, 6.0, 6.0]
    """

    window: Annotated[int, Within(2, 1_000_000)] = 10
    _: KW_ONLY
    features: Sequence[Feature] = ("mean", "std", "min", "max", "slope")
    components: Count | Probability | Literal["all"] = 0.95
    name: str = "fused"

    def _features(self, table: Table, sensor: str) -> np.ndarray:
        values, features = table.values(sensor), np.full((table.height, len(self.features)), np.nan)
        for rows in spell_rows(table, self.window):
            features[rows] = window_features(values[rows], self.window, self.features)
        return features

    def _fit(self, table: Table) -> None:
        if not (table.columns and self.features) or len(set(self.features)) < len(self.features):
            raise InputError("FeatureFusion needs a number column, and a list of features without repeats.")
        every = stride(table.height, FIT_ROWS)
        features = np.ma.masked_invalid(np.hstack([self._features(table, name)[::every] for name in table.columns]))
        self.centres_, spreads = features.mean(axis=0).filled(0), features.std(axis=0).filled(0)
        # A feature that varies only by rounding must not be blown up to unit variance.
        sizes = np.abs(self.centres_).reshape(len(table.columns), -1).max(axis=1).repeat(len(self.features))
        self.scales_ = np.where(spreads > 1e-9 * sizes, spreads, np.inf)
        points = ((features - self.centres_).filled(0)) / self.scales_
        variances, axes = np.linalg.eigh(points.T @ points / len(points))
        variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1]
        shares = variances / (variances.sum() or 1)
        count = len(shares) if isinstance(self.components, str) else int(self.components)
        count = count or int(np.searchsorted(np.cumsum(shares), self.components)) % len(shares) + 1
        # An axis has no sign of its own: let its largest loading be positive.
        self.loadings_ = (axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))]))[:, :count]
        self.explained_ = shares[:count]
        parts = (self.loadings_**2 @ self.explained_).reshape(len(table.columns), -1).sum(axis=1)
        self.contributions_ = dict(zip(table.columns, (parts / (parts.sum() or 1)).tolist(), strict=True))

    def _fuse(self, table: Table) -> dict[str, np.ndarray]:
        if self.components == "all":
            fused = np.hstack([self._features(table, name) for name in table.columns])
            return dict(zip(self._names_out([]), fused.T, strict=True))
        fused, seen = np.zeros((table.height, self.loadings_.shape[1])), np.zeros(table.height, bool)
        for place, name in enumerate(table.columns):
            own = slice(place * len(self.features), (place + 1) * len(self.features))
            features = self._features(table, name)
            fused += np.nan_to_num((features - self.centres_[own]) / self.scales_[own]) @ self.loadings_[own]
            seen |= ~np.isnan(features).all(axis=1)
        fused[~seen] = np.nan
        return dict(zip(self._names_out([]), fused.T, strict=True))

    def _transform(self, table: Table) -> pl.DataFrame:
        return with_new_columns(self, table.frame, self._fuse(table))

    def _names_out(self, names: list[str]) -> list[str]:
        if self.components == "all":
            return [*names, *(f"{self.name}_{sensor}_{feature}" for sensor in self.kinds_ for feature in self.features)]
        return [*names, *(f"{self.name}_{place + 1}" for place in range(self.loadings_.shape[1]))]

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({"column": list(self.contributions_), "contribution": list(self.contributions_.values())})

    def _exhibits(self, table: Table) -> list[Exhibit]:
        fused, shares = self._fuse(table), np.array(list(self.contributions_.values()))
        kept = msg(
            "The {n} new columns keep {share:.0%} of the features' variance.",
            n=len(fused),
            share=float(self.explained_.sum()),
        )
        return [
            *charts.lines(table, msg("The first fused features"), dict(list(fused.items())[:3]), kept),
            charts.shares(
                msg("Each sensor's contribution"), table.columns, shares, msg("Its share of the variance kept.")
            ),
        ]
