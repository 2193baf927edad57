"""Tidy, map and take apart text."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.text.map import Map as Map
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
