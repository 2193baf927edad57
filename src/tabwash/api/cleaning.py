"""The main job: read, plan, fit and run."""

from typing import Any

from tabwash.api import partitioned
from tabwash.api.result import Result, Sheets, one_or_several
from tabwash.api.source import Source
from tabwash.core.forks import fork_safe
from tabwash.core.progress import doing
from tabwash.io import Reading
from tabwash.partitioned.parts import in_parts
from tabwash.recipe import run
from tabwash.recipe.options import Options
from tabwash.recipe.planning.default import plan, recipe_of
from tabwash.recipe.spec import Plan


@fork_safe
def clean(data: Any, *, cluster: Any = None, **options: Any) -> Result | Sheets | partitioned.PartedResult:
    """Clean a file, a folder or glob of parts, or a pandas, Polars or Dask frame.

    The keywords are the options of `tabwash clean`: time, by, target, fill, outliers, missing, range, resample,
    features, steps, recipe, seed, and for reading sheet, encoding, separator, decimal, header, dates, kinds and
    verbatim. `cluster` is "local", a Dask scheduler's address or a client. A workbook with several filled sheets
    gives a result for each, by sheet name.

    >>> import polars as pl
    >>> clean(pl.DataFrame({"kg": [20, 21, 19, 20, 22, 21, 20, 95]})).findings["value"][0]
    '95'
    """
    if cluster is not None or in_parts(data):
        with partitioned.running(data, Options.of(options), cluster) as (result, _):
            return result
    source = Source.of(data)
    asked = Options.of(options)
    planned = plans(source, asked)
    return one_or_several(
        [Result(run.fit(recipe, reading, language=asked.lang), source) for recipe, reading in planned]
    )


def plans(source: Source, options: Options) -> list[tuple[Plan, Reading]]:
    """Each of the source's tables, with the plan for it: the recipe's, or else the default."""
    recipe = recipe_of(options)
    with doing("Reading"):
        readings = source.read(options.reading(recipe.read if recipe else None))
    return [(plan(reading, options, recipe), reading) for reading in readings]
