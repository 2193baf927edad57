"""A recipe as an object: fit it once, apply it to any number of tables."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tabwash.api import cleaning, partitioned
from tabwash.api.folder import FITTED, staged
from tabwash.api.result import Result, Sheets, one_or_several
from tabwash.api.source import Source
from tabwash.base.step import Step
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.core.progress import doing
from tabwash.partitioned.parts import in_parts
from tabwash.recipe import run
from tabwash.recipe.options import Options
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.storage import archive

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


class Recipe:
    """Steps that run in turn, with one log. Rows that a step drops take their target with them.

    A step is an estimator or text such as "impute.knn k=3". Without steps, the default plan is made at fit.
    The other keywords are those of `tabwash.clean`.

    >>> import polars as pl
    >>> recipe = Recipe(["impute.statistic strategy=median"]).fit(pl.DataFrame({"kg": [1.5, 2.5, 9.5]}))
    >>> recipe.apply(pl.DataFrame({"kg": [4.5, None]})).table["kg"].to_list()
    [4.5, 2.5]
    """

    def __init__(self, steps: Sequence[Any] | None = None, **options: Any) -> None:
        self._options = Options.of({"steps": steps, **options})
        self._fitted: Fitted | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        recipe = cls(fitted.plan.steps, outliers=fitted.plan.outliers, target=fitted.plan.read.target)
        recipe._fitted = fitted
        return recipe

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("This recipe has learned nothing yet. Call fit first.")
        return self._fitted

    @property
    def steps(self) -> dict[str, Step]:
        """The fitted estimators, by the names that the log gives them."""
        return self.fitted.steps

    def fit(self, data: Any) -> Self:
        self.fit_apply(data)
        return self

    @fork_safe
    def fit_apply(self, data: Any) -> Result:
        source = Source.of(data)
        (plan, reading), *others = cleaning.plans(source, self._options)
        if others:
            raise InputError(f"{reading.name} has several filled sheets. Choose one, as in sheet={reading.sheet!r}.")
        outcome = run.fit(plan, reading)
        self._fitted = outcome.fitted
        return Result(outcome, source)

    @fork_safe
    def apply(
        self, data: Any, *, sheet: str | None = None, encoding: str | None = None, cluster: Any = None
    ) -> Result | Sheets | partitioned.PartedResult:
        """Replay the recipe on a raw file, parts or frame. Nothing is learned from it."""
        fitted = self.fitted.reading(sheet, encoding)
        if cluster is not None or in_parts(data):
            with partitioned.running(data, fitted, cluster) as (result, _):
                return result
        source = Source.of(data)
        with doing("Reading"):
            readings = source.read(fitted.plan.read)
        # Of several sheets, the one named like the fitted sheet is meant.
        readings = [reading for reading in readings if reading.sheet == fitted.sheet] or readings
        return one_or_several([Result(run.replay(fitted, reading), source) for reading in readings])

    @fork_safe
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the fitted file that `tabwash.load` and `tabwash apply` read."""
        path = Path(path)
        if path.exists() and not force:
            raise InputError(f"{path} is already there. Pass force=True to replace it.")
        with staged(path.parent) as folder:
            archive.save(self.fitted, folder / path.name)

    def to_pipeline(self) -> "Pipeline":
        """The fitted steps that change values, as a scikit-learn Pipeline over typed frames."""
        from tabwash.recipe.pipeline import to_pipeline

        return to_pipeline(self.fitted)

    def __repr__(self) -> str:
        return f"<Recipe: {'not fitted' if self._fitted is None else ', '.join(self.steps)}>"


@fork_safe
def load(path: str | os.PathLike[str]) -> Recipe:
    """Open a fitted.zip, or the one in a folder of results. No code in the file is run."""
    path = Path(path)
    return Recipe.of(archive.load(path / FITTED if path.is_dir() else path))
