"""Rows judged by their nearest neighbours."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.neighbours.knn import KNN as KNN
    from tabwash.detect.neighbours.lof import LOF as LOF
    from tabwash.detect.neighbours.cof import COF as COF
    from tabwash.detect.neighbours.sos import SOS as SOS
    from tabwash.detect.neighbours.dbscan import DBSCAN as DBSCAN
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
