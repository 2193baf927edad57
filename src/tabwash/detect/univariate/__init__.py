"""One column at a time: limits and the classical tests."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.detect.univariate.range import Range as Range
    from tabwash.detect.univariate.z_score import ZScore as ZScore
    from tabwash.detect.univariate.box_plot import BoxPlot as BoxPlot
    from tabwash.detect.univariate.grubbs import Grubbs as Grubbs
    from tabwash.detect.univariate.generalized_esd import GeneralizedESD as GeneralizedESD
    from tabwash.detect.univariate.distribution import Distribution as Distribution
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
