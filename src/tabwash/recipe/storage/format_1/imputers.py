"""The imputers."""

from tabwash.impute.auto.column_blocks import ColumnBlock
from tabwash.impute.auto.gap_regression import GapRegression
from tabwash.impute.auto.validation import HoldoutScore
from tabwash.recipe.storage.format_1.registry import renamed

renamed("ColumnTeam", ColumnBlock)
renamed("BridgeRegression", GapRegression)
renamed("FillVerdict", HoldoutScore)
