"""The commands' work, from a file to a folder. Whatever can be refused is refused before the long part."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tabwash.api import cleaning, folder, partitioned, reviewing
from tabwash.api.recipe import load
from tabwash.api.result import Result, one_or_several, subfolders
from tabwash.api.source import Source
from tabwash.core.choices import Action
from tabwash.io import check_writable
from tabwash.partitioned.parts import find_parts, in_parts
from tabwash.recipe import run
from tabwash.recipe.options import Options
from tabwash.recipe.outcome import Fitted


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


def out_folder(file: str, out: Path | None) -> Path:
    """By default NAME-clean, here."""
    path = Path(file).absolute()
    while re.search(r"[*?]", path.name):
        path = path.parent
    return out or Path(f"{path.name if path.is_dir() else path.stem}-clean")


def clean(file: str, options: dict[str, Any], output: Output, cluster: str | None) -> list[Written]:
    if cluster or in_parts(file):
        return _in_parts(file, Options.of(options), output, cluster)
    source = Source.of(file)
    folder.check_free(output.folder, output.force, [source.path])
    planned = cleaning.plans(source, Options.of(options))
    results = []
    for (plan, reading), name in zip(planned, subfolders([reading.sheet for _, reading in planned]), strict=True):
        folder.check_free(output.folder / name, output.force, [source.path])
        if not (options.get("resample") or options.get("features")):
            check_writable(reading.table, output.format or reading.format)
        verdicts = reviewing.verdicts_on(source, reading, output.folder / name)
        results.append(Result(run.fit(plan, reading, verdicts, language=options["lang"]), source, verdicts))
    return _save(one_or_several(results), output)


def apply(fitted: Path, file: str, reading: dict[str, Any], output: Output, cluster: str | None) -> list[Written]:
    recipe = load(fitted)
    if cluster or in_parts(file):
        return _in_parts(file, recipe.fitted.reading(**reading), output, cluster)
    folder.check_free(output.folder, output.force, [Path(file)])
    return _save(recipe.apply(file, **reading), output)


def _in_parts(file: str, recipe: Options | Fitted, output: Output, cluster: str | None) -> list[Written]:
    folder.check_free(output.folder, output.force, find_parts(file).paths)
    # Beside the output, since that is where every worker must be able to write.
    scratch = partitioned.Scratch(folder.nearest_existing(output.folder))
    try:
        with partitioned.running(file, recipe, cluster, scratch) as (result, workers):
            result.save(
                output.folder, format=output.format, force=output.force, verbatim=output.verbatim, workers=workers
            )
    finally:
        scratch.remove()
    return [Written(output.folder, result.summary, result.findings_table)]


def review(out: Path, outliers: Action | None, input: Path | None) -> list[Written]:
    """The folder's own results, or else those of each sheet in it."""
    sheets = [] if (out / folder.SUMMARY).exists() else sorted(path.parent for path in out.glob(f"*/{folder.SUMMARY}"))
    return [_written(place, reviewing.review(place, outliers=outliers, input=input)) for place in sheets or [out]]


def compare(file: str, options: dict[str, Any]) -> dict[str, pl.DataFrame]:
    from tabwash.impute.backtest import compare

    scores = {}
    for plan, reading in cleaning.plans(Source.of(file), Options.of({**options, "steps": []})):
        profile = reading.profile
        keys = {*profile.time, *profile.by, plan.read.target}
        columns = [name for name, kind in profile.kinds.items() if kind in ("number", "category") and name not in keys]
        table = run.fit(plan, reading).table
        title = f"{reading.name}, sheet {reading.sheet}" if reading.sheet else reading.name
        scores[title] = compare(table, columns=columns, time=profile.time, by=profile.by, random_state=plan.seed)
    return scores


def _save(results: Any, output: Output) -> list[Written]:
    results.save(output.folder, format=output.format, force=output.force, verbatim=output.verbatim)
    if isinstance(results, Result):
        return [_written(output.folder, results)]
    named = zip(subfolders(list(results)), results.values(), strict=True)
    return [_written(output.folder / name, result) for name, result in named]


def _written(out: Path, result: Result) -> Written:
    return Written(out, result.summary, result.findings)
