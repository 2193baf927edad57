"""Tidy, map and take apart text."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.text.extract import Extract as Extract
    from tabwash.text.map import Map as Map
    from tabwash.text.suggested import suggestions as suggestions
    from tabwash.text.trim import Trim as Trim
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
