"""The commands' work, from a file to a folder. Whatever can be refused is refused before the long part."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tabwash.api import folder, recipe, reviewing
from tabwash.api.result import Result, one_or_several
from tabwash.api.source import Source
from tabwash.api.transaction import WORK, locked
from tabwash.api.venue import Recalled, Venue
from tabwash.core.choices import Action, Language
from tabwash.core.progress import doing
from tabwash.io import Reading, check_writable
from tabwash.partitioned.workers import workers_for
from tabwash.recipe import run
from tabwash.recipe.options import Options


@dataclass(frozen=True)
class Output:
    folder: Path
    format: str | None = None
    force: bool = False
    verbatim: bool = False


class Written(NamedTuple):
    folder: Path
    summary: dict[str, Any]
    findings: pl.DataFrame


def out_folder(files: Sequence[str], out: Path | None) -> Path:
    """By default NAME-clean, here, after the first file or its folder."""
    path = Path(files[0]).absolute()
    while not path.exists() and re.search(r"[*?]|\[.+\]", path.name):
        path = path.parent
    return out or Path(f"{path.name if path.is_dir() else path.stem}-clean")


def clean(files: Sequence[str], options: dict[str, Any], output: Output, cluster: str | None) -> list[Written]:
    asked = Options.of(options)
    reshaped = bool(asked.resample or asked.features)
    return _into(output, files, cluster, reshaped, lambda source, venue: recipe.fit(source, asked, venue))


def apply(
    fitted: Path, files: Sequence[str], options: dict[str, Any], output: Output, cluster: str | None
) -> list[Written]:
    learned, asked = recipe.load(fitted).fitted, Options.of(options)
    return _into(output, files, cluster, True, lambda source, venue: recipe.replay(source, learned, asked, venue))


def _into(
    output: Output,
    files: Sequence[str],
    cluster: str | None,
    reshaped: bool,
    work: Callable[[Source, Venue], list[Result]],
) -> list[Written]:
    """The folder is taken before the work starts, so that a second run into it is refused at once."""
    out, source = output.folder, Venue(cluster).source(files)

    def places(readings: list[Reading]) -> list[str]:
        return folder.subfolders([reading.sheet for reading in readings])

    def check(readings: list[Reading]) -> None:
        folder.check_free(out, output.force, source.paths, places(readings))
        for reading in [] if reshaped else readings:
            check_writable(reading.table, output.format or reading.format)

    def recall(source: Source, readings: list[Reading]) -> list[Recalled]:
        return [
            reviewing.verdicts_on(source, *one)
            for one in zip(readings, (out / at for at in places(readings)), strict=True)
        ]

    with locked(out):
        folder.check_free(out, output.force, source.paths)
        with workers_for(cluster) as workers:
            # Scratch files lie in the output folder, since that is where every worker must be able to write.
            results = one_or_several(work(source, Venue(workers if cluster else None, out / WORK, check, recall)))
            results.save(out, format=output.format, force=output.force, verbatim=output.verbatim)
    return [_written(out / place, result) for place, result in results.by_folder().items()]


def review(out: Path, outliers: Action | None, input: Path | None, lang: Language | None = None) -> list[Written]:
    """The folder's own results, or else those of each sheet in it."""
    with locked(out):
        sheets = reviewing.result_folders(out)
        return [_written(place, reviewing.review(place, outliers=outliers, input=input, lang=lang)) for place in sheets]


def compare(file: str, options: dict[str, Any]) -> dict[tuple[str, str | None], pl.DataFrame]:
    """By the name of the file and of the sheet."""
    from tabwash.impute.backtest import compare
    from tabwash.recipe.planning import default

    scores, asked = {}, Options.of({**options, "steps": []})
    with doing("Reading"):
        readings = Source.of(file).read(asked.reading())
    for reading in readings:
        plan = default.plan(reading, asked)
        profile = reading.profile
        keys = {*profile.time, *profile.by, plan.read.target}
        columns = [name for name, kind in profile.kinds.items() if kind in ("number", "category") and name not in keys]
        table = run.fit(plan, reading).table
        place = reading.name, reading.sheet
        scores[place] = compare(table, columns=columns, time=profile.time, by=profile.by, random_state=plan.seed)
    return scores


def _written(out: Path, result: Result) -> Written:
    return Written(out, result.summary | ({"kept": list(result.kept)} if result.kept else {}), result.findings)
