"""The main job: read, plan, fit and run."""

from typing import Any

from tabwash.api.recipe import fit
from tabwash.api.result import Result, Sheets, one_or_several
from tabwash.api.venue import Venue
from tabwash.core.forks import fork_safe
from tabwash.recipe.options import Options


@fork_safe
def clean(data: Any, *, cluster: Any = None, **options: Any) -> Result | Sheets:
    """Clean a file, a list of files, a folder or glob, or a pandas, Polars or Dask frame.

    The keywords are the options of `tabwash clean`, with `steps` for --step and `kinds` for --kind. `cluster` is
    "local", a Dask scheduler's address or a client. A workbook with several filled sheets gives a result for each,
    by sheet name.

    >>> import polars as pl
    >>> clean(pl.DataFrame({"kg": [20, 21, 19, 20, 22, 21, 20, 95]})).findings["value"][0]
    '95'
    """
    venue = Venue(cluster)
    return one_or_several(fit(venue.source(data), Options.of(options), venue))
