"""The imputers."""

from dataclasses import replace
from typing import Any

from tabwash.base.levels import STORED_LABELS
from tabwash.impute.auto.column_blocks import ColumnBlock, ColumnModel
from tabwash.impute.auto.gap_regression import GapRegression
from tabwash.impute.auto.structural_missing import BlankCondition
from tabwash.impute.auto.validation import HoldoutScore
from tabwash.impute.encoded_table import SEASON_NAMES
from tabwash.recipe.storage.format_1.registry import Fields, record, renamed, step

_PHASES = dict(zip(("the time of day", "the day of the week", "the time of year"), SEASON_NAMES.values(), strict=True))

renamed("BridgeRegression", GapRegression)
renamed("FillVerdict", HoldoutScore)
record("ColumnModel")(dict)
record("ColumnTeam")(dict)


@record("BlankCondition")
def _condition(fields: Fields) -> BlankCondition:
    return BlankCondition(fields["column"], fields["low"], fields["high"])


@step("impute.auto_imputer")
def _auto_imputer(params: Fields, learned: Fields) -> None:
    teams, codings = learned.pop("teams_"), learned["codings_"]
    models = {name: model for team in teams for name, model in team["models"].items()}
    learned["blocks_"] = [
        ColumnBlock(
            [name if name in codings else _PHASES[name] for name in team["columns"]],
            team["gaussian"],
            {name: ColumnModel(model["filler"], model["verdict"]) for name, model in team["models"].items()},
        )
        for team in teams
    ]
    learned["relations_"] = {name: [model["exact"]] for name, model in models.items() if model["exact"]}
    # The test without the related sensors is that of the readings around a gap.
    numbers = [name for name in models if learned["time_"] and learned["kinds_"][name] == "number"]
    learned["lines_"] = {name: replace(models[name]["verdict"], relatives=[]) for name in numbers}
    learned |= {"estimates_": True, "guarded_": False, "keys_": [], "nights_": {}}
    _declare_labels(params, learned)


@step("impute.iterative", "impute.miss_forest", "impute.predict")
def _declare_labels(params: Fields, learned: Fields) -> None:
    """How rare a stored label was is not known, only how many there are."""
    codings: dict[str, Any] = learned["codings_"]
    learned["holds_labels_"] = any(len(getattr(one, "levels", ())) > STORED_LABELS for one in codings.values())


@step("impute.knn", "impute.hot_deck")
def _donors(params: Fields, learned: Fields) -> None:
    learned["signed_"] = []
