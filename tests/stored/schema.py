"""The names that a fitted file holds. `python -m tests.stored.schema` adds new ones to the format's snapshot."""

import importlib
import inspect
import json
import pkgutil
import re
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import tabwash
from tabwash.core import catalogue
from tabwash.core.records import RECORDS
from tabwash.io import ReadOptions
from tabwash.recipe.storage.versions import FORMAT

SNAPSHOT = Path(__file__).with_name(f"format-{FORMAT}") / "schema.json"


def learned_names(cls):
    sources = (inspect.getsource(base) for base in cls.__mro__ if base.__module__.startswith("tabwash."))
    return sorted({name for source in sources for name in re.findall(r"\bself\.([a-z]\w*_)(?=[,:]| =)", source)})


def schema():
    for module in pkgutil.walk_packages(tabwash.__path__, "tabwash."):
        # What needs an extra defines no records.
        with suppress(ImportError):
            importlib.import_module(module.name)
    methods = {name: catalogue.method_class(name) for name in catalogue.METHODS}
    return {
        "fields": {
            name: [field.name for field in fields(cls)] for name, cls in RECORDS.items() if "tabwash." in cls.__module__
        },
        "learned": {name: learned_names(cls) for name, cls in methods.items()},
        "parameters": {
            name: sorted(field.name for field in fields(cls)) for name, cls in {**methods, "read": ReadOptions}.items()
        },
    }


if __name__ == "__main__":
    frozen = json.loads(SNAPSHOT.read_text(encoding="utf-8")) if SNAPSHOT.exists() else {}
    parts = {
        part: [
            (name, list(dict.fromkeys([*frozen.get(part, {}).get(name, ()), *entries.get(name, ())])))
            for name in sorted({*entries, *frozen.get(part, ())})
        ]
        for part, entries in schema().items()
    }
    blocks = (
        f'"{part}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(names)}' for name, names in entries) + "\n}"
        for part, entries in parts.items()
    )
    SNAPSHOT.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")
