"""The commands' arguments and options, each declared once."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tabwash.core import choices
from tabwash.core.choices import Action


def _option(panel: str, help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


File = Annotated[str, typer.Argument(help="A CSV, TSV, logger text, xlsx, xls or Parquet file.", metavar="FILE")]
Files = Annotated[
    list[str],
    typer.Argument(
        help="CSV, TSV, logger text, xlsx, xls, Parquet or JSON lines: a file, or several to stack; "
        "or a folder or quoted glob of parts.",
        metavar="FILE...",
    ),
]

Time = Annotated[list[str] | None, _option("Roles", "The time column; repeat for several, '' for none.", "COL")]
By = Annotated[list[str] | None, _option("Roles", "The column that tells series apart; '' for none.", "COL")]
Target = Annotated[str | None, _option("Roles", "The column that a model will predict. It passes through.", "COL")]
Kind = Annotated[
    list[str] | None,
    _option(
        "Roles",
        "A column's kind: number, time, category, id or text; or what it measures: measurement, direction, counter, "
        "level, amount, state or code; or for the time, log or ledger.",
        "COL=KIND",
        "--kind",
    ),
]

Fill = Annotated[
    choices.Fill | None, _option("Cleaning", "Which gaps to fill. By default safe: those that the data determines.")
]
MaxGap = Annotated[
    str | None, _option("Cleaning", "The longest gap that safe fills in a series: 6 steps, or 4h.", "STEPS|TIME")
]
Key = Annotated[list[str] | None, _option("Cleaning", "A column, or A,B, in which no value may repeat.", "COL")]
Rule = Annotated[list[str] | None, _option("Cleaning", 'What every row must keep: "end >= start".', "RULE")]
Join = Annotated[bool, _option("Reading", "Put several files side by side by time.", None, "--join")]
Flags = Annotated[bool, _option("Output", "Add a quality flag to each measured column.", None, "--flags")]
Scores = Annotated[bool, _option("Output", "Add each detector's score to the table.", None, "--scores")]
Lang = Annotated[choices.Language | None, _option("Output", "The language of reports. By default, the system's.")]
LangOfResults = Annotated[choices.Language | None, typer.Option(help="The language. By default, that of the results.")]
Outliers = Annotated[Action | None, _option("Cleaning", "What to do about flagged values. By default, only flag.")]
Missing = Annotated[list[str] | None, _option("Cleaning", "A value that means missing. Repeatable.", "COL=VALUE")]
Range = Annotated[list[str] | None, _option("Cleaning", "A column's allowed range. Repeatable.", "COL=LOW:HIGH")]
Resample = Annotated[str | None, _option("Cleaning", "Resample after cleaning: 10min, 1h, D, W, MS, ...", "RULE")]
Features = Annotated[bool, _option("Cleaning", "Go on to a model-ready table.", None, "--features")]
Step = Annotated[
    list[str] | None,
    _option("Cleaning", 'Run this in place of the planned steps: "detect.lof k=20". Repeatable.', "STEP"),
]
Recipe = Annotated[Path | None, _option("Cleaning", "Follow this recipe.toml in place of the default plan.", "FILE")]
Seed = Annotated[int | None, _option("Cleaning", "The random seed; 0 by default.", "N")]

Sheet = Annotated[str | None, _option("Reading", "The sheet. By default, every filled one.", "NAME")]
Encoding = Annotated[str | None, _option("Reading", "The text encoding: utf-8, gbk, big5, ...", "NAME")]
Separator = Annotated[str | None, _option("Reading", "The character between cells.", "CHAR")]
Decimal = Annotated[str | None, _option("Reading", "The decimal mark: . or ,", "CHAR")]
Header = Annotated[int | None, _option("Reading", "The line with the column names; 0 for none.", "LINE")]
Dates = Annotated[Literal["dmy", "mdy", "ymd"] | None, _option("Reading", "The order of day, month and year.")]
Verbatim = Annotated[
    bool, _option("Output", "Put no apostrophe before text that a spreadsheet would evaluate.", None, "--verbatim")
]

Out = Annotated[Path | None, _option("Output", "The folder for the results. By default, NAME-clean.", "DIR")]
Format = Annotated[
    Literal["csv", "xlsx", "parquet"] | None, _option("Output", "The clean table's format. By default, the input's.")
]
FailOn = Annotated[
    list[str] | None,
    _option("Output", "Exit with status 1 if there are findings of these kinds or levels.", "batch,error"),
]
Json = Annotated[bool, _option("Output", "Print JSON.", None, "--json")]
Force = Annotated[bool, _option("Output", "Replace results that are already there.", None, "--force")]
Cluster = Annotated[
    str | None, _option("Output", "Run on Dask: local, or a scheduler's tcp://host:port.", "local|ADDRESS")
]
