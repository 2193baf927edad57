"""Clean a messy table or sensor log: outliers explained, gaps filled, every change logged."""

import importlib
from typing import TYPE_CHECKING, Any

from tabwash.core.catalogue import PACKAGES
from tabwash.core.errors import InputError
from tabwash.core.version import __version__ as __version__

__all__ = ["Features", "InputError", "Recipe", "Result", "clean", "load", "redo", "review", "undo"]

if TYPE_CHECKING:
    from tabwash import bins as bins
    from tabwash import construct as construct
    from tabwash import detect as detect
    from tabwash import encode as encode
    from tabwash import impute as impute
    from tabwash import relate as relate
    from tabwash import rows as rows
    from tabwash import scale as scale
    from tabwash import select as select
    from tabwash import sensors as sensors
    from tabwash import series as series
    from tabwash import text as text
    from tabwash.api import Recipe, Result, clean, load, redo, review, undo
    from tabwash.api.features import Features
else:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that `tabwash --help` does not wait for scikit-learn.
        if name in PACKAGES:
            return importlib.import_module(f"tabwash.{name}")
        if name in __all__:
            return getattr(
                importlib.import_module("tabwash.api.features" if name == "Features" else "tabwash.api"), name
            )
        raise AttributeError(f"module 'tabwash' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *PACKAGES])
