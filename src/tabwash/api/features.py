"""`--features` as a scikit-learn transformer."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tabwash.api.recipe import Recipe
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.core.frames import adapt, as_floats, to_series


class Features(TransformerMixin, BaseEstimator):
    """From a raw table to a matrix of numbers without gaps, by the steps of `--features`.

    Cells may hold units, dates, codes for no reading and free text. Ids are left out. Each row is taken by itself,
    never as part of a series. With `y`, many labels and free text are encoded by what they predict, cross-fitted.

    Parameters:
        kinds: Columns' kinds, where the cells would mislead: {"zip": "category"}.
        missing: By column, further values that mean missing.
        random_state: The seed.

    >>> raw = pl.DataFrame({"id": ["A1", "A2", "A3"], "weight": ["2 kg", None, "4 kg"]})
    >>> Features().fit(raw).get_feature_names_out().tolist()
    ['weight', 'weight_missing']
    """

    def __init__(
        self, kinds: Mapping[str, str] | None = None, missing: Mapping[str, Any] | None = None, random_state: int = 0
    ) -> None:
        self.kinds = kinds
        self.missing = missing
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    @fork_safe
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        adapter = adapt(X, least_rows=1)
        frame, target = adapter.frame, None
        if y is not None:
            labels = to_series(y, "y")
            if len(labels) != frame.height:
                raise InputError(f"Found inconsistent numbers of samples: {frame.height} rows, but {len(labels)} in y.")
            target = next(name for n in range(frame.width + 1) if (name := "y" + "_" * n) not in frame)
            frame = frame.with_columns(labels.alias(target))
        # No detectors: they change no cell, and a Pipeline has nobody to read their findings.
        self.recipe_ = Recipe(
            [],
            features=True,
            fill="estimate",
            time="",
            by="",
            target=target,
            kinds=self.kinds,
            missing=self.missing,
            seed=self.random_state,
        )
        outcome = self.recipe_.fit_apply(frame).outcome
        kinds = outcome.reading.profile.kinds
        self.inputs_, self.n_features_in_ = adapter.frame.columns, adapter.frame.width
        self.__dict__.pop("feature_names_in_", None)
        if adapter.named:
            self.feature_names_in_ = np.array(self.inputs_, dtype=object)
        self.outputs_ = [name for name in outcome.table.columns if name != target and kinds.get(name) != "id"]
        return self._matrix(outcome.table)

    @fork_safe
    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        adapter = adapt(X).matched(self.inputs_, hasattr(self, "feature_names_in_"), "Features")
        return self._matrix(self.recipe_.apply(adapter.frame).table)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.outputs_, dtype=object)

    def _matrix(self, table: pl.DataFrame) -> np.ndarray:
        columns = [as_floats(table[name]) for name in self.outputs_]
        return np.column_stack(columns) if columns else np.empty((table.height, 0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags
