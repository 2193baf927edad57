"""Decodes a fitted file of format 1 into today's records and steps."""

import importlib
import pkgutil
from typing import Any

from tabwash.base import Step
from tabwash.recipe.storage import format_1
from tabwash.recipe.storage.codec import Decoder
from tabwash.recipe.storage.format_1.registry import RECORD_MIGRATIONS, STEP_MIGRATIONS, group_keys

for _module in pkgutil.iter_modules(format_1.__path__, f"{format_1.__name__}."):
    importlib.import_module(_module.name)


class MigratingDecoder(Decoder):
    def record(self, name: str, fields: dict[str, Any]) -> Any:
        return RECORD_MIGRATIONS[name](fields) if name in RECORD_MIGRATIONS else super().record(name, fields)

    def step(self, method: str, params: dict[str, Any], learned: dict[str, Any]) -> Step:
        # A step among the parameters has learned nothing.
        if learned:
            learned["quantities_"] = {}
            if len(learned["by_"]) > 1:
                learned = {
                    name: _regrouped(value, learned["by_"], learned["inputs_"]) for name, value in learned.items()
                }
            for migration in STEP_MIGRATIONS.get(method, ()):
                migration(params, learned)
        return super().step(method, params, learned)


def _regrouped(value: Any, by: list[str], columns: list[str]) -> Any:
    """State that is kept in dictionaries by group, also under today's keys. Other layouts need a migration each."""
    if not isinstance(value, dict):
        return value
    regrouped: dict[Any, Any] = {}
    for key, item in value.items():
        keys = group_keys(key, by) if isinstance(key, str) and key not in columns else []
        regrouped |= dict.fromkeys([key, *keys], _regrouped(item, by, columns))
    return regrouped
