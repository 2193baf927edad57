"""Detectors of whole rows."""

from tabwash.detect.multivariate.row_scaler import RowScaler
from tabwash.detect.neighbours.sos_affinity import Affinities
from tabwash.detect.supervised.gaussian_process import GaussianProcess
from tabwash.numerics.neighbours import ReferenceSet
from tabwash.numerics.robust import bounded
from tabwash.numerics.unskew import ShiftedBoxCox
from tabwash.recipe.storage.format_1.registry import record, renamed

renamed("Lessons", GaussianProcess)
renamed("Bindings", Affinities)
renamed("RowShape", RowScaler)
record("Cloud")(lambda fields: ReferenceSet(**fields | {"points": bounded(fields["points"])}))
renamed("Unskew", ShiftedBoxCox)
