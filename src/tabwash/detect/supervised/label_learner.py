"""Detectors that learn from verdicts. To scikit-learn they are classifiers."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin

from tabwash.core import text
from tabwash.core.choices import NORMAL_WORDS, OUTLIER_WORDS
from tabwash.core.errors import InputError, suggest
from tabwash.detect.bases.row_scorer import RowScorer

UNKNOWN, NORMAL, OUTLIER = -1, 0, 1
# A target with more labels than this is a measurement or an id.
MOST_LABELS = 20


class LabelLearner(ClassifierMixin, RowScorer):
    """`y` holds 1 for an outlier, 0 for a normal row, and -1 or a gap where that is unknown; or other labels.

    Parameters:
        normal: The label of the normal rows. By default 0, no, normal or the like; failing that, the commonest.
    """

    _: KW_ONLY
    normal: bool | float | str | None = None

    def outlier_score(self, X: Any) -> np.ndarray:
        """One score per row; higher is worse."""
        return self._row_scores(self._enter(X)[0])

    def is_outlier(self, X: Any) -> np.ndarray:
        return self.outlier_score(X) > self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """Labels like those of `y`: 1 for an outlier and 0 otherwise."""
        return self._labels_of(self.is_outlier(X).astype(np.intp))

    def verdict(self, X: Any) -> np.ndarray:
        """For each row: outlier, normal or undecided."""
        return self._verdicts(self.outlier_score(X))

    def _verdicts(self, scores: np.ndarray) -> np.ndarray:
        return np.select([scores > self.threshold_, scores < self._normal_below()], ["outlier", "normal"], "undecided")

    def _normal_below(self) -> float:
        """From this score up to the threshold, a row is undecided."""
        raise NotImplementedError

    def _labels_of(self, groups: np.ndarray) -> np.ndarray:
        return np.array(self.labels_)[groups]

    def _distinct_labels(self, y: pl.Series) -> list[Any]:
        """The labels in order, without the unknown."""
        labels = sorted(y.drop_nulls().unique().to_list())
        if y.dtype.is_float() and any(label % 1 for label in labels):
            raise InputError(f"{self._name}: Unknown label type: {y.name!r} is continuous. Give a column of verdicts.")
        if len(labels) > MOST_LABELS:
            raise InputError(f"{self._name}: {y.name!r} has {len(labels):,} labels. Give a column of verdicts.")
        return [label for label in labels if label != UNKNOWN]

    def _set_labels(self, labels: list[Any], y: pl.Series) -> None:
        """`classes_` is in order, and `labels_` has the normal label first."""
        normal = self._normal_label(labels, y)
        self.classes_ = np.array(sorted(labels))
        self.labels_ = [normal, *(label for label in labels if label != normal)]

    def _normal_label(self, labels: list[Any], y: pl.Series) -> Any:
        words = {word(label): label for label in labels}
        if self.normal is not None:
            if word(self.normal) not in words:
                hint = suggest(word(self.normal), words)
                raise InputError(f"{self._name}: {y.name!r} has no label {self.normal!r}. {hint}")
            return words[word(self.normal)]
        plain = [label for label in labels if word(label) in NORMAL_WORDS]
        others = [label for label in labels if word(label) not in OUTLIER_WORDS]
        return max(plain or others or labels, key=y.to_list().count)

    def _groups(self, y: pl.Series) -> np.ndarray:
        """Each row's place in `labels_`, or UNKNOWN."""
        groups, values = np.full(len(y), UNKNOWN), np.array(y.to_list(), dtype=object)
        for place, label in enumerate(self.labels_):
            groups[values == label] = place
        return groups


def word(label: Any) -> str:
    return str(text.cell(label)).strip().lower()
