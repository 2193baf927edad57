"""What steps on a bank of sensors share: the chosen columns are the sensors, and each group learns for itself."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Step
from tabwash.base.per_group import PerGroup
from tabwash.core import text
from tabwash.core.errors import InputError, suggest

# One number for all sensors, a list in their order, or a table by name.
PerSensor = float | Sequence[float] | Mapping[str, float]
# Sensors that get a sentence among the assumptions. The table in the report has the rest.
MOST_NOTES = 10


class Bank(PerGroup):
    context = frozenset({"time", "by"})

    def _describe(self, state: Any) -> dict[str, Any]:
        """The state as columns of the `learned` table, with a row per sensor."""
        raise NotImplementedError

    def _learned(self) -> pl.DataFrame:
        frames = [
            pl.DataFrame({**({"group": key} if self.by_ else {}), "column": list(self.kinds_), **self._describe(state)})
            for key, state in (self.group_states_ or {"": self.states_}).items()
        ]
        return pl.concat(frames, how="vertical_relaxed").fill_nan(None)


def per_sensor(step: Step, parameter: str, sensors: list[str], default: float | None = None) -> np.ndarray:
    """A `PerSensor` parameter as an array. Without a default, a table must name every sensor."""
    given, owner = getattr(step, parameter), type(step).__name__
    if isinstance(given, Mapping):
        if unknown := [name for name in given if name not in sensors]:
            raise InputError(f"{owner}: {parameter} names {unknown[0]!r}, no sensor. {suggest(unknown[0], sensors)}")
        if default is None and (absent := [name for name in sensors if name not in given]):
            raise InputError(f"{owner}: {parameter} lacks {text.listing(absent)}. Add it, or narrow `columns`.")
        return np.array([given.get(name, default) for name in sensors], dtype=float)
    if np.ndim(given) and len(given) != len(sensors):
        raise InputError(
            f"{owner}: {parameter} has {text.count(len(given), 'value')} for {text.count(len(sensors), 'sensor')} "
            f"({text.listing(sensors)}). Give one each, or name the sensors in `columns`."
        )
    return np.full(len(sensors), default if given is None else given, dtype=float)


def with_new_columns(step: Step, frame: pl.DataFrame, columns: Mapping[str, np.ndarray]) -> pl.DataFrame:
    if taken := [name for name in columns if name in frame]:
        remedy = "Choose another `name`" if hasattr(step, "name") else "Rename the first"
        raise InputError(f"{type(step).__name__} would make a second column {taken[0]!r}. {remedy}.")
    return frame.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
