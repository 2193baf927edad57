"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

import tabwash
from tabwash.cli import printing
from tabwash.cli.arguments import ALL, OF_RESULTS, Group, choice, options
from tabwash.cli.ending import Ending
from tabwash.cli.terminal import progress, say, system_language
from tabwash.core.choices import Action, Language
from tabwash.core.messages import msg, render

_READING = "time by target kind sheet encoding separator decimal header dates"
_REPLAYING = "fill max-gap sheet encoding out format scores lang verbatim force cluster fail-on json"
_files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
_folder = click.argument("folder", metavar="DIR", type=Path)


@click.group(cls=Group, context_settings={"max_content_width": 120})
@click.version_option(tabwash.__version__, message="tabwash %(version)s", help="Show the version.")
def app() -> None:
    """Clean a messy table or sensor log: outliers explained, gaps filled, every change logged."""


@app.command(params=list(ALL))
@_files
def clean(**given: Any) -> None:
    """Read, plan, fit, run and report. Needs no options.

    FILE is CSV, TSV, logger text, xlsx, xls, Parquet or JSON lines. Give several to stack them, or a folder or
    quoted glob of parts.
    """
    from tabwash.api import jobs

    _into_folder(jobs.clean, **given)


@app.command(params=options(_REPLAYING))
@click.argument("fitted", type=Path)
@_files
def apply(fitted: Path, **given: Any) -> None:
    """Replay a fitted recipe on a raw file. Learns nothing from it.

    FITTED is the fitted.zip of an earlier run. FILE is whatever clean takes.
    """
    from tabwash.api import jobs

    _into_folder(partial(jobs.apply, fitted), **given)


def _into_folder(job: Callable[..., Any], files: tuple[str, ...], cluster: str | None, **given: Any) -> None:
    """What is left of the arguments, once the command's own are taken out, are the library's options."""
    from tabwash.api import jobs

    ending = Ending.of(given.pop("fail_on"), given.pop("as_json"))
    out = jobs.out_folder(files, given.pop("out"))
    output = jobs.Output(out, given.pop("format"), given.pop("force"), given["verbatim"])
    with progress():
        written = job(list(files), given | {"lang": given["lang"] or system_language()}, output, cluster)
    ending.conclude(written)


@app.command(params=options(f"{_READING} verbatim json"))
@click.argument("file", type=Path)
def inspect(file: Path, as_json: bool, **given: Any) -> None:
    """Show how the file is read, and each column's kind and gaps. Writes nothing."""
    from tabwash.io import describe, read
    from tabwash.recipe.options import Options

    readings = read(file, Options.of(given).reading())
    if as_json:
        printing.as_json([describe(reading) for reading in readings])
        return
    for reading in readings:
        printing.inspection(reading, describe(reading))


@app.command(params=[choice("--outliers", get_args(Action), "What to do about the confirmed findings."), *OF_RESULTS])
@_folder
def review(folder: Path, outliers: Action | None, input: Path | None, lang: Language | None) -> None:
    """Carry out the decisions in findings.csv or the workbook. The rest is ranked again."""
    from tabwash.api import jobs

    with progress():
        written = jobs.review(folder, outliers, input, lang)
    Ending().conclude(written)


@app.command("open", params=list(OF_RESULTS))
@_folder
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port. By default, any free one.")
@click.option("--browser/--no-browser", default=True, help="Whether to start the browser.")
def open_workbench(folder: Path, port: int, browser: bool, input: Path | None, lang: Language | None) -> None:
    """Settle the findings in the browser."""
    import threading
    import webbrowser

    from tabwash.workbench import Workbench

    with progress():
        workbench = Workbench(folder, port, input, lang)
    say(workbench.url)
    say(render(msg("Decisions are saved as you make them. Press Ctrl-C when you are done."), workbench.language))
    sys.stdout.flush()
    if browser:
        # A browser in the terminal would not return before it had the page.
        threading.Thread(target=webbrowser.open, args=[workbench.url], daemon=True).start()
    workbench.serve()
    with progress():
        workbench.close()


@app.command(params=options(f"{_READING} missing seed"))
@click.argument("file")
def compare(file: str, **given: Any) -> None:
    """Back-test the imputers on this file. It hides known cells, and prints each one's error and time."""
    from tabwash.api import jobs

    with progress():
        scores = jobs.compare(file, given)
    for place, table in scores.items():
        printing.comparison(*place, table)


@app.command()
@click.argument("word", required=False)
def methods(word: str | None) -> None:
    """List or search the methods. Or show one's parameters and an example.

    WORD is a method, such as detect.lof; a package; or a word to look for.
    """
    printing.methods(word)
