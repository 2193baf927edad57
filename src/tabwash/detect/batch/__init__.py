"""How a new file differs from the fitted one."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.batch.batch import Batch as Batch
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
