"""How strongly columns are related: as functions, and as steps that show it in the report."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.relate.functions import pearson as pearson
    from tabwash.relate.functions import spearman as spearman
    from tabwash.relate.functions import mic as mic
    from tabwash.relate.functions import chi_square as chi_square
    from tabwash.relate.functions import mutual_information as mutual_information
    from tabwash.relate.steps import Pearson as Pearson
    from tabwash.relate.steps import Spearman as Spearman
    from tabwash.relate.steps import MIC as MIC
    from tabwash.relate.steps import ChiSquare as ChiSquare
    from tabwash.relate.steps import MutualInformation as MutualInformation
    from tabwash.relate.overview import Overview as Overview
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
