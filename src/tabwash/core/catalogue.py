"""Every method by name, loaded lazily.

A package's `__init__.py` imports its public names for editors and type checkers alone. Those lines are the catalogue:
they are read here, not run, so that using one method imports one file.
"""

import importlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from tabwash.core.errors import InputError, suggest

PACKAGES = (
    "detect",
    "impute",
    "text",
    "rows",
    "series",
    "sensors",
    "scale",
    "bins",
    "encode",
    "construct",
    "select",
    "relate",
)
_IMPORT = re.compile(r"^ +from (tabwash\S+) import [(\s]*(\*|\w+)", re.MULTILINE)


@cache
def _exports(package: str) -> dict[str, str]:
    """A package's public names, each with the module that defines it."""
    source = Path(__file__).parents[2].joinpath(*package.split("."), "__init__.py").read_text(encoding="utf-8")
    exports: dict[str, str] = {}
    for module, name in _IMPORT.findall(source):
        exports |= _exports(module) if name == "*" else {name: module}
    return exports


def _snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", class_name).lower()


# The public name, such as "detect.isolation_forest", to its module and class.
METHODS: dict[str, tuple[str, str]] = {
    f"{package}.{_snake_case(name)}": (module, name)
    for package in PACKAGES
    for name, module in _exports(f"tabwash.{package}").items()
    if name[0].isupper()
}
_BY_LETTERS = {name.replace("_", ""): name for name in METHODS}


def is_method(name: str) -> bool:
    return name.lower().replace("_", "") in _BY_LETTERS


def canonical(name: str) -> str:
    """The catalogue's spelling of a name, whatever its case and underscores: detect.KMeans, detect.kmeans."""
    if is_method(name):
        return _BY_LETTERS[name.lower().replace("_", "")]
    same_method = [known for known in METHODS if known.split(".")[1] == name.lower()]
    hint = f"Did you mean {' or '.join(same_method)}?" if same_method else suggest(name, METHODS)
    raise InputError(f"There is no method {name!r}. {hint} `tabwash methods` lists them all.")


def method_class(name: str) -> Any:
    module, class_name = METHODS[canonical(name)]
    return getattr(importlib.import_module(module), class_name)


def name_of(cls: type) -> str | None:
    """The catalogue name of a class, or None for a user's own."""
    return next((name for name, place in METHODS.items() if place == (cls.__module__, cls.__name__)), None)


def lazy_package(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A method package's `__getattr__`, `__dir__` and `__all__`."""
    exports = _exports(package)

    def attribute(name: str) -> Any:
        if name not in exports:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(exports[name]), name)

    return attribute, lambda: sorted(exports), list(exports)
