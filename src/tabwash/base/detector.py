"""What all detectors share: scikit-learn's outlier interface around a score and a threshold."""

from dataclasses import KW_ONLY, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tabwash.base.estimator import OutlierMixin
from tabwash.base.step import Step
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding, findings_frame, problems_of, worst_first
from tabwash.core.parameters import Within
from tabwash.core.quantity import Quantity
from tabwash.core.table import Table


def without_bad(table: Table) -> Table:
    """With gaps for the cells that are known to be wrong, which should neither be flagged again nor mislead."""
    bad = {name: rows for name, rows in table.marks.bad.items() if name in table.kinds and len(rows)}
    blanked = [table.frame[name].clone().scatter(rows, None) for name, rows in bad.items()]
    return replace(table, frame=table.frame.with_columns(blanked)) if bad else table


class Finder(Step):
    """A step that reports findings and changes nothing. It supplies `_run`."""

    # A recipe hands every finder the time, so that neighbouring findings become one.
    context = frozenset({"time", "by"})
    # Whether it is one of the default checks. The reasons of others name the detector, if there are several.
    routine: ClassVar[bool] = False
    # Whether its findings give way to more definite ones on the same cells, as a spike does to a frozen stretch.
    yields_to_definite: ClassVar[bool] = False

    def _quantities(self, table: Table) -> dict[str, Quantity]:
        # Without a name or a time, nothing tells what a column measures.
        return super()._quantities(table) if table.time or hasattr(self, "feature_names_in_") else {}

    def detect(self, X: Any) -> Any:
        """The flagged findings, worst first, as a frame. `column` is null for a whole row."""
        table, adapter = self._enter(X)
        flagged = [found for found in self._run(table).findings if found.level != "unusual"]
        listed = findings_frame(problems_of(worst_first(flagged)))
        return adapter.frame_like(listed.drop("line", "verdict", "problem", "action", "proposed"))


class Detector(OutlierMixin, Finder):
    """A row is an outlier when its score exceeds `threshold_`.

    Parameters:
        contamination: Flag this share of the fitted rows. By default the data set the threshold.
    """

    _: KW_ONLY
    contamination: Annotated[float, Within(0, 0.5)] | None = None

    def outlier_score(self, X: Any) -> np.ndarray:
        """One score per row; higher is worse."""
        return self._row_scores(self._enter(X)[0])

    def is_outlier(self, X: Any) -> np.ndarray:
        return self.outlier_score(X) > self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for an outlier and 1 otherwise, as in scikit-learn."""
        return np.where(self.is_outlier(X), -1, 1)

    def score_samples(self, X: Any) -> np.ndarray:
        return -self.outlier_score(X)

    def decision_function(self, X: Any) -> np.ndarray:
        return self.score_samples(X) - self.offset_

    @property
    def offset_(self) -> float:
        return -self.threshold_

    def _row_scores(self, table: Table) -> np.ndarray:
        raise NotImplementedError

    def _set_threshold(self, own: float, fitted_scores: np.ndarray | None) -> None:
        """The method's own threshold, unless the user asked for a share of the fitted rows."""
        if self.contamination is not None and fitted_scores is not None:
            own = float(np.quantile(fitted_scores, 1 - self.contamination))
        self.threshold_ = float(own)

    def _effect(self, table: Table, scores: np.ndarray, findings: list[Finding]) -> Effect:
        notes = self._notes(table)
        return Effect(table.frame, findings=findings, scores=scores, threshold=self.threshold_, notes=notes)
