"""Errors in records: duplicates, keys, dependencies, patterns and rules."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.records.dependency import Dependency as Dependency
    from tabwash.detect.records.duplicates import Duplicates as Duplicates
    from tabwash.detect.records.key import Key as Key
    from tabwash.detect.records.pattern import Pattern as Pattern
    from tabwash.detect.records.placeholder import Placeholder as Placeholder
    from tabwash.detect.records.rule import Rule as Rule
    from tabwash.detect.records.spelling import Spelling as Spelling
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
