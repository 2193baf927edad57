"""Keep the columns that matter."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.select.drop import Drop as Drop
    from tabwash.select.missing_share import MissingShare as MissingShare
    from tabwash.select.variance import Variance as Variance
    from tabwash.select.filter import Filter as Filter
    from tabwash.select.redundant import Redundant as Redundant
    from tabwash.select.useless import Useless as Useless
    from tabwash.select.rfe import RFE as RFE
    from tabwash.select.sequential import Sequential as Sequential
    from tabwash.select.importance import Importance as Importance
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
