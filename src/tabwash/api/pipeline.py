"""A fitted recipe as a scikit-learn Pipeline."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from tabwash.api.source import Source
from tabwash.base import Finder, RowStep, Transformer
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.io import ReadOptions
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.run import labelled


class Reader(BaseEstimator):
    """A raw frame or a file's path to a typed frame, read as the fitted table was."""

    def __init__(self, options: ReadOptions, columns: list[str], sheet: str | None = None) -> None:
        self.options = options
        self.columns = columns
        self.sheet = sheet

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    @fork_safe
    def transform(self, X: Any) -> Any:
        source = Source.of(X)
        table = source.read(self.options, self.sheet)[0].table
        if source.adapter is None:
            return table
        return source.adapter.restore(table, slice(None) if table.height == source.adapter.frame.height else None)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.columns if input_features is None else input_features, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Frames stay as they came, under their own names; the later steps convert them."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


def to_pipeline(fitted: Fitted) -> Pipeline:
    """The steps that change values. Finders change nothing, so they are left out."""
    # Stray text never reaches a Pipeline, which takes typed frames.
    actions = [fitted.plan.outliers, *(rule.action for rule in fitted.plan.rules if rule.kind != "text")]
    if action := next((one for one in actions if one not in (None, "flag", "keep")), None):
        raise InputError(
            f"A Pipeline cannot {action} what separate detectors find. "
            "Make detect.outliers a step of the recipe instead."
        )
    specs = labelled(fitted.plan.steps)
    steps: list[tuple[str, object]] = [
        ("read", Reader(fitted.reading(None, None).plan.read, fitted.columns, fitted.sheet))
    ]
    for label, step in fitted.steps.items():
        if isinstance(step, RowStep):
            raise InputError(f"A Pipeline keeps every row, so it cannot hold {label}. Use the recipe's apply.")
        if isinstance(step, Transformer) and not isinstance(step, Finder):
            step = copy.copy(step)
            if "columns" not in specs[label].params:
                # Fitted again on other rows, the steps before it may make other columns.
                step.columns = None
            steps.append((label.replace(" #", "_").replace(".", "_"), step))
    return Pipeline(steps)
