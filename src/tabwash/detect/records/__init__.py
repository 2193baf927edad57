"""Errors in records: duplicates, keys, dependencies, patterns and rules."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.records.duplicates import Duplicates as Duplicates
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
