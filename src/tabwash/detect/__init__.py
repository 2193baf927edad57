"""Find and explain outliers: single values, whole rows and stretches of time."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.univariate import *  # noqa: F403
    from tabwash.detect.cells import *  # noqa: F403
    from tabwash.detect.neighbours import *  # noqa: F403
    from tabwash.detect.multivariate import *  # noqa: F403
    from tabwash.detect.supervised import *  # noqa: F403
    from tabwash.detect.series import *  # noqa: F403
    from tabwash.detect.records import *  # noqa: F403
    from tabwash.detect.batch import *  # noqa: F403
    from tabwash.detect.outliers import Outliers as Outliers
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
