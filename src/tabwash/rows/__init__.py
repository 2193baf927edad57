"""Steps that drop rows or put them on another time grid."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.rows.drop_missing import DropMissing as DropMissing
    from tabwash.rows.drop_where import DropWhere as DropWhere
    from tabwash.rows.deduplicate import Deduplicate as Deduplicate
    from tabwash.rows.drop_outliers import DropOutliers as DropOutliers
    from tabwash.rows.resampling.resample import Resample as Resample
    from tabwash.rows.resampling.regrid import Regrid as Regrid
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
