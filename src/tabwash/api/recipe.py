"""A recipe as an object: fit it once, apply it to any number of tables."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tabwash.api.manifest import FITTED
from tabwash.api.result import Result, Sheets, one_or_several
from tabwash.api.source import Source
from tabwash.api.transaction import as_input_error, settle
from tabwash.api.venue import Venue
from tabwash.base.step import Step
from tabwash.core.choices import Fill, Language
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.core.progress import doing
from tabwash.io import Reading
from tabwash.recipe import run
from tabwash.recipe.options import Options
from tabwash.recipe.outcome import Fitted
from tabwash.recipe.planning.fills import with_fill
from tabwash.recipe.spec import Plan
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
        # Of a recipe that came fitted: what it learned from, and would learn from again.
        self._original: Fitted | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        """Fitting it again follows the same plan, with its kinds, roles and seed."""
        recipe = cls()
        recipe._fitted = recipe._original = fitted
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

    def fit(self, data: Any, *, cluster: Any = None) -> Self:
        self.fit_apply(data, cluster=cluster)
        return self

    @fork_safe
    def fit_apply(self, data: Any, *, cluster: Any = None) -> Result:
        venue = Venue(cluster, check=_check_one_sheet)
        (result,) = fit(venue.source(data), self._options, venue, self._original)
        self._fitted = result.outcome.fitted
        return result

    @fork_safe
    def apply(
        self,
        data: Any,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        fill: Fill | None = None,
        max_gap: str | int | None = None,
        scores: bool = False,
        lang: Language = "en",
        cluster: Any = None,
    ) -> Result | Sheets:
        """Replay the recipe on a raw file, several files, parts or a frame. Nothing is learned from it.

        `fill` and `max_gap` set another policy for this run, and `scores` adds each detector's score to the table.
        """
        asked = {"sheet": sheet, "encoding": encoding, "fill": fill, "max_gap": max_gap, "scores": scores}
        options, venue = Options.of(asked | {"lang": lang}), Venue(cluster)
        return one_or_several(replay(venue.source(data), self.fitted, options, venue))

    @fork_safe
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the fitted file that `tabwash.load` and `tabwash apply` read."""
        path, fitted = Path(path), self.fitted
        if path.exists() and not force:
            raise InputError(f"{path} is already there. Pass force=True to replace it.")
        with as_input_error(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".tabwash-", dir=path.parent) as scratch:
                archive.save(fitted, Path(scratch, path.name))
                Path(scratch, path.name).replace(path)

    def to_pipeline(self) -> "Pipeline":
        """The fitted steps that change values, as a scikit-learn Pipeline that takes what `apply` takes."""
        from tabwash.api.pipeline import to_pipeline

        return to_pipeline(self.fitted)

    def __repr__(self) -> str:
        return f"<Recipe: {'not fitted' if self._fitted is None else ', '.join(self.steps)}>"


def _check_one_sheet(readings: list[Reading]) -> None:
    if len(readings) > 1:
        first = readings[0]
        raise InputError(f"{first.name} has several filled sheets. Choose one, as in sheet={first.sheet!r}.")


@fork_safe
def load(path: str | os.PathLike[str]) -> Recipe:
    """Open a fitted.zip, or the one in a folder of results. No code in the file is run."""
    path = Path(path, FITTED) if Path(path).is_dir() else Path(path)
    settle(path.parent, wait=5)
    return Recipe.of(archive.load(path))


def fit(source: Source, options: Options, venue: Venue, original: Fitted | None = None) -> list[Result]:
    """Read, plan, fit and run: a result for each sheet. The plan is the original's, a recipe file's, or the default."""
    from tabwash.recipe.planning.default import plan, recipe_of

    given = original.reading(None, None).plan if original else recipe_of(options)
    asked, sheet = options.reading(given.read if given else None), original.sheet if original else None
    if options.join and asked.joined is None:
        asked = replace(asked, joined=[])

    def planned(reading: Reading) -> Plan:
        return plan(reading, options, given)

    if venue.splits(source, asked):
        return _in_parts(source, venue, asked, sheet, given.seed if given else options.seed or 0, options.lang, planned)
    with doing("Reading"):
        readings = source.read(asked, sheet)
    plans = list(map(planned, readings))
    venue.check(readings)
    return [
        Result(run.fit(one, reading, verdicts, language=options.lang), source, Recipe.of, verdicts, absorbed)
        for one, reading, (verdicts, absorbed) in zip(plans, readings, venue.recall(source, readings), strict=True)
    ]


def replay(source: Source, fitted: Fitted, options: Options, venue: Venue) -> list[Result]:
    fitted = with_fill(fitted.reading(options.sheet, options.encoding), options.fill, options.max_gap)
    fitted = replace(fitted, plan=replace(fitted.plan, scores=True)) if options.scores else fitted
    asked = replace(fitted.plan.read, verbatim=options.verbatim or fitted.plan.read.verbatim)
    if venue.splits(source, asked):
        return _in_parts(source, venue, asked, fitted.sheet, fitted.plan.seed, options.lang, fitted)
    with doing("Reading"):
        readings = source.read(asked, fitted.sheet)
    venue.check(readings)
    return [Result(run.replay(fitted, reading, language=options.lang), source, Recipe.of) for reading in readings]


def _in_parts(source: Source, venue: Venue, *job: Any) -> list[Result]:
    from tabwash.api import partitioned

    return [partitioned.run_parts(source, partitioned.Job(*job), venue, Recipe.of)]
