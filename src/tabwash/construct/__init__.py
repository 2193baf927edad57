"""Make new columns from old ones."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.construct.cross import Cross as Cross
    from tabwash.construct.arithmetic import Arithmetic as Arithmetic
    from tabwash.construct.date_parts import DateParts as DateParts
    from tabwash.construct.lags import Lags as Lags
    from tabwash.construct.pca import PCA as PCA
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
