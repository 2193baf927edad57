"""AutoCells' checks in the row."""

from tabwash.detect.cells.category_embedding import CategoryEmbedding
from tabwash.detect.cells.cellwise_model import CellwiseModel
from tabwash.detect.cells.local_residuals import ResidualNeighbours
from tabwash.detect.cells.robust_scaler import RobustPowerScaler
from tabwash.recipe.storage.format_1.registry import renamed

renamed("Panel", CellwiseModel)
renamed("Precedents", ResidualNeighbours)
renamed("Hint", CategoryEmbedding)
renamed("Axes", RobustPowerScaler)
