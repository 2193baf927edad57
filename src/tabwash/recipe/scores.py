"""`--scores`: each detector's score, and its cluster or class, as columns of the table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabwash.base.per_parameter import PerParameter
from tabwash.core import catalogue
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.frames import free_name
from tabwash.core.messages import msg
from tabwash.recipe.outcome import StepRun

# The step that the log names.
SCORES = "scores"


def appended(frame: pl.DataFrame, origin: np.ndarray | None, passes: Sequence[StepRun]) -> Effect:
    """After the last step, so that no step takes a score for a measurement. `origin` is None on a new time grid."""
    scoring = [done for done in passes if done.scores is not None]
    if origin is None and scoring:
        raise InputError("--scores gives each input row a score, but resampling replaces the rows. Leave one out.")
    reasons: dict[str | None, str] = {}
    for done in scoring:
        assert done.origin is not None and done.scores is not None and origin is not None
        places, stem = np.searchsorted(done.origin, origin), _stem(done)
        for fact, values in {"score": done.scores, **done.row_labels}.items():
            name = free_name(f"{stem}_{fact}", frame)
            column = pl.Series(name, values).gather(places)
            frame = frame.with_columns(column.fill_nan(None) if column.dtype.is_float() else column)
            reasons[name] = (
                msg("the row's score by {step}; higher is worse", step=done.label)
                if fact == "score"
                else msg("where {step} puts the row", step=done.label)
            )
    return Effect(frame, reasons=reasons, notes=[] if scoring else [msg("No step of this recipe scores rows.")])


def _stem(done: StepRun) -> str:
    """A long table's scores have the names that they have in a wide one."""
    label = catalogue.name_of(type(done.step._unfitted())) if isinstance(done.step, PerParameter) else None
    label = label or done.label
    return label.partition(".")[2].replace(" #", "_") or label
