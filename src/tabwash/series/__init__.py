"""Smooth series."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.series.smooth import Smooth as Smooth
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
