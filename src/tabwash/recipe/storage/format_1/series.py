"""Detectors in time."""

import numpy as np

from tabwash.core.quantity import Quantity
from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.recipe.storage.format_1.registry import Fields, group_keys, record, step


@record("Habits")
def _series_stats(fields: Fields) -> SeriesStats:
    return SeriesStats(**fields, spread=0 * fields["level"])


@step("detect.stuck")
def _stuck(_: Fields, learned: Fields) -> None:
    places = {key: place for place, old in enumerate(learned["keys_"]) for key in group_keys(old, learned["by_"])}
    habits = learned["habits_"][:, list(places.values())]
    learned["keys_"], learned["habits_"] = (
        list(places),
        np.pad(habits, [(0, 0), (0, 0), (0, 1)], constant_values=np.inf),
    )


@step("detect.hampel")
def _hampel(_: Fields, learned: Fields) -> None:
    scales = learned.pop("usual_scales_")
    learned["states_"] = {name: own.pop(None) for name, own in scales.items()}
    keys = {key: None for own in scales.values() for key in own}
    learned["group_states_"] = {
        key: {name: own.get(key, learned["states_"][name]) for name, own in scales.items()} for key in keys
    }


@step("detect.auto_events", "impute.interpolate")
def _turns_as_quantities(_: Fields, learned: Fields) -> None:
    learned["quantities_"] = {name: Quantity("direction", turn) for name, turn in learned.pop("turns_").items() if turn}


@step("detect.auto_events")
def _no_swings(_: Fields, learned: Fields) -> None:
    learned["swings_"] = {}
