"""Detectors in time."""

from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.recipe.storage.format_1.registry import Fields, group_keys, renamed, step

renamed("Habits", SeriesStats)


@step("detect.stuck")
def _stuck(_: Fields, learned: Fields) -> None:
    places = {key: place for place, old in enumerate(learned["keys_"]) for key in group_keys(old, learned["by_"])}
    learned["keys_"], learned["habits_"] = list(places), learned["habits_"][:, list(places.values())]


@step("detect.hampel")
def _hampel(_: Fields, learned: Fields) -> None:
    scales = learned.pop("usual_scales_")
    learned["states_"] = {name: own.pop(None) for name, own in scales.items()}
    keys = {key: None for own in scales.values() for key in own}
    learned["group_states_"] = {
        key: {name: own.get(key, learned["states_"][name]) for name, own in scales.items()} for key in keys
    }
