"""Steps that give back the same rows, in the same order."""

from typing import Any

import numpy as np
import polars as pl

from tabwash.base.estimator import TransformerMixin, check_is_fitted
from tabwash.base.step import Step
from tabwash.core import process, text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.frames import InputAdapter
from tabwash.core.messages import msg
from tabwash.core.table import Table


class Transformer(TransformerMixin, Step):
    def transform(self, X: Any) -> Any:
        table, adapter = self._enter(X)
        return self._restored(self._transform(table), adapter)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        if self.cross_fitted:
            return self._restored(self.fit_run(X, y).frame, self._adapter(X))
        return self.fit(X, y).transform(X)

    @property
    def _is_relabelled(self) -> bool:
        """After `set_output`, scikit-learn names the output's columns by position."""
        if process.is_command:
            return False
        from sklearn import get_config

        own = getattr(self, "_sklearn_output_config", {})
        return bool(own.get("transform", get_config()["transform_output"]) != "default")

    def _restored(self, frame: pl.DataFrame, adapter: InputAdapter) -> Any:
        if not self._is_relabelled:
            return adapter.restore(frame)
        names = self._names_out(list(self.inputs_))
        if odd := sorted(set(names).symmetric_difference(frame.columns) - {adapter.index_column}):
            raise InputError(
                f"After set_output, {self._name} needs the columns that it was fitted with, but this table "
                f"differs in {text.listing(odd)}."
            )
        return adapter.restore(pl.DataFrame([frame[name] for name in names] or None, height=frame.height))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = self._names_out(list(self.inputs_))
        if input_features is None:
            return np.array(names, dtype=object)
        given = [str(name) for name in input_features]
        if len(given) != len(self.inputs_):
            raise InputError(f"input_features should have length equal to {len(self.inputs_)}, not {len(given)}.")
        if hasattr(self, "feature_names_in_") and given != self.inputs_:
            raise InputError("input_features is not equal to feature_names_in_.")
        new_names = dict(zip(self.inputs_, given, strict=True))
        return np.array([_rename(name, new_names) for name in names], dtype=object)

    def _transform(self, table: Table) -> pl.DataFrame:
        """The whole output, the columns that were not chosen included."""
        raise NotImplementedError

    def _names_out(self, names: list[str]) -> list[str]:
        """The output's columns for these input columns. Override it to add or drop some."""
        return names

    def _reason(self, name: str) -> str:
        """Why this column was changed, made or dropped, for the log."""
        return msg("transformed by {method}", method=self._name)

    def _run(self, table: Table) -> Effect:
        frame = self._transform(table)
        names = [*table.columns, *(name for name in frame.columns if name not in table.frame)]
        return Effect(frame, reasons={name: self._reason(name) for name in names}, notes=self._notes(table))

    def _replace(self, frame: pl.DataFrame, outputs: dict[str, list[pl.Series]]) -> pl.DataFrame:
        """The frame with each named column giving way, in its place, to any number of others."""
        columns: dict[str, pl.Series] = {}
        for old in frame:
            for new in outputs.get(old.name, [old]):
                if new.name in columns:
                    raise InputError(f"{self._name} would make a second column {new.name!r}. Rename the first.")
                columns[new.name] = new.fill_nan(None) if new is not old and new.dtype.is_float() else new
        return pl.DataFrame(list(columns.values()) or None, height=frame.height)


def _rename(name: str, new_names: dict[str, str]) -> str:
    """x0 and x0_north both follow when the caller knows x0 by another name."""
    stem, separator, rest = name.partition("_")
    return new_names.get(name) or new_names.get(stem, stem) + separator + rest
