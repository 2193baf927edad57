"""The wrong cell, judged by its row, its column's labels and its neighbours in time."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.cells.auto_cells import AutoCells as AutoCells
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
