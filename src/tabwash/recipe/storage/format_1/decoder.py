"""Decodes a fitted file of format 1 into today's records and steps."""

import importlib
import pkgutil
from collections.abc import Sequence
from typing import Any

from tabwash.base import Step
from tabwash.recipe.storage import format_1
from tabwash.recipe.storage.codec import Decoder
from tabwash.recipe.storage.format_1.groups import regrouped, regrouped_record
from tabwash.recipe.storage.format_1.records import without_spelling
from tabwash.recipe.storage.format_1.registry import RECORD_MIGRATIONS, STEP_MIGRATIONS

for _module in pkgutil.iter_modules(format_1.__path__, f"{format_1.__name__}."):
    importlib.import_module(_module.name)


class MigratingDecoder(Decoder):
    # The `by` of the step that is being decoded, which its records do not hold.
    _by: Sequence[str] = ()

    def unpack(self, packed: Any) -> Any:
        outer = self._by
        if isinstance(packed, dict) and "step" in packed:
            self._by = dict(packed["step"][2]["dict"]).get("by_", ())
        value = super().unpack(packed)
        self._by = outer
        return value

    def record(self, name: str, fields: dict[str, Any]) -> Any:
        fields = regrouped_record(name, fields, list(self._by))
        return RECORD_MIGRATIONS[name](fields) if name in RECORD_MIGRATIONS else super().record(name, fields)

    def step(self, method: str, params: dict[str, Any], learned: dict[str, Any]) -> Step:
        # A step among the parameters has learned nothing.
        if learned:
            learned["quantities_"] = {}
            if len(learned["by_"]) > 1:
                learned = {
                    name: regrouped(value, learned["by_"], learned["inputs_"]) for name, value in learned.items()
                }
            for migration in STEP_MIGRATIONS.get(method, ()):
                migration(params, learned)
        return super().step(method, without_spelling(method, params), learned)
