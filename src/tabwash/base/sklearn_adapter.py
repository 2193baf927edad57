"""A user's own scikit-learn transformer as a step of a recipe. It works in memory and cannot be saved."""

from typing import Any

import polars as pl

from tabwash.base.estimator import clone
from tabwash.base.transformer import Transformer
from tabwash.core.frames import adapt
from tabwash.core.table import Table


class SklearnAdapter(Transformer):
    """Transformed by the user's own estimator."""

    transformer: Any = None

    def _fit(self, table: Table) -> None:
        y = None if table.y is None else table.y.to_numpy()
        self.transformer_ = clone(self.transformer).fit(table.frame[table.columns].to_pandas(), y)

    def _transform(self, table: Table) -> pl.DataFrame:
        output = self.transformer_.transform(table.frame[table.columns].to_pandas())
        made = adapt(output.toarray() if hasattr(output, "toarray") else output).frame
        if hasattr(self.transformer_, "get_feature_names_out"):
            made.columns = [str(name) for name in self.transformer_.get_feature_names_out()]
        elif made.width == len(table.columns):
            made.columns = table.columns
        outputs = {name: [made[name]] if name in made else [] for name in table.columns}
        outputs[table.columns[-1]] += [column for column in made if column.name not in outputs]
        return self._replace(table.frame, outputs)
