"""State by group under today's keys. Groups whose keys collided in format 1 each get the state that they shared."""

from dataclasses import replace
from typing import Any

from tabwash.recipe.storage.format_1.registry import Fields, group_keys


def regrouped(value: Any, by: list[str], columns: list[str]) -> Any:
    """State that is kept in dictionaries by group."""
    if not isinstance(value, dict):
        return value
    by_key: dict[Any, Any] = {}
    for key, item in value.items():
        keys = group_keys(key, by) if isinstance(key, str) and key not in columns else []
        by_key |= dict.fromkeys([key, *keys], regrouped(item, by, columns))
    return by_key


def regrouped_record(name: str, fields: Fields, by: list[str]) -> Fields:
    """The records that list their groups' keys beside arrays with a place for each."""
    if name == "Embedding":
        keys, places = _places(fields["group_keys"], by)
        rows = [0, *(place + 1 for place in places)]
        return fields | {"group_keys": keys, "centres": fields["centres"][rows], "spreads": fields["spreads"][rows]}
    if name == "TimeCheck":
        keys, places = _places(fields["series"], by)
        arrays = ("level", "stray", "noise", "tails", "spread")
        habits = {
            column: replace(stats, **{array: getattr(stats, array)[..., [*places, -1]] for array in arrays})
            for column, stats in fields["habits"].items()
        }
        return fields | {"series": keys, "habits": habits}
    return fields


def _places(stored_keys: list[str], by: list[str]) -> tuple[list[str], list[int]]:
    places = {key: place for place, stored in enumerate(stored_keys) for key in group_keys(stored, by)}
    return list(places), list(places.values())
