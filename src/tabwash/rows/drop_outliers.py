from dataclasses import replace

from tabwash.base import RowStep
from tabwash.base.actions import act
from tabwash.base.detector_wrapper import DetectorWrapper
from tabwash.core.effect import Effect
from tabwash.core.table import Table


class DropOutliers(DetectorWrapper, RowStep):
    """Drop the rows that a detector flags.

    Parameters:
        detector: Any detector. By default, detect.auto_rows.

    >>> from tabwash.detect import Range
    >>> DropOutliers(Range((0, 100))).fit_apply([50, 120, 70]).ravel().tolist()
    [50, 70]
    """

    # Ids and the target are no measurements, so the detector must not be handed them.
    whole_rows = False
    default_detector = "detect.auto_rows"

    def _run(self, table: Table) -> Effect:
        findings = self._findings(table)
        return replace(act(table.frame, findings, "drop"), findings=findings)
