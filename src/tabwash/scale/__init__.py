"""Rescale and reshape numbers."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.scale.min_max import MinMax as MinMax
    from tabwash.scale.standard import Standard as Standard
    from tabwash.scale.robust import Robust as Robust
    from tabwash.scale.unit_norm import UnitNorm as UnitNorm
    from tabwash.scale.proportion import Proportion as Proportion
    from tabwash.scale.log import Log as Log
    from tabwash.scale.logistic import Logistic as Logistic
    from tabwash.scale.curve import Curve as Curve
    from tabwash.scale.unskew import Unskew as Unskew
    from tabwash.scale.piecewise import Piecewise as Piecewise
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
