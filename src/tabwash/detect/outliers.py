from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.actions import act
from tabwash.base.detector_wrapper import DetectorWrapper
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.row_detector import RowDetector

FLAG = "is_outlier"


class Outliers(DetectorWrapper, Transformer):
    """Act on what a detector finds: flag the rows, or blank, clip or replace the values.

    To drop the rows, use rows.drop_outliers.

    Parameters:
        detector: Any detector. By default, detect.auto_cells.
        action: flag adds a 0/1 column is_outlier; blank makes the values missing; clip moves them to the
            nearest limit; replace writes the expected value. A detector of whole rows can only flag or blank.

    >>> from tabwash.detect import Range
    >>> Outliers(Range((0, 100)), "clip").fit_transform([50, 120]).ravel().tolist()
    [50, 100]
    """

    action: Literal["flag", "blank", "clip", "replace"] = "flag"

    default_detector = "detect.auto_cells"

    def _fit(self, table: Table) -> None:
        if isinstance(self.detector, RowDetector) and self.action in ("clip", "replace"):
            raise InputError(
                f"{type(self.detector).__name__} judges whole rows, so it has no value to {self.action}. "
                "Use action=flag, rows.drop_outliers, or a detector of single values."
            )
        super()._fit(table)

    def _transform(self, table: Table) -> pl.DataFrame:
        return self._run(table).frame

    def _names_out(self, names: list[str]) -> list[str]:
        return [*names, FLAG] if self.action == "flag" else names

    def _run(self, table: Table) -> Effect:
        findings = self._findings(table)
        if self.action != "flag":
            by_cell = [
                found if found.column else replace(found, column=name)
                for found in findings
                for name in ([found.column] if found.column else self.detector_.kinds_)
            ]
            return replace(act(table.frame, by_cell, self.action), findings=findings)
        if FLAG in table.frame:
            raise InputError(f"Outliers would make a second column {FLAG!r}. Rename the first.")
        flags = np.zeros(table.height, dtype=np.int8)
        for found in findings:
            flags[found.rows] = 1
        reason = msg("1 where {method} flags the row", method=type(self.detector_).__name__)
        return Effect(table.frame.with_columns(pl.Series(FLAG, flags)), reasons={FLAG: reason}, findings=findings)
