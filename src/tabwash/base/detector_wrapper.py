"""For steps that act on what a detector of the user's choice finds."""

from typing import Any, ClassVar

from tabwash.base.actions import to_act_on
from tabwash.base.detector import Finder
from tabwash.base.estimator import clone
from tabwash.base.step import Scope, Step
from tabwash.core import catalogue
from tabwash.core.findings import Finding
from tabwash.core.marks import MarkedFrame
from tabwash.core.table import Table


class DetectorWrapper(Step):
    detector: Finder | None = None

    takes = frozenset({"number", "category"})
    context = frozenset({"time", "by"})
    default_detector: ClassVar[str]

    @property
    def scope(self) -> Scope:
        detector = self.detector_ if hasattr(self, "detector_") else self._detector()
        return detector.scope

    def needs(self) -> list[str]:
        return self.detector_.needs()

    def _detector(self) -> Any:
        return catalogue.method_class(self.default_detector)() if self.detector is None else clone(self.detector)

    def _fit(self, table: Table) -> None:
        detector = self._detector()
        handed = {
            "columns": detector.default_columns(table.kinds),
            "time": table.time if "time" in detector.context else None,
            "by": table.by if "by" in detector.context else None,
        }
        unset = {name: value for name, value in handed.items() if getattr(detector, name) is None}
        if self.detector is None:
            unset |= {"random_state": self.random_state, "n_jobs": self.n_jobs}
        self.detector_ = detector.set_params(**unset).fit(MarkedFrame(table.frame, table.marks), table.y)

    def _findings(self, table: Table) -> list[Finding]:
        return to_act_on(self.detector_.run(MarkedFrame(table.frame, table.marks)).findings)
