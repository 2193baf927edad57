"""The estimator bases. Only what two method packages use lives here."""

from tabwash.base.column_map import ColumnMap, InvertibleMap
from tabwash.base.detector import Detector, Finder
from tabwash.base.imputer import Imputer
from tabwash.base.per_column import PerColumn
from tabwash.base.row_step import RowFilter, RowStep
from tabwash.base.step import Step, TimeStep
from tabwash.base.transformer import Transformer
from tabwash.base.whole_table import WholeTableFinder

__all__ = [
    "ColumnMap",
    "Detector",
    "Finder",
    "Imputer",
    "InvertibleMap",
    "PerColumn",
    "RowFilter",
    "RowStep",
    "Step",
    "TimeStep",
    "Transformer",
    "WholeTableFinder",
]
