"""Detectors that learn from labelled rows."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.supervised.fisher import Fisher as Fisher
    from tabwash.detect.supervised.reviewed import Reviewed as Reviewed
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
