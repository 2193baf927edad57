"""Detectors that judge whole rows. A method supplies scores for points; the base does the rest."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
import polars as pl

from tabwash.base.detector import Detector
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.fences import upper_fence
from tabwash.detect.bases.row_scorer import RowScorer

# Rows scored to place a threshold: a hundred of them lie past the 99th percentile.
THRESHOLD_ROWS = 10_000


class RowDetector(RowScorer, Detector):
    """Gaps and category columns are dealt with before a method sees the points (see Embedding).

    Parameters:
        scale: Centre and scale each number column robustly. False gives the textbook form.
        threshold: Flag the rows whose score is above this, in the method's own units. By default the data set it.
    """

    _: KW_ONLY
    scale: bool = True
    threshold: float | None = None

    # With fewer rows there is no "usual" to depart from, and nothing is flagged.
    least_rows: ClassVar[int] = 3

    def learned(self) -> pl.DataFrame:
        """What the step learned, as a table."""
        return super().learned() if getattr(self, "judges_", True) else Detector._learned(self)

    def exhibits(self, X: Any) -> list[Exhibit]:
        """Tables and charts about the step's work on this input, for the report."""
        return super().exhibits(X) if getattr(self, "judges_", True) else []

    def _fit_points(self, points: np.ndarray) -> np.ndarray | None:
        """Learn from the points. Return their scores, or a sample's, if fitting yields them, to spare a second pass."""
        raise NotImplementedError

    def _threshold(self, scores: np.ndarray) -> float:
        """From the scores of the fitted rows, or of a sample. By default, far out on their upper side."""
        return upper_fence(scores, reach=4)

    def _fit(self, table: Table) -> None:
        if self.threshold is not None and self.contamination is not None:
            raise InputError(f"{self._name} takes `threshold` or `contamination`, not both.")
        self._fit_embedding(table, self.scale)
        self.judges_ = table.height >= self.least_rows and bool(self.embedding_.columns)
        self.threshold_, self.typical_score_ = 1.0, 0.0
        self._memo: tuple[Table, np.ndarray] | None = None
        if not self.judges_:
            return
        scores = self._fit_table(table)
        if scores is None:
            most = THRESHOLD_ROWS if self.contamination is None else table.height
            scores = self._row_scores(table.sample(most, self._rng()))
        if len(scores) == table.height:
            self._memo = (Table(table.frame[self.needs()], table.kinds), scores)
        self.typical_score_ = float(np.median(scores))
        self._set_threshold(self._threshold(scores) if self.threshold is None else self.threshold, scores)

    def _fit_table(self, table: Table) -> np.ndarray | None:
        """Override this to fit on a sample, without embedding every row."""
        return self._fit_points(self.embedding_.points(table))

    def _row_scores(self, table: Table) -> np.ndarray:
        if not (self.judges_ and table.height):
            return np.zeros(table.height)
        if self._memo_holds(table) and self._memo:
            return self._memo[1].copy()
        return super()._row_scores(table)

    def _sample_points(self, table: Table, most: int) -> np.ndarray:
        return self.embedding_.points(table.sample(most, self._rng()))

    def _memo_holds(self, table: Table) -> bool:
        """Whether these are the very rows that were scored in fitting."""
        memo = getattr(self, "_memo", None)
        return memo is not None and memo[0].frame.equals(table.frame[self.needs()])

    def _notes(self, table: Table) -> list[str]:
        said = {"method": self._name, "n": self.least_rows}
        note = msg("{method} judged nothing: it needs {n} rows and a column with values.", **said)
        return [] if self.judges_ else [note]

    def __getstate__(self) -> dict[str, Any]:
        # The memo holds the fitted rows, which a copy should not carry about.
        return {name: value for name, value in super().__getstate__().items() if name != "_memo"}
