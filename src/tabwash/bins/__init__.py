"""Cut numbers into bins."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.bins.manual import Manual as Manual
    from tabwash.bins.equal_width import EqualWidth as EqualWidth
    from tabwash.bins.equal_frequency import EqualFrequency as EqualFrequency
    from tabwash.bins.k_means import KMeans as KMeans
    from tabwash.bins.tree import Tree as Tree
    from tabwash.bins.chi_merge import ChiMerge as ChiMerge
    from tabwash.bins.entropy import Entropy as Entropy
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
