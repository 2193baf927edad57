"""Detectors in time."""

from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.recipe.storage.format_1.registry import Fields, group_keys, renamed, step

renamed("Habits", SeriesStats)


@step("detect.stuck")
def _stuck(_: Fields, learned: Fields) -> None:
    places = {key: place for place, old in enumerate(learned["keys_"]) for key in group_keys(old, learned["by_"])}
    learned["keys_"], learned["habits_"] = list(places), learned["habits_"][:, list(places.values())]
