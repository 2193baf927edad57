"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import tabwash
from tabwash.cli import arguments as a
from tabwash.cli import printing
from tabwash.cli.ending import Ending
from tabwash.cli.terminal import progress, say, system_language
from tabwash.core.messages import msg, render

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are the library's options."""
    own = ("fitted", "file", "out", "format", "force", "cluster", "fail_on", "as_json")
    return {name: value for name, value in given.items() if name not in own}


def _version(asked: bool) -> None:
    if asked:
        say(f"tabwash {tabwash.__version__}")
        raise typer.Exit


@app.callback()
def _tabwash(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Clean a messy table or sensor log: outliers explained, gaps filled, every change logged."""


@app.command()
def clean(
    file: a.Files,
    out: a.Out = None,
    time: a.Time = None,
    by: a.By = None,
    target: a.Target = None,
    kinds: a.Kind = None,
    fill: a.Fill = None,
    max_gap: a.MaxGap = None,
    outliers: a.Outliers = None,
    missing: a.Missing = None,
    range: a.Range = None,
    key: a.Key = None,
    rule: a.Rule = None,
    resample: a.Resample = None,
    features: a.Features = False,
    step: a.Step = None,
    recipe: a.Recipe = None,
    seed: a.Seed = None,
    sheet: a.Sheet = None,
    encoding: a.Encoding = None,
    separator: a.Separator = None,
    decimal: a.Decimal = None,
    header: a.Header = None,
    dates: a.Dates = None,
    join: a.Join = False,
    format: a.Format = None,
    flags: a.Flags = False,
    scores: a.Scores = False,
    lang: a.Lang = None,
    verbatim: a.Verbatim = False,
    force: a.Force = False,
    cluster: a.Cluster = None,
    fail_on: a.FailOn = None,
    as_json: a.Json = False,
) -> None:
    """Read, plan, fit, run and report. Needs no options."""
    given = dict(locals(), lang=lang or system_language())
    from tabwash.api import jobs

    output, ending = jobs.Output(jobs.out_folder(file, out), format, force, verbatim), Ending.of(fail_on, as_json)
    with progress():
        written = jobs.clean(file, _options(given), output, cluster)
    ending.conclude(written)


@app.command()
def inspect(
    file: a.File,
    as_json: a.Json = False,
    time: a.Time = None,
    by: a.By = None,
    target: a.Target = None,
    kinds: a.Kind = None,
    sheet: a.Sheet = None,
    encoding: a.Encoding = None,
    separator: a.Separator = None,
    decimal: a.Decimal = None,
    header: a.Header = None,
    dates: a.Dates = None,
    verbatim: a.Verbatim = False,
) -> None:
    """Show how the file is read, and each column's kind and gaps. Writes nothing."""
    given = {name: value for name, value in locals().items() if name not in ("file", "as_json")}
    from tabwash.io import describe, read
    from tabwash.recipe.options import Options

    readings = read(Path(file), Options.of(given).reading())
    if as_json:
        printing.as_json([describe(reading) for reading in readings])
        return
    for reading in readings:
        printing.inspection(reading, describe(reading))


@app.command()
def apply(
    fitted: Annotated[Path, typer.Argument(help="The fitted.zip of an earlier run.", metavar="FITTED")],
    file: a.Files,
    out: a.Out = None,
    fill: a.Fill = None,
    max_gap: a.MaxGap = None,
    sheet: a.Sheet = None,
    encoding: a.Encoding = None,
    format: a.Format = None,
    scores: a.Scores = False,
    lang: a.Lang = None,
    verbatim: a.Verbatim = False,
    force: a.Force = False,
    cluster: a.Cluster = None,
    fail_on: a.FailOn = None,
    as_json: a.Json = False,
) -> None:
    """Replay a fitted recipe on a raw file. Learns nothing from it."""
    given = dict(locals(), lang=lang or system_language())
    from tabwash.api import jobs

    output, ending = jobs.Output(jobs.out_folder(file, out), format, force, verbatim), Ending.of(fail_on, as_json)
    with progress():
        written = jobs.apply(fitted, file, _options(given), output, cluster)
    ending.conclude(written)


@app.command()
def review(
    folder: Annotated[Path, typer.Argument(help="The folder that holds findings.csv.", metavar="DIR")],
    outliers: Annotated[a.Action | None, typer.Option(help="What to do about the confirmed findings.")] = None,
    input: Annotated[Path | None, typer.Option(help="The cleaned file, if it has moved.", metavar="FILE")] = None,
    lang: a.LangOfResults = None,
) -> None:
    """Carry out the decisions typed into findings.csv or the workbook, and rank the rest again."""
    from tabwash.api import jobs

    with progress():
        written = jobs.review(folder, outliers, input, lang)
    Ending().conclude(written)


@app.command("open")
def open_workbench(
    folder: Annotated[Path, typer.Argument(help="A folder of results.", metavar="DIR")],
    port: Annotated[int, typer.Option(help="The port. By default, any free one.", min=0, max=65535)] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to start the browser.")] = True,
    input: Annotated[Path | None, typer.Option(help="The cleaned file, if it has moved.", metavar="FILE")] = None,
    lang: a.LangOfResults = None,
) -> None:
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


@app.command()
def compare(
    file: a.File,
    time: a.Time = None,
    by: a.By = None,
    target: a.Target = None,
    kinds: a.Kind = None,
    missing: a.Missing = None,
    seed: a.Seed = None,
    sheet: a.Sheet = None,
    encoding: a.Encoding = None,
    separator: a.Separator = None,
    decimal: a.Decimal = None,
    header: a.Header = None,
    dates: a.Dates = None,
) -> None:
    """Back-test the imputers on this file: hide known cells, and print each one's error and time."""
    given = {name: value for name, value in locals().items() if name != "file"}
    from tabwash.api import jobs

    with progress():
        scores = jobs.compare(file, given)
    for title, table in scores.items():
        printing.comparison(title, table)


@app.command()
def methods(
    name: Annotated[
        str | None,
        typer.Argument(help="A method, such as detect.lof; a package; or a word to look for.", metavar="[WORD]"),
    ] = None,
) -> None:
    """List or search the methods, or show one's parameters and an example."""
    printing.methods(name)
