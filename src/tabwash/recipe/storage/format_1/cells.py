"""AutoCells' checks in the row, and the tests of single values."""

from dataclasses import replace

import numpy as np

from tabwash.detect.cells.category_embedding import CategoryEmbedding
from tabwash.detect.cells.cellwise_model import CellwiseModel
from tabwash.detect.cells.in_formula import FormulaCheck
from tabwash.detect.cells.in_row import RowCheck
from tabwash.detect.cells.local_residuals import ResidualNeighbours, on_grid, stacked
from tabwash.detect.cells.robust_scaler import RobustPowerScaler
from tabwash.numerics.exact_relations import Equation, Formula
from tabwash.recipe.storage.format_1.registry import Fields, record, renamed, step

renamed("Hint", CategoryEmbedding)
renamed("Axes", RobustPowerScaler)
record("Equation")(lambda fields: fields)


@record("FormulaCheck")
def _formula_check(fields: Fields) -> FormulaCheck:
    """An equation was sum(power * x) = constant, with the result's power first, and its columns were positions."""
    equations = []
    for old in fields["formulas"]:
        result, *sources = (fields["names"][column] for column in old["columns"])
        coefficients = np.append(-old["powers"][1:], old["constant"]) / old["powers"][0]
        equations.append(Equation(result, Formula(sources, coefficients, old["product"]), old["rounding"]))
    return FormulaCheck(equations, np.array(fields["names"])[fields["positive"]].tolist())


@record("Precedents")
def _residual_neighbours(fields: Fields) -> ResidualNeighbours:
    """Each fitted row becomes a group of one."""
    weights, errors, pools = fields["weights"], fields["errors"], []
    axes = np.tile(np.arange(weights.shape[1]), (len(weights), 1))
    for column in range(len(weights)):
        points = on_grid(column, fields["filled"], fields["expected"][:, column], axes[column], weights[column])
        for at_usual in (False, True):
            rows = (fields["at_usual"][:, column] == at_usual) & ~np.isnan(errors[:, column])
            pools.append((points[rows], errors[rows, column, None]))
    return replace(stacked(axes, weights, pools), blur=1e-5)


@record("Panel")
def _cellwise_model(fields: Fields) -> CellwiseModel:
    return CellwiseModel(neighbours=fields.pop("precedents"), peers=[], **fields)


@record("RowCheck")
def _row_check(fields: Fields) -> RowCheck:
    return RowCheck(blocks=fields.pop("panels"), peers={}, directions=(), sizes={}, **fields)


@step(*(f"detect.{name}" for name in ("z_score", "box_plot", "grubbs", "generalized_esd", "distribution", "range")))
def _no_directions(params: Fields, learned: Fields) -> None:
    learned["directions_"] = {}
