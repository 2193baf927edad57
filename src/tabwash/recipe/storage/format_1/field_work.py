"""Resampling and the sensor methods of format 1."""

import numpy as np
import polars as pl

from tabwash.core.table import Table
from tabwash.profile import quantities_of
from tabwash.recipe.storage.format_1.registry import Fields, record, step
from tabwash.sensors.calibrate import Calibration

_WHY = {
    "it holds times": "times",
    "it numbers the rows": "id",
    "it holds categories": "categories",
    "it holds codes": "code",
    "it identifies, and measures nothing": "id",
    "it is a direction in degrees": "direction",
    "it is a direction in radians": "direction",
    "it holds direction codes": "code",
    "it is a running total": "counter",
    "it hardly ever falls, like a running total": "counter",
    "it holds maxima": "max",
    "it holds minima": "min",
    "it holds opening values": "first",
    "it holds closing values": "last",
    "it is a rate or a level, not an amount": "level",
    "it is an amount per step": "amount",
    "it is a measurement": "measurement",
}


@step("rows.resample")
def _reasons_as_keys(params: Fields, learned: Fields) -> None:
    learned["reasons_"] = {name: _WHY.get(why, "asked") for name, why in learned["reasons_"].items()}


@step("sensors.align")
def _directions_by_name(params: Fields, learned: Fields) -> None:
    """Format 1 looked at the names each time that it ran."""
    names = list(learned["kinds_"])
    bearings = Table(pl.DataFrame({name: np.array([0.5, 90.5]) for name in names}), {})
    learned["quantities_"] = {name: one for name, one in quantities_of(bearings, names).items() if one.turn}


@step(*(f"sensors.{name}" for name in ("align", "calibrate", "kalman_fusion", "wavelet_fusion", "algebraic_fusion")))
def _state_of_all_groups(params: Fields, learned: Fields) -> None:
    learned["states_"] = learned.pop("state_")


@step("sensors.compensate")
def _slopes_as_states(params: Fields, learned: Fields) -> None:
    learned["states_"], learned["group_states_"] = learned.pop("slopes_"), learned.pop("group_slopes_")


@record("Calibration")
def _without_skills(fields: Fields) -> Calibration:
    return Calibration(**fields, skills=np.full((len(fields["gains"]), 3), np.nan))
