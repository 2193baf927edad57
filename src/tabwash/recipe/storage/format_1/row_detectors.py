"""Detectors of whole rows."""

from tabwash.detect.multivariate.row_scaler import RowScaler
from tabwash.detect.neighbours.sos_affinity import Affinities
from tabwash.detect.supervised.gaussian_process import GaussianProcess
from tabwash.detect.supervised.reviewed import ALIKE
from tabwash.numerics.neighbours import ReferenceSet
from tabwash.numerics.robust import bounded
from tabwash.numerics.unskew import ShiftedBoxCox
from tabwash.recipe.storage.format_1.registry import Fields, record, renamed, step

renamed("Lessons", GaussianProcess, pulls="dual_coef")
renamed("Bindings", Affinities)
renamed("RowShape", RowScaler)
renamed("Unskew", ShiftedBoxCox)


@record("Cloud")
def _reference_set(fields: Fields) -> ReferenceSet:
    fields["points"] = bounded(fields["points"])
    return ReferenceSet(**fields)


@step("detect.auto_cells", "detect.auto_rows", "detect.reviewed")
def _held_rows(params: Fields, learned: Fields) -> None:
    learned["holds_rows_"] = True


@step("detect.auto_rows")
def _no_peers(params: Fields, learned: Fields) -> None:
    learned["peers_"] = []


@step("detect.reviewed")
def _dismissed_rows(params: Fields, learned: Fields) -> None:
    learned["dismissed_reaches_"] = ALIKE
